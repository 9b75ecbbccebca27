//! Finds the loop that feeds a reduction, and decides how much of the runtime it can do without.

use llvm::{BlockExt, FunctionExt, Module, Value};

use super::carried::Carried;
use super::site::{GET_BUFFER, Site};
use super::{batching, collapse};
use crate::analysis::{is_marker, loaded_from, only, source, stored_values};
use crate::diagnostics::{Reason, Switch, require};
use crate::openmp::kernel::Kernel;
use crate::openmp::loops::{Kind, StaticLoop};
use crate::openmp::region::{FIRST_CAPTURE, Region, RuntimeUse};
use crate::openmp::version;
use crate::openmp::writes::WriteAnalysis;

/// A `distribute parallel for` whose region can run once for each team, not once for each chunk.
pub struct Fusion<'c> {
    pub distribute: StaticLoop<'c>,
    pub region: Region<'c>,
    /// Whether every thread of the block runs the region, exactly once.
    pub whole_block: bool,
    /// Whether nothing can tell if the region is called directly, with the runtime left out.
    pub direct: bool,
}

/// How the iterations of a fused loop are shared out.
#[derive(Clone, Copy, PartialEq)]
pub enum Distribution {
    /// Each iteration goes where clang sends it, but private state is no longer reset between a team's chunks.
    GridStride,
    /// A team has one chunk, which OpenMP allows whatever the program carries. Its threads take turns.
    ChunkForTeam,
    /// The same for `schedule(static)`: each thread has one run of the chunk.
    RunForThread,
}

pub struct Tuning<'c> {
    pub work: StaticLoop<'c>,
    /// `None` if the loop is not part of a combined construct.
    pub fusion: Option<Result<Fusion<'c>, Reason>>,
    pub distribution: Distribution,
    /// Whether `schedule(static)` gives way to the default schedule.
    pub interleave: bool,
    pub batch: bool,
    /// Whether a batch is consecutive iterations of a warp, which moves iterations between threads.
    pub tile: bool,
    /// Whether the loop is a `collapse` nest whose divisions become multiplications.
    pub reciprocals: bool,
}

/// Whether the site's loop gets its bounds from an enclosing `distribute`.
fn is_combined(init: Value) -> bool {
    let from_parameter = |value: Value| source(value).as_parameter().is_some_and(|(_, at)| at == FIRST_CAPTURE);
    init.arguments().get(4).is_some_and(|&lower| stored_values(lower).into_iter().any(from_parameter))
}

impl<'c> Tuning<'c> {
    /// `init` starts the last `for` loop before the site. An error says why a combined construct keeps its loops.
    pub fn find(
        module: &Module<'c>,
        site: &Site<'c>,
        init: Value<'c>,
        runtime: &mut RuntimeUse<'c>,
        writes: &mut WriteAnalysis<'c>,
    ) -> Result<Option<Self>, Reason> {
        let combined = is_combined(init);
        let decline = |reason| if combined { Err(reason) } else { Ok(None) };
        let work = match StaticLoop::recognise(init) {
            Ok(work) => work,
            Err(reason) => return decline(reason),
        };
        let mut known = vec![work.init, work.fini, site.call];
        // A fused region may be called directly, and the runtime could then not carry out a barrier.
        known.extend(
            site.function().instructions().into_iter().filter(|call| !combined && call.calls("__kmpc_barrier")),
        );
        // The region does not ask how many threads there are or which it is, so it cannot tell if the runtime is involved.
        let anonymous = !work.needs_last_iteration()
            && Region::around(module, site.function()).is_some_and(|region| region.unconstrained)
            && !runtime.reaches_runtime(site.function(), &known);
        let fusion = (combined && Switch::Fuse.is_on()).then(|| fusion(module, site, &work, anonymous, runtime));
        let (fused, carried) = (matches!(fusion, Some(Ok(_))), Carried::find(site, &work, &known, writes));
        let any_thread_will_do = anonymous && !carried.in_thread && !carried.in_memory;
        // A stride across the grid needs teams of one size.
        let is_uneven = matches!(&fusion, Some(Ok(fusion)) if !fusion.region.has_uniform_size());
        let can_stride = !carried.in_thread && !is_uneven;
        // Clang's chunks have one iteration for each thread, so there `schedule(static)` is the default already.
        let interleave =
            work.has_no_chunks() && Switch::Interleave.is_on() && if fused { can_stride } else { any_thread_will_do };
        let distribution = match (work.is_round_robin() || interleave, can_stride) {
            (true, true) => Distribution::GridStride,
            (true, false) => Distribution::ChunkForTeam,
            (false, _) if fused && work.has_no_chunks() => Distribution::RunForThread,
            (false, _) => return decline("it has an explicit schedule"),
        };
        let batch = Switch::Batch.is_on() && !site.function().has_attribute("optnone") && batching::pays(&work);
        let tile = batch && any_thread_will_do && distribution == Distribution::GridStride && Switch::Tile.is_on();
        let reciprocals =
            batch && Switch::Reciprocals.is_on() && !collapse::divisions(&work.body, work.counter).is_empty();
        Ok(Some(Self { work, fusion, distribution, interleave, batch, tile, reciprocals }))
    }

    /// Whether every thread of the block runs the loop, so that the runtime need not be asked who does.
    pub fn whole_block(&self) -> bool {
        self.fused().is_some_and(|fusion| fusion.whole_block)
    }

    pub fn fused(&self) -> Option<&Fusion<'c>> {
        self.fusion.as_ref()?.as_ref().ok()
    }
}

fn fusion<'c>(
    module: &Module<'c>,
    site: &Site<'c>,
    work: &StaticLoop<'c>,
    anonymous: bool,
    runtime: &mut RuntimeUse<'c>,
) -> Result<Fusion<'c>, Reason> {
    const UNEXPECTED: Reason = "the distribute loop does not have the form that clang gives it";
    let region = Region::around(module, site.function()).ok_or(UNEXPECTED)?;
    let teams = region.call.function().ok_or(UNEXPECTED)?;
    let runs_region = |found: &StaticLoop<'c>| region.call.block().is_some_and(|block| found.body.contains(&block));
    let loops = Kind::Distribute.inits(teams).into_iter().filter_map(|init| StaticLoop::recognise(init).ok());
    let distribute = only(loops.filter(runs_region)).ok_or(UNEXPECTED)?;

    let bounds: Vec<_> = region.captures().iter().take(2).map(|&bound| loaded_from(source(bound))).collect();
    let mut calls = distribute.body.iter().flat_map(|block| block.instructions()).filter(|i| i.as_call().is_some());
    let only_starts_region = calls.all(|call| call == region.call || is_marker(call));
    require(bounds == [Some(distribute.lower), Some(distribute.upper)] && only_starts_region, UNEXPECTED)?;
    require(distribute.has_block_sized_chunks(), "it has an explicit dist_schedule, or its kernel is not SPMD")?;
    require(!distribute.needs_last_iteration() && !work.needs_last_iteration(), "it has a lastprivate variable")?;

    let of_teams_site = |call: &Value| call.calls(version::TEAMS_REDUCE.name) || call.calls(GET_BUFFER);
    let mut expected: Vec<_> = teams.instructions().into_iter().filter(of_teams_site).collect();
    expected.extend([distribute.init, distribute.fini, region.call]);
    let whole_block = Kernel::running(teams).is_some_and(|kernel| kernel.spmd && region.takes_whole_block(kernel))
        && !runtime.reaches_runtime(teams, &expected);
    let direct = whole_block && anonymous && Switch::Direct.is_on();
    Ok(Fusion { distribute, region, whole_block, direct })
}
