//! warpfold-virtual: makes abstract classes build, and virtual calls direct.
//!
//! At the start of the pipeline:
//! - [`local_objects`] proves the class of local objects, whose calls become direct.
//! - [`slots`] gives each vtable slot that has no method a stub that names the method and traps.
//!
//! After inlining, when LLVM has resolved what it can and loops have their final shape:
//! - [`targets`] finds each remaining call's possible targets in the module's vtables.
//! - [`dispatch`] tests for them, and keeps the indirect call for objects from other files.
//! - [`versioning`] moves that indirect call out of its loop.
//!
//! Try it with `opt -load-pass-plugin libwarpfold.so -passes=warpfold-virtual -pass-remarks=warpfold`.

mod dispatch;
mod local_objects;
mod locals;
mod overriders;
mod plan;
mod slots;
mod synchronisation;
mod targets;
mod versioning;

use llvm::{FunctionExt, Module};
use plan::{FunctionPlan, ProvenCall};

use crate::cxx::Vtables;
use crate::cxx::names::{DELETED_VIRTUAL, PURE_VIRTUAL, Symbol};
use crate::diagnostics::Switch;
use crate::gpu::abi_library::{self, DELETED_SLOT, HOST_SLOT, PURE_SLOT};

pub fn run(module: &Module) -> bool {
    if !module.is_nvptx() {
        return false;
    }
    let vtables = Vtables::read(module);
    let proven = plan::proven_calls(module, &vtables);
    let empty_slots = if Switch::RepairEmptySlots.is_on() { slots::find(module, &vtables) } else { Vec::new() };

    for ProvenCall { call, method } in &proven {
        call.set_callee(*method);
    }
    slots::fill(module, &empty_slots);
    let supplied = abi_library::supply(module, |name| is_needed_by_vtables(name, &vtables));
    supplied || !proven.is_empty() || !empty_slots.is_empty()
}

/// The stubs' handlers, and what a class needs to link even without warpfold-abi.
fn is_needed_by_vtables(name: &str, vtables: &Vtables) -> bool {
    // Virtual destructors call `operator delete`.
    let is_delete = Symbol::OperatorDelete.matches(name) && !vtables.all().is_empty();
    let is_library = is_delete || name == PURE_VIRTUAL || name == DELETED_VIRTUAL;
    [PURE_SLOT, DELETED_SLOT, HOST_SLOT].contains(&name) || (is_library && Switch::RepairLibrary.is_on())
}

pub fn run_after_inlining(module: &Module) -> bool {
    if !module.is_nvptx() {
        return false;
    }
    let retyped = slots::retype_direct_calls(module);
    let plans = plan::remaining_calls(module, &Vtables::read(module));
    for plan in &plans {
        rewrite(module, plan);
    }
    retyped || !plans.is_empty()
}

fn rewrite<'c>(module: &Module<'c>, plan: &FunctionPlan<'c>) {
    let fallbacks: Vec<_> = plan.calls.iter().map(|call| dispatch::emit(module, call)).collect();
    for chosen in &plan.loops {
        let inside: Vec<_> = chosen.calls.iter().filter_map(|&index| fallbacks[index]).collect();
        versioning::apply(module, plan.function, chosen, &inside);
    }
    plan.function.remove_unreachable_blocks();
}
