//! Keeps a part of a structure or array that is mapped alone aligned as it is within the whole.
//!
//! A kernel counts on the whole's alignment, and LLVM then widens its loads. libomptarget pads a copy to keep that only
//! if the next entry is a member of it. So `host/padding.cpp` adds such an entry, a literal, which maps nothing.

use llvm::{Emitter, Module, Value};
use remarks::PART_PADDED;

use super::host_runtime;
use crate::contract::*;
use crate::diagnostics::{Report, Switch};
use crate::openmp::Runtime;
use crate::openmp::launch::place;
use crate::openmp::map_list::{DATA_COUNT_POSITION, MapList, members_of};

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-padding.bc"));
/// Bases, beginnings, sizes, types, names and mappers.
const LISTS: usize = 6;

/// The entries that may need padding.
pub fn plan<'c>(module: &Module<'c>, list: &MapList<'c>) -> Option<Vec<u64>> {
    let is_alone = |entry: usize| {
        list.types[entry] & (MAP_LITERAL | MAP_PRIVATE | -1 << MAP_PARENT_SHIFT) == 0
            && members_of(&list.types, entry).next().is_none()
    };
    // What a pointer points to is aligned as an element, and so is any section of it.
    let is_part = |[base, begin]: [Value<'c>; 2]| {
        module.base_and_offset(base) != module.base_and_offset(begin)
            && (begin.is_constant() || (begin.indexed_type().is_some() && begin.operand_count() > 2))
    };
    let stored = |store: Value<'c>| store.operand(0).expect("a store");
    let parts =
        list.stores(module).into_iter().filter(|&(entry, stores)| is_alone(entry) && is_part(stores.map(stored)));
    let parts: Vec<_> = parts.filter(|_| Switch::RepairPadding.is_on() && host_runtime::serves(module)).collect();
    parts.first()?;
    module.report(
        PART_PADDED,
        place(module, list.call),
        "a part of a structure or array keeps its alignment on the device",
    );
    Some(parts.into_iter().map(|(entry, _)| entry as u64).collect())
}

/// This comes after any other change to the lists, since it moves their entries.
pub fn apply<'c>(module: &Module<'c>, list: &MapList<'c>, entries: &[u64]) {
    let (call, word) = (list.call, module.int_type(64));
    let emit = Emitter::before(module, call);
    let words = |count: usize| Emitter::at_entry(module, emit.function()).alloca(word.array_type(count as u32), 8);
    let (record, room) = (words(KERNEL_ARGS_BYTES as usize / 8), words(LISTS * (list.types.len() + entries.len())));
    let pad = host_runtime::entry_point(module, RUNTIME, "__warpfold_pad_v1");
    let parts = host_runtime::constant_words(module, "__warpfold_parts", entries.iter().copied());
    let arguments = [record, parts, module.i32(entries.len() as u64), room];
    if Runtime::TargetKernel.is_called_by(call) {
        let last = call.arguments().len() - 1;
        emit.copy_bytes(record, call.arguments()[last], KERNEL_ARGS_BYTES, 8);
        emit.call(pad, &arguments);
        return call.set_operand(last, record);
    }
    // A call for data has the same fields, as its arguments.
    let offsets = [KERNEL_ARGS_COUNT].into_iter().chain((KERNEL_ARGS_BASES..).step_by(8).take(LISTS));
    let fields: Vec<_> = (DATA_COUNT_POSITION..).zip(offsets.map(|at| emit.offset(record, at as u64))).collect();
    let given = call.arguments();
    for &(position, field) in &fields {
        emit.store(given[position], field);
    }
    emit.call(pad, &arguments);
    for (position, field) in fields {
        call.set_operand(position, emit.load(given[position].basic().get_type(), field));
    }
    // libomptarget answers `use_device_ptr` in the list of bases.
    let after = Emitter::before(module, call.next().expect("an instruction after a call"));
    let [own, padded] = [given, call.arguments()].map(|arguments| arguments[DATA_COUNT_POSITION + 1]);
    for entry in (0..list.types.len() as u64).filter(|&entry| list.types[entry as usize] & MAP_RETURN != 0) {
        let moved = entry + entries.partition_point(|&part| part < entry) as u64;
        after.store(after.load_pointer(after.offset(padded, 8 * moved)), after.offset(own, 8 * entry));
    }
}
