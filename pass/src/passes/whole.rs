//! `warpfold-whole`: gives a second name to each kernel that has no `teams` and yet can take the whole device.
//!
//! The linker may keep another file's copy of a kernel, in which each team would run the whole loop. Only copies that can
//! take several teams have the second name, so the host launches that. The kernel itself stays for other hosts' files.

use llvm::{AttributeLoc, Function, FunctionExt, Module, Value};
use remarks::STAYS_ONE_TEAM;

use crate::analysis::{CallGraph, Link};
use crate::diagnostics::Report;
use crate::gpu::linking::PTX_KERNEL_CONVENTION;
use crate::gpu::{overlap, storage, whole_device};
use crate::openmp::{Runtime, requests};

pub fn run(module: &Module) -> bool {
    let mut changed = false;
    for kernel in module.definitions() {
        let Some(offer) = whole_device::take_offer(kernel) else { continue };
        changed = true;
        if allocates(kernel) {
            let text = "kernel runs in one team: a variable whose address escapes is on the heap, \
                        which more threads could exhaust";
            module.report(STAYS_ONE_TEAM, kernel.into(), text);
        } else if let Some(environment) = module.get_global(&environment_name(&kernel.name())) {
            add_twin(module, kernel, environment.into());
            storage::define_marker(module, &offer.symbol(&kernel.name()));
        }
    }
    changed
}

fn environment_name(kernel: &str) -> String {
    format!("{kernel}_kernel_environment")
}

fn allocates(kernel: Function) -> bool {
    let code = CallGraph::below([kernel], Link::Reference, |_| true);
    let mut calls = code.functions().flat_map(FunctionExt::instructions);
    calls.any(|call| call.calls("malloc") || Runtime::AllocShared.is_called_by(call))
}

fn add_twin<'c>(module: &Module<'c>, kernel: Function<'c>, environment: Value<'c>) {
    let (twin, name) = (kernel.duplicate(), requests::twin_name(&kernel.name()));
    Value::from(twin).rename(&name);
    let own = module.copy_variable(environment, &environment_name(&name), |field| field);
    let generic = own.basic().into_pointer_value().const_address_space_cast(module.pointer_type()).into();
    for instruction in twin.instructions() {
        for operand in instruction.operands().into_iter().filter(|operand| operand.strip_casts() == environment) {
            instruction.replace_operand(operand, if operand == environment { own } else { generic });
        }
    }
    overlap::load_first(module, twin);
    make_kernel(module, twin);
}

/// Old releases cache each function's annotations by its address, and the twin may have that of a function that is gone.
/// So its calling convention says what it is, and it has no bounds. It needs none: its blocks are small enough to fit.
fn make_kernel<'c>(module: &Module<'c>, twin: Function<'c>) {
    if twin.get_call_conventions() != PTX_KERNEL_CONVENTION {
        twin.set_call_conventions(PTX_KERNEL_CONVENTION);
        // OpenMPOpt looks for this.
        let parts = [twin.into(), module.metadata_string("kernel"), module.i32(1)];
        module.add_named_metadata("nvvm.annotations", module.metadata_node(&parts));
    }
    for bound in ["omp_target_num_teams", "nvvm.maxclusterrank", "nvvm.maxntid"] {
        twin.remove_string_attribute(AttributeLoc::Function, bound);
    }
}
