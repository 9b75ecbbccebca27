//! Has a kernel find every member of an object that the program has not mapped.
//!
//! Whether it has is known only at run time. So each construct that may map a structure calls
//! `host/data.cpp`, and each launch that may use one calls `host/stand_in.cpp`.

use llvm::{Emitter, Module, Op, Type, Value};
use remarks::OBJECT_COMPLETED;

use super::host_runtime;
use crate::analysis::loaded_from;
use crate::contract::*;
use crate::diagnostics::{Report, Switch};
use crate::openmp::Runtime;
use crate::openmp::launch::{place, requires_unified_memory};
use crate::openmp::map_list::{DATA_COUNT_POSITION, MapList, members_of};
use crate::openmp::runtime::ALLOCATES_POINTER_BLOCKS;

const DATA: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-data.bc"));
const STAND_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-stand_in.bc"));

const IMPLICIT_OBJECT: i64 = MAP_PARAMETER | MAP_IMPLICIT | MAP_TO | MAP_FROM;

/// The lists that need the runtime.
pub fn plan<'l, 'c>(module: &Module<'c>, lists: &'l [MapList<'c>]) -> Vec<&'l MapList<'c>> {
    let is_on = Switch::RepairObjects.is_on() && ALLOCATES_POINTER_BLOCKS && host_runtime::serves(module);
    if !is_on || lists.is_empty() || requires_unified_memory(module) {
        return Vec::new();
    }
    let is_exit_data = |list: &MapList| Runtime::TargetDataEnd.is_called_by(list.call) && !list.is_paired;
    let chosen: Vec<_> = lists.iter().filter(|list| !is_exit_data(list) && has_structure(module, list)).collect();
    for list in chosen.iter().filter(|list| is_launch(list)) {
        let text = "if the program has not mapped an object that the region uses, the kernel gets all its members";
        module.report(OBJECT_COMPLETED, place(module, list.call), text);
    }
    chosen
}

fn is_launch(list: &MapList) -> bool {
    Runtime::TargetKernel.is_called_by(list.call)
}

fn has_structure<'c>(module: &Module<'c>, list: &MapList<'c>) -> bool {
    list.stores(module).into_iter().any(|(entry, [_, store])| {
        let (map_type, begin) = (list.types[entry], store.operand(0).expect("a store"));
        if map_type & (MAP_LITERAL | MAP_PRIVATE | MAP_POINTER_AND_OBJECT | -1 << MAP_PARENT_SHIFT) != 0 {
            return false;
        }
        let members = || members_of(&list.types, entry);
        if members().next().is_some() {
            return members().any(|member| list.types[member] & MAP_LITERAL == 0);
        }
        let own_type = begin.allocated_type().or(begin.variable_type());
        match (begin.indexed_type(), own_type) {
            (Some(ty), _) => is_structure(ty),
            // OpenMP attaches no pointer in a variable that a kernel maps whole.
            (_, Some(ty)) => !is_launch(list) && is_structure(ty),
            _ => !is_launch(list) || (map_type == IMPLICIT_OBJECT && !is_reference(begin)),
        }
    })
}

/// A launch passes a reference through a variable of its own, and `this` as it is.
fn is_reference(address: Value) -> bool {
    let is_copy = |user: Value| user.is(Op::Store) && user.operand(0).is_some_and(|it| it.as_parameter().is_none());
    loaded_from(address).and_then(|it| it.when(Op::Alloca)).is_some_and(|it| it.users().into_iter().any(is_copy))
}

fn is_structure(ty: Type) -> bool {
    ty.is_struct_type() || (ty.is_array_type() && is_structure(ty.into_array_type().get_element_type()))
}

/// This comes before the launch's own runtime, which must see the entries that result.
pub fn apply<'c>(module: &Module<'c>, list: &MapList<'c>) {
    let (call, given) = (list.call, list.call.arguments());
    let emit = Emitter::before(module, call);
    let lists = |count: usize| {
        Emitter::at_entry(module, emit.function())
            .alloca(module.int_type(64).array_type((count * list.types.len()) as u32), 8)
    };
    if is_launch(list) {
        let after = Emitter::before(module, call.next().expect("an instruction after a call"));
        after.locate_at(call);
        let [lend, give_back] = ["__warpfold_lend_objects_v1", "__warpfold_return_objects_v1"]
            .map(|name| host_runtime::entry_point(module, STAND_IN, name));
        let arguments = given[given.len() - 1];
        after.call(give_back, &[arguments, emit.call(lend, &[given[1], arguments, lists(4)])]);
        return;
    }
    let [enter, exit] = ["__warpfold_enter_data_v1", "__warpfold_exit_data_v1"]
        .map(|name| host_runtime::entry_point(module, DATA, name));
    let position = DATA_COUNT_POSITION + 4;
    if Runtime::TargetDataEnd.is_called_by(call) {
        emit.call(exit, &given[1..=position]);
    } else {
        let types = lists(1);
        let rest = [given[position + 2], module.i32(list.is_paired.into()), types];
        emit.call(enter, &[&given[1..=position], &rest].concat());
        call.set_operand(position, types);
    }
}
