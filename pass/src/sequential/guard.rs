//! Keeps copies of a scan's or reduction's variables from racing in the sequential code around it.
//!
//! OpenMPOpt turns a generic kernel into an SPMD one by having thread 0 alone run the stores of the sequential part. It
//! overlooks `memcpy` and `memset`, which every thread then runs: in `totals[row] = sum; sum = Sum();` one could reset
//! `sum` before another has copied it. Barriers around those calls make all threads copy the same bytes.

use crate::device::{Hooks, Library};
use crate::ir::{Emitter, Function, FunctionExt, Op, Value};
use crate::openmp::flow::object_of;

fn writes_outside_stack(call: Value) -> bool {
    call.callee_name().starts_with("llvm.mem") && call.operand(0).is_some_and(|to| !object_of(to).is(Op::Alloca))
}

pub fn apply<'c>(library: &Library<'_, 'c>, sequential: &[Function<'c>]) {
    let mut calls: Vec<_> = sequential.iter().flat_map(|function| function.instructions()).collect();
    calls.retain(|&call| writes_outside_stack(call));
    if calls.is_empty() {
        return;
    }
    let barrier = library.instantiate("sequential_barrier", &Hooks::from([("is_spmd", library.is_spmd())]));
    for at in calls.iter().flat_map(|&call| [call, call.next().expect("not a terminator")]) {
        Emitter::before(library.unit, at).call(barrier, &[]);
    }
}
