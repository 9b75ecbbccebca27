//! Has the teams add up their copies of small [`Histogram`]s in device/relay.h, and not in the originals.
//!
//! The operators are exact and commute, so the result is the same. The last team is known by counting, since every
//! thread of every team runs the region exactly once.
//!
//! The cells start as zeros, so they hold each value xor the identity. That turns `&` into `|`, and every `min` and
//! `max` into the unsigned `max`.

use itertools::Itertools;
use llvm::{AtomicRMWBinOp, Emitter, Function, IntPredicate, Module, Op, Value};

use super::histogram::Histogram;
use super::shared_histogram::{TeamCopy, for_each_element, update_unless};
use crate::contract::RELAYS_BYTES;
use crate::gpu::{Binding, Hook, Hooks, Library, define_helper, emit_if, storage};

/// Takes the copies of one construct that have a share of the relay, in the order in which they were made.
pub fn apply<'c>(library: &Library<'_, 'c>, copies: &[(&Histogram<'_, 'c>, TeamCopy<'c>)]) {
    let (module, (first, TeamCopy { complete, .. })) = (library.module, &copies[0]);
    let mut hooks = Hooks::from([
        (Hook::Relays, Binding::Constant(storage::arena(module, "relays_v1", RELAYS_BYTES, true))),
        (Hook::TeamWord, Binding::Constant(storage::shared_word(module, "team_entry"))),
        (Hook::ClaimOther, Binding::Function(library.out_of_line("claim_other", Hooks::new))),
    ]);
    let [join, arrive, leave] =
        ["join_relay", "arrive_at_relay", "leave_relay"].map(|it| library.instantiate(it, &hooks));

    let emit = Emitter::before(module, *complete);
    let wanted = copies.iter().fold(module.i32(0), |any, (_, copy)| emit.binary(Op::Or, any, copy.relayed));
    let cells = emit.call(join, &[wanted]);
    let mut arguments = vec![cells, wanted];
    for (found, copy) in copies {
        let own = emit.offset(cells, found.relay.as_ref().expect("a share").start);
        add_to_cells(module, found, copy, own, *complete);
        arguments.extend([own, emit.generic(found.array.inner.target()), copy.relayed]);
    }

    let empty = |(found, _): &(&Histogram<'_, 'c>, _)| {
        let size = module.size_of(found.array.inner.copy.element);
        hooks.insert(Hook::RecordSize, Binding::Constant(module.i64(size)));
        hooks.insert(Hook::CombineNumbers, Binding::Function(define_combine(module, found)));
        library.instantiate("empty_relay", &hooks)
    };
    let empties = copies.iter().map(empty).collect_vec();
    let types = arguments.iter().map(|argument| argument.basic().get_type()).collect_vec();
    let finish = define_helper(module, "finish_relay", None, &types, |emit, parameters| {
        let is_last = emit.compare(IntPredicate::NE, emit.call(arrive, &parameters[..2]), module.i32(0));
        emit_if(emit, is_last, || {
            for (&empty, array) in empties.iter().zip(parameters[2..].chunks(3)) {
                emit.call(empty, array);
            }
            emit.call(leave, &parameters[..1]);
        });
        None
    });
    // The arrays that have no share have been added to their originals by then.
    Emitter::before(module, first.array.inner.reduction.call).call(finish, &arguments);
}

/// The operator on values xor the identity.
fn in_cells(op: AtomicRMWBinOp) -> AtomicRMWBinOp {
    match op {
        AtomicRMWBinOp::Add | AtomicRMWBinOp::Sub | AtomicRMWBinOp::Xor => op,
        AtomicRMWBinOp::And | AtomicRMWBinOp::Or => AtomicRMWBinOp::Or,
        _ => AtomicRMWBinOp::UMax,
    }
}

fn add_to_cells<'c>(
    module: &Module<'c>,
    found: &Histogram<'_, 'c>,
    copy: &TeamCopy<'c>,
    cells: Value<'c>,
    at: Value<'c>,
) {
    let (element, identity) = (found.array.inner.copy.element, found.array.identity);
    for_each_element(module, copy.relayed, at, &[copy.address, cells], |emit, index, arrays| {
        let value = emit.binary(Op::Xor, emit.load(element, emit.index(element, arrays[0], index)), identity);
        let cell = emit.index(element, arrays[1], index);
        update_unless(emit, in_cells(found.op), cell, value, element.const_zero().into());
    });
}

/// Gives an element of the original from its old value and its cell.
fn define_combine<'c>(module: &Module<'c>, found: &Histogram<'_, 'c>) -> Function<'c> {
    let (word, element, identity) = (module.int_type(64).into(), found.array.inner.copy.element, found.array.identity);
    define_helper(module, "combine_numbers", Some(word), &[module.int_type(32).into(), word, word], |emit, given| {
        let (old, cell) =
            (emit.binary(Op::Xor, emit.resize(given[1], element), identity), emit.resize(given[2], element));
        let new = match in_cells(found.op) {
            AtomicRMWBinOp::Or => emit.binary(Op::Or, old, cell),
            AtomicRMWBinOp::Xor => emit.binary(Op::Xor, old, cell),
            AtomicRMWBinOp::UMax => emit.select(emit.compare(IntPredicate::UGT, old, cell), old, cell),
            _ => emit.binary(Op::Add, old, cell),
        };
        Some(emit.resize(emit.binary(Op::Xor, new, identity), word))
    })
}
