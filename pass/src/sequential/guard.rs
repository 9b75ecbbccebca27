//! Keeps copies of a scan's or reduction's variables from racing in the sequential code around it.
//!
//! OpenMPOpt turns a generic kernel into an SPMD one by having thread 0 alone run the stores of the sequential part. It
//! overlooks `memcpy` and `memset`, which every thread then runs: in `totals[row] = sum; sum = Sum();` one could reset
//! `sum` before another has copied it. Barriers around those calls make all threads copy the same bytes.

use std::collections::HashSet;

use inkwell::module::Linkage;

use crate::device::{Hooks, Library};
use crate::ir::{Emitter, Function, FunctionExt, Op, Unit, Value};
use crate::openmp::flow::object_of;
use crate::openmp::kernel::Kernel;
use crate::openmp::region::Region;

/// The unguarded calls in the sequential code that leads to these functions.
pub fn find<'c>(unit: &Unit<'c>, scanning: &[Function<'c>]) -> Vec<Value<'c>> {
    let (mut seen, mut pending, mut calls) = (HashSet::new(), scanning.to_vec(), Vec::new());
    while let Some(function) = pending.pop() {
        if !seen.insert(function) {
            continue;
        }
        let callers = Value::from(function).users().into_iter().filter(|call| call.callee() == Some(function));
        pending.extend(
            callers.chain(Region::around(unit, function).map(|region| region.call)).filter_map(Value::function),
        );
        if is_sequential(function) {
            calls.extend(function.instructions().into_iter().filter(|&call| writes_outside_stack(call)));
        }
    }
    calls
}

/// Whether nothing but the main thread of one generic kernel runs this function.
fn is_sequential(function: Function) -> bool {
    let is_kernel = || function.instructions().iter().any(|call| call.calls("__kmpc_target_init"));
    Kernel::running(function).is_some_and(|kernel| !kernel.spmd)
        && (is_kernel()
            || (function.get_linkage() == Linkage::Internal
                && Value::from(function).users().into_iter().filter_map(Value::function).all(is_sequential)))
}

fn writes_outside_stack(call: Value) -> bool {
    call.callee_name().starts_with("llvm.mem") && call.operand(0).is_some_and(|to| !object_of(to).is(Op::Alloca))
}

pub fn apply<'c>(library: &Library<'_, 'c>, calls: &[Value<'c>]) {
    if calls.is_empty() {
        return;
    }
    let barrier = library.instantiate("sequential_barrier", &Hooks::from([("is_spmd", library.is_spmd())]));
    for at in calls.iter().flat_map(|&call| [call, call.next().expect("not a terminator")]) {
        Emitter::before(library.unit, at).call(barrier, &[]);
    }
}
