//! Keeps code right when OpenMPOpt moves an allocation to the stack. LLVM 19 needs this, and no release is known not to.
//!
//! It leaves the `tail` markers of the function's calls, each of which promises that the callee touches no variable of the
//! caller. Later passes then lose what the callee stores. It also aligns the new variable only as the call's result says.

use llvm::{Attribute, AttributeLoc, Function, FunctionExt, Module, Value};
use remarks::TAIL_CALLS_FORBIDDEN;

use crate::diagnostics::Report;
use crate::gpu::linking::runs_openmp_opt_at_link;
use crate::openmp::Runtime;

/// What CUDA's `malloc` promises.
const MALLOC_ALIGN: u64 = 16;

/// For just before a run of OpenMPOpt. LLVM marks again the calls that it can.
pub fn prepare<'c>(module: &Module<'c>, function: Function<'c>) -> bool {
    let code = function.instructions();
    let allocates = code.iter().copied().any(is_allocation);
    for at in code.into_iter().filter(|_| allocates) {
        at.clear_tail_marker();
        state_alignment(module, at);
    }
    allocates
}

/// `warpfold-heap-to-stack`: an LTO link may inline an allocation into any function, and marks calls between its runs.
pub fn prepare_for_link(module: &Module) -> bool {
    let is_linked = runs_openmp_opt_at_link(module);
    for at in module.definitions().into_iter().filter(|_| is_linked).flat_map(FunctionExt::instructions) {
        if is_allocation(at) {
            module.report(
                TAIL_CALLS_FORBIDDEN,
                at,
                "no call is marked 'tail', since OpenMPOpt may move this to the stack",
            );
        }
        at.forbid_tail_marker();
        state_alignment(module, at);
    }
    is_linked
}

fn is_allocation(at: Value) -> bool {
    at.calls("malloc") || Runtime::AllocShared.is_called_by(at)
}

fn state_alignment<'c>(module: &Module<'c>, at: Value<'c>) {
    if let Some(call) = at.as_call().filter(|_| at.calls("malloc") && at.is_pointer()) {
        let align = module.context.create_enum_attribute(Attribute::get_named_enum_kind_id("align"), MALLOC_ALIGN);
        call.add_attribute(AttributeLoc::Return, align);
    }
}
