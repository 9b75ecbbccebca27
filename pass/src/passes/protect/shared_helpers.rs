//! Gives a kernel its own copy of every function that it calls outside the runtime's regions. All releases need this.
//!
//! To make a generic kernel an SPMD one, OpenMPOpt has thread 0 alone run the stores of each function that its sequential
//! code calls, between barriers. It changes those functions in place, and takes all threads of any SPMD caller to arrive
//! together. In our kernels thread 0 alone may call them, and would wait for ever; and regions may be plain calls, and
//! would lose their stores. Its check for callers that stay generic is not reliable either.

use std::collections::{HashMap, HashSet};

use llvm::{Function, FunctionExt, Module, Value, demangle};
use remarks::HELPERS_COPIED;

use crate::analysis::{CallGraph, Link};
use crate::diagnostics::{Report, Switch};
use crate::openmp::runtime_use::{is_provided, user_callees};

/// Afterwards, nothing else calls what the roots call, in this module or after linking.
pub fn isolate<'c>(module: &Module<'c>, roots: &[Function<'c>]) {
    if !Switch::RepairSharedHelpers.is_on() {
        return;
    }
    let reached = user_callees(roots.iter().copied());
    let shared = shared_functions(&reached, &roots.iter().copied().collect());
    let mut copies = HashMap::new();
    for function in shared.functions() {
        let copy = function.duplicate();
        Value::from(copy).make_internal();
        copies.insert(function, copy);
    }
    let mut reported = HashSet::new();
    for function in reached.functions() {
        for call in copies.get(&function).unwrap_or(&function).instructions() {
            let Some((callee, &copy)) = call.callee().and_then(|callee| Some((callee, copies.get(&callee)?))) else {
                continue;
            };
            if !copies.contains_key(&function) && !is_provided(&callee.name()) && reported.insert(callee) {
                let text = format!(
                    "kernel calls its own copy of '{}', which OpenMPOpt cannot change for another kernel",
                    demangle(&callee.name())
                );
                module.report(HELPERS_COPIED, call, &text);
            }
            call.set_callee(copy);
        }
    }
}

/// The reached functions that other code can call. Such an original goes on calling its own callees, so those count too.
fn shared_functions<'c>(reached: &CallGraph<'c>, roots: &HashSet<Function<'c>>) -> CallGraph<'c> {
    let has_other_callers = |&function: &Function<'c>| {
        !function.is_local() || Value::from(function).has_more_uses_than(reached.calls_of(function).len())
    };
    let shared = reached.functions().filter(|function| !roots.contains(function)).filter(has_other_callers);
    CallGraph::below(shared, Link::Call, |edge| reached.contains(edge.to) && !roots.contains(&edge.to))
}
