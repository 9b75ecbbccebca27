//! Gives each warp one copy of a construct's [`WarpBins`], in place of one a thread, and folds them with device/bins.h.

use itertools::Itertools;
use llvm::{Emitter, Function, FunctionExt, IntPredicate, Module, Op, Value};

use super::histogram::Levels;
use super::section_plan::TEAMS_ARENA;
use super::sections::{self, arena_hooks, define_for_each, define_identity};
use super::warp_plan::WarpBins;
use crate::contract::{BIN_ARRAY_WORDS, BINS_WORDS};
use crate::gpu::dynamic_share::is_closed_to_other_files;
use crate::gpu::{Binding, Hook, Library, erase_if_unused};
use crate::record::operators;

pub fn apply<'c>(library: &Library<'_, 'c>, plan: &WarpBins<'_, 'c>) {
    let (module, reduction) = (library.module, plan.arrays[0].0.inner.reduction);
    let [place, update, reduce] = entry_points(library, plan);
    let (at_entry, word) = (Emitter::at_entry(module, reduction.function()), module.int_type(64));
    let list = at_entry.alloca(word.array_type(BIN_ARRAY_WORDS * plan.arrays.len() as u32), 8);
    let state = at_entry.alloca(word.array_type(BINS_WORDS), 8);

    let emit = Emitter::before(module, plan.teams);
    let mut start = module.i64(0);
    for (at, (array, updates)) in (0..).zip(&plan.arrays) {
        let end = emit.binary(Op::Add, start, count(&emit, array));
        let size = module.size_of(array.inner.copy.element);
        for (field, value) in (0..).zip([emit.generic(array.inner.target()), end, module.i64(size)]) {
            emit.store(value, emit.offset(list, 8 * (at * u64::from(BIN_ARRAY_WORDS) + field)));
        }
        let first = emit.resize(start, module.int_type(32).into());
        for &call in updates {
            let (emit, &[_, offset, value]) = (Emitter::before(module, call), &call.arguments()[..]) else {
                unreachable!("three arguments")
            };
            let cell = emit.binary(Op::Add, first, emit.binary(Op::UDiv, offset, module.i32(size)));
            let bits = emit.resize(emit.cast(Op::BitCast, value, module.int_type(8 * size as u32)), word.into());
            let is_active = emit.compare(IntPredicate::NE, offset, module.i32(u32::MAX.into()));
            emit.call(update, &[state, module.i32(at), cell, bits, emit.resize(is_active, module.int_type(32).into())]);
        }
        start = end;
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

/// A section with no rows ends before it starts.
fn count<'c>(emit: &Emitter<'_, 'c>, array: &Levels<'_, 'c>) -> Value<'c> {
    let Some((section, _)) = array.section else { return emit.module.i64(array.inner.copy.count) };
    let (count, zero) = (sections::count(emit, section), emit.module.i64(0));
    emit.select(emit.compare(IntPredicate::SLT, count, zero), zero, count)
}

fn entry_points<'c>(library: &Library<'_, 'c>, plan: &WarpBins<'_, 'c>) -> [Function<'c>; 3] {
    let module = library.module;
    let arrays = plan.arrays.iter().map(|(array, _)| array).collect_vec();
    let identities = arrays.iter().map(|array| array.identity).collect_vec();
    let is_common = is_closed_to_other_files(arrays[0].outer.reduction.function());
    let mut hooks = arena_hooks(module, (TEAMS_ARENA, is_common), arrays.len(), 16);
    let constants = [
        (Hook::RecordSize, module.i64(plan.cell)),
        (Hook::SharedSlots, plan.place.map_or(module.null(), |place| place.address)),
        (Hook::SharedEnd, module.i32(plan.place.map_or(0, |place| place.end))),
        (Hook::SlotCount, module.i32(plan.place.map_or(0, |place| (place.end - place.start) / plan.cell))),
    ];
    hooks.extend(constants.map(|(hook, value)| (hook, Binding::Constant(value))));
    hooks.extend([
        (Hook::DynamicBytes, Binding::Function(library.dynamic_bytes())),
        (Hook::Identity, Binding::Function(define_identity(module, &identities))),
        (Hook::CombineElement, Binding::Function(define_combine(module, &arrays))),
    ]);
    let entries = ["place_bins", "update_bins", "reduce_bins"].map(|entry| library.instantiate(entry, &hooks));
    // Only then does their state stay in registers.
    entries.into_iter().for_each(|entry| entry.add_flag("alwaysinline"));
    entries
}

fn define_combine<'c>(module: &Module<'c>, arrays: &[&Levels<'_, 'c>]) -> Function<'c> {
    define_for_each(module, ("combine_element", 2), arrays, |emit, array, elements| {
        operators::combine(emit, array.operator, elements[0], emit.load(array.inner.copy.element, elements[1]));
    })
}
