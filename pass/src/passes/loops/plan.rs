//! Decides what becomes of a loop. Iterations move between threads only where the program cannot tell.

use itertools::Itertools;
use llvm::{FunctionExt, Value};

use super::bins::{self, Bins};
use super::carried::Carried;
use super::flags::{Flag, first_blocks};
use super::fusion::{Fusion, is_combined};
use super::spread::Spread;
use super::streams::{self, Narrow};
use super::{batching, collapse};
use crate::diagnostics::{Reason, Switch, require};
use crate::marks::Role;
use crate::openmp::lone_loop::LoneLoop;
use crate::openmp::reduction::Reduction;
use crate::openmp::region::Region;
use crate::openmp::runtime_use::{RuntimeUse, describe_call};
use crate::openmp::worksharing::StaticLoop;
use crate::openmp::writes::WriteAnalysis;
use crate::openmp::{Model, Runtime};

const NOT_WHOLE_BLOCK: Reason = "its loop is not a fused construct that every thread of the block runs";

/// How the iterations of a fused loop are shared out.
#[derive(Clone, Copy, PartialEq)]
pub enum Distribution {
    /// Each iteration goes where clang sends it, but private state is not reset between a team's chunks.
    GridStride,
    /// A team has one chunk, which OpenMP allows whatever the program carries. Its threads take turns.
    ChunkForTeam,
    /// The second if a thread has only a few iterations, else the first. The teams that run at once then sweep one stretch
    /// of memory, so a stencil finds its neighbours in the cache.
    Sweep,
    /// For `schedule(static)`: a team has one chunk, and each thread one run of that.
    RunForThread,
}

/// Whether a transformation is made, and if it was wanted and is not, why.
pub type Decision = Result<bool, String>;

pub struct LoopPlan<'c> {
    pub work: StaticLoop<'c>,
    /// `None` if the loop is not part of a combined construct, or fusing is switched off.
    pub fusion: Option<Result<Fusion<'c>, Reason>>,
    /// `None` unless the loop is all that a kernel with no `teams` runs in parallel.
    pub spread: Option<Result<Spread<'c>, String>>,
    pub distribution: Distribution,
    /// `Ok` if the region neither asks how many threads there are or which it is, nor needs the runtime in another way.
    pub ignores_threads: Result<(), String>,
    /// Whether `schedule(static)` gives way to the default schedule.
    pub interleave: bool,
    pub batch: Decision,
    /// Whether a batch is consecutive iterations of a warp, which moves iterations between threads.
    pub tile: Decision,
    /// Whether the loop is a `collapse` nest whose divisions become multiplications.
    pub reciprocals: bool,
    /// Whether such a loop also gets a version for fewer than 2^31 iterations.
    pub has_short_version: bool,
    /// The copies of `&&` and `||` reductions that each iteration gets anew.
    pub flags: Result<Vec<Flag<'c>>, Reason>,
    /// The floating-point arrays whose updates are held back, and why others' are not.
    pub bins: Vec<Bins<'c>>,
    pub not_bins: Vec<Reason>,
    /// What is loaded 16 bytes at a time, if the loop has narrow elements.
    pub narrow: Option<Result<Narrow<'c>, Reason>>,
}

impl<'c> LoopPlan<'c> {
    pub fn fused(&self) -> Option<&Fusion<'c>> {
        self.fusion.as_ref()?.as_ref().ok()
    }

    pub fn spreads(&self) -> Option<&Spread<'c>> {
        self.spread.as_ref()?.as_ref().ok()
    }

    /// Whether every thread of the block runs the loop, so that the runtime need not be asked who does.
    pub fn whole_block(&self) -> bool {
        self.fused().is_some_and(|fusion| fusion.whole_block)
    }

    pub fn batches(&self) -> bool {
        self.batch == Ok(true)
    }

    pub fn tiles(&self) -> bool {
        self.tile == Ok(true)
    }

    /// The condition of [`Mark::HasSimpleLoop`](crate::marks::Mark).
    pub fn is_simple(&self) -> bool {
        let (body, function) = (&self.work.body, self.work.fini.function().expect("a call in a function"));
        !(self.batches() && self.fused().is_some())
            && llvm::loops(function).iter().all(|each| each.contains(&body[0]) && !body.contains(&each[0]))
    }

    pub fn changes_loop(&self) -> bool {
        self.fused().is_some() || self.spreads().is_some() || self.batches() || self.interleave || self.reciprocals
    }
}

pub struct Planner<'a, 'c> {
    model: &'a Model<'a, 'c>,
    runtime: RuntimeUse<'c>,
    writes: WriteAnalysis<'c>,
}

impl<'a, 'c> Planner<'a, 'c> {
    pub fn new(model: &'a Model<'a, 'c>) -> Self {
        Self { model, runtime: RuntimeUse::default(), writes: WriteAnalysis::default() }
    }

    /// `start` starts a `for` loop, and `reduction` follows it. An error says why the loop stays as it is.
    pub fn plan(&mut self, start: Value<'c>, reduction: Option<&Reduction<'c>>) -> Result<LoopPlan<'c>, String> {
        let work = StaticLoop::recognise(start)?;
        let function = start.function().expect("a call in a function");
        let combined = is_combined(start);
        let mut expected = vec![start, work.fini];
        expected.extend(reduction.map(|reduction| reduction.call));
        // A fused region may be called directly, and the runtime could then not carry out a barrier.
        if !combined {
            expected.extend(function.instructions().into_iter().filter(|&call| is_barrier(call)));
        }
        let ignores_threads = self.check_ignores_threads(&work, &expected);

        let module = self.model.module;
        let arrays = reduction.map_or(Vec::new(), |reduction| bins::find(module, reduction, &work));
        let shares_sections =
            reduction.is_some_and(|reduction| bins::share_sections(module, reduction, &work, &arrays));
        let fusion = (combined && Switch::Fuse.is_on())
            .then(|| Fusion::recognise(self.model, &work, shares_sections, &mut self.runtime));
        let fused = fusion.as_ref().and_then(|fusion| fusion.as_ref().ok());
        let whole_block = require(fused.is_some_and(|fusion| fusion.whole_block), NOT_WHOLE_BLOCK);
        let (bins, not_bins): (Vec<_>, _) =
            arrays.into_iter().map(|(_, found)| found.and_then(|it| whole_block.map(|()| it))).partition_result();

        let flags = reduction.map_or(Vec::new(), |reduction| Flag::all_in(reduction, &work));
        let restarted: Vec<_> = flags.iter().filter(|_| whole_block.is_ok()).map(|flag| flag.address).collect();
        let carried = Carried::find(&work, reduction, &expected, &restarted, &mut self.writes);
        let can_restart = whole_block.and(require(!carried.in_thread, "another private variable may be carried"));
        let flags = if flags.is_empty() { Ok(flags) } else { can_restart.map(|()| flags) };
        let any_thread_will_do = ignores_threads.clone().and_then(|()| Ok(carried.check_nothing()?));
        // A stride across the grid needs teams of one size.
        let can_stride = !carried.in_thread && fused.is_none_or(|fusion| fusion.region.has_uniform_size());
        // Clang's chunks have one iteration for each thread, so in a fused loop `schedule(static)` is the default already.
        let can_interleave = if fused.is_some() { can_stride } else { any_thread_will_do.is_ok() };
        let interleave = work.has_no_chunks() && can_interleave && Switch::Interleave.is_on();
        let distribution = if work.is_round_robin() || interleave {
            match (can_stride, reduction.is_none() && fused.is_some() && ignores_threads.is_ok()) {
                (false, _) => Distribution::ChunkForTeam,
                (true, true) => Distribution::Sweep,
                (true, false) => Distribution::GridStride,
            }
        } else if fused.is_some() && work.has_no_chunks() {
            Distribution::RunForThread
        } else {
            let hindrance = any_thread_will_do.err().filter(|_| work.has_no_chunks());
            return Err(hindrance.map_or("it has an explicit schedule".into(), |reason| {
                format!("it has an explicit schedule, which it may rely on: {reason}")
            }));
        };

        // A loop with no reduction is there for its stores, and no load can pass those.
        let batch = decide(reduction.is_some() && Switch::Batch.is_on(), || batching::check_pays(&work));
        let can_tile = batch == Ok(true) && (distribution == Distribution::GridStride || any_thread_will_do.is_err());
        let tile = decide(can_tile && Switch::Tile.is_on(), || any_thread_will_do);
        let reciprocals = !function.has_attribute("optnone")
            && Switch::Reciprocals.is_on()
            && !collapse::divisions(&work.body, work.counter).is_empty();
        let has_short_version = reciprocals && collapse::is_worth_copying(&work.body);
        let is_tiled = tile == Ok(true) && fused.is_some() && bins.is_empty() && !reciprocals;
        let is_narrow = batch == Ok(true) && Switch::WideLoads.is_on() && streams::has_narrow_loads(module, &work);
        let narrow = reduction.filter(|_| is_narrow).map(|reduction| {
            require(is_tiled, "it is not one fused and tiled loop, or it reduces floating-point bins")?;
            Narrow::find(module, reduction, &work, &first_blocks(flags.as_deref().unwrap_or_default(), &work))
        });
        let lone = LoneLoop::around(self.model, function).filter(|_| !combined && Switch::WholeDevice.is_on());
        let spread = lone.map(|lone| Spread::plan(lone, &work, reduction, carried));
        Ok(LoopPlan {
            work,
            fusion,
            spread,
            distribution,
            ignores_threads,
            interleave,
            batch,
            tile,
            reciprocals,
            has_short_version,
            flags,
            bins,
            not_bins,
            narrow,
        })
    }

    /// `expected` are the calls of the runtime that belong to the loop.
    fn check_ignores_threads(&mut self, work: &StaticLoop<'c>, expected: &[Value<'c>]) -> Result<(), String> {
        let function = work.fini.function().expect("a call in a function");
        require(!work.needs_last_iteration(), "it has a lastprivate variable")?;
        let region = Region::around(self.model.module, function).ok_or("its parallel region is in another function")?;
        require(region.is_unconstrained(), "its region has an if or num_threads clause")?;
        self.runtime.first_in(function, expected).map_or(Ok(()), |call| Err(describe_call(call)))
    }
}

fn is_barrier(call: Value) -> bool {
    Runtime::Barrier.is_called_by(call) || Role::TeamBarrier.is_called_by(call)
}

fn decide(wanted: bool, check: impl FnOnce() -> Result<(), String>) -> Decision {
    if wanted { check().map(|()| true) } else { Ok(false) }
}
