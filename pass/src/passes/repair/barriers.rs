//! Replaces the runtime's barrier by one that suits a team of any size. All releases need this.
//!
//! In SPMD mode the runtime's barrier waits for the whole block, even if the team is smaller. In generic mode it is an
//! illegal instruction unless the team is whole warps.

use llvm::{Emitter, Function};
use remarks::BARRIER_REPLACED;

use crate::diagnostics::Report;
use crate::gpu::{Bitcode, Library};
use crate::marks::{Mark, Role};
use crate::openmp::{Model, Runtime};

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let mut functions = model.holders(Runtime::Barrier.calls(module));
    // Outside every region, a barrier waits for no other thread.
    functions.retain(|&function| model.kernel_of(function).is_none() || combines_itself(function));
    if functions.is_empty() {
        return false;
    }
    let library = Library::open(module, Bitcode::Team);
    let barrier = Role::TeamBarrier.assign(library.instantiate("team_barrier", &library.team_hooks(false)));
    for call in functions.into_iter().flat_map(|function| Runtime::Barrier.calls_in(function)) {
        module.report(BARRIER_REPLACED, call, "barrier is replaced by one that works for a team of any size");
        Emitter::before(module, call).call(barrier, &[]);
        call.erase();
    }
    true
}

fn combines_itself(function: Function) -> bool {
    Mark::Scans.is_on(function) || !Runtime::ParallelReduce.calls_in(function).is_empty()
}
