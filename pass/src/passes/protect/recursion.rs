//! Takes `norecurse` off a region or task that may start another. Clang puts it on all of them, in all releases.
//!
//! OpenMPOpt infers from it that the runtime's function which starts them never calls itself. Once the outer region is
//! inlined there, a variable then seems to keep its value across the nested one.

use llvm::FunctionExt;
use remarks::MAY_RECURSE;

use crate::diagnostics::{Report, Switch};
use crate::openmp::Model;
use crate::openmp::task::Task;
use crate::openmp::thread_states::{leading_to, may_make_state};

/// The file's kernels share the runtime's functions, so this covers them all.
pub fn allow(model: &Model) {
    if !Switch::RepairRecursion.is_on() {
        return;
    }
    let module = model.module;
    let starting = leading_to(module, may_make_state);
    let regions = model.regions().into_iter().map(|region| (region.call, [region.outlined, region.code()]));
    let tasks = Task::all(module).into_iter().map(|task| (task.alloc.call, [task.alloc.entry, task.code]));
    for (start, functions) in regions.chain(tasks).filter(|(_, [outer, _])| starting.contains(*outer)) {
        module.report(MAY_RECURSE, start, "this may start another region or task, so it is not marked norecurse");
        functions.into_iter().for_each(|function| function.remove_flag("norecurse"));
    }
}
