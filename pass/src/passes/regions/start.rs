//! Runs a region in a block whose threads are all at hand.

use llvm::{Emitter, IntPredicate, Op, Value};

use super::runtime_calls::Team;
use super::specialiser::{Specialiser, part_size};
use crate::gpu::{barrier, block_size, call_region, emit_if, thread_id};
use crate::openmp::region::Region;

/// Records how many threads the region's clauses give it. For one thread, before a barrier.
pub fn post_size<'c>(emit: &Emitter<'_, 'c>, region: &Region<'c>) {
    let (module, block, wanted) = (emit.module, block_size(emit), region.threads());
    // No clause is -1, and the runtime takes 0 for the same.
    let fits = emit.compare(IntPredicate::ULT, emit.binary(Op::Sub, wanted, module.i32(1)), block);
    let forks = emit.compare(IntPredicate::NE, region.condition(), module.i32(0));
    emit.store(emit.select(forks, emit.select(fits, wanted, block), module.i32(1)), part_size(module));
}

/// For every thread, after that barrier. The emitter's block must be open.
pub fn run_team<'c>(
    emit: &Emitter<'_, 'c>,
    specialiser: &mut Specialiser<'_, 'c>,
    (region, team): (&Region<'c>, Team),
    captures: &[Value<'c>],
) {
    let outlined = specialiser.specialise(region.outlined, team);
    if team == Team::Block {
        call_region(emit, outlined, captures);
    } else {
        let size = emit.load(emit.module.int_type(32), part_size(emit.module));
        emit_if(emit, emit.compare(IntPredicate::ULT, thread_id(emit), size), || {
            _ = call_region(emit, outlined, captures)
        });
    }
    barrier(emit);
}

/// Takes the runtime's place at a start that every thread of an SPMD kernel reaches.
pub fn replace_start<'c>(
    emit: &Emitter<'_, 'c>,
    specialiser: &mut Specialiser<'_, 'c>,
    region: &Region<'c>,
    team: Team,
) {
    let after = region.call.block().expect("an instruction");
    if team == Team::Part {
        emit_if(emit, emit.compare(IntPredicate::EQ, thread_id(emit), emit.module.i32(0)), || post_size(emit, region));
    }
    barrier(emit);
    run_team(emit, specialiser, (region, team), &region.captures());
    emit.branch(after);
    specialiser.erase(region.call);
}
