//! Has a kernel find every member of an object that the program has not mapped.
//!
//! Whether it has is known only at run time. So each launch that may use one calls `host/stand_in.cpp`, which reads
//! the records that [`super::data_constructs`] has kept.

use llvm::{Emitter, Module, Op, Type, Value};
use remarks::OBJECT_COMPLETED;

use super::host_runtime;
use crate::analysis::loaded_from;
use crate::contract::*;
use crate::diagnostics::{Report, Switch};
use crate::openmp::Runtime;
use crate::openmp::launch::{numbers, place, requires_unified_memory};
use crate::openmp::map_list::{MapList, members_of};
use crate::openmp::runtime::ALLOCATES_POINTER_BLOCKS;

const STAND_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-stand_in.bc"));

const IMPLICIT_OBJECT: i64 = MAP_PARAMETER | MAP_IMPLICIT | MAP_TO | MAP_FROM;

/// What a list may map of a structure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Structure {
    /// A variable that a kernel gets whole, unless clang has allocated it for its pointers.
    Variable,
    /// Members, elements or `this`.
    Parts,
}

/// Whether the runtime keeps records of this module's structures.
pub fn is_on(module: &Module) -> bool {
    Switch::RepairObjects.is_on()
        && ALLOCATES_POINTER_BLOCKS
        && host_runtime::serves(module)
        && !requires_unified_memory(module)
}

pub fn plan<'c>(module: &Module<'c>, list: &MapList<'c>) -> Option<Structure> {
    (is_launch(list) && is_on(module)).then_some(())?;
    let structure = structure_in(module, list)?;
    if structure == Structure::Parts {
        let text = "if the program has not mapped an object that the region uses, the kernel gets all its members";
        module.report(OBJECT_COMPLETED, place(module, list.call), text);
    }
    Some(structure)
}

pub fn structure_in<'c>(module: &Module<'c>, list: &MapList<'c>) -> Option<Structure> {
    let examine = |(entry, [_, store]): (usize, [Value<'c>; 2])| {
        let (map_type, begin) = (list.types[entry], store.operand(0).expect("a store"));
        if map_type & (MAP_LITERAL | MAP_PRIVATE | -1 << MAP_PARENT_SHIFT) != 0 {
            return None;
        }
        if map_type & MAP_POINTER_AND_OBJECT != 0 {
            return begin.indexed_type().is_some_and(is_structure).then_some(Structure::Variable);
        }
        let members = || members_of(&list.types, entry);
        if members().next().is_some() {
            return members().any(|member| list.types[member] & MAP_LITERAL == 0).then_some(Structure::Parts);
        }
        match (begin.indexed_type(), begin.allocated_type().or(begin.variable_type())) {
            (Some(ty), _) => is_structure(ty).then_some(Structure::Parts),
            (_, Some(ty)) => is_structure(ty).then_some(Structure::Variable),
            _ if map_type == IMPLICIT_OBJECT && !is_reference(begin) => Some(Structure::Parts),
            // A pointer with no section is only translated.
            _ if map_type == MAP_PARAMETER | MAP_IMPLICIT => None,
            _ => (!is_launch(list) || !is_scalar_sized(list, entry)).then_some(Structure::Variable),
        }
    };
    list.stores(module).into_iter().filter_map(examine).max()
}

fn is_launch(list: &MapList) -> bool {
    Runtime::TargetKernel.is_called_by(list.call)
}

/// Such a structure has no room for a member beside a pointer.
fn is_scalar_sized(list: &MapList, entry: usize) -> bool {
    list.constant_sizes().and_then(|sizes| numbers(sizes).get(entry).copied()).is_some_and(|size| matches!(size, 1..=8))
}

/// A launch passes a reference through a variable of its own, and `this` as it is.
fn is_reference(address: Value) -> bool {
    let is_copy = |user: Value| user.is(Op::Store) && user.operand(0).is_some_and(|it| it.as_parameter().is_none());
    loaded_from(address).and_then(|it| it.when(Op::Alloca)).is_some_and(|it| it.users().into_iter().any(is_copy))
}

pub fn is_structure(ty: Type) -> bool {
    ty.is_struct_type() || (ty.is_array_type() && is_structure(ty.into_array_type().get_element_type()))
}

/// This comes before the launch's own runtime, which must see the entries that result.
pub fn apply<'c>(module: &Module<'c>, list: &MapList<'c>, structure: Structure) {
    let (call, given) = (list.call, list.call.arguments());
    let emit = Emitter::before(module, call);
    let words = module.int_type(64).array_type(4 * list.types.len() as u32);
    let room = Emitter::at_entry(module, emit.function()).alloca(words, 8);
    let after = Emitter::before(module, call.next().expect("an instruction after a call"));
    after.locate_at(call);
    let [lend, give_back] = ["__warpfold_lend_objects_v2", "__warpfold_return_objects_v2"]
        .map(|name| host_runtime::entry_point(module, STAND_IN, name));
    let (arguments, has_parts) = (given[given.len() - 1], module.i32((structure == Structure::Parts).into()));
    after.call(give_back, &[arguments, emit.call(lend, &[given[1], arguments, room, has_parts])]);
}
