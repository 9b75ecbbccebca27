//! Gives a team one copy of a [`Histogram`] in shared or global memory, or none if it is too large, in place of one a thread.

use std::iter::once;

use llvm::{AtomicRMWBinOp, Emitter, FunctionExt, IntPredicate, Module, Op, Value};

use super::histogram::{Histogram, PrivateArray, atomic_op};
use super::item::Item;
use super::lifetime::start_of_lives;
use super::site::Site;
use crate::analysis::is_lifetime_marker;
use crate::gpu::homes::{Arena, Home};
use crate::gpu::{Library, Purpose, barrier, block_size, define_helper, storage, thread_id};

/// So many teams at a time can have a copy in global memory: eight on each multiprocessor of an H100.
const GLOBAL_COPIES: u64 = 1056;
const MAX_GLOBAL_COPY: u64 = 32 << 10;

/// Where a team's copy of this array can go. Shared memory is spent by choosing it.
pub fn choose_home<'c>(library: &Library<'_, 'c>, site: &Site<'c>, item: &Item<'c>, direct: bool) -> Option<Home> {
    // An unoptimised region that the runtime starts keeps its address taken, and then every kernel pays for its array.
    let is_own = direct || !site.function().has_attribute("optnone");
    if is_own && library.grant_shared(site.function(), Purpose::Scratch, item.size) {
        return Some(Home::Shared);
    }
    (item.size <= MAX_GLOBAL_COPY).then_some(Home::Global)
}

/// With no `home`, every update goes straight to the original array.
pub fn apply<'c>(
    library: &Library<'_, 'c>,
    found: &Histogram<'c>,
    inner: &Site<'c>,
    outer: &Site<'c>,
    home: Option<Home>,
) {
    let module = library.module;
    let item = &inner.items[found.inner.position];
    for update in &found.updates {
        let (emit, op) = (Emitter::before(module, update.store), atomic_op(update.op).expect("a checked operator"));
        let (element, value) =
            (update.store.operand(1).expect("an address"), emit.resize(update.operand, item.element));
        if home == Some(Home::Shared) && value.bits() == Some(64) {
            update_in_halves(&emit, op, element, value);
        } else {
            emit.atomic(op, element, value);
        }
        update.store.erase();
        update.chain.iter().copied().for_each(Value::erase);
    }
    let storage = home.map_or(found.inner.target(), |home| make_team_copy(library, found, inner, home));
    replace(module, &found.inner, item.private, storage);
    replace(module, &found.outer, outer.items[found.outer.position].private, found.outer.target());
}

/// Emits the code that sets the team's copy to the identity, and that adds it to the original at the end.
fn make_team_copy<'c>(library: &Library<'_, 'c>, found: &Histogram<'c>, inner: &Site<'c>, home: Home) -> Value<'c> {
    let (module, item) = (library.module, &inner.items[found.inner.position]);
    let arena = (home == Home::Global).then(|| Arena::new(library, GLOBAL_COPIES, item.size, item.align));
    let copy = match &arena {
        Some(arena) => Emitter::before(module, start_of_lives(once(item.private), inner.call)).call(arena.claim, &[]),
        None => storage::own_shared(module, "array", item.size, item.align),
    };
    for_each_element(module, item, found.inner.init.guard, &[copy], |emit, index, arrays| {
        emit.store(found.identity, emit.index(item.element, arrays[0], index));
    });
    barrier(&Emitter::before(module, found.inner.init.guard));
    barrier(&Emitter::before(module, inner.call));
    for_each_element(module, item, inner.call, &[copy, found.inner.target()], |emit, index, arrays| {
        let value = emit.load(item.element, emit.index(item.element, arrays[0], index));
        update_unless(emit, found.op, emit.index(item.element, arrays[1], index), value, found.identity);
    });
    // The team gives its place back before it can come to wait for another team.
    if let Some(arena) = arena {
        Emitter::before(module, inner.call).call(arena.release, &[copy]);
    }
    copy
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
    let (skip, update) = (emit.new_block(), emit.new_block());
    emit.branch_if(emit.compare(IntPredicate::EQ, value, identity), skip, update);
    emit.continue_in(update);
    emit.atomic(op, at, value);
    emit.branch(skip);
    emit.continue_in(skip);
}

fn replace<'c>(module: &Module<'c>, copy: &PrivateArray<'c>, private: Value<'c>, with: Value<'c>) {
    [copy.init, copy.fold, copy.combine].into_iter().for_each(|found| found.skip(module));
    private.users().into_iter().filter(|&user| is_lifetime_marker(user)).for_each(Value::erase);
    private.replace_uses_with(with);
    private.erase();
}

/// Before `at`, has the threads of the block share out the elements. `body` gets an index and the `pointers`.
fn for_each_element<'c>(
    module: &Module<'c>,
    item: &Item<'c>,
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
        emit.branch_if(emit.compare(IntPredicate::ULT, current, module.i32(item.count)), each, done);
        emit.continue_in(each);
        body(emit, current, pointers);
        emit.store(emit.binary(Op::Add, current, block_size(emit)), index);
        emit.branch(test);
        emit.continue_in(done);
        None
    });
    Emitter::before(module, at).call(helper, pointers);
}
