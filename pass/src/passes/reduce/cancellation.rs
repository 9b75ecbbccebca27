//! Removes the paths of `cancel`, which bypass a reduction. On the device, cancellation is never enabled.

use llvm::{BlockExt, Emitter, Function, FunctionExt, IntPredicate, Module, Op, Value};

/// The device runtime's versions of these always give 0.
const QUERIES: [&str; 3] = ["__kmpc_cancel", "__kmpc_cancellationpoint", "__kmpc_cancel_barrier"];

/// Gives whether the function changed.
pub fn remove_paths<'c>(module: &Module<'c>, function: Function<'c>) -> bool {
    let queries = function.instructions().into_iter().filter(|call| QUERIES.contains(&call.callee_name().as_str()));
    let mut tests: Vec<_> = queries.flat_map(Value::users).collect();
    tests.retain(|test| test.predicate() == Some(IntPredicate::NE) && test.operand(1).is_some_and(Value::is_null));
    for branch in tests.iter().flat_map(|test| test.users()).filter(|user| user.is(Op::Br)) {
        let onward = branch.block().expect("an instruction").successors()[1];
        Emitter::before(module, branch).branch(onward);
        branch.erase();
    }
    if !tests.is_empty() {
        function.remove_unreachable_blocks();
    }
    !tests.is_empty()
}
