//! Inlines the steps of a scan, so that LLVM has their values in registers before OpenMPOpt runs. Clang 19 needs this.
//!
//! The steps reach each value through a list of addresses. OpenMPOpt keeps a table of the places where such an address is
//! loaded again, and reads freed memory when that table grows. It then overlooks an access, and may drop a store that is needed.

use llvm::{Function, FunctionExt, Module, Value};
use remarks::SCAN_INLINED;

use crate::diagnostics::Report;
use crate::gpu::erase_if_unused;
use crate::marks::{Mark, PREFIX};

pub fn inline_scans(module: &Module) {
    for function in module.definitions().into_iter().filter(|&function| Mark::Scans.is_on(function)) {
        let steps = calls_with_lists(function, |callee| callee.has_attribute("alwaysinline"));
        if let Some(&(first, _)) = steps.first() {
            module.report(SCAN_INLINED, first, "the steps of this scan are inlined before OpenMPOpt sees them");
        }
        for (call, step) in steps {
            for (inner, _) in calls_with_lists(step, |hook| !hook.has_attribute("noinline")) {
                inner.inline();
            }
            call.inline();
            erase_if_unused(step);
        }
    }
}

/// The calls that pass a pointer to a function of the plugin's, each with that function.
fn calls_with_lists<'c>(caller: Function<'c>, suits: impl Fn(Function<'c>) -> bool) -> Vec<(Value<'c>, Function<'c>)> {
    let takes_list = |callee: &Function| {
        callee.is_local() && callee.name().starts_with(PREFIX) && callee.parameters().iter().any(|it| it.is_pointer())
    };
    let examine = |call: Value<'c>| Some((call, call.callee().filter(takes_list).filter(|&callee| suits(callee))?));
    caller.instructions().into_iter().filter_map(examine).collect()
}
