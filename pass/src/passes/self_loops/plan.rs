//! Which writes need a block of their own.

use itertools::Itertools;
use llvm::{BlockExt, Function, FunctionExt, Op, Value};

use crate::analysis::{as_store, blocks_in_cycles, is_assembly, is_marker, object_of};
use crate::openmp::kernel::{is_kernel, is_launch_argument};

#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    /// Only the function's own loops count.
    InLoops,
    /// The function may yet become part of a caller's loop.
    AfterInlining,
}

/// Instructions of one block, from one write to another or the same.
#[derive(Clone, Copy)]
pub struct Stretch<'c> {
    pub first: Value<'c>,
    pub last: Value<'c>,
}

pub fn stretches(function: Function, repeats: Repeats) -> Vec<Stretch> {
    if function.has_attribute("optnone") {
        return Vec::new();
    }
    let may_be_inlined =
        repeats == Repeats::AfterInlining && !is_kernel(function) && !function.has_attribute("noinline");
    let blocks = if may_be_inlined { function.get_basic_blocks() } else { blocks_in_cycles(function) };
    // OpenMPOpt follows no memory that a kernel was given.
    let is_given = |at: Value| as_store(at).is_some_and(|(_, to)| is_launch_argument(object_of(to)));
    // In a loop, an allocation that moves to the stack would get no fixed place.
    let is_exempt = |at: Value| is_marker(at) || at.is_must_tail_call() || at.calls("malloc") || is_given(at);
    // A write that ends its block reaches an earlier place only through a branch, about which OpenMPOpt asks again.
    let counts = |&at: &Value| at.may_write_memory() && !is_exempt(at) && at.next().is_some();
    let mut found = Vec::new();
    for block in blocks {
        for run in block.instructions().chunk_by(|&one, &next| !stands_alone(one) && !stands_alone(next)) {
            let writes = run.iter().copied().filter(counts).collect_vec();
            found.extend(writes.first().zip(writes.last()).map(|(&first, &last)| Stretch { first, last }));
        }
    }
    found
}

/// Inlining a call may cut a stretch in two, and a variable in a loop has no fixed place.
fn stands_alone(at: Value) -> bool {
    at.is(Op::Alloca) || (at.is(Op::Call) && !at.callee_name().starts_with("llvm.") && !is_assembly(at))
}
