//! Inlines the steps of scans and reductions, so that LLVM has their values in registers before OpenMPOpt runs. Clang 19
//! needs this.
//!
//! The steps reach each value through a list of addresses. OpenMPOpt keeps a table of the places where such an address is
//! loaded again, and reads freed memory when that table grows. It then overlooks an access, and may drop a store that is needed.

use itertools::Itertools;
use llvm::{Function, FunctionExt, Module, Value};
use remarks::SCAN_INLINED;

use crate::diagnostics::Report;
use crate::gpu::erase_if_unused;
use crate::marks::{Mark, PREFIX};
use crate::openmp::reduction::is_reducer;

pub fn inline_steps<'c>(module: &Module<'c>) {
    // OpenMPOpt does not run at `-O0`.
    let is_optimised = |call: &Value| call.function().is_some_and(|caller| !caller.has_attribute("optnone"));
    let steps = module.definitions().into_iter().filter(|&function| Mark::UsesLists.is_on(function));
    let steps: Vec<_> = steps.filter(|step| step.direct_calls().iter().any(is_optimised)).collect();
    let in_scan = |call: &Value| call.function().is_some_and(|caller| Mark::Scans.is_on(caller));
    let calls = steps.iter().flat_map(|step| step.direct_calls());
    for call in calls.filter(in_scan).unique_by(|call| call.function()) {
        module.report(SCAN_INLINED, call, "the steps of this scan are inlined before OpenMPOpt sees them");
    }

    let mut inlined = Vec::new();
    let mut inline = |call: Value<'c>, callee: Function<'c>| {
        if call.can_inline() && !callee.has_attribute("noinline") {
            call.inline();
            inlined.push(callee);
        }
    };
    for step in steps {
        for call in step.instructions() {
            call.callee().filter(|&hook| takes_list(hook)).inspect(|&hook| inline(call, hook));
        }
        step.direct_calls().into_iter().for_each(|call| inline(call, step));
    }
    inlined.into_iter().unique().for_each(erase_if_unused);
}

fn takes_list(hook: Function) -> bool {
    let is_own = hook.is_local() && hook.name().starts_with(PREFIX);
    is_reducer(hook) || (is_own && hook.parameters().iter().any(|it| it.is_pointer()))
}
