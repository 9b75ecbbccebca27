//! Keeps a block of 1 or 2 threads off the runtime's stack in shared memory, from which it allocates variables.
//!
//! That stack's 512 bytes are divided among the block, but each thread counts its use in a byte. From 256 bytes on,
//! variables then overlap. The heap is where the runtime turns when the stack is full, so it frees those as well.
//!
//! A block of more than a warp gets no share at all. In a smaller one, the count is not set up if the kernel is another
//! file's, so a file whose functions others may call never uses that stack.

use llvm::{Emitter, Function, FunctionExt, IntPredicate, Module};
use remarks::SMALL_BLOCK_USES_HEAP;

use crate::analysis::CallGraph;
use crate::contract::WARP_SIZE;
use crate::diagnostics::{Report, Switch};
use crate::gpu::homes::sequential_part;
use crate::gpu::{block_size, define_helper};
use crate::openmp::Runtime;
use crate::openmp::outside_calls::is_exported;
use crate::openmp::runtime_use::{is_provided, user_callees};

const MAX_THREADS: u64 = 2;

pub fn protect<'c>(module: &Module<'c>, user_code: &CallGraph<'c>) {
    let mut calls: Vec<_> = user_code.functions().flat_map(|it| Runtime::AllocShared.calls_in(it)).collect();
    let Some(allocate) = calls.first().and_then(|call| call.callee()) else { return };
    let is_linked = allocate.get_first_basic_block().is_some();
    // Otherwise OpenMPOpt has yet to move most of them to the stack, for which it must see the calls.
    calls.retain(|call| {
        is_linked || call.function().is_some_and(|it| it.has_attribute("optnone") || is_provided(&it.name()))
    });
    if calls.is_empty() || !Switch::RepairSmallBlocks.is_on() {
        return;
    }
    module.report(SMALL_BLOCK_USES_HEAP, calls[0], "in a block of 1 or 2 threads, allocated variables go on the heap");
    if is_linked {
        let exported = user_callees(module.get_functions().filter(|&function| is_exported(function)));
        let is_lent = calls.iter().filter_map(|call| call.function()).any(|function| exported.contains(function));
        return take_heap_if_small(module, allocate, if is_lent { WARP_SIZE } else { MAX_THREADS });
    }
    let (long, pointer) = (module.int_type(64).into(), module.pointer_type().into());
    let helper =
        define_helper(module, "allocate", Some(pointer), &[long], |emit, size| Some(emit.call(allocate, size)));
    take_heap_if_small(module, helper, MAX_THREADS);
    calls.into_iter().for_each(|call| call.set_callee(helper));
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
