//! Moves stack variables into the thread's local memory, away from the host's return addresses.

use super::emit::{Emitter, called, first_instruction, helper, operand, type_of};
use crate::machine::{calls, thread::Thread};
use llvm::{Function, FunctionExt, Op, Value};
use std::mem::offset_of;

pub fn stack_pointer<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    emit.thread_field(offset_of!(Thread, stack_pointer))
}

fn calls_code(call: Value) -> bool {
    called(call).is_some_and(|callee| {
        let is_defined = callee.as_function().is_some() && !callee.is_declaration();
        callee.as_instruction().is_some() || is_defined && callee.name() != super::RESOLVE
    })
}

pub fn run<'c>(emit: &Emitter<'_, 'c>, function: Function<'c>) {
    let instructions = function.instructions();
    let with = |opcode| instructions.iter().copied().filter(move |instruction| instruction.op() == Some(opcode));
    // A function that calls may recurse, so it checks the stack even if it has no variables.
    if with(Op::Alloca).next().is_none() && !with(Op::Call).any(calls_code) {
        return;
    }

    // Like the GPU's back end: in order, each at no more than its own alignment.
    let (mut size, mut alignment) = (0u64, 8);
    let mut fixed = Vec::new();
    for variable in with(Op::Alloca) {
        let element = emit.module.size_of(variable.allocated_type().expect("an alloca"));
        let own_alignment = variable.alignment().expect("an alloca");
        match operand(variable, 0).as_int().filter(|_| variable.block() == function.get_first_basic_block()) {
            Some(count) => {
                let offset = size.next_multiple_of(own_alignment);
                size = offset.saturating_add(element.saturating_mul(count as u64).max(1)).min(1 << 32);
                alignment = own_alignment.max(alignment);
                fixed.push((variable, offset));
            }
            None => {
                emit.at(variable);
                let bytes = emit.mul(emit.to_word(operand(variable, 0)), emit.constant(element));
                let arguments = [bytes, emit.constant(own_alignment), emit.site()];
                replace(emit, variable, emit.call_helper(helper!(calls::push_unplanned), &arguments));
            }
        }
    }

    emit.at(first_instruction(function));
    let saved = emit.load_state(emit.word, stack_pointer(emit));
    let frame = emit.call_helper(helper!(calls::push), &[emit.constant(size), emit.constant(alignment), emit.site()]);
    for (variable, offset) in fixed {
        emit.at(variable);
        replace(emit, variable, emit.add(frame, emit.constant(offset)));
    }
    for exit in function.instructions().into_iter().filter(|instruction| instruction.is(Op::Return)) {
        emit.at(exit);
        emit.store_state(saved, stack_pointer(emit));
    }
}

fn replace<'c>(emit: &Emitter<'_, 'c>, variable: Value<'c>, address: Value<'c>) {
    variable.replace_uses_with(emit.reinterpret(address, type_of(variable)));
    variable.erase();
}
