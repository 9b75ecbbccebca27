//! `warpfold-idle-barriers`: removes the barriers that a kernel reaches before it has touched memory.
//!
//! The runtime sets its state up between two of them. LLVM removes that state where nothing reads it, but only after
//! OpenMPOpt has looked for needless barriers. Every thread runs the start of the first block, and no thread has yet done
//! what a barrier there could order.

use llvm::{BlockExt, Function, FunctionExt, Module, Op, Value, release};
use remarks::BARRIERS_REMOVED;

use crate::analysis::is_marker;
use crate::diagnostics::Report;
use crate::openmp::kernel::is_kernel;

pub fn run(module: &Module) -> bool {
    let is_served = |&it: &Function| module.is_nvptx() && is_kernel(it) && !it.has_attribute("optnone");
    let mut changed = false;
    for barriers in module.definitions().into_iter().filter(is_served).map(idle_barriers) {
        if let Some(&first) = barriers.first() {
            module.report(BARRIERS_REMOVED, first, "the barriers at the kernel's start order nothing, and are removed");
            changed = true;
        }
        barriers.into_iter().for_each(Value::erase);
    }
    changed
}

fn idle_barriers(kernel: Function) -> Vec<Value> {
    let is_barrier = |at: &Value| at.calls(release::BLOCK_BARRIER.0);
    let is_private = |at: Value| is_marker(at) || !(at.is(Op::Load) || at.is(Op::Call) || at.may_write_memory());
    let start = kernel.get_first_basic_block().into_iter().flat_map(BlockExt::instructions);
    start.take_while(|at| is_barrier(at) || is_private(*at)).filter(is_barrier).collect()
}
