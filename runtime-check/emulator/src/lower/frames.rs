//! Moves stack variables into the thread's local memory, away from the host's return addresses.

use super::emit::{Emitter, helper};
use crate::llvm::{Opcode, Value};
use crate::machine::{calls, thread::Thread};
use std::mem::offset_of;

pub fn stack_pointer(emit: &Emitter) -> Value {
    emit.thread_field(offset_of!(Thread, stack_pointer))
}

pub fn run(emit: &Emitter, function: Value) {
    let instructions = function.instructions();
    let with = |opcode| instructions.iter().copied().filter(move |instruction| instruction.opcode() == Some(opcode));
    // A function that calls may recurse, so it checks the stack even if it has no variables.
    let calls_code = |call: Value| {
        call.callee().is_some_and(|callee| {
            callee.is_instruction()
                || callee.is_function() && !callee.is_declaration() && callee.name() != super::RESOLVE
        })
    };
    if with(Opcode::LLVMAlloca).next().is_none() && !with(Opcode::LLVMCall).any(calls_code) {
        return;
    }

    // Like the GPU's back end: in order, each at no more than its own alignment.
    let (mut size, mut alignment) = (0u64, 8);
    let mut fixed = Vec::new();
    for variable in with(Opcode::LLVMAlloca) {
        let element = emit.module.size_of(variable.allocated_type());
        match variable.operand(0).as_int().filter(|_| variable.is_in_entry_block()) {
            Some(count) => {
                let offset = size.next_multiple_of(variable.alignment());
                size = offset.saturating_add(element.saturating_mul(count as u64).max(1)).min(1 << 32);
                alignment = variable.alignment().max(alignment);
                fixed.push((variable, offset));
            }
            None => {
                emit.at(variable);
                let bytes = emit.mul(emit.to_word(variable.operand(0)), emit.constant(element));
                let arguments = [bytes, emit.constant(variable.alignment()), emit.site()];
                replace(emit, variable, emit.call_helper(helper!(calls::push), &arguments));
            }
        }
    }

    emit.at(function.first_instruction());
    let saved = emit.load_state(emit.word, stack_pointer(emit));
    let frame = emit.call_helper(helper!(calls::push), &[emit.constant(size), emit.constant(alignment), emit.site()]);
    for (variable, offset) in fixed {
        emit.at(variable);
        replace(emit, variable, emit.add(frame, emit.constant(offset)));
    }
    for exit in function.instructions().into_iter().filter(|instruction| instruction.opcode() == Some(Opcode::LLVMRet))
    {
        emit.at(exit);
        emit.store_state(saved, stack_pointer(emit));
    }
}

fn replace(emit: &Emitter, variable: Value, address: Value) {
    variable.replace_with(emit.reinterpret(address, variable.ty()));
    variable.erase();
}
