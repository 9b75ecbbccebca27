//! Has a deferred launch send the values that its `firstprivate` variables had at the construct.
//!
//! Clang's task takes a copy of each, but hands it only to the host fallback. The map list still has the variable's own
//! address, where by the time that the task runs there may be another value, or no variable.

use llvm::{Dominators, Emitter, FunctionExt, Module, Op, Value};
use remarks::TASK_COPY_PASSED;

use super::rewrite::address_in_list;
use crate::analysis::{only, source};
use crate::contract::{KERNEL_ARGS_BASES, KERNEL_ARGS_BEGINS};
use crate::diagnostics::{Report, Switch};
use crate::openmp::Runtime;
use crate::openmp::launch::{self, Launch};

/// An entry of the map list, and the task's copy of its variable.
type TaskCopy<'c> = (usize, Value<'c>);

pub fn plan<'c>(module: &Module<'c>) -> Vec<(Launch<'c>, Vec<TaskCopy<'c>>)> {
    let examine = |call: Value<'c>| {
        let launch = Launch::read(module, call).ok().filter(|launch| launch.is_own_task)?;
        let (task, fallback) = (call.function()?, launch::host_fallback(module, call)?);
        let on_host = only(fallback.direct_calls().into_iter().filter(|it| it.function() == Some(task)))?;
        let (entries, arguments, dominators) = (launch.parameter_entries(), on_host.arguments(), Dominators::new(task));
        (entries.len() == arguments.len()).then_some(())?;
        // A reference gets there through a variable.
        let mut copies: Vec<_> = entries.into_iter().zip(arguments.into_iter().map(source)).collect();
        copies.retain(|&(entry, copy)| {
            launch.is_firstprivate(entry) && copy.is_pointer() && dominators.dominates(copy, call)
        });
        (!copies.is_empty()).then_some(())?;
        module.report(TASK_COPY_PASSED, fallback.into(), "firstprivate variables are passed from the task's copies");
        Some((launch, copies))
    };
    Runtime::TargetKernel
        .calls(module)
        .into_iter()
        .filter(|_| Switch::RepairTaskCopies.is_on())
        .filter_map(examine)
        .collect()
}

pub fn apply<'c>(module: &Module<'c>, launch: &Launch<'c>, copies: &[TaskCopy<'c>]) {
    let (emit, word) = (Emitter::before(module, launch.call), module.int_type(64));
    let [base, begin] = [KERNEL_ARGS_BASES, KERNEL_ARGS_BEGINS];
    for &(entry, copy) in copies {
        let variable = emit.load(word, address_in_list(&emit, launch, begin, entry));
        // Each of these has the address of a field of the lambda.
        for field in launch.members_of(entry).map(|capture| address_in_list(&emit, launch, base, capture)) {
            let offset = emit.binary(Op::Sub, emit.load(word, field), variable);
            emit.store(emit.index(module.int_type(8), copy, offset), field);
        }
        for list in [base, begin] {
            emit.store(copy, address_in_list(&emit, launch, list, entry));
        }
    }
}
