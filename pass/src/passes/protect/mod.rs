//! `warpfold-protect`: keeps kernels right through OpenMPOpt, and repairs the sequential code of those that stay generic.
//!
//! A generic kernel's sequential code lies around its parallel regions, and one thread of each team runs it. OpenMPOpt may
//! later have every thread run it, so it must be right either way. Each fault has a switch and a remark.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes=warpfold-protect -pass-remarks=warpfold device.ll
//! ```

mod captures;
mod heap_homes;
mod indirect_calls;
mod lent;
mod races;
mod recursion;
mod serial_regions;
mod shared_helpers;
mod small_blocks;
mod spmd_only;
mod stack_atomics;
mod thread_limit;
mod thread_states;

use llvm::{Function, FunctionExt};

use crate::diagnostics::Switch;
use crate::gpu::{Bitcode, Library, convergence};
use crate::marks::Role;
use crate::openmp::Model;
use crate::openmp::kernel::Kernel;

pub fn run(model: &Model) -> bool {
    let module = model.module;
    if !module.is_nvptx() || !module.get_functions().any(|function| model.serves(function)) {
        return false;
    }
    let (spmd, mut generic): (Vec<_>, Vec<_>) = model.served_kernels().partition(|kernel| kernel.spmd);
    generic.extend(model.neighbours());

    convergence::mark_region_start(module);
    if !generic.is_empty() {
        let library = Library::open(module, Bitcode::Team);
        let behind_pointers = model.scope().behind_pointers();
        for &kernel in &generic {
            protect_generic(&library, model, kernel, &behind_pointers);
            recursion::keep_allocations(module, kernel);
        }
        // After the kernels have made their copies, whose variables have better homes.
        captures::share_behind_pointers(&library, &generic, &behind_pointers);
    }
    // In a generic kernel, too, thread 0 alone reduces across teams.
    let across_teams = module.get_functions().filter(|&function| Role::of(function).is_some_and(Role::is_across_teams));
    shared_helpers::isolate(module, &spmd.iter().map(|kernel| kernel.function).chain(across_teams).collect::<Vec<_>>());
    let model = &model.renewed();
    recursion::allow(model);
    // First, so that every thread goes through what it puts around a region.
    thread_states::drop_after_use(model);
    for region in model.regions().iter().filter(|region| serial_regions::needs_guard(model, region)) {
        serial_regions::guard(module, region);
    }
    // The repairs above would take its test for an `if` clause.
    let under_served = model.under_served();
    indirect_calls::protect(model, &under_served);
    stack_atomics::find(&under_served).into_iter().for_each(|atomic| stack_atomics::guard(module, atomic));
    small_blocks::protect(module, &under_served);
    // Last, because it can move a kernel to a new function.
    for kernel in generic {
        thread_limit::raise(module, kernel);
    }
    true
}

/// One kernel at a time, because giving it its own helpers changes which functions the next one has to itself.
fn protect_generic<'c>(
    library: &Library<'_, 'c>,
    model: &Model<'_, 'c>,
    kernel: Kernel<'c>,
    behind_pointers: &[Function<'c>],
) {
    let mut own = kernel.own_functions();
    shared_helpers::isolate(library.module, &[kernel.function]);
    let is_optimised = !kernel.function.has_attribute("optnone");
    let mode_matters = is_optimised && spmd_only::mode_matters(library.module, kernel);
    let served = own.iter().copied().filter(|&function| model.serves(function));
    let needs_spmd = !captures::share(library, kernel, served);
    if Switch::RepairRaces.is_on() {
        let lenders = lent::lenders(kernel);
        if mode_matters || (is_optimised && needs_spmd) {
            own = spmd_only::allow_spmd(library, kernel, &lenders);
        }
        races::guard(library, &own, &lenders, behind_pointers, needs_spmd);
    }
    // Last, because only a generic kernel's main thread takes the heap, and so cannot race.
    captures::share_recursive(library, kernel, mode_matters);
}
