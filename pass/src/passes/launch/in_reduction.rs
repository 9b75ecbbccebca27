//! Has the target tasks that take part in a task reduction run one at a time. All releases need this.
//!
//! Clang asks for the task's private copy, but maps the original. Tasks that overlap then lose one another's updates.

use llvm::{Emitter, FunctionExt, Linkage, Module, Op, Value};
use remarks::TARGET_TASK_EXCLUSIVE;

use crate::contract::KERNEL_ARGS_FLAGS;
use crate::diagnostics::{Report, Switch};
use crate::openmp::Runtime;
use crate::openmp::launch::{self, FLAG_NOWAIT, Launch};

/// The variable of a `critical` construct, which all files share.
const LOCK: &str = "__warpfold_target_tasks_v1";

/// Each such launch, with its task's first request for a copy.
pub fn plan<'c>(module: &Module<'c>) -> Vec<(Launch<'c>, Value<'c>)> {
    let takes_part = |call: Value<'c>| {
        let function = call.function().filter(|it| Runtime::Critical.calls_in(*it).is_empty())?;
        let request = *Runtime::TaskReductionItem.calls_in(function).first()?;
        Some((Launch::read(module, call).ok().filter(|launch| launch.is_own_task)?, request))
    };
    let is_wanted = Switch::RepairTasks.is_on() && !Runtime::TaskReductionItem.calls(module).is_empty();
    Runtime::TargetKernel.calls(module).into_iter().filter(|_| is_wanted).filter_map(takes_part).collect()
}

pub fn apply<'c>(module: &Module<'c>, launch: &Launch<'c>, request: Value<'c>) {
    let at = launch::host_fallback(module, launch.call).map_or(launch.call, Into::into);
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
    let emit = Emitter::before(module, launch.call);
    let flags = emit.offset(launch.arguments, KERNEL_ARGS_FLAGS as u64);
    emit.store(emit.binary(Op::And, emit.load(module.int_type(64), flags), module.i64(!FLAG_NOWAIT as u64)), flags);
}
