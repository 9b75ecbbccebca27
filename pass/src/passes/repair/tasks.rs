//! Carries out task reductions, for which the device runtime has no functions. All releases need this.
//!
//! OpenMP leaves open how many private copies tasks have. Here they have none: a task updates the item itself, under the
//! lock of device/tasks.h.
//!
//! ```text
//! %group = call ptr @__kmpc_taskred_init(...)                               ; in the code around the tasks
//! %copy = call ptr @__kmpc_task_reduction_get_th_data(i32 %id, ptr %group, ptr %item)
//! ```

use llvm::{Emitter, Function, FunctionExt, Op, Value};
use remarks::TASKS_REDUCED;

use super::{final_tasks, task_runs};
use crate::contract::TASK_LOCKS;
use crate::diagnostics::Report;
use crate::gpu::{Binding, Bitcode, Hook, Hooks, Library, erase_if_unused, storage};
use crate::openmp::calls::task_item;
use crate::openmp::task::Task;
use crate::openmp::{Model, Runtime};

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let (groups, items) = (Runtime::TaskReduction.calls(module), Runtime::TaskReductionItem.calls(module));
    let has_any = !groups.is_empty()
        || [Runtime::TaskAlloc, Runtime::TaskWait, Runtime::InFinal].iter().any(|it| !it.calls(module).is_empty());
    if !model.constructs.has_reductions() || !has_any {
        return false;
    }
    let callees: Vec<_> = groups.iter().chain(&items).filter_map(|call| call.callee()).collect();
    for call in groups {
        if call.is_used() {
            call.replace_uses_with(module.null());
        }
        call.erase();
    }

    let tasks = model.holders(items);
    let library = Library::open(module, Bitcode::Team);
    final_tasks::track(&library);
    let left = task_runs::replace(&library);
    if !tasks.is_empty() {
        lock_items(&library, &tasks, &left);
    }
    callees.into_iter().filter(|&callee| !Value::from(callee).is_erased()).for_each(erase_if_unused);
    true
}

/// `tasks` update an item, and those that are `left` are started by the runtime.
fn lock_items<'c>(library: &Library<'_, 'c>, tasks: &[Function<'c>], left: &[Task<'c>]) {
    let module = library.module;
    let locks = storage::arena(module, "task_locks_v1", 8 * TASK_LOCKS, true);
    let hooks = Hooks::from([(Hook::IsSpmd, library.is_spmd()), (Hook::TaskLocks, Binding::Constant(locks))]);
    let [lock, unlock] = ["lock_for_task", "unlock_for_task"].map(|entry| library.instantiate(entry, &hooks));
    let flag = module.int_type(8);
    // A task that waited for the lock inside the runtime would hold heap, as would every other thread's.
    for task in left.iter().filter(|task| tasks.contains(&task.code)) {
        let holds = Emitter::before(module, task.alloc.call).call(lock, &[module.null(), flag.const_zero().into()]);
        for end in task.ends() {
            Emitter::before(module, end).call(unlock, &[holds]);
        }
    }
    for &task in tasks {
        let entry = Emitter::at_entry(module, task);
        let holds = entry.alloca(flag, 1);
        entry.store(flag.const_zero().into(), holds);
        for call in Runtime::TaskReductionItem.calls_in(task) {
            module.report(TASKS_REDUCED, call, "task updates its reduction's item in place, while it holds a lock");
            let (emit, item) = (Emitter::before(module, call), task_item(call).expect("a checked call"));
            emit.store(emit.call(lock, &[item, emit.load(flag, holds)]), holds);
            call.replace_uses_with(item);
            call.erase();
        }
        for end in task.instructions().into_iter().filter(|at: &Value| at.is(Op::Return)) {
            let emit = Emitter::before(module, end);
            emit.call(unlock, &[emit.load(flag, holds)]);
        }
    }
}
