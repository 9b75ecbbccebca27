//! Has the target tasks that take part in a task reduction run one at a time. All releases need this.
//!
//! Clang asks for the task's private copy, but maps the original. Tasks that overlap then lose one another's updates.

use itertools::Itertools;
use llvm::{Emitter, FunctionExt, Linkage, Module, Op, Value};
use remarks::TARGET_TASK_EXCLUSIVE;

use crate::contract::{FLAG_NOWAIT, KERNEL_ARGS_FLAGS};
use crate::diagnostics::{Report, Switch};
use crate::openmp::Runtime;
use crate::openmp::launch::Launch;

/// The variable of a `critical` construct, which all files share.
const LOCK: &str = "__warpfold_target_tasks_v1";

/// The function of a target task. With an `if` clause, the task that runs the host's version is another one.
pub struct TargetTask<'c> {
    /// Its first request for a copy.
    request: Value<'c>,
    launch: Option<Launch<'c>>,
    fallback: Value<'c>,
}

pub fn plan<'c>(module: &Module<'c>) -> Vec<TargetTask<'c>> {
    let recognise = |request: Value<'c>| {
        let code = request.function()?.instructions();
        let launch = code.iter().find(|&&call| Runtime::TargetKernel.is_called_by(call));
        let launch = launch.map(|&call| Launch::read(module, call)).transpose().ok()?;
        let fallback = code.iter().copied().find(|call| call.callee_name().starts_with("__omp_offloading_"));
        let fallback = fallback.or(launch.as_ref().map(|launch| launch.call))?;
        // A task of the program's own may wait for others, and uses its copy.
        let is_own_task = launch.as_ref().is_none_or(|launch| launch.is_own_task)
            && code
                .iter()
                .filter_map(|&call| Runtime::of(call))
                .all(|it| matches!(it, Runtime::TaskReductionItem | Runtime::TargetKernel));
        is_own_task.then_some(TargetTask { request, launch, fallback })
    };
    let holders = Runtime::TaskReductionItem.calls(module).into_iter().filter_map(Value::function).unique();
    let requests = holders.map(|function| Runtime::TaskReductionItem.calls_in(function)[0]);
    requests.filter(|_| Switch::RepairTasks.is_on()).filter_map(recognise).collect()
}

pub fn apply<'c>(module: &Module<'c>, task: &TargetTask<'c>) {
    let (request, at) = (task.request, task.fallback.callee().map_or(task.fallback, Into::into));
    module.report(
        TARGET_TASK_EXCLUSIVE,
        at,
        "target task updates its reduction's item in place, while it holds a lock",
    );
    let lock = module.get_global(LOCK).unwrap_or_else(|| {
        let ty = module.int_type(64).array_type(4);
        let lock = module.add_global(ty, None, LOCK);
        lock.set_linkage(Linkage::Common);
        lock.set_initializer(&ty.const_zero());
        lock
    });
    let arguments = [module.null(), request.arguments()[0], lock.into()];
    Emitter::before(module, request).call_named(Runtime::Critical.name(), None, &arguments);
    let code = request.function().expect("a call in a function").instructions();
    for end in code.into_iter().filter(|at| at.is(Op::Return)) {
        Emitter::before(module, end).call_named(Runtime::EndCritical.name(), None, &arguments);
    }
    // The task is deferred already. Its launch must be over when it lets go of the lock.
    let Some(launch) = &task.launch else { return };
    let emit = Emitter::before(module, launch.call);
    let flags = emit.offset(launch.arguments, KERNEL_ARGS_FLAGS as u64);
    emit.store(emit.binary(Op::And, emit.load(module.int_type(64), flags), module.i64(!FLAG_NOWAIT as u64)), flags);
}
