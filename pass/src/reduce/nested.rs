//! Calls a nested parallel region directly, where it or the region around it reduces.
//!
//! On the GPU a nested region always has one thread. To record that, the runtime takes memory from the device heap in
//! every thread, a kilobyte at first, and crashes when the heap runs out. A region that never asks needs no record.

use std::collections::HashSet;

use super::plan::Plan;
use crate::ir::{Emitter, Function, FunctionExt, Op, Unit, Value, version};
use crate::openmp::loops::{Kind, is_fini};
use crate::openmp::region::{Region, RuntimeUse};
use crate::sequential::direct::call_region;

pub struct Nested<'c> {
    pub region: Region<'c>,
    pub code: Function<'c>,
    /// The calls that share out loops and wait for other threads.
    worksharing: Vec<Value<'c>>,
}

/// The calls that start a region from these functions or that start one of them, inner regions first.
pub fn candidates<'c>(unit: &Unit<'c>, reducing: &HashSet<Function<'c>>) -> Vec<Region<'c>> {
    let calls =
        unit.module.get_functions().flat_map(FunctionExt::instructions).filter(|c| c.calls(version::START_PARALLEL));
    let reduces =
        |region: &Region<'c>| region.call.function().into_iter().chain([region.code()]).any(|f| reducing.contains(&f));
    let mut regions: Vec<_> = calls.filter_map(|call| Region::started_by(unit, call)).filter(reduces).collect();
    regions.reverse();
    regions
}

fn is_loop_start(call: Value) -> bool {
    let &[_, _, _, is_last, lower, upper, stride, _, chunk] = &call.arguments()[..] else { return false };
    Kind::For.is_started_by(call)
        && is_last.is_pointer()
        && chunk.bits().is_some()
        && [lower, upper, stride].iter().all(|variable| variable.allocated_type() == chunk.ty())
}

impl<'c> Nested<'c> {
    /// `sites` are the planned reductions in the region's code.
    pub fn recognise(
        unit: &Unit<'c>,
        region: Region<'c>,
        sites: &[&Plan<'c>],
        runtime: &mut RuntimeUse<'c>,
    ) -> Option<Self> {
        Region::around(unit, region.call.function()?)?;
        let code = region.code();
        let shares =
            |&call: &Value| (is_loop_start(call) || is_fini(call) || call.calls("__kmpc_barrier")) && !call.is_used();
        let worksharing: Vec<_> = code.instructions().into_iter().filter(shares).collect();
        let expected: Vec<_> = sites.iter().map(|plan| plan.site.call).chain(worksharing.iter().copied()).collect();
        (!runtime.reaches_runtime(code, &expected)).then_some(Self { region, code, worksharing })
    }

    pub fn apply(self, unit: &Unit<'c>) {
        for call in self.worksharing {
            if let &[_, _, _, is_last, lower, upper, stride, _, _] = &call.arguments()[..] {
                // One chunk with every iteration.
                let (emit, ty) = (Emitter::before(unit, call), lower.allocated_type().expect("a checked bound"));
                let span = emit.binary(Op::Sub, emit.load(ty, upper), emit.load(ty, lower));
                emit.store(emit.binary(Op::Add, span, emit.resize(unit.i64(1), ty)), stride);
                emit.store(unit.i32(1), is_last);
            }
            call.erase();
        }
        call_region(&Emitter::before(unit, self.region.call), &self.region, &self.region.captures());
        self.region.call.erase();
    }
}
