//! Gives each vtable slot that has no method a stub that says so and traps.
//!
//! For CUDA, clang names `__cxa_pure_virtual` or `__cxa_deleted_virtual`, which the device lacks, and leaves a host-only
//! method null. For OpenMP it leaves pure and deleted slots null, and the optimiser may drop a call of null silently.

use std::collections::HashMap;

use llvm::{Emitter, Function, FunctionExt, Linkage, Module, Value};
use remarks::SLOT_FILLED;

use super::names;
use super::vtables::{Table, Vtables, elements};
use crate::diagnostics::Report;
use crate::passes::abi::library;

const STUB: &str = "__warpfold_empty_slot";
const PURE: &str = "__cxa_pure_virtual";
const DELETED: &str = "__cxa_deleted_virtual";

/// The library function that a stub calls, and the kind of method for the message.
type Kind = (&'static str, &'static str);
const PURE_SLOT: Kind = ("__warpfold_pure_slot", "pure");
const DELETED_SLOT: Kind = ("__warpfold_deleted_slot", "deleted");
const OPENMP_NULL_SLOT: Kind = (PURE_SLOT.0, "pure or deleted");
const CUDA_NULL_SLOT: Kind = ("__warpfold_host_slot", "host-only");

/// Whether a function stands in for a missing method, or serves one that does.
pub fn is_handler(name: &str) -> bool {
    name.starts_with(STUB) || [PURE, DELETED, PURE_SLOT.0, DELETED_SLOT.0, CUDA_NULL_SLOT.0].contains(&name)
}

fn kind(module: &Module, entry: Value) -> Option<Kind> {
    if entry.is_null() {
        return Some(if module.get_flag("openmp-device").is_some() { OPENMP_NULL_SLOT } else { CUDA_NULL_SLOT });
    }
    match &*entry.as_function()?.name() {
        PURE => Some(PURE_SLOT),
        DELETED => Some(DELETED_SLOT),
        _ => None,
    }
}

pub fn fill<'c>(module: &Module<'c>, vtables: &Vtables<'c>) -> bool {
    let mut stubs = HashMap::new();
    for table in &vtables.tables {
        let mut filled = table.slots.clone();
        for (slot, entry) in filled.iter_mut().enumerate() {
            let Some((handler, kind)) = kind(module, *entry) else { continue };
            let method = names::describe(module, vtables, table, slot);
            let stub = stubs.entry((kind, method.clone())).or_insert_with(|| {
                let stub = make_stub(module, handler, &format!("{kind} virtual method called: {method}"));
                let message = format!("a call of the {kind} virtual method '{method}' prints its name and traps");
                module.report(SLOT_FILLED, a_store_of(table.global).unwrap_or(stub.into()), &message);
                stub
            });
            *entry = (*stub).into();
        }
        if filled != table.slots {
            replace_slots(module, table, &filled);
        }
    }
    !stubs.is_empty()
}

/// Where a constructor or destructor installs the vtable: the nearest that the class has to a source line.
fn a_store_of(vtable: Value) -> Option<Value> {
    vtable.users().into_iter().flat_map(Value::users).find(|user| user.block().is_some())
}

fn make_stub<'c>(module: &Module<'c>, handler: &str, message: &str) -> Function<'c> {
    let stub = module.add_function(STUB, module.context.void_type().fn_type(&[], false), Some(Linkage::Internal));
    for flag in ["cold", "noinline", "noreturn", "nounwind"] {
        stub.add_flag(flag);
    }
    let emit = Emitter::at_end(module, module.context.append_basic_block(stub, ""));
    emit.call_named(handler, None, &[library::text(module, message)]);
    emit.builder.build_unreachable().expect("a positioned builder");
    stub
}

fn replace_slots<'c>(module: &Module<'c>, table: &Table<'c>, slots: &[Value<'c>]) {
    let structure = table.global.initializer().expect("a defined vtable");
    let mut parts: Vec<_> = elements(structure).into_iter().map(Value::basic).collect();
    let header = &elements(parts[table.part as usize].into())[..table.first_slot];
    let entries: Vec<_> = header.iter().chain(slots).map(|entry| entry.basic().into_pointer_value()).collect();
    parts[table.part as usize] = module.pointer_type().const_array(&entries).into();
    let ty = structure.ty().expect("a typed constant").into_struct_type();
    table.global.as_global_variable().expect("a global").set_initializer(&ty.const_named_struct(&parts));
}

/// Where the optimiser has found that a call reaches a stub, gives the call the stub's type, as PTX demands.
pub fn retype_direct_calls(module: &Module) -> bool {
    let mut changed = false;
    for stub in module.get_functions().filter(|function| function.name().starts_with(STUB)) {
        let is_mistyped = |call: &Value| call.called_value() == Some(stub.into()) && call.callee().is_none();
        for call in Value::from(stub).users().into_iter().filter(is_mistyped) {
            Emitter::before(module, call).call(stub, &[]);
            if let Some(ty) = call.ty() {
                call.replace_uses_with(ty.const_zero().into());
            }
            call.erase();
            changed = true;
        }
    }
    changed
}
