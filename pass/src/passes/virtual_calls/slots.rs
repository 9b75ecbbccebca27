//! Gives each vtable slot that has no method a stub that says so and traps. Clang 16, 19 and 22 all need it.
//!
//! For CUDA, clang names `__cxa_pure_virtual` or `__cxa_deleted_virtual`, which the device lacks, and leaves a
//! host-only method null. For OpenMP it leaves pure and deleted slots null, and the optimiser may drop a call of null
//! silently.
//!
//! ```text
//! @_ZTV5Shape = constant { [4 x ptr] } { [4 x ptr] [ptr null, ptr null, ptr @__cxa_pure_virtual, ptr null] }
//! ```

use std::collections::HashMap;

use llvm::{Emitter, Function, FunctionExt, Module, Value};
use remarks::SLOT_FILLED;

use super::overriders::describe_slot;
use crate::cxx::names::{DELETED_VIRTUAL, PURE_VIRTUAL};
use crate::cxx::{Vtable, Vtables, elements};
use crate::diagnostics::Report;
use crate::gpu::abi_library::{DELETED_SLOT, HOST_SLOT, PURE_SLOT};
use crate::gpu::stubs;
use crate::openmp::runtime;

/// Why a slot has no method.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Absence {
    Pure,
    Deleted,
    PureOrDeleted,
    HostOnly,
}

impl Absence {
    fn of(module: &Module, entry: Value) -> Option<Self> {
        if entry.is_null() {
            return Some(if runtime::is_device_compile(module) { Self::PureOrDeleted } else { Self::HostOnly });
        }
        match entry.as_function()?.name().as_str() {
            PURE_VIRTUAL => Some(Self::Pure),
            DELETED_VIRTUAL => Some(Self::Deleted),
            _ => None,
        }
    }

    fn adjective(self) -> &'static str {
        match self {
            Self::Pure => "pure",
            Self::Deleted => "deleted",
            Self::PureOrDeleted => "pure or deleted",
            Self::HostOnly => "host-only",
        }
    }

    fn handler(self) -> &'static str {
        match self {
            Self::Pure | Self::PureOrDeleted => PURE_SLOT,
            Self::Deleted => DELETED_SLOT,
            Self::HostOnly => HOST_SLOT,
        }
    }
}

/// Slots that agree in this share a stub.
#[derive(PartialEq, Eq, Hash)]
struct MissingMethod {
    absence: Absence,
    name: String,
}

/// The slots of one vtable that have no method, by their numbers.
pub struct EmptySlots<'v, 'c> {
    table: &'v Vtable<'c>,
    slots: Vec<(usize, MissingMethod)>,
}

pub fn find<'v, 'c>(module: &Module<'c>, vtables: &'v Vtables<'c>) -> Vec<EmptySlots<'v, 'c>> {
    let mut found = Vec::new();
    for table in vtables.all() {
        let mut slots = Vec::new();
        for (slot, &entry) in table.slots.iter().enumerate() {
            if let Some(absence) = Absence::of(module, entry) {
                slots.push((slot, MissingMethod { absence, name: describe_slot(module, vtables, table, slot) }));
            }
        }
        if !slots.is_empty() {
            found.push(EmptySlots { table, slots });
        }
    }
    found
}

pub fn fill<'c>(module: &Module<'c>, empty: &[EmptySlots<'_, 'c>]) {
    let mut made = HashMap::new();
    for EmptySlots { table, slots } in empty {
        let mut filled = table.slots.clone();
        for (slot, method) in slots {
            filled[*slot] = *made.entry(method).or_insert_with(|| make_stub(module, table, method).into());
        }
        replace_slots(table, &filled);
    }
}

fn make_stub<'c>(module: &Module<'c>, table: &Vtable<'c>, method: &MissingMethod) -> Function<'c> {
    let MissingMethod { absence, name } = method;
    let adjective = absence.adjective();
    let stub = stubs::for_slot(module, absence.handler(), &[&format!("{adjective} virtual method called: {name}")]);

    // A constructor's store of the vtable pointer is the nearest that the class has to a source line.
    let store = table.group.users().into_iter().flat_map(Value::users).find(|user| user.block().is_some());
    let message = format!("a call of the {adjective} virtual method '{name}' prints its name and traps");
    module.report(SLOT_FILLED, store.unwrap_or(stub.into()), &message);
    stub
}

fn replace_slots<'c>(table: &Vtable<'c>, slots: &[Value<'c>]) {
    let structure = table.group.initializer().expect("a defined vtable");
    let mut arrays = elements(structure);
    let array = arrays[table.position];
    arrays[table.position] = array.with_elements(&[&elements(array)[..table.first_slot], slots].concat());
    table.group.as_global_variable().expect("a global").set_initializer(&structure.with_elements(&arrays).basic());
}

/// Where the optimiser has found that a call reaches a stub, gives the call the stub's type, as PTX demands.
pub fn retype_direct_calls(module: &Module) -> bool {
    let mut mistyped = Vec::new();
    for stub in module.get_functions().filter(|function| function.name().starts_with(Vtable::STUB)) {
        let is_mistyped = |call: &Value| call.called_value() == Some(stub.into()) && call.callee().is_none();
        mistyped.extend(Value::from(stub).users().into_iter().filter(is_mistyped).map(|call| (call, stub)));
    }
    for &(call, stub) in &mistyped {
        Emitter::before(module, call).call(stub, &[]);
        if let Some(ty) = call.ty() {
            call.replace_uses_with(ty.const_zero().into());
        }
        call.erase();
    }
    !mistyped.is_empty()
}
