//! Moves into the local address space the atomics that the GPU's back end proves to be on the stack.
//!
//! The back end turns those into plain accesses, so they are no fault. The proof must see the code as the back end
//! does, before the emulator inlines anything.

use super::emit::operand;
use super::layout::LOCAL_SPACE;
use llvm::{AddressSpace, Emitter, Function, FunctionExt, Module, Op, Value};
use std::collections::HashSet;

pub fn run<'c>(module: &Module<'c>, function: Function<'c>) {
    if function.has_attribute("optnone") {
        return;
    }
    let local = module.context.ptr_type(AddressSpace::from(LOCAL_SPACE));
    for instruction in function.instructions() {
        if instruction.is(Op::AtomicRMW) && is_proved_local(operand(instruction, 0)) {
            let emit = Emitter::before(module, instruction);
            instruction.set_operand(0, emit.cast(Op::AddrSpaceCast, operand(instruction, 0), local));
        }
    }
}

/// LLVM 19 starts from each offset into a stack variable, not from the variable itself.
fn is_proved_local<'c>(pointer: Value<'c>) -> bool {
    let (mut seen, mut pending) = (HashSet::from([pointer]), vec![pointer]);
    while let Some(value) = pending.pop() {
        let sources = match value.op() {
            Some(Op::GetElementPtr) if operand(value, 0).is(Op::Alloca) => 0..0,
            Some(Op::GetElementPtr) => 0..1,
            Some(Op::Select) => 1..3,
            Some(Op::Phi) => 0..value.operand_count(),
            _ => return false,
        };
        pending.extend(sources.map(|index| operand(value, index)).filter(|&source| seen.insert(source)));
    }
    true
}
