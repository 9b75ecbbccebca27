//! Builds the device's counterpart of a host's vtable, from the front end's description.
//!
//! It is the file's own, and has a stub for each method that has no device code.

use llvm::{Function, Linkage, Module, Value, demangle};
use remarks::HOST_CLASS;

use super::{NO_CODE, symbols};
use crate::cxx::descriptions::{Class, Entry, Table, Usage};
use crate::cxx::names::{MethodName, class_of_vtable};
use crate::cxx::{Descriptions, SLOT_BYTES};
use crate::diagnostics::Report;
use crate::gpu::abi_library::STOP;
use crate::gpu::{counterparts, stubs};
use crate::openmp::counterparts::Counterpart;

/// Holds the tables' address points, by which [`crate::cxx::Vtables`] finds their slots.
const ADDRESS_POINTS: &str = "__warpfold_address_points";

/// A class that the file only sees is left to the files that use it, unless this one `reads_vtables`.
pub fn build<'c>(module: &Module<'c>, descriptions: Descriptions<'c>, reads_vtables: bool) {
    let Descriptions { holder, file, classes } = descriptions;
    Value::from(holder).erase();
    let mut points = Vec::new();
    for class in classes.iter().filter(|class| reads_vtables || class.usage != Usage::Seen) {
        let group = group(module, class, &mut points);
        let (file, is_complete) = (class.is_local.then_some(file), class.usage != Usage::Seen);
        counterparts::define_record(module, &Counterpart { symbol: class.vtable.clone(), file, is_complete }, group);
    }
    if !classes.is_empty() {
        constant(module, ADDRESS_POINTS, pointers(module, &points), Linkage::WeakAny);
    }
    symbols::erase_unused(module);
}

/// Lets LLVM drop a table whose record loses to another file's. Gives whether the file has descriptions.
pub fn release(module: &Module) -> bool {
    module.get_global(ADDRESS_POINTS).map(|points| Value::from(points).erase()).is_some()
}

fn methods<'c>(module: &Module<'c>, class: &Class) -> Vec<Value<'c>> {
    let method = |entry: &Entry| match entry {
        Entry::Method(name) => module.function(name).map(Value::from),
        Entry::Offset(_) => None,
    };
    class.tables.iter().flat_map(|table| &table.entries).filter_map(method).collect()
}

fn group<'c>(module: &Module<'c>, class: &Class, points: &mut Vec<Value<'c>>) -> Value<'c> {
    let name = class_of_vtable(&class.vtable);
    let arrays: Vec<_> = class.tables.iter().map(|table| array(module, &name, table).basic()).collect();
    let value = module.context.const_struct(&arrays, false).into();
    let group = constant(module, &class.usage.table_name(&class.vtable), value, Linkage::Internal);

    let mut start = 0;
    for table in &class.tables {
        points.push(module.constant_address(group, (start + table.first_slot) as u64 * SLOT_BYTES as u64));
        start += table.entries.len();
    }
    if let Some(&method) =
        methods(module, class).iter().find(|method| class.usage == Usage::Built && !method.is_declaration())
    {
        module.report(HOST_CLASS, method, &format!("kernels can use objects of '{name}' that the host has built"));
    }
    group
}

fn array<'c>(module: &Module<'c>, class: &str, table: &Table) -> Value<'c> {
    let stub = |start: &str, rest: &str| stubs::for_slot(module, STOP, &[start, rest]).into();
    let entry = |(at, entry): (usize, &Entry)| match entry {
        Entry::Offset(_) if at >= table.first_slot => stub("pure or deleted virtual method called: one of ", class),
        Entry::Offset(bytes) => {
            module.int_type(64).const_int(*bytes as u64, true).const_to_pointer(module.pointer_type()).into()
        }
        Entry::Method(symbol) => {
            module.function(symbol).map(|method| with_own_address(module, method)).unwrap_or_else(|| {
                let method =
                    MethodName::of(symbol).map_or(demangle(symbol), |it| format!("{}::{}", it.class, it.method));
                stub(NO_CODE, &format!("'{method}', called on an object of class '{class}'"))
            })
        }
    };
    pointers(module, &table.entries.iter().enumerate().map(entry).collect::<Vec<_>>())
}

/// A method that takes an object by value must know the address by which it is called, and another file's is called
/// through an [optional reference](super::optional). So the slot gets a function of this file, which names the method.
fn with_own_address<'c>(module: &Module<'c>, method: Function<'c>) -> Value<'c> {
    let symbol = Value::from(method);
    let takes_object = (0..method.count_params() as usize).any(|at| symbol.by_value_type(at).is_some());
    if !symbol.is_declaration() || !takes_object || method.get_type().is_var_arg() {
        return symbol;
    }
    let own = Value::from(stubs::forwarder(module, &format!("{}.slot", symbol.name()), method).0);
    own.make_internal();
    own
}

fn pointers<'c>(module: &Module<'c>, values: &[Value<'c>]) -> Value<'c> {
    let values: Vec<_> = values.iter().map(|value| value.basic().into_pointer_value()).collect();
    module.pointer_type().const_array(&values).into()
}

fn constant<'c>(module: &Module<'c>, name: &str, value: Value<'c>, linkage: Linkage) -> Value<'c> {
    let variable = module.add_global(value.basic().get_type(), None, name);
    variable.set_initializer(&value.basic());
    variable.set_constant(true);
    variable.set_linkage(linkage);
    variable.into()
}
