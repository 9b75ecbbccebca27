//! Has the parts of a structure or array lie on the device as they do within the whole.
//!
//! A kernel counts on their offsets, and on the whole's alignment, for LLVM widens its loads. `host/regroup.cpp` rewrites
//! each list that may break either.

use std::collections::HashMap;
use std::iter::successors;

use itertools::Itertools;
use llvm::{Emitter, Module, Op, Type, Value};
use remarks::{PART_PADDED, PARTS_JOINED};

use super::host_runtime;
use crate::contract::*;
use crate::diagnostics::{Report, Switch};
use crate::openmp::Runtime;
use crate::openmp::launch::place;
use crate::openmp::map_list::{DATA_COUNT_POSITION, MapList, attaches, members_of};
use crate::openmp::runtime::ALLOCATES_POINTER_BLOCKS;

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-regroup.bc"));
/// Bases, beginnings, sizes, types, names and mappers.
const LISTS: usize = 6;

/// The entries that may need padding, if the list needs the runtime at all.
pub fn plan<'c>(module: &Module<'c>, list: &MapList<'c>) -> Option<Vec<u64>> {
    (Switch::RepairPadding.is_on() && host_runtime::serves(module)).then_some(())?;
    let (lone, scattered) = (lone_parts(module, list), may_scatter(module, list));
    let report = |remark, text| module.report(remark, place(module, list.call), text);
    if !lone.is_empty() {
        report(PART_PADDED, "a part of a structure or array keeps its alignment on the device");
    }
    if scattered && !Runtime::TargetDataEnd.is_called_by(list.call) {
        report(PARTS_JOINED, "the parts of a variable are mapped as one block");
    }
    (scattered || !lone.is_empty()).then_some(lone)
}

fn stored(store: Value) -> Value {
    store.operand(0).expect("a store")
}

fn lone_parts<'c>(module: &Module<'c>, list: &MapList<'c>) -> Vec<u64> {
    let is_alone = |entry: usize| {
        list.types[entry] & (MAP_LITERAL | MAP_PRIVATE | -1 << MAP_PARENT_SHIFT) == 0
            && members_of(&list.types, entry).next().is_none()
    };
    // What a pointer points to is aligned as an element, and so is any section of it.
    let is_part = |[base, begin]: [Value<'c>; 2]| {
        module.base_and_offset(base) != module.base_and_offset(begin)
            && (begin.is_constant() || (begin.indexed_type().is_some() && begin.operand_count() > 2))
    };
    let allocates = !Runtime::TargetDataEnd.is_called_by(list.call);
    let parts = list.stores(module).into_iter();
    parts.filter(|&(entry, it)| allocates && is_alone(entry) && is_part(it.map(stored))).map(|it| it.0 as u64).collect()
}

/// Clang is right for different fields of one structure, for the whole beside them, and for what they point to.
fn may_scatter<'c>(module: &Module<'c>, list: &MapList<'c>) -> bool {
    let types = &list.types;
    let stores: HashMap<_, _> = list.stores(module).into_iter().collect();
    let named = |entry: usize| Some(stored(stores.get(&entry)?[usize::from(!attaches(types[entry]))]));
    let has_other_members = |parent: usize| {
        let members = members_of(types, parent).filter(|&it| types[it] & MAP_LITERAL == 0).filter_map(named);
        let members: Vec<_> = members.collect();
        let fields: Vec<_> = members.iter().filter(|it| is_in_structure(**it)).map(|it| outer_field(*it)).collect();
        let clash =
            |(a, b): (&Option<(Type, Value)>, &Option<_>)| a.zip(*b).is_some_and(|((s, f), (t, g))| s != t || f == g);
        members.len() > 1 && (fields.contains(&None) || fields.iter().tuple_combinations().any(clash))
    };
    let is_chained = |entry: usize| {
        let is_variable = |slot: Value| slot.is_constant() || slot.is(Op::Alloca);
        attaches(types[entry]) && types[entry] >> MAP_PARENT_SHIFT == 0 && !named(entry).is_some_and(is_variable)
    };
    ALLOCATES_POINTER_BLOCKS && (0..types.len()).any(|entry| is_chained(entry) || has_other_members(entry))
}

/// A constant has lost the way to its address.
fn is_in_structure(address: Value) -> bool {
    let mut steps = successors(address.when(Op::GetElementPtr), |it| it.operand(0)?.when(Op::GetElementPtr));
    address.is_constant() || steps.any(|it| it.operand_count() > 2)
}

/// The structure and the index of a field that lies in no other field or element.
fn outer_field(address: Value) -> Option<(Type, Value)> {
    let ty = address.indexed_type().filter(|ty| ty.is_struct_type() && !address.is_constant())?;
    address.operand(0)?.indexed_type().is_none().then_some((ty, address.operand(2)?))
}

/// This comes after any other change to the lists, since it moves their entries.
pub fn apply<'c>(module: &Module<'c>, list: &MapList<'c>, padded: &[u64]) {
    let (call, word, count) = (list.call, module.int_type(64), list.types.len());
    let emit = Emitter::before(module, call);
    let words = |count: usize| Emitter::at_entry(module, emit.function()).alloca(word.array_type(count as u32), 8);
    let most = count + padded.len() + list.types.iter().filter(|&&it| attaches(it)).count();
    let (record, room, moved) = (words(KERNEL_ARGS_BYTES as usize / 8), words(LISTS * most), words(count));
    let regroup = host_runtime::entry_point(module, RUNTIME, "__warpfold_regroup_v2");
    let padded = host_runtime::constant_words(module, "__warpfold_parts", padded.iter().copied().chain([u64::MAX]));
    let launches = Runtime::TargetKernel.is_called_by(call);
    // The runtime's `Construct`.
    let kind = if launches { 2 } else { list.is_paired.into() };
    let arguments = [record, padded, room, module.i32(most as u64), moved, call.arguments()[1], module.i32(kind)];
    if launches {
        let last = call.arguments().len() - 1;
        emit.copy_bytes(record, call.arguments()[last], KERNEL_ARGS_BYTES, 8);
        emit.call(regroup, &arguments);
        return call.set_operand(last, record);
    }
    // A call for data has the same fields, as its arguments.
    let offsets = [KERNEL_ARGS_COUNT].into_iter().chain((KERNEL_ARGS_BASES..).step_by(8).take(LISTS));
    let fields: Vec<_> = (DATA_COUNT_POSITION..).zip(offsets.map(|at| emit.offset(record, at as u64))).collect();
    let given = call.arguments();
    for &(position, field) in &fields {
        emit.store(given[position], field);
    }
    emit.call(regroup, &arguments);
    for (position, field) in fields {
        call.set_operand(position, emit.load(given[position].basic().get_type(), field));
    }
    // libomptarget answers `use_device_ptr` in the list of bases.
    let after = Emitter::before(module, call.next().expect("an instruction after a call"));
    let [own, regrouped] = [given, call.arguments()].map(|arguments| arguments[DATA_COUNT_POSITION + 1]);
    for entry in (0..list.types.len() as u64).filter(|&entry| list.types[entry as usize] & MAP_RETURN != 0) {
        let position = after.load(word, after.offset(moved, 8 * entry));
        after.store(after.load_pointer(after.index(word, regrouped, position)), after.offset(own, 8 * entry));
    }
}
