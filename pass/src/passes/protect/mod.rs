//! `warpfold-protect`: keeps kernels right through OpenMPOpt, and repairs the sequential code of those that stay generic.
//!
//! A generic kernel's sequential code lies around its parallel regions, and one thread of each team runs it. OpenMPOpt may
//! later have every thread run it, so it must be right either way. Each fault has a switch and a remark.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes=warpfold-protect -pass-remarks=warpfold device.ll
//! ```

mod borrowed;
mod captures;
mod effects;
mod heap_homes;
mod indirect_calls;
mod last_barrier;
mod lent;
mod lists;
mod other_files;
mod races;
mod recursion;
mod region_cycles;
mod serial_regions;
mod shared_helpers;
mod small_blocks;
mod spmd_only;
mod stack_atomics;
mod team_sizes;
mod thread_states;

use llvm::{FunctionExt, Module, Value};
use remarks::STAYS_ONE_TEAM;

use crate::analysis::is_assembly;
use crate::diagnostics::{Report, Switch};
use crate::gpu::{Bitcode, Library, convergence, whole_device};
use crate::marks::Role;
use crate::openmp::kernel::Kernel;
use crate::openmp::outside_calls::{is_address_taken, is_entry, is_in_other_file, is_indirect};
use crate::openmp::runtime_use::user_callees;
use crate::openmp::thread_states::leading_to;
use crate::openmp::{Constructs, Model, Runtime, runtime};

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let shares_state =
        module.is_nvptx() && model.constructs.subjects().next().is_some() && other_files::share_state(module);
    if !model.is_served() {
        return shares_state;
    }
    let (spmd, generic): (Vec<Kernel>, Vec<_>) = model.kernels().iter().partition(|kernel| kernel.spmd);
    for kernel in generic.iter().filter(|&&kernel| whole_device::withdraw(kernel)) {
        module.report(STAYS_ONE_TEAM, kernel.init, "kernel runs in one team: it stays generic");
    }

    if Switch::RepairOtherFiles.is_on() {
        borrowed::publish(module);
        borrowed::keep_on_stack(model);
    }
    convergence::mark_region_start(module);
    let forking: Vec<_> = leading_to(module, |call| Runtime::Parallel.is_called_by(call)).functions().collect();
    let entries: Vec<_> = forking.iter().copied().filter(|&function| is_entry(function)).collect();
    let behind_pointers: Vec<_> = forking.into_iter().filter(|&function| is_address_taken(function)).collect();
    if !generic.is_empty() || !entries.is_empty() {
        let library = Library::open(module, Bitcode::Team);
        for &kernel in &generic {
            if needs_team(kernel) {
                protect_generic(&library, kernel);
            }
            recursion::keep_allocations(module, kernel);
        }
        // After the kernels have made their copies, whose variables have better homes.
        captures::share_entries(&library, entries);
    }
    // In a generic kernel, too, thread 0 alone reduces across teams.
    let across_teams = module.get_functions().filter(|&function| Role::of(function).is_some_and(Role::is_across_teams));
    shared_helpers::isolate(module, &spmd.iter().map(|kernel| kernel.function).chain(across_teams).collect::<Vec<_>>());
    let model = &model.renewed();
    recursion::allow(model);
    if Switch::RepairRegionCycles.is_on() {
        region_cycles::prevent(model);
    }
    // First, so that every thread goes through what it puts around a region.
    thread_states::drop_after_use(model);
    for region in model.regions().iter().filter(|region| serial_regions::needs_guard(model, region)) {
        serial_regions::guard(module, region);
    }
    // The repairs above would take its test for an `if` clause.
    let user_code = model.user_code();
    indirect_calls::protect(module, &user_code, &behind_pointers);
    stack_atomics::find(&user_code).into_iter().for_each(|atomic| stack_atomics::guard(module, atomic));
    small_blocks::protect(module, &user_code);
    team_sizes::start_ragged_teams(model);
    spmd.into_iter().for_each(|kernel| last_barrier::keep(module, kernel));
    if Switch::RepairLists.is_on() {
        lists::inline_steps(module);
    }
    // Last, because it can move a kernel to a new function.
    for kernel in generic {
        team_sizes::raise_limit(module, kernel);
    }
    true
}

/// Prepares a module for the run of OpenMPOpt during an LTO link.
pub fn run_after_inlining(module: &Module) -> bool {
    if !module.is_nvptx() || !runtime::is_device_compile(module) || Constructs::Both.subjects().next().is_none() {
        return false;
    }
    let allocates = Switch::RepairSmallBlocks.is_on() && small_blocks::protect_remaining(module);
    let settles = Switch::RepairStackAtomics.is_on() && stack_atomics::settle(module);
    (Switch::RepairEffects.is_on() && effects::protect(module)) || allocates || settles
}

/// Whether other threads may come to run beside the main one. Otherwise OpenMPOpt has one thread run all of the kernel.
fn needs_team(kernel: Kernel) -> bool {
    let needs = |call: Value| {
        Runtime::Parallel.is_called_by(call)
            || Role::of_callee(call).is_some()
            || is_indirect(call)
            || is_assembly(call)
            || call.callee().is_some_and(is_in_other_file)
    };
    user_callees([kernel.function]).functions().flat_map(FunctionExt::instructions).any(needs)
}

/// One kernel at a time, because giving it its own helpers changes which functions the next one has to itself.
fn protect_generic<'c>(library: &Library<'_, 'c>, kernel: Kernel<'c>) {
    let mut own = kernel.own_functions();
    shared_helpers::isolate(library.module, &[kernel.function]);
    let is_optimised = !kernel.function.has_attribute("optnone");
    let needs_spmd = !captures::share(library, kernel, own.iter().copied());
    if Switch::RepairRaces.is_on() {
        let lenders = lent::lenders(kernel);
        if is_optimised {
            own = spmd_only::allow_spmd(library, kernel, &lenders);
        }
        races::guard(library, &own, &lenders, needs_spmd);
    }
}
