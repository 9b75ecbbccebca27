//! Has an atomic operation work on a thread's own variable, such as the private copy of a reduction. All releases need this.
//!
//! PTX has no atomics on the stack. No other thread can reach it, so a load and a store do the same.

use llvm::{Emitter, Function, FunctionExt, Module, Op, Value};
use remarks::{STACK_ATOMIC, STACK_TEST_REMOVED};

use crate::analysis::{Access, CallGraph, Pointers, is_plain_variable, loaded_from, object_of};
use crate::diagnostics::{Report, Switch};
use crate::openmp::kernel::is_launch_argument;
use crate::openmp::outside_calls::is_entry;
use crate::openmp::runtime::allocated_size;
use crate::openmp::runtime_use::is_provided;

const IS_ON_STACK: &str = "llvm.nvvm.isspacep.local";

/// OpenMPOpt moves some of what the runtime allocates to the stack. A pointer that was in memory can lead anywhere.
fn may_be_on_stack(value: Value) -> bool {
    value.is(Op::Alloca)
        || allocated_size(value).is_some()
        || (value.is_pointer() && loaded_from(value).is_some_and(|from| !is_plain_variable(from)))
}

/// The program's own atomic operations that may get an address on the stack.
pub fn find<'c>(user_code: &CallGraph<'c>) -> Vec<Value<'c>> {
    let is_users = |function: Function| !is_provided(&function.name());
    let code = || user_code.functions().filter(|&function| is_users(function)).flat_map(FunctionExt::instructions);
    if !Switch::RepairStackAtomics.is_on() || !code().any(|at| at.is(Op::AtomicRMW) || at.is(Op::AtomicCmpXchg)) {
        return Vec::new();
    }
    let from_other_files = user_code.functions().filter(|&it| is_entry(it)).flat_map(FunctionExt::parameters);
    let roots = code().filter(|&value| may_be_on_stack(value)).chain(from_other_files.filter(|it| it.is_pointer()));
    let pointers = Pointers::across_calls(roots, is_users);
    pointers.uses().filter(|found| found.access == Access::Atomic).map(|found| found.user).collect()
}

pub fn guard<'c>(module: &Module<'c>, atomic: Value<'c>) {
    module.report(STACK_ATOMIC, atomic, "atomic operation becomes a plain update if its address is on the stack");
    let emit = Emitter::open_before(module, atomic);
    let address = emit.generic(atomic.operand(0).expect("an address"));
    let is_on_stack = emit.call_named(IS_ON_STACK, Some(module.int_type(1).into()), &[address]);
    let ways = [emit.new_block(), emit.new_block()];
    emit.branch_if(is_on_stack, ways[0], ways[1]);
    let results = ways.map(|way| {
        emit.continue_in(way);
        let copy = emit.replay(atomic);
        emit.branch(atomic.block().expect("an instruction"));
        (copy, way)
    });
    atomic.replace_uses_with(Emitter::before(module, atomic).phi(atomic.ty().expect("a result"), &results));
    atomic.erase();
    results[0].0.lower_atomic();
}

/// After inlining, answers the tests of addresses that a launch has passed. The host knows of no thread's stack.
pub fn settle(module: &Module) -> bool {
    let is_passed = |test: &Value| is_launch_argument(object_of(test.arguments()[0]));
    let tests: Vec<_> = module.calls_of(IS_ON_STACK).into_iter().filter(is_passed).collect();
    for &test in &tests {
        module.report(STACK_TEST_REMOVED, test, "atomic operation needs no test: the launch passed its address");
        test.replace_uses_with(module.int_type(1).const_zero().into());
        test.erase();
    }
    !tests.is_empty()
}
