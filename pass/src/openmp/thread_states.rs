//! Which code may make the device runtime give a thread control variables of its own.
//!
//! The runtime keeps such a *thread state* on the device heap. It makes one for a task, for a region that it runs in one
//! thread, and when a program sets a control variable inside a region.

use llvm::{Function, FunctionExt, Module, Value};

use super::Runtime;
use super::outside_calls::is_indirect;
use super::runtime::is_runtime;
use super::runtime_use::{ignores_regions, is_provided};
use crate::analysis::{CallGraph, Link};

/// Whether a call may start a region or set a control variable. Within a task, that needs the task's own state.
pub fn needs_state(call: Value) -> bool {
    let is_unknown =
        |callee: Function| !callee.has_final_body() && !is_provided(&callee.name()) && !ignores_regions(&callee.name());
    matches!(Runtime::of(call), Some(Runtime::Parallel | Runtime::SetControl))
        || is_indirect(call)
        || call.callee().is_some_and(is_unknown)
}

pub fn may_make_state(call: Value) -> bool {
    needs_state(call) || Runtime::TaskAlloc.is_called_by(call)
}

/// The functions that lead to one of the program's own instructions of this kind.
pub fn leading_to<'c>(module: &Module<'c>, is_wanted: fn(Value) -> bool) -> CallGraph<'c> {
    let holders = module.definitions().into_iter().filter(|function| !is_provided(&function.name()));
    let holders = holders.filter(|function| function.instructions().into_iter().any(is_wanted));
    CallGraph::above(holders, Link::Callback, |edge| !is_runtime(&edge.from.name()))
}
