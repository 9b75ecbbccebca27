//! Works out which method an empty slot stands for, from the classes that override it.

use std::collections::HashSet;

use llvm::{FunctionExt, Module, Op, Value};

use super::locals::Origin;
use crate::analysis::as_store;
use crate::cxx::names::MethodName;
use crate::cxx::{Vtable, Vtables};

/// `Class::method(int) const`, or failing that the slot's number.
pub fn describe_slot<'c>(module: &Module<'c>, vtables: &Vtables<'c>, table: &Vtable<'c>, slot: usize) -> String {
    let class = table.class();
    let mut pending = vec![table];
    let mut seen = HashSet::new();
    while let Some(table) = pending.pop() {
        match table.method(slot).and_then(|method| MethodName::of(&method.name())) {
            Some(name) if name.is_destructor() => return format!("the destructor of {class}"),
            Some(name) => return format!("{class}::{}", name.method),
            None if seen.insert((table.group, table.position)) => pending.extend(derived(module, vtables, table)),
            None => {}
        }
    }
    format!("slot {slot} of {class}")
}

/// The vtables of the same subobject in classes derived from this one's. The IR shows them only by their constructors:
///
/// ```text
/// call void @base_constructor(ptr %this)      ; which stores the base's vtable pointer
/// store ptr @derived_address_point, ptr %this
/// ```
fn derived<'v, 'c>(module: &Module<'c>, vtables: &'v Vtables<'c>, table: &Vtable<'c>) -> Vec<&'v Vtable<'c>> {
    if table.is_for_construction() {
        return Vec::from_iter(vtables.after_construction(module, table));
    }
    let stores = table.group.users().into_iter().flat_map(Value::users).filter(|user| user.is(Op::Store));
    let calls = stores.filter_map(Value::function).flat_map(|constructor| Value::from(constructor).users());
    calls.filter_map(|call| stored_by_caller(module, vtables, call, table.subobject)).collect()
}

/// The vtable that the caller of a base's constructor gives to this subobject of the base.
fn stored_by_caller<'v, 'c>(
    module: &Module<'c>,
    vtables: &'v Vtables<'c>,
    call: Value<'c>,
    subobject: i64,
) -> Option<&'v Vtable<'c>> {
    let base = Origin::of(module, *call.arguments().first()?);
    let (caller, _) = base.base.as_parameter()?;
    for (value, address) in caller.instructions().into_iter().filter_map(as_store) {
        if let Some(own) = vtables.at(module, value)
            && Origin::of(module, address).base == base.base
        {
            return vtables.of_subobject(own.group, base.offset + subobject);
        }
    }
    None
}
