//! Keeps the variables of a scan or reduction from racing in the sequential code around it.
//!
//! OpenMPOpt turns a generic kernel into an SPMD one by having thread 0 alone run the stores of the sequential part,
//! with a barrier after them. It has none before, so a slower thread can read a variable's next value. And it overlooks
//! `memcpy` and `memset`, which every thread then runs: in `totals[row] = sum; sum = Sum();` one could reset `sum`
//! before another has copied it. Barriers at those places keep all threads on the same values.

use std::collections::HashSet;

use crate::device::{Hooks, Library};
use crate::ir::{Emitter, Function, FunctionExt, Op, Value};
use crate::openmp::flow::{allocated_size, as_store, loaded_from, object_of};

/// The instructions that need a barrier before them.
fn hazards(function: Function) -> Vec<Value> {
    let code = function.instructions();
    let read: HashSet<_> = code.iter().filter_map(|&load| loaded_from(load)).map(object_of).collect();
    let mut places = Vec::new();
    for &instruction in &code {
        let stored = as_store(instruction).map(|(_, to)| object_of(to));
        let copied = instruction.operand(0).filter(|_| instruction.callee_name().starts_with("llvm.mem"));
        if stored.is_some_and(|variable| allocated_size(variable).is_some() && read.contains(&variable)) {
            places.push(instruction);
        } else if copied.is_some_and(|to| !object_of(to).is(Op::Alloca)) {
            places.extend([instruction, instruction.next().expect("not a terminator")]);
        }
    }
    places
}

pub fn apply<'c>(library: &Library<'_, 'c>, sequential: &[Function<'c>]) {
    let places: Vec<_> = sequential.iter().copied().flat_map(hazards).collect();
    if places.is_empty() {
        return;
    }
    let barrier = library.instantiate("sequential_barrier", &Hooks::from([("is_spmd", library.is_spmd())]));
    places.into_iter().for_each(|at| _ = Emitter::before(library.unit, at).call(barrier, &[]));
}
