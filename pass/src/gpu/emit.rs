//! Small pieces of GPU code that several passes emit.

use std::ops::Range;

use llvm::{Emitter, Function, FunctionExt, IntPredicate, Module, Op, Value, release};

use crate::openmp::region::FIRST_CAPTURE;

const MOST_THREADS: u64 = 1024;
const MOST_TEAMS: u64 = i32::MAX as u64;

/// With its range, LLVM can fold constant offsets into addresses. It has added those of the program's own calls by now.
fn special_register<'c>(emit: &Emitter<'_, 'c>, name: &str, range: Range<u64>) -> Value<'c> {
    let module = emit.module;
    let call = emit.call_named(&format!("llvm.nvvm.read.ptx.sreg.{name}.x"), Some(module.int_type(32).into()), &[]);
    call.set_metadata("range", module.metadata_node(&[module.i32(range.start), module.i32(range.end)]));
    call
}

pub fn thread_id<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    special_register(emit, "tid", 0..MOST_THREADS)
}

pub fn block_size<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    special_register(emit, "ntid", 1..MOST_THREADS + 1)
}

pub fn team_id<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    special_register(emit, "ctaid", 0..MOST_TEAMS)
}

pub fn team_count<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    special_register(emit, "nctaid", 1..MOST_TEAMS + 1)
}

/// A false condition. OpenMPOpt cannot tell that two calls give the same, but value numbering can.
pub fn never<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    emit.compare(IntPredicate::NE, team_count(emit), team_count(emit))
}

/// Erases what [`never`] has emitted, once nothing uses it.
pub fn erase_never(test: Value) {
    let parts = [test].into_iter().chain(test.operands());
    parts.filter(|it| it.block().is_some() && !it.is_used()).for_each(Value::erase);
}

/// Waits for every thread of the block.
pub fn barrier(emit: &Emitter) {
    let (name, takes_id) = release::BLOCK_BARRIER;
    emit.call_named(name, None, &[emit.module.i32(0)][..usize::from(takes_id)]);
}

/// Calls an outlined function in this thread, as the runtime would.
pub fn call_region<'c>(emit: &Emitter<'_, 'c>, outlined: Function<'c>, captures: &[Value<'c>]) -> Value<'c> {
    let module = emit.module;
    let id = Emitter::at_entry(module, emit.function()).alloca(module.int_type(32), 4);
    emit.store(module.i32(0), id);
    // The region passes its thread ids only to the runtime, which it does without.
    let mut arguments = vec![id; FIRST_CAPTURE];
    for (&capture, parameter) in captures.iter().zip(&outlined.parameters()[FIRST_CAPTURE..]) {
        arguments.push(if parameter.is_pointer() {
            capture
        } else {
            emit.cast(Op::PtrToInt, capture, module.int_type(64))
        });
    }
    emit.call(outlined, &arguments)
}

/// The same value, of which no pass can tell where it came from. `variable` holds it on the way.
pub fn through_memory<'c>(emit: &Emitter<'_, 'c>, value: Value<'c>, variable: Value<'c>) -> Value<'c> {
    emit.store(value, variable).make_volatile();
    let loaded = emit.load(value.ty().expect("a value with a type"), variable);
    loaded.make_volatile();
    loaded
}

/// Emits `body` to run only if the condition holds. The emitter's block must be open.
pub fn emit_if<'c>(emit: &Emitter<'_, 'c>, condition: Value<'c>, body: impl FnOnce()) {
    let after = emit.new_block();
    let then = emit.new_block();
    emit.branch_if(condition, then, after);
    emit.continue_in(then);
    body();
    emit.branch(after);
    emit.continue_in(after);
}

/// Has an instruction run only if the condition holds. Gives the instruction with which all threads go on.
pub fn run_if<'c>(module: &Module<'c>, condition: Value<'c>, instruction: Value<'c>) -> Value<'c> {
    let emit = Emitter::open_before(module, instruction);
    let next = instruction.next().expect("not a terminator");
    let after = next.split_block();
    emit.branch_if(condition, instruction.block().expect("an instruction"), after);
    next
}

pub fn run_in_thread_zero<'c>(module: &Module<'c>, instruction: Value<'c>) -> Value<'c> {
    let emit = Emitter::before(module, instruction);
    run_if(module, emit.compare(IntPredicate::EQ, thread_id(&emit), module.i32(0)), instruction)
}
