//! Keeps OpenMPOpt from deleting the barrier before a kernel's last region. All releases need this.
//!
//! It deletes a barrier from which nothing with an effect leads to the kernel's end. If a callee ends with a barrier, it
//! overlooks all that the callee has done, and takes the caller's barrier before the call for such a one.

use llvm::{Emitter, FunctionExt, InlineAssembly, Module, Value};

use crate::openmp::Runtime;
use crate::openmp::kernel::Kernel;
use crate::openmp::runtime_use::{is_provided, user_callees};

/// Gives the kernel's end an effect, which costs no instruction.
pub fn keep<'c>(module: &Module<'c>, kernel: Kernel<'c>) {
    let code = user_callees([kernel.function]);
    let own = code.functions().filter(|function| !is_provided(&function.name()));
    if !own.flat_map(FunctionExt::instructions).any(|at: Value| at.callee_name().starts_with("llvm.nvvm.barrier")) {
        return;
    }
    for end in Runtime::TargetDeinit.calls_in(kernel.function) {
        let nothing = InlineAssembly { code: String::new(), constraints: "~{memory}".into() };
        Emitter::before(module, end).call_assembly(module.context.void_type().fn_type(&[], false), nothing, &[]);
    }
}
