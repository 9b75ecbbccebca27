//! `warpfold-read-only`: names the parameters through which a kernel only loads, for its launches to
//! [keep a copy](super::launch) of what they point to.
//!
//! The address may go nowhere but into the loads, so the kernel cannot tell which memory with those bytes it has.

use llvm::{FunctionExt, Module, Value};

use crate::analysis::{Access, Pointers};
use crate::gpu::storage;
use crate::openmp::kernel::is_kernel;
use crate::openmp::requests::ReadOnly;
use crate::openmp::runtime::HAS_KERNEL_ENVIRONMENT;

pub fn run(module: &Module) -> bool {
    let mut changed = false;
    for kernel in module.definitions().into_iter().filter(|&it| module.is_nvptx() && is_kernel(it)) {
        // The first is then libomptarget's own.
        let parameters = kernel.parameters().into_iter().skip(HAS_KERNEL_ENVIRONMENT.into());
        if let Some(read_only) = ReadOnly::new(parameters.map(is_only_read)) {
            changed |= storage::define_marker(module, &read_only.symbol(&kernel.name()));
        }
    }
    changed
}

fn is_only_read(parameter: Value) -> bool {
    parameter.is_pointer()
        && Pointers::across_calls([parameter], FunctionExt::has_final_body).uses().all(|found| match found.access {
            Access::Load => found.user.is_simple_access(),
            Access::Argument(1) => {
                ["llvm.memcpy", "llvm.memmove"].iter().any(|it| found.user.callee_name().starts_with(it))
            }
            Access::Compare | Access::Marker => true,
            _ => false,
        })
}
