//! Decides whether the runtime may choose a launch's numbers of teams and threads, and describes the loop for it.

use llvm::{Block, BlockExt, Function, FunctionExt, Module, Op, Value};

use super::summary::Summaries;
use crate::analysis::{loaded_from, loads_element, stores_element};
use crate::contract::{
    LOOP_AROUND_LOOP, LOOP_FLAT, LOOP_LIGHT_ROWS, LOOP_PLAIN, LOOP_PLAIN_ROWS, LOOP_ROWS, LOOP_SIMPLE_ROWS,
    LOOP_WHOLE_DEVICE,
};
use crate::diagnostics::{Reason, require};
use crate::openmp::calls::{Schedule, StaticInit};
use crate::openmp::host::{self, Fork};
use crate::openmp::launch::Launch;
use crate::openmp::requests::FittedRows;
use crate::openmp::{Runtime, inner_loop};

/// A load cannot pass the store of the iteration before it, so such an iteration waits for memory as long as this work.
const MEMORY_LATENCY: u32 = 256;
/// A team's variables beyond this many bytes may come from the device's heap.
const TEAM_STACK_BYTES: u64 = 512;

#[derive(Clone, Copy)]
pub enum DistributedLoop {
    /// `teams distribute parallel for`: iterations are spread over all threads. Each has about this many operations.
    Flat { work: u32 },
    /// The same with no reduction, and so no final step that each team lengthens.
    Plain { work: u32 },
    /// Such a loop around a `loop` construct, for which an iteration can use many threads.
    AroundLoop { work: u32 },
    /// `teams distribute` around a parallel region: an iteration takes a team.
    Rows,
    /// Rows whose only OpenMP construct is one parallel region, and whose teams have few variables.
    SimpleRows,
    /// Such rows with no reduction.
    PlainRows,
    /// Rows of one length that only load and combine, in a kernel that fits threads to them.
    LightRows,
    /// A loop with no `teams`, whose kernel has asked for this many on each multiprocessor.
    WholeDevice { teams: u32 },
}

impl DistributedLoop {
    /// The `Loop` of host/shape.h.
    pub fn kind(self) -> u32 {
        match self {
            Self::Flat { .. } => LOOP_FLAT,
            Self::Plain { .. } => LOOP_PLAIN,
            Self::AroundLoop { .. } => LOOP_AROUND_LOOP,
            Self::Rows => LOOP_ROWS,
            Self::SimpleRows => LOOP_SIMPLE_ROWS,
            Self::PlainRows => LOOP_PLAIN_ROWS,
            Self::LightRows => LOOP_LIGHT_ROWS,
            Self::WholeDevice { .. } => LOOP_WHOLE_DEVICE,
        }
    }

    /// With what the device compile has said of the kernel.
    pub fn given(self, fitted: Option<&FittedRows>) -> Self {
        if matches!(self, Self::Rows | Self::SimpleRows) && fitted.is_some_and(|rows| rows.are_light) {
            Self::LightRows
        } else {
            self
        }
    }

    pub fn work(self) -> u32 {
        match self {
            Self::Flat { work } | Self::Plain { work } | Self::AroundLoop { work } => work,
            Self::WholeDevice { teams } => teams,
            _ => 0,
        }
    }
}

/// The construct's loop, or the reason why the launch keeps libomptarget's shape.
pub fn reshapable_loop<'c>(
    module: &Module<'c>,
    launch: &Launch<'c>,
    fallback: Function<'c>,
    summaries: &Summaries<'c>,
) -> Result<DistributedLoop, Reason> {
    const OTHER_CONSTRUCT: Reason = "the construct is not a distributed loop with a parallel region";
    const HAS_CLAUSE: Reason = "the construct sets the number of teams or threads";
    require(!launch.sets_teams, HAS_CLAUSE)?;
    let distribute = distribute_loop(fallback).filter(|_| launch.has_trip_count).ok_or(OTHER_CONSTRUCT)?;
    let distributed = classify(module, &distribute, summaries).ok_or(OTHER_CONSTRUCT)?;
    let is_plain = matches!(distributed, DistributedLoop::Plain { .. } | DistributedLoop::AroundLoop { .. });
    require(!launch.sets_threads || is_plain, HAS_CLAUSE)?;
    // The chunk size times a larger number of teams could overflow the loop's counter.
    require(distribute.schedule == Schedule::Distribute, "the construct sets the size of a team's chunks")?;
    let summary = summaries.of(fallback);
    require(!summary.reads_shape, "the region asks for a team or thread number")?;
    // The device runtime takes heap memory for each thread there, so more threads could exhaust it.
    require(!summary.nests_regions, "the region has nested parallel regions")?;
    require(!summary.may_use_heap, "the region allocates memory, recurses or calls a function that is not visible")?;
    Ok(distributed)
}

/// The headers of the loops whose iterations the launch counts. `None` if there are teams whose work it does not count.
pub fn shared_loops<'c>(
    launch: &Launch<'c>,
    fallback: Function<'c>,
    summaries: &Summaries<'c>,
) -> Option<Vec<Block<'c>>> {
    if teams_region(fallback).is_none() {
        return Some(Vec::new());
    }
    let distribute = distribute_loop(fallback).filter(|_| launch.has_trip_count)?;
    let starts = [Some(distribute.call), combined_region(&distribute).and_then(first_loop).map(|init| init.call)];
    let header = |start: Value<'c>| Some(summaries.control_flow(start.function()?).loop_after(start)?[0]);
    Some(starts.into_iter().flatten().filter_map(header).collect())
}

/// Whether the loop of a region with no `teams` has the host's default schedule, and so no clause with a chunk size.
pub fn has_unchunked_loop(fallback: Function) -> bool {
    let region = host::outlined_code(fallback).into_iter().find(|&call| Fork::of(call).is_some());
    region.and_then(host::function_run_by).and_then(first_loop).is_some_and(|init| init.schedule == Schedule::Static)
}

fn teams_region(fallback: Function) -> Option<Function> {
    let starts_teams = |&call: &Value| Fork::of(call).is_some_and(|fork| fork.is_teams);
    host::function_run_by(host::outlined_code(fallback).into_iter().find(starts_teams)?)
}

/// The parallel region of a combined construct.
fn combined_region<'c>(distribute: &StaticInit<'c>) -> Option<Function<'c>> {
    let code = host::outlined_code(distribute.call.function()?);
    host::function_run_by(code.into_iter().find(|&call| forks_on_chunk(call, distribute))?)
}

/// The first loop of the fallback's `teams` region.
fn distribute_loop(fallback: Function) -> Option<StaticInit> {
    first_loop(teams_region(fallback)?)
}

fn first_loop(outlined: Function) -> Option<StaticInit> {
    host::outlined_code(outlined).into_iter().find_map(StaticInit::of)
}

/// `None` if the loop has no parallel region.
fn classify<'c>(
    module: &Module<'c>,
    distribute: &StaticInit<'c>,
    summaries: &Summaries<'c>,
) -> Option<DistributedLoop> {
    let teams = distribute.call.function()?;
    let code = host::outlined_code(teams);
    if let Some(parallel) = combined_region(distribute) {
        let reduces = summaries.of(teams).reduces;
        let work = iteration_work(parallel, summaries, reduces).unwrap_or(u32::MAX);
        if !reduces && host::outlined_code(parallel).into_iter().any(inner_loop::is_annotation) {
            return Some(DistributedLoop::AroundLoop { work });
        }
        return Some(if reduces { DistributedLoop::Flat { work } } else { DistributedLoop::Plain { work } });
    }
    let teams_reduce = code.iter().any(|&call| Runtime::HostReduce.is_called_by(call));
    match summaries.of(teams).parallel_regions {
        0 => None,
        // Simple rows get smaller teams. That puts more teams on the device at once, each with its own variables.
        1 if !teams_reduce && aggregate_bytes(module, teams) <= TEAM_STACK_BYTES => {
            Some(if summaries.of(teams).reduces { DistributedLoop::SimpleRows } else { DistributedLoop::PlainRows })
        }
        _ => Some(DistributedLoop::Rows),
    }
}

/// Whether a call starts the parallel region of a combined construct, which gets the bounds of the team's chunk first.
///
/// ```text
/// %first = load i32, ptr %lower
/// %wide  = zext i32 %first to i64
/// call void (...) @__kmpc_fork_call(ptr @location, i32 4, ptr @outlined, i64 %wide, ...)
/// ```
fn forks_on_chunk<'c>(call: Value<'c>, distribute: &StaticInit<'c>) -> bool {
    let Some(first) = Fork::of(call).filter(|fork| !fork.is_teams).and_then(|fork| fork.captures.first().copied())
    else {
        return false;
    };
    let narrow = first.when(Op::ZExt).and_then(|wide| wide.operand(0)).unwrap_or(first);
    loaded_from(narrow) == Some(distribute.lower)
}

/// The work of one trip of the region's worksharing loop.
fn iteration_work<'c>(parallel: Function<'c>, summaries: &Summaries<'c>, reduces: bool) -> Option<u32> {
    let init = first_loop(parallel)?.call;
    let function = init.function()?;
    let body = summaries.control_flow(function).loop_after(init)?;
    let code = || body.iter().flat_map(|block| block.instructions());
    let wait = if reduces && code().any(loads_element) && code().any(stores_element) { MEMORY_LATENCY } else { 0 };
    Some(summaries.work(function, body).max(wait))
}

/// The size of a function's arrays and structures.
fn aggregate_bytes<'c>(module: &Module<'c>, function: Function<'c>) -> u64 {
    let types = function.instructions().into_iter().filter_map(Value::allocated_type);
    types.filter(|ty| ty.is_array_type() || ty.is_struct_type()).map(|ty| module.size_of(ty)).sum()
}
