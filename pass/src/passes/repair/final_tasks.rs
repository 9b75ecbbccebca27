//! Has `omp_in_final` say whether a final task is running, where the runtime always says yes. All releases need this.

use llvm::{Emitter, Op};
use remarks::FINAL_TRACKED;

use crate::contract::FINAL_TASK_SLOTS;
use crate::diagnostics::Report;
use crate::gpu::{Binding, Hook, Library, erase_if_unused, linking, storage};
use crate::openmp::Runtime;
use crate::openmp::task::Task;

/// The flag of a task's allocation.
const FINAL: i64 = 2;

/// Another file may ask, so a task is recorded even if this one does not.
pub fn track<'c>(library: &Library<'_, 'c>) {
    let module = library.module;
    let questions = Runtime::InFinal.calls(module);
    let mut tasks = Task::all(module);
    tasks.retain(|task| task.alloc.flags.as_int().is_none_or(|flags| flags & FINAL != 0));
    if questions.is_empty() && tasks.is_empty() {
        return;
    }
    let table = storage::arena(module, "final_tasks_v1", 8 * FINAL_TASK_SLOTS, true);
    let mut hooks = library.state_hooks();
    hooks.insert(Hook::FinalTasks, Binding::Constant(table));
    // Without LTO, a file that only asks has that one function of the runtime, and no state.
    if !linking::is_for_lto(module) {
        library.define_missing_state();
    }
    let [ask, enter, leave] =
        ["in_final", "enter_final", "leave_final"].map(|entry| library.instantiate(entry, &hooks));
    for call in questions {
        module.report(FINAL_TRACKED, call, "omp_in_final looks for its thread among those that run a final task");
        call.replace_uses_with(Emitter::before(module, call).call(ask, &[]));
        call.erase();
    }
    for task in tasks {
        let slot =
            Emitter::at_entry(module, task.alloc.call.function().expect("a call")).alloca(module.pointer_type(), 8);
        let starts = [Runtime::TaskStart, Runtime::TaskLoop, Runtime::TaskBegin].map(|kind| task.calls(kind));
        for emit in starts.into_iter().flatten().map(|start| Emitter::before(module, start)) {
            let is_final = emit.binary(Op::And, task.alloc.flags, module.i32(FINAL as u64));
            emit.store(emit.call(enter, &[is_final]), slot);
        }
        for emit in task.ends().into_iter().map(|end| Emitter::before(module, end)) {
            emit.call(leave, &[emit.load_pointer(slot)]);
        }
    }
    [ask, enter, leave].into_iter().for_each(erase_if_unused);
}
