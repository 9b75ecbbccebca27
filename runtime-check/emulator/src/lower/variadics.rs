//! Variadic calls. As in PTX, the caller packs the extra arguments into a buffer, each at its own alignment, and a
//! `va_list` is a pointer into that. The buffer's address travels in the thread's state.

use super::emit::{Emitter, called, first_instruction, operand, type_of};
use crate::machine::thread::Thread;
use llvm::{Function, FunctionExt, Op, Value};
use std::mem::offset_of;

pub fn run<'c>(emit: &Emitter<'_, 'c>, function: Function<'c>) {
    let pointer = emit.pointer;
    let channel = || emit.thread_field(offset_of!(Thread, variadic_arguments));
    for call in function.instructions() {
        let Some(callee) = called(call) else { continue };
        if let Some(ty) = call.called_type().filter(|ty| ty.is_var_arg()) {
            let buffer = pack(emit, function, call, &call.arguments()[ty.count_param_types() as usize..]);
            emit.store_state(buffer, channel());
            continue;
        }
        let list = match callee.name().strip_prefix("llvm.va_").and_then(|name| name.split('.').next()) {
            Some("start") => {
                // Before the function makes a variadic call of its own.
                emit.at(first_instruction(function));
                Some(emit.load_state(pointer, channel()))
            }
            Some("copy") => {
                emit.at(call);
                Some(emit.load(pointer, operand(call, 1)))
            }
            Some("end") => None,
            _ => continue,
        };
        if let Some(list) = list {
            emit.at(call);
            emit.store(list, operand(call, 0));
        }
        call.erase();
    }
}

/// Leaves the emitter before `call`.
fn pack<'c>(emit: &Emitter<'_, 'c>, function: Function<'c>, call: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
    let module = emit.module;
    let mut size = 0u64;
    let place = |&argument: &Value<'c>| {
        let offset = size.next_multiple_of(module.align_of(type_of(argument)));
        size = offset + module.size_of(type_of(argument));
        offset
    };
    let offsets: Vec<_> = arguments.iter().map(place).collect();
    emit.at(first_instruction(function));
    let buffer = emit.alloca(emit.words(size.div_ceil(8) as usize), 16);
    emit.at(call);
    let start = emit.cast(Op::PtrToInt, buffer, emit.word);
    for (&argument, offset) in arguments.iter().zip(offsets) {
        emit.store(argument, emit.to_pointer(emit.add(start, emit.constant(offset))));
    }
    start
}
