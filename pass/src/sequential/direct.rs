//! Runs a [`LoneRegion`] without the runtime's worker threads, its state and most of its barriers.
//!
//! The kernel becomes an SPMD one in which thread 0 runs the sequential code, unchanged, a stretch at a time:
//!
//! ```text
//! for (;;) {
//!   if (thread == 0) run on to the next start of the region, or to the end
//!   barrier
//!   if (at the end) return
//!   region(); barrier
//! }
//! ```

use inkwell::IntPredicate;

use super::lone_region::LoneRegion;
use crate::device::{barrier, storage, thread_id};
use crate::ir::{Emitter, FunctionExt, Op, Unit, Value};
use crate::openmp::flow::allocated_size;
use crate::openmp::region::{FIRST_CAPTURE, Region};

/// Calls the region's code in every thread, where the runtime would.
pub fn call_region<'c>(emit: &Emitter<'_, 'c>, region: &Region<'c>, captures: &[Value<'c>]) {
    let unit = emit.unit;
    let id = Emitter::at_entry(unit, emit.function()).alloca(unit.int_type(32), 4);
    emit.store(unit.i32(0), id);
    // The region passes its thread ids only to the runtime, which it does without.
    let mut arguments = vec![id; FIRST_CAPTURE];
    for (&capture, parameter) in captures.iter().zip(&region.outlined.parameters()[FIRST_CAPTURE..]) {
        arguments.push(if parameter.is_pointer() {
            capture
        } else {
            emit.cast(Op::PtrToInt, capture, unit.int_type(64))
        });
    }
    emit.call(region.outlined, &arguments);
}

pub fn apply<'c>(unit: &Unit<'c>, lone: &LoneRegion<'c>) {
    let (LoneRegion { teams, region, .. }, word) = (lone, unit.int_type(32));
    for &call in &lone.variables {
        let size = allocated_size(call).expect("a recognised variable");
        call.users().into_iter().filter(|user| user.calls("__kmpc_free_shared")).for_each(Value::erase);
        call.replace_uses_with(storage::own_shared(unit, "team_variable", size, storage::alignment_for(size).max(16)));
        call.erase();
    }
    let captures = region.captures();
    let mailbox = storage::own_shared(unit, "captures", 8 * (captures.len() as u64 + 1), 8);
    let entry_of = |at: usize| unit.constant_address(mailbox, 8 * (at as u64 + 1));
    let returns: Vec<_> = teams.instructions().into_iter().filter(|end| end.is(Op::Return)).collect();

    // Stack variables stay in the entry block, so that they outlive each stretch.
    let code = teams.instructions();
    let first = *code.iter().find(|instruction| !instruction.is(Op::Alloca)).expect("a terminator");
    code.iter().skip_while(|&&i| i != first).filter(|i| i.is(Op::Alloca)).for_each(|alloca| alloca.move_before(first));
    let emit = Emitter::open_before(unit, first);
    let start = first.block().expect("an instruction");
    let resume = region.call.next().expect("not a terminator").split_block();
    let resuming = emit.alloca(word, 4);
    emit.store(unit.i32(0), resuming);
    let [done, parallel, meet, sequential, top] = [(); 5].map(|()| emit.new_block());
    let is_zero = |value| emit.compare(IntPredicate::EQ, value, unit.i32(0));
    emit.branch(top);
    emit.continue_in(top);
    emit.branch_if(is_zero(thread_id(&emit)), sequential, meet);
    emit.continue_in(sequential);
    emit.branch_if(is_zero(emit.load(word, resuming)), start, resume);
    emit.continue_in(meet);
    barrier(&emit);
    emit.branch_if(is_zero(emit.load(word, mailbox)), done, parallel);
    emit.continue_in(done);
    emit.ret(None);

    emit.continue_in(parallel);
    emit.locate_at(region.call);
    let received =
        |(at, &value): (usize, &Value<'c>)| if value.is_constant() { value } else { emit.load_pointer(entry_of(at)) };
    call_region(&emit, region, &captures.iter().enumerate().map(received).collect::<Vec<_>>());
    barrier(&emit);
    emit.store(unit.i32(1), resuming);
    emit.branch(top);

    let send = Emitter::before(unit, region.call);
    captures
        .iter()
        .enumerate()
        .filter(|(_, value)| !value.is_constant())
        .for_each(|(at, &value)| _ = send.store(value, entry_of(at)));
    let pause = region.call.next().expect("the branch that splitting adds");
    region.call.erase();
    for (end, running) in returns.into_iter().map(|end| (end, 0)).chain([(pause, 1)]) {
        let emit = Emitter::before(unit, end);
        emit.store(unit.i32(running), mailbox);
        emit.branch(meet);
        end.erase();
    }
    teams.restore_dominance();
    lone.kernel.make_spmd(unit);
}
