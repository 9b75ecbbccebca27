//! `warpfold-nested`: calls a nested parallel region directly. All releases need this.
//!
//! On the GPU a nested region always has one thread. To record that, the runtime takes memory from the device heap in
//! every thread, a kilobyte at first, and crashes when the heap runs out. Its threads also race to set a flag.

use itertools::Itertools;
use llvm::{Dominators, Module, Value};
use remarks::{REDUCTION_IN_REGISTERS, REGION_THROUGH_RUNTIME};

use super::runtime_calls::{CallAnalysis, Team};
use super::specialiser::Specialiser;
use crate::diagnostics::Report;
use crate::openmp::private_copy::writes_to;
use crate::openmp::reduction::Reduction;
use crate::openmp::runtime_use::describe_call;
use crate::openmp::{Model, Runtime};
use crate::record::{Record, heap, storage_edits};

pub fn run(model: &Model) -> bool {
    let module = model.module;
    if !model.is_served() {
        return false;
    }
    let mut calls = CallAnalysis::new(module, model.constructs.has_reductions());
    let mut outer: Vec<_> = model.regions().into_iter().map(|region| region.outlined).unique().collect();
    outer.retain(|&outlined| calls.leads_to_region(outlined));
    outer.retain(|&outlined| calls.analyse(outlined, Team::Unknown).is_ok_and(|found| !found.is_empty()));
    for (start, blocker) in calls.refused_regions() {
        let text =
            format!("the OpenMP runtime starts this nested region, on the device's heap: {}", describe_call(blocker));
        module.report(REGION_THROUGH_RUNTIME, start, &text);
    }
    if outer.is_empty() {
        return false;
    }

    let mut specialiser = Specialiser::new(&calls, None);
    let copies: Vec<_> = outer.iter().map(|&outlined| specialiser.specialise(outlined, Team::Unknown)).collect();
    for (outlined, copy) in outer.into_iter().zip(copies) {
        Value::from(outlined).replace_uses_with(copy.into());
    }
    for copy in specialiser.finish().into_iter().filter(|copy| copy.team == Team::Alone) {
        for call in Runtime::ParallelReduce.calls_in(copy.function) {
            remove_reduction(module, call);
        }
    }
    true
}

/// The runtime does not know of this team, and its one thread already holds the result.
fn remove_reduction<'c>(module: &Module<'c>, call: Value<'c>) {
    let dominators = Dominators::new(call.function().expect("a call in a function"));
    let mut size = String::new();
    if let Ok(reduction) = Reduction::recognise(module, &dominators, call) {
        size = format!(" of {} bytes", Record::new(&reduction.copies, |_| true).size);
        // The region is about to be inlined into the loop around it.
        let writes = reduction.copies.iter().flat_map(|copy| writes_to(copy.address));
        writes.filter_map(Value::callee).unique().for_each(|callee| heap::hide_sizes(module, callee));
    }
    module.report(
        REDUCTION_IN_REGISTERS,
        call,
        &format!("reduction within a team{size} has one thread, so nothing moves"),
    );
    storage_edits::remove_reduce_call(call, module.i32(1));
}
