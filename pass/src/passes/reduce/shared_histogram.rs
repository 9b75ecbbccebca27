//! Gives a team one copy of a [`Histogram`] in shared or global memory, or none if it is too large, in place of one a thread.

use std::iter::once;

use llvm::{AtomicRMWBinOp, BlockExt, Emitter, FunctionExt, IntPredicate, Module, Op, Value};
use strum::IntoEnumIterator;

use super::histogram::{Histogram, PrivateArray, atomic_op};
use crate::analysis::is_lifetime_marker;
use crate::gpu::dynamic_share::Borrowed;
use crate::gpu::homes::{Arena, Home};
use crate::gpu::{Library, barrier, block_size, define_helper, emit_if, storage, thread_id};
use crate::marks::Mark;
use crate::openmp::lifetime::start_of_lives;
use crate::openmp::private_copy::PrivateCopy;

/// So many teams at a time can have a copy in global memory: eight on each multiprocessor of an H100.
const GLOBAL_COPIES: u64 = 1056;

/// A team's copy that is in an arena, until [`use_dynamic_share`] has given it the better place.
pub struct Movable<'c> {
    claim: Value<'c>,
    release: Value<'c>,
    place: Borrowed<'c>,
}

pub fn apply<'c>(library: &Library<'_, 'c>, found: &Histogram<'_, 'c>) -> Option<Movable<'c>> {
    let Histogram { inner, outer, home, .. } = found;
    let module = library.module;
    for update in &found.updates {
        let (emit, op) = (Emitter::before(module, update.store), atomic_op(update.op).expect("a checked operator"));
        let (element, value) =
            (update.store.operand(1).expect("an address"), emit.resize(update.operand, inner.copy.element));
        if home.is_some_and(Home::is_shared) && value.bits() == Some(64) {
            update_in_halves(&emit, op, element, value);
        } else {
            emit.atomic(op, element, value);
        }
        update.store.erase();
        update.chain.iter().copied().for_each(Value::erase);
    }
    let (storage, movable) = home.map_or((inner.target(), None), |home| make_team_copy(library, found, home));
    replace(module, inner, storage);
    replace(module, outer, outer.target());
    movable
}

/// Has each region use the dynamic share, and run a copy of itself if its launch has too little. With a choice at each
/// update, ptxas could not move the loop's loads above them.
pub fn use_dynamic_share<'c>(library: &Library<'_, 'c>, copies: Vec<Movable<'c>>) {
    let module = library.module;
    let region_of = |copy: &Movable<'c>| copy.claim.function().expect("an instruction");
    for copies in copies.chunk_by(|one, other| region_of(one) == region_of(other)) {
        let region = region_of(&copies[0]);
        let fallback = region.duplicate();
        Mark::iter().for_each(|mark| mark.clear(fallback));

        let first = region.instructions().into_iter().find(|at| !at.is(Op::Alloca)).expect("a terminator");
        let allocas = first.block().into_iter().flat_map(BlockExt::instructions).skip_while(|&at| at != first);
        allocas
            .filter(|at| at.is(Op::Alloca) && at.operand(0).is_some_and(Value::is_constant))
            .for_each(|at| at.move_before(first));
        let emit = Emitter::open_before(module, first);
        let size = emit.call(library.dynamic_bytes(), &[]);
        let needed = module.i32(copies.iter().map(|copy| copy.place.end).max().unwrap_or(0));
        let without = emit.new_block();
        emit.branch_if(emit.compare(IntPredicate::UGE, size, needed), first.block().expect("an instruction"), without);
        emit.continue_in(without);
        emit.call(fallback, &region.parameters());
        emit.ret(None);

        for copy in copies {
            copy.release.erase();
            copy.claim.replace_uses_with(copy.place.address);
            copy.claim.erase();
        }
    }
}

/// Emits the code that sets the team's copy to the identity, and that adds it to the original at the end.
fn make_team_copy<'c>(
    library: &Library<'_, 'c>,
    found: &Histogram<'_, 'c>,
    home: Home<'c>,
) -> (Value<'c>, Option<Movable<'c>>) {
    let PrivateArray { reduction: inner, copy, .. } = found.inner;
    let module = library.module;
    let arena =
        matches!(home, Home::Arena(_)).then(|| Arena::new(library, GLOBAL_COPIES, (copy.size, copy.align), None));
    let shared = match &arena {
        Some(arena) => Emitter::before(module, start_of_lives(once(copy.address), inner.call)).call(arena.claim, &[]),
        None => storage::own_shared(module, "array", copy.size, copy.align),
    };
    for_each_element(module, copy, found.inner.init.guard, &[shared], |emit, index, arrays| {
        emit.store(found.identity, emit.index(copy.element, arrays[0], index));
    });
    barrier(&Emitter::before(module, found.inner.init.guard));
    barrier(&Emitter::before(module, inner.call));
    for_each_element(module, copy, inner.call, &[shared, found.inner.target()], |emit, index, arrays| {
        let value = emit.load(copy.element, emit.index(copy.element, arrays[0], index));
        update_unless(emit, found.op, emit.index(copy.element, arrays[1], index), value, found.identity);
    });
    // The team gives its place back before it can come to wait for another team.
    let release = arena.map(|arena| Emitter::before(module, inner.call).call(arena.release, &[shared]));
    let Home::Arena(Some(place)) = home else { return (shared, None) };
    (shared, release.map(|release| Movable { claim: shared, release, place }))
}

/// Shared memory has no 64-bit atomics, only a slow retry loop in their place. Nothing reads an element before the
/// team's barrier, so its halves can change one after the other, and the upper one seldom has to.
fn update_in_halves<'c>(emit: &Emitter<'_, 'c>, op: AtomicRMWBinOp, element: Value<'c>, value: Value<'c>) {
    let module = emit.module;
    let (op, value) = match op {
        AtomicRMWBinOp::Sub => (AtomicRMWBinOp::Add, emit.binary(Op::Sub, module.i64(0), value)),
        _ => (op, value),
    };
    let (half, types) = (module.int_type(32).into(), [module.pointer_type().into(), module.int_type(64).into()]);
    let helper = define_helper(module, "update_in_halves", None, &types, |emit, parameters| {
        let (element, low) = (parameters[0], emit.resize(parameters[1], half));
        let mut high = emit.resize(emit.binary(Op::LShr, parameters[1], module.i64(32)), half);
        let old = emit.atomic(op, element, low);
        if op == AtomicRMWBinOp::Add {
            let carry = emit.compare(IntPredicate::ULT, emit.binary(Op::Add, old, low), old);
            high = emit.binary(Op::Add, high, emit.resize(carry, half));
        }
        let identity = module.i32(if op == AtomicRMWBinOp::And { u32::MAX.into() } else { 0 });
        update_unless(emit, op, emit.offset(element, 4), high, identity);
        None
    });
    emit.call(helper, &[element, value]);
}

/// An atomic update, left out if the value is the operator's identity.
fn update_unless<'c>(emit: &Emitter<'_, 'c>, op: AtomicRMWBinOp, at: Value<'c>, value: Value<'c>, identity: Value<'c>) {
    emit_if(emit, emit.compare(IntPredicate::NE, value, identity), || {
        emit.atomic(op, at, value);
    });
}

/// Has the code use `with` in place of the private array, and skip clang's loops over it.
fn replace<'c>(module: &Module<'c>, array: &PrivateArray<'_, 'c>, with: Value<'c>) {
    for skipped in [array.init, array.fold, array.combine] {
        skipped.guard.set_operand(0, module.context.bool_type().const_all_ones().into());
    }
    let private = array.copy.address;
    private.users().into_iter().filter(|&user| is_lifetime_marker(user)).for_each(Value::erase);
    private.replace_uses_with(with);
    private.erase();
}

/// Before `at`, has the threads of the block share out the elements. `body` gets an index and the `pointers`.
fn for_each_element<'c>(
    module: &Module<'c>,
    copy: &PrivateCopy<'c>,
    at: Value<'c>,
    pointers: &[Value<'c>],
    body: impl FnOnce(&Emitter<'_, 'c>, Value<'c>, &[Value<'c>]),
) {
    let types = vec![module.pointer_type().into(); pointers.len()];
    let helper = define_helper(module, "for_each_element", None, &types, |emit, pointers| {
        let index = emit.alloca(module.int_type(32), 4);
        emit.store(thread_id(emit), index);
        let (done, each, test) = (emit.new_block(), emit.new_block(), emit.new_block());
        emit.branch(test);
        emit.continue_in(test);
        let current = emit.load(module.int_type(32), index);
        emit.branch_if(emit.compare(IntPredicate::ULT, current, module.i32(copy.count)), each, done);
        emit.continue_in(each);
        body(emit, current, pointers);
        emit.store(emit.binary(Op::Add, current, block_size(emit)), index);
        emit.branch(test);
        emit.continue_in(done);
        None
    });
    Emitter::before(module, at).call(helper, pointers);
}
