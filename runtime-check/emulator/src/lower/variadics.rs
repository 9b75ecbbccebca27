//! Variadic calls. As in PTX, the caller packs the extra arguments into a buffer, each at its own alignment, and a
//! `va_list` is a pointer into that. The buffer's address travels in the thread's state.

use super::emit::Emitter;
use crate::llvm::{Opcode, Value};
use crate::machine::thread::Thread;
use std::mem::offset_of;

pub fn run(emit: &Emitter, function: Value) {
    let pointer = emit.module.context.pointer();
    let channel = || emit.thread_field(offset_of!(Thread, variadic_arguments));
    for call in function.instructions() {
        let Some(callee) = call.callee() else { continue };
        if let Some(fixed) = call.called_type().parameters_if_variadic() {
            let buffer = pack(emit, call, &call.arguments()[fixed..]);
            emit.store_state(buffer, channel());
            continue;
        }
        let list = match callee.name().strip_prefix("llvm.va_").and_then(|name| name.split('.').next()) {
            Some("start") => {
                // Before the function makes a variadic call of its own.
                emit.at(function.first_instruction());
                Some(emit.load_state(pointer, channel()))
            }
            Some("copy") => {
                emit.at(call);
                Some(emit.load(pointer, call.operand(1)))
            }
            Some("end") => None,
            _ => continue,
        };
        if let Some(list) = list {
            emit.at(call);
            emit.store(list, call.operand(0));
        }
        call.erase();
    }
}

/// Leaves the emitter before `call`.
fn pack(emit: &Emitter, call: Value, arguments: &[Value]) -> Value {
    let module = emit.module;
    let mut size = 0u64;
    let place = |argument: &Value| {
        let offset = size.next_multiple_of(module.align_of(argument.ty()));
        size = offset + module.size_of(argument.ty());
        offset
    };
    let offsets: Vec<_> = arguments.iter().map(place).collect();
    emit.at(call.function().first_instruction());
    let buffer = emit.alloca(emit.word.tuple(size.div_ceil(8) as usize), 16);
    emit.at(call);
    let start = emit.cast(Opcode::LLVMPtrToInt, buffer, emit.word);
    for (&argument, offset) in arguments.iter().zip(offsets) {
        emit.store(argument, emit.to_pointer(emit.add(start, emit.constant(offset))));
    }
    start
}
