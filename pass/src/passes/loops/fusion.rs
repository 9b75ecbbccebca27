//! Recognises a `distribute parallel for` whose region can run once for each team, not once for each chunk.
//!
//! ```text
//! teams region:     for (chunk [lower, upper] of the team)          ; __kmpc_distribute_static_init
//!                     __kmpc_parallel_51(@region, lower, upper, ...)
//! @region(l, u):    for (i in the thread's share of [l, u]) BODY    ; __kmpc_for_static_init
//! ```

use llvm::{BlockExt, Value};

use crate::analysis::{is_marker, loaded_from, only, source, stored_values};
use crate::contract::SECTIONS_ATOMIC;
use crate::diagnostics::{Reason, require};
use crate::openmp::calls::StaticInit;
use crate::openmp::region::{FIRST_CAPTURE, Region};
use crate::openmp::runtime_use::RuntimeUse;
use crate::openmp::worksharing::StaticLoop;
use crate::openmp::{Model, Runtime, sections};

pub struct Fusion<'c> {
    pub distribute: StaticLoop<'c>,
    pub region: Region<'c>,
    /// Whether every thread of the block runs the region, exactly once.
    pub whole_block: bool,
}

/// Whether the loop that this call starts gets its bounds from an enclosing `distribute`.
pub fn is_combined(start: Value) -> bool {
    let is_first_capture = |value: Value| source(value).as_parameter().is_some_and(|(_, at)| at == FIRST_CAPTURE);
    StaticInit::of(start).is_some_and(|init| stored_values(init.lower).into_iter().any(is_first_capture))
}

impl<'c> Fusion<'c> {
    /// `work` is the inner loop. `shares_sections` says that a whole block could share all the sections that it reduces.
    pub fn recognise(
        model: &Model<'_, 'c>,
        work: &StaticLoop<'c>,
        shares_sections: bool,
        runtime: &mut RuntimeUse<'c>,
    ) -> Result<Self, Reason> {
        let function = work.fini.function().expect("a call in a function");
        let region = Region::around(model.module, function).ok_or("its region is not started in exactly one place")?;
        let teams = region.call.function().expect("a call in a function");
        let runs_region = |found: &StaticLoop<'c>| region.call.block().is_some_and(|block| found.body.contains(&block));
        let loops =
            Runtime::DistributeInit.calls_in(teams).into_iter().filter_map(|init| StaticLoop::recognise(init).ok());
        let distribute = only(loops.filter(runs_region)).ok_or("the distribute loop around it was not recognised")?;

        let bounds: Vec<_> = region.captures().iter().take(2).map(|&bound| loaded_from(source(bound))).collect();
        let passes_chunk = bounds == [Some(distribute.init.lower), Some(distribute.init.upper)];
        require(passes_chunk, "its region does not get the bounds of the distribute loop's chunk")?;
        let mut calls = distribute.body.iter().flat_map(|block| block.instructions()).filter(|i| i.as_call().is_some());
        require(calls.all(|call| call == region.call || is_marker(call)), "a clause makes a call for each chunk")?;
        require(distribute.has_block_sized_chunks(), "it has an explicit dist_schedule, or its kernel is not SPMD")?;
        require(!distribute.needs_last_iteration() && !work.needs_last_iteration(), "it has a lastprivate variable")?;

        let mut expected = [Runtime::TeamsReduce.calls_in(teams), Runtime::ReductionBuffer.calls_in(teams)].concat();
        expected.extend([distribute.init.call, distribute.fini, region.call]);
        let whole_block = model.kernel_of(teams).is_some_and(|kernel| kernel.spmd && region.takes_whole_block(kernel))
            && runtime.first_in(teams, &expected).is_none();

        // Unless they become histograms, the reduction itself chooses how many teams have work.
        let suits = |flags: u32| flags & SECTIONS_ATOMIC != 0 || (whole_block && shares_sections);
        require(sections::flags_in(teams).all(suits), "it reduces an array section of run-time length")?;
        Ok(Self { distribute, region, whole_block })
    }
}
