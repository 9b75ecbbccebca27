//! Keeps the memory that an object's constructor or combiner allocates on the heap.
//!
//! Once such code is inlined into a loop, OpenMPOpt may turn a `malloc` of constant size into a stack allocation in that
//! loop, which older NVPTX back ends cannot compile. With LTO that happens where the plugin is not loaded.

use std::collections::HashSet;

use llvm::{Emitter, Function, FunctionExt, IntPredicate, Module, Op, Value};

use crate::gpu::{team_count, team_id};
use crate::openmp::version;

/// Hides the size of each `malloc` that this function can reach.
pub fn hide_sizes<'c>(module: &Module<'c>, root: Function<'c>) {
    if !version::HEAP_TO_STACK_BREAKS_LOOPS {
        return;
    }
    let (mut seen, mut pending) = (HashSet::new(), vec![root]);
    while let Some(function) = pending.pop() {
        if function.name().starts_with("__kmpc_") || !seen.insert(function) {
            continue;
        }
        for call in function.instructions() {
            pending.extend(call.callee());
            if let [size] = call.arguments()[..]
                && call.calls("malloc")
                && size.bits() == Some(64)
                && !is_hidden(size)
            {
                // Never true, but no pass knows that.
                let emit = Emitter::before(module, call);
                let never = emit.compare(IntPredicate::EQ, team_id(&emit), team_count(&emit));
                call.set_operand(0, emit.select(never, module.i64(0), size));
            }
        }
    }
}

fn is_hidden(size: Value) -> bool {
    let compared = size.when(Op::Select).and_then(|select| select.operand(0)?.operand(0));
    compared.is_some_and(|id| id.callee_name().starts_with("llvm.nvvm.read.ptx.sreg."))
}
