//! Puts a stack variable that a region could reach on the heap, where [one home](super::captures) will not do: that of a
//! recursive function, of one that any thread may run, or from a call of `alloca`.
//!
//! Only a generic kernel's main thread takes the heap. Any other keeps to its stack.

use llvm::{AttributeLoc, Emitter, Function, FunctionExt, Op, Value};

use crate::gpu::homes::{self, Home, sequential_part, suit_either_mode};
use crate::gpu::{Hook, Hooks, Library};
use crate::openmp::captures::{Exposed, exposed_variables};

fn entry<'c>(library: &Library<'_, 'c>, name: &str) -> Function<'c> {
    library.out_of_line(name, || Hooks::from([(Hook::IsSpmd, library.is_spmd())]))
}

/// Gives these variables of the function a place for each call. That keeps its kernels generic.
pub fn give<'c>(library: &Library<'_, 'c>, function: Function<'c>, variables: Vec<Exposed<'c>>) {
    if variables.is_empty() {
        return;
    }
    let module = library.module;
    let at_entry = || Emitter::at_entry(module, function);
    let blocks = at_entry().alloca(module.pointer_type(), 8);
    let lifetime = sequential_part(function);
    let is_first_need =
        |&at: &Value<'c>| at == lifetime.start || variables.iter().any(|it| it.size.is_none() && it.variable == at);
    let first_need = function.instructions().into_iter().find(is_first_need).expect("the start");
    let start = Emitter::before(module, first_need).store(module.null(), blocks);
    // If OpenMPOpt had every thread run this, it would let only one of them fill its stack.
    Emitter::before(module, start).call(library.keep_generic(), &[]);
    for exposed in variables {
        let (emit, stack, bytes);
        if let Some(size) = exposed.size {
            stack = at_entry().alloca(module.int_type(8).array_type(size as u32), exposed.align);
            (emit, bytes) = (Emitter::before(module, start.next().expect("not a terminator")), module.i64(size));
        } else {
            emit = Emitter::before(module, exposed.variable.next().expect("not a terminator"));
            stack = emit.replay(exposed.variable);
            let count = emit.resize(stack.operand(0).expect("a count"), module.int_type(64).into());
            bytes = emit.binary(Op::Mul, count, module.i64(module.size_of(stack.allocated_type().expect("an alloca"))));
        }
        let address = emit.call(entry(library, "heap_home"), &[stack, bytes, module.i64(exposed.align), blocks]);
        homes::move_capture(module, exposed, Home::Arena(None), address);
    }
    for end in lifetime.ends {
        Emitter::before(module, end).call(entry(library, "free_homes"), &[blocks]);
    }
}

/// The same for all the function's variables, but leaves SPMD mode open. A main thread goes on in a copy of the function,
/// which has the places and which OpenMPOpt is told to pass over.
pub fn give_in_copy<'c>(library: &Library<'_, 'c>, function: Function<'c>) {
    let (module, variables) = (library.module, exposed_variables(library.module, function));
    if variables.is_empty() || function.get_type().is_var_arg() {
        return give(library, function, variables);
    }
    let copy = function.duplicate();
    Value::from(copy).make_internal();
    suit_either_mode(copy);
    give(library, copy, exposed_variables(module, copy));

    let start = sequential_part(function).start;
    let emit = Emitter::open_before(module, start);
    let in_copy = emit.new_block();
    emit.branch_if(emit.call(entry(library, "is_main_thread"), &[]), in_copy, start.block().expect("an instruction"));
    emit.continue_in(in_copy);
    let result = emit.call(copy, &function.parameters());
    for place in (0..copy.count_params()).map(AttributeLoc::Param).chain([AttributeLoc::Return]) {
        copy.attributes(place).into_iter().for_each(|it| result.as_call().expect("a call").add_attribute(place, it));
    }
    emit.ret(function.get_type().get_return_type().map(|_| result));
}
