//! Declares the start of a parallel region `convergent`. Clang leaves that out in all releases.
//!
//! Where thread 0 does something of its own before a region, LLVM may then give it a call of its own, and split its warp.

use llvm::{FunctionExt, Module};
use remarks::START_MADE_CONVERGENT;

use crate::diagnostics::{Report, Switch};
use crate::openmp::Runtime;

/// For a module in which the plugin has added such code. Gives whether it changed.
pub fn mark_region_start(module: &Module) -> bool {
    let Some(&call) = Runtime::Parallel.calls(module).first() else { return false };
    let Some(start) = call.callee().filter(|start| !start.has_attribute("convergent")) else { return false };
    if !Switch::RepairConvergence.is_on() {
        return false;
    }
    start.add_flag("convergent");
    let text = "the call that starts parallel regions is marked convergent, so that a warp's threads make it together";
    module.report(START_MADE_CONVERGENT, call, text);
    true
}
