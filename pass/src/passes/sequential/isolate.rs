//! Gives a kernel its own copy of every function that it calls outside the runtime's regions.
//!
//! To make a generic kernel an SPMD one, OpenMPOpt has thread 0 alone run the stores of each function that its sequential
//! code calls, between barriers. It changes those functions in place, and takes all threads of any SPMD caller to arrive
//! together. In our kernels thread 0 alone may call them, and would wait for ever; and regions may be plain calls, and
//! would lose their stores. Its check for callers that stay generic is not reliable either.

use std::collections::{HashMap, HashSet};

use llvm::{Function, FunctionExt, Linkage, Value};

use crate::openmp::region::is_runtime;

/// The function's direct calls of code that OpenMPOpt may change.
fn calls_in<'c>(function: Function<'c>) -> impl Iterator<Item = (Value<'c>, Function<'c>)> {
    let calls = function.instructions().into_iter().filter_map(|call| Some((call, call.callee()?)));
    calls.filter(|(_, callee)| callee.has_final_body() && !is_runtime(&callee.name()))
}

/// The roots, and then all that they call at any depth.
pub fn callees<'c>(roots: &[Function<'c>]) -> Vec<Function<'c>> {
    let (mut reached, mut seen) = (roots.to_vec(), HashSet::<_>::from_iter(roots.iter().copied()));
    let mut next = 0;
    while let Some(&function) = reached.get(next) {
        reached.extend(calls_in(function).map(|(_, callee)| callee).filter(|&callee| seen.insert(callee)));
        next += 1;
    }
    reached
}

/// Afterwards, nothing else calls what the roots call, in this module or after linking.
pub fn isolate<'c>(roots: &[Function<'c>]) {
    let reached = callees(roots);
    let seen: HashSet<_> = reached.iter().copied().collect();
    let has_other_callers = |function: &Function<'c>| {
        let is_ours = |user: &Value<'c>| {
            user.callee() == Some(*function) && user.function().is_some_and(|caller| seen.contains(&caller))
        };
        function.get_linkage() != Linkage::Internal || !Value::from(*function).users().iter().all(is_ours)
    };
    // An original that stays in use goes on calling its own callees, so those need copies too.
    let mut pending: Vec<_> = reached[roots.len()..].iter().copied().filter(has_other_callers).collect();
    let mut copies = HashMap::new();
    while let Some(function) = pending.pop() {
        if !copies.contains_key(&function) && !roots.contains(&function) {
            let copy = function.duplicate();
            Value::from(copy).make_internal();
            copies.insert(function, copy);
            pending.extend(calls_in(function).map(|(_, callee)| callee));
        }
    }
    for function in reached {
        for (call, callee) in calls_in(*copies.get(&function).unwrap_or(&function)) {
            copies.get(&callee).inspect(|&&copy| call.set_callee(copy));
        }
    }
}
