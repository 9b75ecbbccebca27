//! Keeps OpenMPOpt from missing the parallel regions behind an indirect call. All releases need this.
//!
//! Of several known callees it heeds only the last. It also tells the runtime that no region is nested in another once
//! the outer one has been inlined. The inner one then shares out its work among threads that never run it.

use llvm::{Emitter, Function, FunctionExt, Module, Value};
use remarks::CALLEES_HIDDEN;

use crate::analysis::CallGraph;
use crate::diagnostics::{Report, Switch};
use crate::gpu::homes::suit_either_mode;
use crate::gpu::{Bitcode, Library, through_memory};
use crate::openmp::Runtime;
use crate::openmp::calls::ParallelCall;
use crate::openmp::outside_calls::could_call;
use crate::openmp::runtime_use::user_callees;

/// The `targets` lead to a region, and the program may call them through a pointer.
pub fn protect<'c>(module: &Module<'c>, user_code: &CallGraph<'c>, targets: &[Function<'c>]) {
    if targets.is_empty() || !Switch::RepairRecursion.is_on() {
        return;
    }
    let code = user_code.functions().flat_map(FunctionExt::instructions);
    let calls: Vec<_> = code.filter(|&call| could_call(call, targets)).collect();
    let starts: Vec<_> =
        user_callees(targets.iter().copied()).functions().flat_map(|it| Runtime::Parallel.calls_in(it)).collect();

    calls.into_iter().for_each(|call| hide_callee(module, call));
    let library = Library::open(module, Bitcode::Team);
    for start in starts {
        let unless_nested = library.out_of_line("unless_nested", || library.state_hooks());
        suit_either_mode(unless_nested);
        let condition = ParallelCall::of(start).expect("a checked call").condition;
        start.set_operand(ParallelCall::CONDITION, Emitter::before(module, start).call(unless_nested, &[condition]));
    }
}

fn hide_callee<'c>(module: &Module<'c>, call: Value<'c>) {
    module.report(CALLEES_HIDDEN, call, "this call may lead to a parallel region, so it stays indirect");
    let position = call.operand_count() - 1;
    let callee = call.operand(position).expect("a callee");
    let variable =
        Emitter::at_entry(module, call.function().expect("a call in a function")).alloca(module.pointer_type(), 8);
    call.set_operand(position, through_memory(&Emitter::before(module, call), callee, variable));
}
