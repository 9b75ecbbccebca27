//! Keeps the variables of a scan or reduction from racing in the sequential code around it.
//!
//! OpenMPOpt turns a generic kernel into an SPMD one by having thread 0 alone run the stores of the sequential part,
//! with a barrier after them. It has none before, so a slower thread can read a variable's next value. And it overlooks
//! `memcpy` and `memset`, which every thread then runs: in `totals[row] = sum; sum = Sum();` one could reset `sum`
//! before another has copied it. Barriers at those places keep all threads on the same values.
//!
//! Other functions may also run in a parallel region, so they can have no such barrier. If one of them could race, the
//! kernel stays generic: threads that took different branches would wait at different barriers.

use std::collections::HashSet;

use super::exposed;
use crate::device::{Hooks, Library, homes};
use crate::ir::{Emitter, Function, FunctionExt, Op, Value};
use crate::openmp::flow::{allocated_size, as_store, is_marker, loaded_from, object_of};
use crate::openmp::kernel::Kernel;
use crate::openmp::region::is_provided;

fn is_team_variable(object: Value) -> bool {
    allocated_size(object).is_some() || homes::is_home(object)
}

/// The team's variables that a call passes to the user's code.
fn lent_by(call: Value) -> Vec<Value> {
    if is_provided(&call.callee_name()) {
        return Vec::new();
    }
    call.arguments().into_iter().map(object_of).filter(|&variable| is_team_variable(variable)).collect()
}

/// The instructions that need a barrier before them.
fn hazards(function: Function) -> Vec<Value> {
    let code = function.instructions();
    let loaded = code.iter().filter_map(|&load| loaded_from(load)).map(object_of);
    let read: HashSet<_> = loaded.chain(code.iter().copied().flat_map(lent_by)).collect();
    let mut places = Vec::new();
    for &instruction in &code {
        let stored = as_store(instruction).map(|(_, to)| object_of(to));
        let copied = instruction.operand(0).filter(|_| instruction.callee_name().starts_with("llvm.mem"));
        if stored.is_some_and(|variable| is_team_variable(variable) && read.contains(&variable))
            || !lent_by(instruction).is_empty()
        {
            places.push(instruction);
        } else if copied.is_some_and(|to| !object_of(to).is(Op::Alloca)) {
            places.extend([instruction, instruction.next().expect("not a terminator")]);
        }
    }
    places
}

/// Whether a function and its callees both branch and write beyond their stacks.
fn branches_and_writes(function: Function) -> bool {
    let (mut seen, mut pending) = (HashSet::from([function]), vec![function]);
    let (mut branches, mut writes) = (false, false);
    while let Some(function) = pending.pop() {
        branches |= function.count_basic_blocks() > 1;
        for instruction in function.instructions().into_iter().filter(|&instruction| !is_marker(instruction)) {
            match instruction.callee().filter(|callee| callee.has_final_body()) {
                Some(callee) => pending.extend(seen.insert(callee).then_some(callee)),
                None => {
                    let is_local = as_store(instruction).is_some_and(|(_, to)| object_of(to).is(Op::Alloca));
                    writes |= instruction.may_write_memory() && !is_local;
                }
            }
        }
    }
    branches && writes
}

/// Whether the kernel may work only if every thread runs its sequential code, and so fills its own stack.
fn needs_spmd<'c>(kernel: Kernel<'c>, path: &HashSet<Function<'c>>) -> bool {
    let (mut seen, mut pending) = (HashSet::from([kernel.function]), vec![kernel.function]);
    while let Some(function) = pending.pop() {
        if !exposed(function).is_empty() {
            return true;
        }
        let callees = function.instructions().into_iter().filter_map(Value::callee);
        pending.extend(callees.filter(|&callee| path.contains(&callee) && seen.insert(callee)));
    }
    false
}

/// `path` has every function that leads to a scan or reduction, and `sequential` those that only a main thread runs.
pub fn apply<'c>(library: &Library<'_, 'c>, sequential: &[Function<'c>], path: &HashSet<Function<'c>>) {
    let guarded: HashSet<_> = sequential.iter().copied().collect();
    let may_race = |call: &Value<'c>| {
        call.callee().is_some_and(|callee| {
            !guarded.contains(&callee)
                && (path.contains(&callee) || (!lent_by(*call).is_empty() && branches_and_writes(callee)))
        })
    };
    let mut racing: Vec<_> =
        sequential.iter().filter_map(|code| code.instructions().into_iter().find(may_race)).collect();
    racing.retain(|call| call.function().and_then(Kernel::running).is_some_and(|kernel| !needs_spmd(kernel, path)));
    let places: Vec<_> = sequential.iter().copied().flat_map(hazards).collect();
    let call_before = |places: Vec<Value<'c>>, entry: &str, hooks: &dyn Fn() -> Hooks<'c>| {
        if !places.is_empty() {
            let function = library.instantiate(entry, &hooks());
            places.into_iter().for_each(|at| _ = Emitter::before(library.unit, at).call(function, &[]));
        }
    };
    call_before(places, "sequential_barrier", &|| Hooks::from([("is_spmd", library.is_spmd())]));
    call_before(racing, "sequential_only", &Hooks::new);
}
