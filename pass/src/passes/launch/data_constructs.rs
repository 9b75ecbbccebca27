//! Has `host/data.cpp` see each construct that maps or unmaps data.
//!
//! The runtime also gives the address of libomptarget's function, so that the file does not name it. Any file that does
//! then has a construct which the runtime misses.

use std::collections::HashMap;

use llvm::{Emitter, Function, Module, Op, Value};

use super::{host_runtime, regroup, stand_ins};
use crate::contract::*;
use crate::openmp::Runtime;
use crate::openmp::launch::numbers;
use crate::openmp::map_list::{DATA_COUNT_POSITION, MapList, attaches, members_of};

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-data.bc"));
const UPDATE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-update.bc"));
const START: &str = "__warpfold_start_data_v1";
const TYPES_POSITION: usize = DATA_COUNT_POSITION + 4;
const MAPPERS_POSITION: usize = TYPES_POSITION + 2;
/// What a mapper calls, and the runtime's function that can read its components on the way.
const MAPPER_CALLS: [(&str, &str); 2] = [
    ("__tgt_push_mapper_component", "__warpfold_push_component_v1"),
    ("__tgt_mapper_num_components", "__warpfold_count_components_v1"),
];

pub struct Construct {
    /// The bits that start with `DATA_`.
    kind: u32,
    /// For each entry, what the runtime cannot tell from its addresses.
    marks: Vec<i64>,
}

pub fn plan<'c>(module: &Module<'c>, list: &MapList<'c>) -> Option<Construct> {
    (!Runtime::TargetKernel.is_called_by(list.call) && stand_ins::is_on(module)).then_some(())?;
    let bits = [
        (DATA_EXITS, Runtime::TargetDataEnd.is_called_by(list.call)),
        (DATA_NOWAIT, list.call.callee_name().contains("nowait")),
        (DATA_IS_REGION, list.is_paired),
        (DATA_HAS_STRUCTURE, stand_ins::structure_in(module, list).is_some()),
    ];
    let kind = bits.into_iter().filter(|it| it.1).map(|it| it.0).sum();
    let stores: HashMap<_, _> = list.stores(module).into_iter().collect();
    let marks = (0..list.types.len()).map(|entry| mark_of(list, &stores, entry).unwrap_or(0)).collect();
    Some(Construct { kind, marks })
}

/// `s.inner.p[0:n]` has an entry for the pointer, as `s.p, s.p[0:n]` has. Clang computes an address once for each list
/// item, so only the former gives both entries the same instruction.
fn mark_of<'c>(list: &MapList<'c>, stores: &HashMap<usize, [Value<'c>; 2]>, entry: usize) -> Option<i64> {
    let (begin, next_base) = (stores.get(&entry)?[1].operand(0)?, stores.get(&(entry + 1))?[0].operand(0)?);
    let is_parent = members_of(&list.types, entry).next().is_some();
    let is_computed = begin.is(Op::GetElementPtr) && !begin.is_constant();
    (begin == next_base && attaches(list.types[entry + 1]) && !is_parent).then_some(if is_computed {
        MAP_LEADS_ON
    } else {
        MAP_MAY_LEAD_ON
    })
}

/// This comes before the entries move.
pub fn mark<'c>(module: &Module<'c>, list: &MapList<'c>, construct: &Construct) {
    if construct.marks.iter().any(|&mark| mark != 0) {
        let types = numbers(list.call.arguments()[TYPES_POSITION]);
        let marked = types.iter().zip(&construct.marks).map(|(map_type, mark)| (map_type | mark) as u64);
        list.call.set_operand(TYPES_POSITION, host_runtime::constant_words(module, "__warpfold_types", marked));
    }
}

/// Gives the functions that come before and after a construct.
pub fn link<'c>(module: &Module<'c>) -> [Function<'c>; 2] {
    if module.function(START).is_none() {
        // The runtime has such calls too.
        for (calls, ours) in MAPPER_CALLS.map(|(name, ours)| (module.calls_of(name), ours)) {
            let ours = host_runtime::entry_point(module, RUNTIME, ours);
            calls.into_iter().for_each(|call| set_callee(call, ours.into()));
        }
    }
    [START, "__warpfold_finish_data_v1"].map(|name| host_runtime::entry_point(module, RUNTIME, name))
}

/// This comes last, since the runtime must see the lists that libomptarget gets.
pub fn apply<'c>(module: &Module<'c>, constructs: &[(&MapList<'c>, Construct)]) {
    if constructs.is_empty() {
        return;
    }
    let [start, finish] = link(module);
    for (list, construct) in constructs {
        let (call, given) = (list.call, list.call.arguments());
        let emit = Emitter::before(module, call);
        let words = |count: usize| {
            Emitter::at_entry(module, emit.function()).alloca(module.int_type(64).array_type(count as u32), 8)
        };
        let (types, state) = (words(regroup::MOST_GROWTH * list.types.len()), words(1));
        let rest = [given[MAPPERS_POSITION], module.i32(construct.kind.into()), types, state];
        set_callee(call, emit.call(start, &[&given[1..=TYPES_POSITION], &rest].concat()));
        call.set_operand(TYPES_POSITION, types);
        let after = Emitter::before(module, call.next().expect("an instruction after a call"));
        after.locate_at(call);
        after.call(finish, &[after.load_pointer(state)]);
    }
}

/// An update may name the members of a block that clang has allocated for its pointers.
pub fn precede_updates<'c>(module: &Module<'c>, updates: &[Value<'c>]) -> bool {
    if updates.is_empty() || !stand_ins::is_on(module) {
        return false;
    }
    let before = host_runtime::entry_point(module, UPDATE, "__warpfold_before_update_v1");
    for &call in updates {
        Emitter::before(module, call).call(before, &call.arguments()[1..=TYPES_POSITION]);
    }
    true
}

fn set_callee<'c>(call: Value<'c>, callee: Value<'c>) {
    call.set_operand(call.operand_count() - 1, callee);
}
