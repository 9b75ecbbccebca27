//! Leaves room for `alloca` of run-time size, however large the fixed frames around it are.
//!
//! The driver gives a thread its stack limit, or the kernel's deepest chain of fixed frames if that is more. Then nothing
//! is left. So a function with such an `alloca` gets a call that never runs, of a function that has the room as its frame.

use llvm::release::MAJOR;
use llvm::{BlockExt, Emitter, Function, FunctionExt, IntPredicate, Module, Value};

use super::allocas::is_dynamic;
use crate::analysis::{CallGraph, Link};
use crate::gpu::storage::arena;
use crate::gpu::{define_helper, run_if};
use crate::openmp::runtime::is_device_compile;

/// CUDA's default limit.
const ROOM_BYTES: u64 = 1024;

pub fn reserve(module: &Module) -> bool {
    // In a whole program, as CUDA's is by default, ptxas would add the room to the kernel's own frame.
    if MAJOR < 19 || !is_device_compile(module) {
        return false;
    }
    let needs_room = |function: &Function| function.instructions().into_iter().any(is_dynamic);
    // The frames of what it calls lie beyond its own bytes.
    let room = |function| (function, ROOM_BYTES + largest_frame_below(module, function));
    let rooms: Vec<_> = module.definitions().into_iter().filter(needs_room).map(room).collect();
    rooms.iter().for_each(|&(function, bytes)| seem_to_call(module, function, with_frame(module, bytes)));
    !rooms.is_empty()
}

/// Of a function's variables of fixed size.
pub fn frame_bytes<'c>(module: &Module<'c>, function: Function<'c>) -> u64 {
    let bytes = |at: Value<'c>| Some(module.size_of(at.allocated_type()?) * at.operand(0)?.as_int()? as u64);
    function.instructions().into_iter().filter_map(bytes).sum()
}

fn largest_frame_below<'c>(module: &Module<'c>, function: Function<'c>) -> u64 {
    let callees = CallGraph::below([function], Link::Call, |_| true);
    callees.functions().filter(|&callee| callee != function).map(|it| frame_bytes(module, it)).max().unwrap_or(0)
}

fn with_frame<'c>(module: &Module<'c>, bytes: u64) -> Function<'c> {
    let function = define_helper(module, "stack_room", None, &[], |emit, _| {
        // Anything less would let LTO remove the call.
        emit.store(emit.alloca(module.int_type(8).array_type(bytes as u32), 8), zero(module));
        None
    });
    function.add_flag("noinline");
    function
}

fn seem_to_call<'c>(module: &Module<'c>, caller: Function<'c>, callee: Function<'c>) {
    // The fixed variables must stay in the first block.
    let end = caller.get_first_basic_block().and_then(BlockExt::terminator).expect("a function with a body");
    let emit = Emitter::before(module, end);
    let never = emit.compare(IntPredicate::NE, emit.load(module.int_type(64), zero(module)), module.i64(0));
    run_if(module, never, emit.call(callee, &[]));
}

fn zero<'c>(module: &Module<'c>) -> Value<'c> {
    arena(module, "zero", 8, true)
}
