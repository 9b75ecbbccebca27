//! Has thread 0 alone run an SPMD kernel's region whose `if` clause is false. All releases need this.
//!
//! The runtime runs such a region in each thread that starts it. Clang launches a single thread only for some spellings
//! of the construct.

use llvm::{Emitter, IntPredicate, Module, Op};
use remarks::SERIAL_REGION_GUARDED;

use crate::diagnostics::{Report, Switch};
use crate::gpu::{barrier, define_helper, emit_if, run_if, thread_id};
use crate::openmp::Model;
use crate::openmp::region::Region;

/// Whether every thread of the block starts the region, and its `if` clause may be false.
pub fn needs_guard<'c>(model: &Model<'_, 'c>, region: &Region<'c>) -> bool {
    let kernel = || model.kernel_of(region.call.function()?);
    Switch::RepairSerialRegions.is_on() && !region.is_unconditional() && kernel().is_some_and(|kernel| kernel.spmd)
}

pub fn guard<'c>(module: &Module<'c>, region: &Region<'c>) {
    module.report(SERIAL_REGION_GUARDED, region.call, "one thread runs this region if its 'if' clause is false");
    let emit = Emitter::before(module, region.call);
    let is_serial = emit.compare(IntPredicate::EQ, region.condition(), module.i32(0));
    let wait = define_helper(module, "barrier_if", None, &[module.int_type(1).into()], |emit, is_serial| {
        emit_if(emit, is_serial[0], || barrier(emit));
        None
    });
    emit.call(wait, &[is_serial]);
    let forks = emit.compare(IntPredicate::NE, region.condition(), module.i32(0));
    let starts = emit.binary(Op::Or, forks, emit.compare(IntPredicate::EQ, thread_id(&emit), module.i32(0)));
    Emitter::before(module, run_if(module, starts, region.call)).call(wait, &[is_serial]);
}
