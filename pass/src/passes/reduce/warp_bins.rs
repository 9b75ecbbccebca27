//! Gives each warp one copy of a construct's [`WarpBins`], in place of one a thread, and folds them with device/bins.h.

use std::collections::HashMap;

use itertools::Itertools;
use llvm::{Emitter, Function, FunctionExt, IntPredicate, Module, Op, Type, Value};

use super::histogram::Levels;
use super::section_plan::TEAMS_ARENA;
use super::sections::{self, arena_hooks, define_identity};
use super::warp_plan::WarpBins;
use crate::contract::{BIN_ARRAY_WORDS, BIN_UPDATE_WORDS, BIN_UPDATES, BINS_WORDS};
use crate::gpu::dynamic_share::is_closed_to_other_files;
use crate::gpu::{Binding, Hook, Library, define_helper, erase_if_unused};
use crate::marks::expect_registers;
use crate::record::operators;

pub fn apply<'c>(library: &Library<'_, 'c>, plan: &WarpBins<'_, 'c>) {
    let (module, reduction) = (library.module, plan.arrays[0].0.inner.reduction);
    let batches = plan.batches();
    let held = batches.iter().map(Vec::len).max().unwrap_or(0) as u64;
    // With no such bound, a block may be too large for those registers.
    if held >= BIN_UPDATES.into() && plan.kernel.max_threads().is_some_and(|threads| threads <= 256) {
        expect_registers(plan.kernel.function, registers_for(held));
    }
    let [place, update, reduce] = entry_points(library, plan, held);
    let (at_entry, word) = (Emitter::at_entry(module, reduction.function()), module.int_type(64));
    let list = at_entry.alloca(word.array_type(BIN_ARRAY_WORDS * plan.arrays.len() as u32), 8);
    let state = at_entry.alloca(word.array_type(BINS_WORDS), 8);

    let emit = Emitter::before(module, plan.teams);
    let (mut start, mut sites) = (module.i64(0), HashMap::new());
    for (at, (array, updates)) in (0..).zip(&plan.arrays) {
        let end = emit.binary(Op::Add, start, count(&emit, array));
        let size = module.size_of(array.inner.copy.element);
        for (field, value) in (0..).zip([emit.generic(array.inner.target()), end, module.i64(size)]) {
            emit.store(value, emit.offset(list, 8 * (at * u64::from(BIN_ARRAY_WORDS) + field)));
        }
        let first = emit.resize(start, module.int_type(32).into());
        sites.extend(updates.iter().map(|&call| (call, Target { array: at, first, size })));
        start = end;
    }
    for calls in batches.iter().flat_map(|batch| batch.chunks(BIN_UPDATES as usize)) {
        let records = at_entry.alloca(word.array_type(BIN_UPDATE_WORDS * calls.len() as u32), 8);
        let emit = Emitter::before(module, calls[calls.len() - 1]);
        for (at, call) in (0..).zip(calls) {
            describe(&emit, *call, &sites[call], emit.offset(records, 8 * at * u64::from(BIN_UPDATE_WORDS)));
        }
        emit.call(update, &[state, records, module.i32(calls.len() as u64)]);
    }
    plan.teams.replace_uses_with(emit.call(place, &[list, state]));
    // No barrier may come first, since other lanes can still need this one.
    Emitter::before(module, plan.end).call(reduce, &[list, state]);

    let calls =
        plan.arrays.iter().flat_map(|(_, updates)| updates).chain([&plan.teams, &plan.end]).copied().collect_vec();
    let callees = calls.iter().filter_map(|call| call.callee()).unique().collect_vec();
    calls.into_iter().for_each(Value::erase);
    callees.into_iter().for_each(erase_if_unused);
    // What is left of an update only finds the element's offset, for which the original serves.
    for (array, _) in &plan.arrays {
        array.inner.replace(module, array.inner.target());
        array.outer.replace(module, array.outer.target());
    }
}

/// What suffices for a thread that holds back this many updates. A multiprocessor then has 6, 5 or 4 teams of 128.
fn registers_for(held: u64) -> u32 {
    match held {
        ..=8 => 80,
        9..=16 => 96,
        _ => 128,
    }
}

/// The array of an update: its number, its first cell, and the size of an element.
struct Target<'c> {
    array: u64,
    first: Value<'c>,
    size: u64,
}

/// Fills in a `BinUpdate`.
fn describe<'c>(emit: &Emitter<'_, 'c>, call: Value<'c>, target: &Target<'c>, record: Value<'c>) {
    let (module, &[_, offset, value]) = (emit.module, &call.arguments()[..]) else { unreachable!("three arguments") };
    let fields = [module.i32(target.array), target.first, module.i32(target.size), offset, as_word(emit, value)];
    for (at, field) in (0..).zip(fields) {
        emit.store(field, emit.offset(record, 4 * at));
    }
}

/// A section with no rows ends before it starts.
fn count<'c>(emit: &Emitter<'_, 'c>, array: &Levels<'_, 'c>) -> Value<'c> {
    let Some((section, _)) = array.section else { return emit.module.i64(array.inner.copy.count) };
    let (count, zero) = (sections::count(emit, section), emit.module.i64(0));
    emit.select(emit.compare(IntPredicate::SLT, count, zero), zero, count)
}

fn entry_points<'c>(library: &Library<'_, 'c>, plan: &WarpBins<'_, 'c>, held: u64) -> [Function<'c>; 3] {
    let module = library.module;
    let arrays = plan.arrays.iter().map(|(array, _)| array).collect_vec();
    let identities = arrays.iter().map(|array| array.identity).collect_vec();
    let is_common = is_closed_to_other_files(arrays[0].outer.reduction.function());
    let mut hooks = arena_hooks(module, (TEAMS_ARENA, is_common), arrays.len(), 16);
    let constants = [
        (Hook::RecordSize, module.i64(plan.cell)),
        (Hook::Counts, module.int_type(8).const_int(plan.counts.into(), false).into()),
        (Hook::Registers, module.i32(registers_for(held).into())),
        (Hook::HeldUpdates, module.i32(held)),
        (Hook::SharedSlots, plan.place.map_or(module.null(), |place| place.address)),
        (Hook::SharedEnd, module.i32(plan.place.map_or(0, |place| place.end))),
        (Hook::SlotCount, module.i32(plan.place.map_or(0, |place| (place.end - place.start) / plan.cell))),
    ];
    hooks.extend(constants.map(|(hook, value)| (hook, Binding::Constant(value))));
    hooks.extend([
        (Hook::DynamicBytes, Binding::Function(library.dynamic_bytes())),
        (Hook::Identity, Binding::Function(define_identity(module, &identities))),
        (Hook::CombineNumbers, Binding::Function(define_combine(module, &arrays))),
    ]);
    let entries = ["place_bins", "update_bins", "reduce_bins"].map(|entry| library.instantiate(entry, &hooks));
    // Only then does their state stay in registers.
    entries.into_iter().for_each(|entry| entry.add_flag("alwaysinline"));
    entries
}

fn define_combine<'c>(module: &Module<'c>, arrays: &[&Levels<'_, 'c>]) -> Function<'c> {
    let word = module.int_type(64).into();
    define_helper(module, "combine_numbers", Some(word), &[module.int_type(32).into(), word, word], |emit, given| {
        let results = arrays.iter().map(|array| {
            let (element, narrow) = (array.inner.copy.element, bits_of(module, array.inner.copy.element));
            let [left, right] =
                [given[1], given[2]].map(|bits| emit.cast(Op::BitCast, emit.resize(bits, narrow), element));
            as_word(emit, operators::combine(emit, array.operator, left, right))
        });
        let choose = |(_, others), (at, own)| {
            (at, emit.select(emit.compare(IntPredicate::EQ, given[0], module.i32(at)), own, others))
        };
        (0..).zip(results).reduce(choose).map(|(_, result)| result)
    })
}

fn bits_of<'c>(module: &Module<'c>, number: Type<'c>) -> Type<'c> {
    module.int_type(8 * module.size_of(number) as u32).into()
}

fn as_word<'c>(emit: &Emitter<'_, 'c>, number: Value<'c>) -> Value<'c> {
    let bits = emit.cast(Op::BitCast, number, bits_of(emit.module, number.basic().get_type()));
    emit.resize(bits, emit.module.int_type(64).into())
}
