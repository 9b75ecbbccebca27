//! Turns a fence, or an atomic load or store that is more than relaxed, into `membar` and a relaxed access.

use llvm::{AtomicOrdering, Emitter, Module, Op, Value};
use remarks::ORDERING_LOWERED;

use crate::diagnostics::Report;
use crate::gpu::architecture::can_select_orderings;

/// Other devices and the host may share the memory.
const FENCE: &str = "llvm.nvvm.membar.sys";

pub fn lower<'c>(module: &Module<'c>, instruction: Value<'c>) -> bool {
    use AtomicOrdering::{Acquire, Monotonic, Release, SequentiallyConsistent};
    if !matches!(instruction.op(), Some(Op::Load | Op::Store | Op::Fence)) || instruction.is_simple_access() {
        return false;
    }
    let access = instruction.as_instruction().expect("an instruction");
    let (before, after) = match access.get_atomic_ordering() {
        _ if can_select_orderings(instruction) => return false,
        _ if instruction.is(Op::Fence) => (true, false),
        Ok(Acquire) => (false, true),
        Ok(Release) => (true, false),
        Ok(SequentiallyConsistent) => (true, true),
        _ => return false,
    };
    module.report(ORDERING_LOWERED, instruction, "memory ordering is kept by membar, as the back end cannot select it");
    for (at, is_needed) in [(instruction, before), (instruction.next().expect("not a terminator"), after)] {
        if is_needed {
            Emitter::before(module, at).call_named(FENCE, None, &[]);
        }
    }
    if instruction.is(Op::Fence) {
        instruction.erase();
    } else {
        access.set_atomic_ordering(Monotonic).expect("a load or a store");
    }
    true
}
