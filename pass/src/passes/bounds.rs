//! `warpfold-bounds`: keeps a small bound on the block size from ptxas, where more teams hide latency better than more registers.
//!
//! Clang gives most kernels one, by default 128. In relocatable code ptxas then takes up to twice the registers, so fewer
//! teams run at once. The launch keeps to the bound anyway, which libomptarget reads from the kernel's environment.

use llvm::{Function, FunctionExt};
use remarks::BOUND_HIDDEN;

use crate::analysis::{CallGraph, Link};
use crate::diagnostics::Report;
use crate::marks::{Mark, expected_registers};
use crate::openmp::Model;
use crate::openmp::kernel::Kernel;
use crate::openmp::runtime_use::{ignores_regions, is_provided};

/// A block of this size fits a multiprocessor however many registers its threads have.
const ALWAYS_FITS: i64 = 256;
/// Before optimisation. A longer body needs its registers.
const MAX_INSTRUCTIONS: usize = 6000;

pub fn run(model: &Model) -> bool {
    let (module, mut changed) = (model.module, false);
    for &kernel in model.kernels().iter().filter(|_| model.is_served()) {
        let wants_teams = Mark::FitsRows.is_on(kernel.function) || expected_registers(kernel.function).is_some();
        let bound = kernel.max_threads().filter(|&bound| bound <= ALWAYS_FITS && (wants_teams || gains(kernel)));
        if bound.is_some_and(|bound| kernel.function.hide_max_threads(module, bound as u32)) {
            module.report(BOUND_HIDDEN, kernel.init, "ptxas chooses the registers with no bound on the block size");
            changed = true;
        }
    }
    changed
}

/// A loop within an iteration is better off with the registers, in which its loads can overlap.
fn gains(kernel: Kernel) -> bool {
    let is_users = |it: Function| it.has_final_body() && !is_provided(&it.name()) && !ignores_regions(&it.name());
    let code = CallGraph::below([kernel.function], Link::Callback, |edge| is_users(edge.to));
    let is_simple = |function| Mark::HasSimpleLoop.is_on(function);
    !kernel.function.has_attribute("optnone")
        && code.functions().any(is_simple)
        && code.functions().all(|it| is_simple(it) || it == kernel.function || llvm::loops(it).is_empty())
        && code.functions().flat_map(FunctionExt::instructions).nth(MAX_INSTRUCTIONS).is_none()
}
