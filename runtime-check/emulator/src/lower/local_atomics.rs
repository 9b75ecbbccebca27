//! Moves into the local address space the atomics that the GPU's back end proves to be on the stack.
//!
//! The back end turns those into plain accesses, so they are no fault. The proof must see the code as the back end
//! does, before the emulator inlines anything.

use super::layout::LOCAL_SPACE;
use crate::llvm::{Builder, Module, Opcode, Value};
use std::collections::HashSet;

pub fn run(module: &Module, function: Value) {
    if function.has_attribute(Value::FUNCTION_SLOT, "optnone") {
        return;
    }
    let (builder, local) = (Builder::new(module.context), module.context.pointer_into(LOCAL_SPACE));
    for instruction in function.instructions() {
        if instruction.opcode() == Some(Opcode::LLVMAtomicRMW) && is_proved_local(instruction.operand(0)) {
            builder.before(instruction);
            instruction.set_operand(0, builder.cast(Opcode::LLVMAddrSpaceCast, instruction.operand(0), local));
        }
    }
}

/// LLVM 19 starts from each offset into a stack variable, not from the variable itself.
fn is_proved_local(pointer: Value) -> bool {
    let (mut seen, mut pending) = (HashSet::from([pointer]), vec![pointer]);
    while let Some(value) = pending.pop() {
        let sources = match value.opcode() {
            Some(Opcode::LLVMGetElementPtr) if value.operand(0).opcode() == Some(Opcode::LLVMAlloca) => 0..0,
            Some(Opcode::LLVMGetElementPtr) => 0..1,
            Some(Opcode::LLVMSelect) => 1..3,
            Some(Opcode::LLVMPHI) => 0..value.operand_count(),
            _ => return false,
        };
        pending.extend(sources.map(|index| value.operand(index)).filter(|&source| seen.insert(source)));
    }
    true
}
