//! Keeps OpenMPOpt from overlooking recursion. All releases need this.

use llvm::{Function, FunctionExt, Module};
use remarks::{ALLOCATED_FOR_EACH_CALL, MAY_RECURSE};

use crate::diagnostics::{Report, Switch};
use crate::gpu::{define_helper, through_memory};
use crate::openmp::Model;
use crate::openmp::kernel::Kernel;
use crate::openmp::runtime::allocated_size;
use crate::openmp::runtime_use::user_callees;
use crate::openmp::task::Task;
use crate::openmp::thread_states::{leading_to, may_make_state};

/// Takes `norecurse` off a region or task that may start another, in all the file's kernels.
///
/// Clang puts it on all of them, and OpenMPOpt infers that the runtime's function which starts them never calls itself.
/// Once the outer region is inlined there, a variable then seems to keep its value across the nested one.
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

/// Hides the variables that the runtime allocates for a recursive function of a generic kernel's sequential code.
/// OpenMPOpt would give each a single place in shared memory, for all the calls that are under way.
pub fn keep_allocations<'c>(module: &Module<'c>, kernel: Kernel<'c>) {
    let recursive = user_callees([kernel.function]).recursive().into_iter();
    let code = recursive.filter(|function| !function.has_attribute("optnone")).flat_map(FunctionExt::instructions);
    for call in code.filter(|&call| Switch::RepairRecursion.is_on() && allocated_size(call).is_some()) {
        module.report(ALLOCATED_FOR_EACH_CALL, call, "variable of a recursive function keeps a place for each call");
        call.set_callee(opaque(module, call.callee().expect("a direct call")));
    }
}

/// A function that passes its size on, in a way that no pass can see through.
fn opaque<'c>(module: &Module<'c>, allocate: Function<'c>) -> Function<'c> {
    let (long, pointer) = (module.int_type(64), module.pointer_type().into());
    let helper = define_helper(module, "allocate", Some(pointer), &[long.into()], |emit, size| {
        Some(emit.call(allocate, &[through_memory(emit, size[0], emit.alloca(long, 8))]))
    });
    helper.add_flag("noinline");
    helper
}
