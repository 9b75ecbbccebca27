//! Gives a team one copy of a [`Histogram`] in shared or global memory, or none if it is too large, in place of one a thread.

use std::iter::once;

use llvm::{AtomicRMWBinOp, Emitter, IntPredicate, Module, Op, Type, Value};

use super::histogram::{Histogram, Levels, PrivateArray};
use super::sections;
use super::versions::{Choices, Movable};
use crate::analysis::Update;
use crate::gpu::dynamic_share::Borrowed;
use crate::gpu::homes::{Arena, Home};
use crate::gpu::{Library, barrier, block_size, define_helper, emit_if, storage, thread_id};
use crate::openmp::accumulation::{Operator, Step};
use crate::openmp::lifetime::start_of_lives;
use crate::openmp::sections::Section;
use crate::record::operators::atomic_for;
use crate::record::steps::{self, Contribution};

/// So many teams at a time can have a copy in global memory: eight on each multiprocessor of an H100.
const GLOBAL_COPIES: u64 = 1056;

/// What is left for the [relay](super::relay) to do with a team's copy.
pub struct TeamCopy<'c> {
    pub address: Value<'c>,
    /// How many elements go through the relay: all or none.
    pub relayed: Value<'c>,
    /// An instruction at which all the team's updates are done, and the team still has all its copies.
    pub complete: Value<'c>,
}

pub fn apply<'c>(
    library: &Library<'_, 'c>,
    found: &Histogram<'_, 'c>,
    choices: &mut Choices<'c>,
) -> Option<TeamCopy<'c>> {
    let Levels { inner, outer, .. } = &found.array;
    let module = library.module;
    let (storage, is_shared, copy) = match (found.home, found.array.section) {
        (None, _) => (inner.target(), module.int_type(1).const_zero().into(), None),
        (Some(Home::Arena(Some(place))), Some((section, marker))) => {
            let (storage, fits, copy) = make_section_copy(library, found, (section, marker), place);
            choices.sections.push((marker, fits));
            (storage, fits, Some(copy))
        }
        (Some(home), _) => {
            let copy = make_fixed_copy(library, found, home, choices);
            (copy.address, module.int_type(1).const_int(home.is_shared().into(), false).into(), Some(copy))
        }
    };
    for step in &found.steps {
        match step {
            Step::Update(update) => make_atomic(module, update, inner.copy.element, is_shared),
            Step::Selection(_) => {
                let Contribution { at, element, value } = steps::detach(module, step, found.array.identity);
                Emitter::before(module, at).atomic(found.op, element, value);
            }
        }
    }
    inner.replace(module, storage);
    outer.replace(module, outer.target());
    copy.filter(|_| found.relay.is_some())
}

fn make_atomic<'c>(module: &Module<'c>, update: &Update<'c>, ty: Type<'c>, is_shared: Value<'c>) {
    let emit = Emitter::before(module, update.store);
    let op = atomic_for(module, Operator::Arithmetic(update.op), ty).expect("a checked operator");
    let (element, value) = (update.store.operand(1).expect("an address"), emit.resize(update.operand, ty));
    if value.bits() == Some(64) && !is_shared.is_null() {
        update_in_halves(&emit, op, [element, value, is_shared]);
    } else {
        emit.atomic(op, element, value);
    }
    update.store.erase();
    update.chain.iter().copied().for_each(Value::erase);
}

fn make_fixed_copy<'c>(
    library: &Library<'_, 'c>,
    found: &Histogram<'_, 'c>,
    home: Home<'c>,
    choices: &mut Choices<'c>,
) -> TeamCopy<'c> {
    let PrivateArray { reduction: inner, copy, .. } = found.array.inner;
    let (module, count) = (library.module, library.module.i32(copy.count));
    let Home::Arena(place) = home else {
        let shared = storage::own_shared(module, "array", copy.size, copy.align);
        return clear_and_flush(module, found, shared, count);
    };
    let arena = Arena::new(library, GLOBAL_COPIES, (copy.size, copy.align), None);
    let claim = Emitter::before(module, start_of_lives(once(copy.address), inner.call)).call(arena.claim, &[]);
    let copy = clear_and_flush(module, found, claim, count);
    // The team gives its place back before it can come to wait for another team.
    let release = Emitter::before(module, inner.call).call(arena.release, &[claim]);
    choices.fixed.extend(place.map(|place| Movable { claim, release, place }));
    copy
}

/// Gives the array that the updates go to, and whether that is the team's copy and not the original.
fn make_section_copy<'c>(
    library: &Library<'_, 'c>,
    found: &Histogram<'_, 'c>,
    (section, marker): (&Section<'c>, Value<'c>),
    place: Borrowed<'c>,
) -> (Value<'c>, Value<'c>, TeamCopy<'c>) {
    let (module, emit) = (library.module, Emitter::before(library.module, marker));
    let count = sections::count(&emit, section);
    let is_short = emit.compare(IntPredicate::ULE, count, module.i64((place.end - place.start) / section.copy.size));
    let is_granted = emit.compare(IntPredicate::UGE, emit.call(library.dynamic_bytes(), &[]), module.i32(place.end));
    let fits = emit.binary(Op::And, is_short, is_granted);

    emit.continue_before(marker.next().expect("not a terminator"));
    let count = emit.select(fits, emit.resize(count, module.int_type(32).into()), module.i32(0));
    let copy = clear_and_flush(module, found, place.address, count);
    (emit.select(fits, place.address, emit.generic(section.first)), fits, copy)
}

/// Emits the code that sets the team's copy to the identity, and that adds it to the original at the end, unless
/// the relay does.
fn clear_and_flush<'c>(
    module: &Module<'c>,
    found: &Histogram<'_, 'c>,
    shared: Value<'c>,
    count: Value<'c>,
) -> TeamCopy<'c> {
    let PrivateArray { reduction: inner, copy, .. } = found.array.inner;
    for_each_element(module, count, found.array.inner.init.guard, &[shared], |emit, index, arrays| {
        emit.store(found.array.identity, emit.index(copy.element, arrays[0], index));
    });
    let emit = Emitter::before(module, found.array.inner.init.guard);
    barrier(&emit);
    let room = found.relay.as_ref().map_or(0, |share| (share.end - share.start) / module.size_of(copy.element));
    let relayed = emit.select(emit.compare(IntPredicate::ULE, count, module.i32(room)), count, module.i32(0));
    let emit = Emitter::before(module, inner.call);
    barrier(&emit);
    let (others, arrays) = (emit.binary(Op::Sub, count, relayed), [shared, found.array.inner.target()]);
    let complete = for_each_element(module, others, inner.call, &arrays, |emit, index, arrays| {
        let value = emit.load(copy.element, emit.index(copy.element, arrays[0], index));
        update_unless(emit, found.op, emit.index(copy.element, arrays[1], index), value, found.array.identity);
    });
    TeamCopy { address: shared, relayed, complete }
}

/// Shared memory has no 64-bit atomics, only a slow retry loop in their place. Nothing reads an element before the
/// team's barrier, so its halves can change one after the other, and the upper one seldom has to.
/// The arguments are the element, the operand, and whether the element is in shared memory.
fn update_in_halves<'c>(emit: &Emitter<'_, 'c>, op: AtomicRMWBinOp, [element, value, is_shared]: [Value<'c>; 3]) {
    let module = emit.module;
    let (op, value) = match op {
        AtomicRMWBinOp::Sub => (AtomicRMWBinOp::Add, emit.binary(Op::Sub, module.i64(0), value)),
        _ => (op, value),
    };
    let (half, arguments) = (module.int_type(32).into(), [element, value, is_shared]);
    let types = arguments.map(|argument| argument.basic().get_type());
    let helper = define_helper(module, "update_in_halves", None, &types, |emit, parameters| {
        let &[element, value, is_shared] = parameters else { unreachable!("three parameters") };
        let is_global = emit.compare(IntPredicate::EQ, is_shared, module.int_type(1).const_zero().into());
        emit_if(emit, is_global, || _ = emit.atomic(op, element, value));
        emit_if(emit, is_shared, || {
            let low = emit.resize(value, half);
            let mut high = emit.resize(emit.binary(Op::LShr, value, module.i64(32)), half);
            let old = emit.atomic(op, element, low);
            if op == AtomicRMWBinOp::Add {
                let carry = emit.compare(IntPredicate::ULT, emit.binary(Op::Add, old, low), old);
                high = emit.binary(Op::Add, high, emit.resize(carry, half));
            }
            let identity = module.i32(if op == AtomicRMWBinOp::And { u32::MAX.into() } else { 0 });
            update_unless(emit, op, emit.offset(element, 4), high, identity);
        });
        None
    });
    emit.call(helper, &arguments);
}

/// An atomic update, left out if the value is the operator's identity.
pub fn update_unless<'c>(
    emit: &Emitter<'_, 'c>,
    op: AtomicRMWBinOp,
    at: Value<'c>,
    value: Value<'c>,
    identity: Value<'c>,
) {
    emit_if(emit, emit.compare(IntPredicate::NE, value, identity), || {
        emit.atomic(op, at, value);
    });
}

/// Before `at`, has the threads of the block share out the elements. `body` gets an index and the `pointers`.
pub fn for_each_element<'c>(
    module: &Module<'c>,
    count: Value<'c>,
    at: Value<'c>,
    pointers: &[Value<'c>],
    body: impl FnOnce(&Emitter<'_, 'c>, Value<'c>, &[Value<'c>]),
) -> Value<'c> {
    let arguments = [&[count], pointers].concat();
    let types: Vec<_> = arguments.iter().map(|argument| argument.basic().get_type()).collect();
    let helper = define_helper(module, "for_each_element", None, &types, |emit, parameters| {
        let (count, pointers) = (parameters[0], &parameters[1..]);
        let index = emit.alloca(module.int_type(32), 4);
        emit.store(thread_id(emit), index);
        let (done, each, test) = (emit.new_block(), emit.new_block(), emit.new_block());
        emit.branch(test);
        emit.continue_in(test);
        let current = emit.load(module.int_type(32), index);
        emit.branch_if(emit.compare(IntPredicate::ULT, current, count), each, done);
        emit.continue_in(each);
        body(emit, current, pointers);
        emit.store(emit.binary(Op::Add, current, block_size(emit)), index);
        emit.branch(test);
        emit.continue_in(done);
        None
    });
    Emitter::before(module, at).call(helper, &arguments)
}
