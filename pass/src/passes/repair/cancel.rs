//! Removes the paths of `cancel`, which bypass a reduction and the destructors of its copies. All releases have them,
//! although their device runtimes never cancel.
//!
//! ```text
//! %cancelled = call i32 @__kmpc_cancel(...)                 ; always 0
//! br (icmp ne %cancelled, 0), label %leave, label %onward
//! ```

use llvm::{BlockExt, Emitter, Function, FunctionExt, IntPredicate, Value};
use remarks::CANCEL_REMOVED;

use crate::diagnostics::Report;
use crate::openmp::reduction::Level;
use crate::openmp::{Model, Runtime};

pub fn run(model: &Model) -> bool {
    let queries = if model.constructs.has_reductions() { Runtime::CancelQuery.calls(model.module) } else { Vec::new() };
    let reduces = |function: Function| function.instructions().into_iter().any(|call| Level::of(call).is_some());
    let mut changed = false;
    for function in model.holders(queries).into_iter().filter(|&function| reduces(function)) {
        let branches = cancelling_branches(function);
        for &branch in &branches {
            let text = "the path for cancellation is removed: the device never cancels, and it would skip a reduction";
            model.module.report(CANCEL_REMOVED, branch, text);
            let onward = branch.block().expect("an instruction").successors()[1];
            Emitter::before(model.module, branch).branch(onward);
            branch.erase();
        }
        if !branches.is_empty() {
            function.remove_unreachable_blocks();
            changed = true;
        }
    }
    changed
}

fn cancelling_branches(function: Function) -> Vec<Value> {
    let is_test =
        |test: &Value| test.predicate() == Some(IntPredicate::NE) && test.operand(1).is_some_and(Value::is_null);
    let tests = Runtime::CancelQuery.calls_in(function).into_iter().flat_map(Value::users).filter(is_test);
    tests.flat_map(Value::users).filter(|user| user.is_branch()).collect()
}
