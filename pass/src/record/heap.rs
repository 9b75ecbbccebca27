//! Keeps the memory that an object's constructor or combiner allocates on the heap. Releases before 20 need this.
//!
//! Once such code is inlined into a loop, OpenMPOpt may turn a `malloc` of constant size into a stack allocation in that
//! loop, which the NVPTX back end cannot compile. With LTO that happens where the plugin is not loaded.

use llvm::{Emitter, Function, FunctionExt, IntPredicate, Module, Op, Value, release};
use remarks::MALLOC_KEPT;

use crate::diagnostics::{Report, Switch};
use crate::gpu::{team_count, team_id};
use crate::openmp::runtime_use::user_callees;

/// Hides the size of each `malloc` that this function can reach.
pub fn hide_sizes<'c>(module: &Module<'c>, root: Function<'c>) {
    if !release::HEAP_TO_STACK_BREAKS_LOOPS || !Switch::RepairHeap.is_on() {
        return;
    }
    for call in user_callees([root]).functions().flat_map(FunctionExt::instructions).collect::<Vec<_>>() {
        if let [size] = call.arguments()[..]
            && call.calls("malloc")
            && size.bits() == Some(64)
            && !is_hidden(size)
        {
            // Never true, but no pass knows that.
            let emit = Emitter::before(module, call);
            let never = emit.compare(IntPredicate::EQ, team_id(&emit), team_count(&emit));
            call.set_operand(0, emit.select(never, module.i64(0), size));
            let text = "allocation is kept on the heap: on the stack, inside a loop, the back end could not compile it";
            module.report(MALLOC_KEPT, call, text);
        }
    }
}

fn is_hidden(size: Value) -> bool {
    let compared = size.when(Op::Select).and_then(|select| select.operand(0)?.operand(0));
    compared.is_some_and(|id| id.callee_name().starts_with("llvm.nvvm.read.ptx.sreg."))
}
