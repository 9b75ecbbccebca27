//! `warpfold-bounds`: keeps a small bound on the block size from ptxas.
//!
//! Clang gives most kernels one, by default 128. In relocatable code ptxas then takes up to twice the registers, so fewer
//! teams run at once. The launch keeps to the bound anyway, which libomptarget reads from the kernel's environment.

use llvm::FunctionExt;
use remarks::BOUND_HIDDEN;

use crate::diagnostics::Report;
use crate::openmp::Model;

/// A block of this size fits a multiprocessor however many registers its threads have.
const ALWAYS_FITS: i64 = 256;

pub fn run(model: &Model) -> bool {
    let mut changed = false;
    for kernel in model.kernels().iter().filter(|kernel| model.is_served() && !kernel.function.has_attribute("optnone"))
    {
        let bound = kernel.max_threads().filter(|&bound| bound <= ALWAYS_FITS);
        if bound.is_some_and(|bound| kernel.function.hide_max_threads(model.module, bound as u32)) {
            model.module.report(
                BOUND_HIDDEN,
                kernel.init,
                "ptxas chooses the registers with no bound on the block size",
            );
            changed = true;
        }
    }
    changed
}
