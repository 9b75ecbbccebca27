//! Has libomptarget translate the `this` that a lambda captures.
//!
//! Clang gives each captured pointer an entry, whose base is the lambda's field and whose beginning is the pointer. For
//! `this` it passes the field twice, so nothing is found and the kernel gets the host's address.

use llvm::{Emitter, Module, Value};
use remarks::THIS_TRANSLATED;

use crate::contract::{MAP_LITERAL, MAP_POINTER_AND_OBJECT};
use crate::diagnostics::{Report, Switch};
use crate::openmp::launch::{numbers, place};
use crate::openmp::map_list::MapList;

/// Each such entry, with the store of its beginning.
pub fn plan<'c>(module: &Module<'c>, list: &MapList<'c>) -> Option<Vec<(usize, Value<'c>)>> {
    const CAPTURE: i64 = MAP_POINTER_AND_OBJECT | MAP_LITERAL;
    let examine = |(entry, [base, begin]): (usize, [Value<'c>; 2])| {
        (list.types[entry] & CAPTURE == CAPTURE).then_some(())?;
        let field = begin.operand(0)?;
        // With `*this` the field is the object.
        let ty = field.indexed_type().filter(|ty| ty.is_struct_type())?.into_struct_type();
        ty.get_field_type_at_index(field.operand(2)?.as_int()? as u32).filter(|ty| ty.is_pointer_type())?;
        (module.base_and_offset(base.operand(0)?) == module.base_and_offset(field)).then_some(())?;
        module.report(
            THIS_TRANSLATED,
            place(module, list.call),
            "the 'this' that a lambda captures is translated to the device's address",
        );
        Some((entry, begin))
    };
    let stores = list.stores(module).into_iter().filter(|_| Switch::RepairCapturedThis.is_on());
    Some(stores.filter_map(examine).collect::<Vec<_>>()).filter(|captures| !captures.is_empty())
}

pub fn apply<'c>(module: &Module<'c>, list: &MapList<'c>, captures: &[(usize, Value<'c>)]) {
    for &(_, store) in captures {
        store.set_operand(0, Emitter::before(module, store).load_pointer(store.operand(0).expect("a store")));
    }
    // With no size, as for any other pointer, the object is also found if only some of its members are mapped.
    let Some(constant) = list.constant_sizes() else { return };
    let (mut sizes, word) = (numbers(constant), module.int_type(64));
    captures.iter().for_each(|&(entry, _)| sizes[entry] = 0);
    let sizes: Vec<_> = sizes.into_iter().map(|size| word.const_int(size as u64, false)).collect();
    constant.as_global_variable().expect("a constant").set_initializer(&word.const_array(&sizes));
}
