//! `warpfold-registers`: lets ptxas overlap the loads of a loop, in a kernel with no bound on its block size.
//!
//! With no bound of any kind ptxas aims for 32 registers, and keeps only a few of an unrolled loop's loads in flight. It
//! also holds a kernel to the registers on which its number of teams counts, since a few more would add a wave.

use llvm::{Block, BlockExt, Function, FunctionExt, Module, Op, Value};
use remarks::{REGISTERS_GRANTED, REGISTERS_LIMITED};

use crate::analysis::{is_assembly, is_marker, most_live_words};
use crate::diagnostics::Report;
use crate::marks::{Role, expected_registers};
use crate::openmp::kernel::is_kernel;

/// A block of any size fits a multiprocessor with this many.
const GRANTED: u32 = 64;
/// The grant is a limit too, which must not make the kernel spill.
const MOST_NEEDED: u64 = 40;
/// ptxas keeps about this many of a long kernel's values in uniform registers, or computes them again.
const SPARED: u64 = 24;
const MAX_INSTRUCTIONS: usize = 2000;

fn kernels<'c>(module: &Module<'c>) -> Vec<Function<'c>> {
    let is_open = |it: Function| !it.has_attribute("omp_target_thread_limit") || expected_registers(it).is_some();
    let is_served = |&it: &Function| module.is_nvptx() && is_kernel(it) && !it.has_attribute("optnone") && is_open(it);
    module.definitions().into_iter().filter(is_served).collect()
}

pub fn prepare(module: &Module) -> bool {
    kernels(module).into_iter().map(FunctionExt::reserve_address).count() > 0
}

pub fn run(module: &Module) -> bool {
    let mut changed = false;
    for kernel in kernels(module) {
        if let Some(most) = expected_registers(kernel) {
            let start = kernel.first_instruction().expect("a kernel with a body");
            if can_limit(module, kernel, most.into()) && kernel.set_max_registers(module, most) {
                let text = format!("ptxas may take at most {most} registers, so that the teams fill whole waves");
                module.report(REGISTERS_LIMITED, start, &text);
                changed = true;
            }
        } else if let Some(load) = load_that_gains(module, kernel)
            && kernel.set_max_registers(module, GRANTED)
        {
            module.report(REGISTERS_GRANTED, load, "ptxas may take 64 registers, so that this loop's loads overlap");
            changed = true;
        }
    }
    module.release_addresses() || changed
}

/// The link fails if a callee takes more registers than its kernel may.
fn is_call(at: Value) -> bool {
    at.is(Op::Call)
        && !(at.callee_name().starts_with("llvm.") || is_assembly(at) || Role::PartialBarrier.is_called_by(at))
}

fn can_limit<'c>(module: &Module<'c>, kernel: Function<'c>, most: u64) -> bool {
    // The driver provides that one.
    !kernel.instructions().into_iter().any(|at| is_call(at) && !at.calls("vprintf"))
        && most_live_words(module, kernel) <= most + SPARED
}

fn load_that_gains<'c>(module: &Module<'c>, kernel: Function<'c>) -> Option<Value<'c>> {
    let code = kernel.instructions();
    (code.len() <= MAX_INSTRUCTIONS && !code.into_iter().any(is_call)).then_some(())?;
    let load = llvm::loops(kernel).iter().find_map(|blocks| first_of_free_loads(blocks))?;
    (most_live_words(module, kernel) <= MOST_NEEDED).then_some(load)
}

/// Later iterations can load early if the loop has no branch within it and writes nothing.
fn first_of_free_loads<'c>(blocks: &[Block<'c>]) -> Option<Value<'c>> {
    let code: Vec<_> = blocks.iter().flat_map(|block| block.instructions()).collect();
    let is_straight = blocks.iter().filter(|block| block.successors().len() > 1).count() == 1;
    let is_free = is_straight && code.iter().all(|&at| is_marker(at) || !at.may_write_memory());
    code.into_iter().find(|at| at.is(Op::Load)).filter(|_| is_free)
}
