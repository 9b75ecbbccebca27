//! Keeps a block of 1 or 2 threads off the runtime's stack in shared memory, from which it allocates variables.
//!
//! That stack's 512 bytes are divided among the block, but each thread counts its use in a byte. From 256 bytes on,
//! variables then overlap. The heap is where the runtime turns when the stack is full, so it frees those as well.
//!
//! A block of more than a warp gets no share at all. In a smaller one, the count is not set up if the kernel is another
//! file's, so a file whose functions others may call never uses that stack.

use llvm::{Emitter, Function, FunctionExt, IntPredicate, Module, Value};
use remarks::SMALL_BLOCK_USES_HEAP;

use crate::analysis::CallGraph;
use crate::contract::WARP_SIZE;
use crate::diagnostics::{Report, Switch};
use crate::gpu::homes::sequential_part;
use crate::gpu::{block_size, define_helper, run_if, through_memory};
use crate::openmp::Runtime;
use crate::openmp::outside_calls::is_entry;
use crate::openmp::runtime::allocated_size;
use crate::openmp::runtime_use::user_callees;

const MAX_THREADS: u64 = 2;
const STACK_BYTES: u64 = 512;
const MESSAGE: &str = "in a block of 1 or 2 threads, allocated variables go on the heap";

/// Changes the runtime's function, if clang has linked that in.
pub fn protect<'c>(module: &Module<'c>, user_code: &CallGraph<'c>) {
    let calls: Vec<_> = user_code.functions().flat_map(|it| Runtime::AllocShared.calls_in(it)).collect();
    let Some(allocate) = calls.first().and_then(|call| call.callee()) else { return };
    if allocate.get_first_basic_block().is_some() && Switch::RepairSmallBlocks.is_on() {
        module.report(SMALL_BLOCK_USES_HEAP, calls[0], MESSAGE);
        let exported = user_callees(module.get_functions().filter(|&function| is_entry(function)));
        let is_lent = calls.iter().filter_map(|call| call.function()).any(|function| exported.contains(function));
        take_heap_if_small(module, allocate, if is_lent { WARP_SIZE } else { MAX_THREADS });
    }
}

/// Otherwise changes the calls that OpenMPOpt has left. They stay, so that it can still remove them during the link.
pub fn protect_remaining(module: &Module) -> bool {
    let mut calls = Runtime::AllocShared.calls(module);
    calls.retain(|&call| {
        call.callee().is_some_and(|allocate| allocate.get_first_basic_block().is_none())
            && allocated_size(call).is_none_or(|bytes| bytes <= STACK_BYTES)
    });
    let Some(&first) = calls.first() else { return false };
    module.report(SMALL_BLOCK_USES_HEAP, first, MESSAGE);
    let pointer = Some(module.pointer_type().into());
    // OpenMPOpt would move an allocation of a known size to the stack, which no other thread can read.
    let allocate = define_helper(module, "allocate", pointer, &[module.int_type(64).into()], |emit, size| {
        let size = through_memory(emit, size[0], emit.alloca(module.int_type(64), 8));
        Some(emit.call_named("malloc", pointer, &[size]))
    });
    allocate.add_flag("noinline");
    calls.into_iter().for_each(|call| use_heap_if_small(module, call, allocate));
    true
}

fn use_heap_if_small<'c>(module: &Module<'c>, call: Value<'c>, allocate: Function<'c>) {
    let (frees, users): (Vec<_>, Vec<_>) =
        call.users().into_iter().partition(|&user| Runtime::FreeShared.is_called_by(user));
    let next = call.next().expect("not a terminator");
    let emit = Emitter::before(module, next);
    let is_small = emit.compare(IntPredicate::ULE, block_size(&emit), module.i32(MAX_THREADS));
    let on_heap = emit.call(allocate, &call.arguments());
    run_if(module, is_small, on_heap);
    let sources = [call, on_heap].map(|value| (value, value.block().expect("an instruction")));
    let address = Emitter::before(module, next).phi(module.pointer_type().into(), &sources);
    users.into_iter().for_each(|user| user.replace_operand(call, address));
    let block = Emitter::before(module, address)
        .phi(module.pointer_type().into(), &[(module.null(), sources[0].1), sources[1]]);
    for free in frees {
        run_if(module, is_small, Emitter::before(module, free).call_named("free", None, &[block]));
    }
}

fn take_heap_if_small<'c>(module: &Module<'c>, allocate: Function<'c>, threads: u64) {
    let start = sequential_part(allocate).start;
    let emit = Emitter::open_before(module, start);
    let on_heap = emit.new_block();
    let is_small = emit.compare(IntPredicate::ULE, block_size(&emit), module.i32(threads));
    emit.branch_if(is_small, on_heap, start.block().expect("an instruction"));
    emit.continue_in(on_heap);
    emit.ret(Some(emit.call_named("malloc", Some(module.pointer_type().into()), &allocate.parameters())));
}
