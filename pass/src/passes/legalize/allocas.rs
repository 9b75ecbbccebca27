//! Makes `alloca` of run-time size compile. LLVM 19 needs this, and older releases cannot do it at all.
//!
//! The back end writes an alignment of 0 unless it is above the stack's. It also cannot select the saving and restoring
//! of the stack pointer that the inliner adds, although PTX has instructions for those.

use llvm::release::MAJOR;
use llvm::{Emitter, FunctionExt, InlineAssembly, Module, Op, Value};
use remarks::ALLOCA_LOWERED;

use crate::diagnostics::Report;

const ALIGN: u64 = 16;

/// Whether an instruction is an `alloca` that is no part of its function's fixed frame.
pub fn is_dynamic(instruction: Value) -> bool {
    let is_first = || instruction.block() == instruction.function().and_then(|it| it.get_first_basic_block());
    instruction.is(Op::Alloca) && !(instruction.operand(0).is_some_and(Value::is_constant) && is_first())
}

pub fn lower<'c>(module: &Module<'c>, instruction: Value<'c>) -> bool {
    if MAJOR != 19 {
        return false;
    }
    if is_dynamic(instruction) {
        module.report(ALLOCA_LOWERED, instruction, "alloca takes its bytes from the stack, up to the device's limit");
        instruction.aligned(instruction.alignment().unwrap_or(1).max(ALIGN));
        // An LTO link would inline it, and the plugin does not run there.
        instruction.function().expect("an instruction").remove_flag("alwaysinline");
        return true;
    }
    let (name, pointer) = (instruction.callee_name(), module.pointer_type());
    let (ty, code, constraints) = if name.starts_with("llvm.stacksave") {
        (pointer.fn_type(&[], false), "stacksave.u64 $0;", "=l,~{memory}")
    } else if name.starts_with("llvm.stackrestore") {
        (module.context.void_type().fn_type(&[pointer.into()], false), "stackrestore.u64 $0;", "l,~{memory}")
    } else {
        return false;
    };
    let assembly = InlineAssembly { code: code.into(), constraints: constraints.into() };
    let result = Emitter::before(module, instruction).call_assembly(ty, assembly, &instruction.arguments());
    if instruction.is_used() {
        instruction.replace_uses_with(result);
    }
    instruction.erase();
    true
}
