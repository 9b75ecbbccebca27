//! Deals with `typeid` in a file that was compiled without the front-end part.
//!
//! The type of an object comes from its vtable, whose name gives a descriptor. A type that the source names is a null
//! pointer, and lost. Such a `typeid` turns up in library code that is reachable but never runs, such as `std::any`'s.
//! So a call of a method of `std::type_info` that may get one becomes a call of a placeholder with no effects. Those
//! that the optimiser keeps become errors in the program's own code, and traps in the library's.
//!
//! ```text
//! %same = call i1 @_ZNKSt9type_infoeqERKS_(ptr %dynamic_type, ptr null)
//! ```

use llvm::{Attribute, AttributeLoc, Emitter, Function, FunctionExt, Module, Op, Value, function_name};
use remarks::{TYPEID_LOST, TYPEID_TRAPS};

use super::descriptors::Descriptors;
use crate::analysis::{CallGraph, Link, loaded_from};
use crate::cxx::names::Symbol;
use crate::cxx::{SLOT_BYTES, type_slots};
use crate::diagnostics::{Report, source_names};
use crate::gpu::abi_library::{self, KNOWN_TYPE, STOP};
use crate::gpu::linking;

/// Each starts a placeholder's name. Its one argument says where the call was written.
const PLACEHOLDER: &str = "__warpfold_typeid";
const IN_PROGRAM: &str = "__warpfold_typeid_own";
/// The attributes that let LLVM remove an unused call. `memory` with no value is `memory(none)`.
const NO_EFFECTS: [&str; 2] = ["memory", "willreturn"];
const TYPE_INFO: &str = "St9type_info";
const TYPE_INFO_BYTES: u64 = 16;

fn is_method(function: Function) -> bool {
    Symbol::TypeInfoMethod.matches(&function.name())
}

/// The calls of `std::type_info`'s methods that give a result.
fn type_queries<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    let calls = module.get_functions().filter(|&it| is_method(it)).flat_map(FunctionExt::direct_calls);
    let is_checked = |call: &Value| call.arguments().iter().all(|operand| operand.calls(KNOWN_TYPE));
    calls.filter(|call| !call.function().is_some_and(is_method) && call.ty().is_some() && !is_checked(call)).collect()
}

/// Whether a type is loaded as from a vtable. The check for null makes that safe wherever it really comes from.
fn is_of_object<'c>(module: &Module<'c>, operand: Value<'c>) -> bool {
    loaded_from(operand).is_some_and(|address| module.base_and_offset(address).1 == -SLOT_BYTES)
}

/// Says whether the module changed.
pub fn repair(module: &Module) -> bool {
    if module.get_globals().any(|global| Symbol::TypeInfo.matches(&Value::from(global).name())) {
        return false;
    }
    let (answerable, lost): (Vec<_>, Vec<_>) = type_queries(module)
        .into_iter()
        .partition(|query| query.arguments().into_iter().all(|operand| is_of_object(module, operand)));
    for &query in &lost {
        replace_with_placeholder(module, query);
    }
    if !answerable.is_empty() {
        check_operands(module, &answerable);
    }
    name_vtables(module) | hide_null_types(module) || !answerable.is_empty() || !lost.is_empty()
}

/// Only if the file may read a type from one, so that other files stay as they are.
fn name_vtables(module: &Module) -> bool {
    let groups = type_slots::find(module, None);
    let mut instructions = module.get_functions().flat_map(FunctionExt::instructions);
    if groups.is_empty() || !instructions.any(|it| it.is_pointer() && is_of_object(module, it)) {
        return false;
    }
    let mut descriptors = Descriptors::new(module, None);
    groups.iter().for_each(|slots| descriptors.attach(slots));
    true
}

fn check_operands<'c>(module: &Module<'c>, queries: &[Value<'c>]) {
    for &query in queries {
        for (at, operand) in query.arguments().into_iter().enumerate() {
            query.set_operand(at, Emitter::before(module, query).call_named(KNOWN_TYPE, operand.ty(), &[operand]));
        }
    }
    abi_library::supply_type_operators(module);
}

fn replace_with_placeholder<'c>(module: &Module<'c>, query: Value<'c>) {
    let function = query.function().expect("a call").name();
    let place = abi_library::text(module, &source_names::describe(&function));
    let is_library = function_name(&function).is_some_and(|name| name.scope.split("::").next() == Some("std"));
    let name = format!("{}{}", if is_library { PLACEHOLDER } else { IN_PROGRAM }, query.callee_name());
    let placeholder = Emitter::before(module, query).call_named(&name, query.ty(), &[place]);
    for flag in NO_EFFECTS.into_iter().chain(["nounwind"]) {
        placeholder.callee().expect("a direct call").add_flag(flag);
    }
    query.replace_uses_with(placeholder);
    query.erase();
}

/// LLVM takes code that passes or returns a null reference to be unreachable, and would drop it without a word. Such a
/// reference of `std::type_info`'s size gets another address that cannot be read.
fn hide_null_types(module: &Module) -> bool {
    if !module.get_functions().any(|function| function.name().contains(TYPE_INFO)) {
        return false;
    }
    let mut changed = false;
    for user in module.definitions().into_iter().flat_map(FunctionExt::instructions) {
        for (at, operand) in user.operands().into_iter().enumerate() {
            if operand.is_null() && referenced_bytes(user, at) == Some(TYPE_INFO_BYTES) {
                let address = module.i64(TYPE_INFO_BYTES);
                user.set_operand(at, Emitter::before(module, user).cast(Op::IntToPtr, address, module.pointer_type()));
                changed = true;
            }
        }
    }
    changed
}

fn referenced_bytes(user: Value, operand: usize) -> Option<u64> {
    if !user.is(Op::Return) {
        return user.arguments().get(operand).and_then(|_| user.dereferenceable_bytes(operand));
    }
    let kind = Attribute::get_named_enum_kind_id("dereferenceable");
    user.function()?.get_enum_attribute(AttributeLoc::Return, kind).map(Attribute::get_enum_value)
}

pub fn trap_at_placeholders(module: &Module) -> bool {
    let placeholders: Vec<_> = module.get_functions().filter(|it| it.name().starts_with(PLACEHOLDER)).collect();
    if placeholders.is_empty() {
        return false;
    }
    let calls: Vec<_> = placeholders.iter().flat_map(|placeholder| placeholder.direct_calls()).collect();
    // LLVM may have concluded that the callers have no effects either.
    for caller in
        CallGraph::above(calls.iter().filter_map(|call| call.function()), Link::Reference, |_| true).functions()
    {
        for flag in NO_EFFECTS {
            caller.remove_flag(flag);
        }
    }
    let reached = linking::reached_from_kernels(module);
    for call in calls {
        let is_kept = reached.contains(call.function().expect("a call")) && !linking::is_for_lto(module);
        if is_kept && call.callee_name().starts_with(IN_PROGRAM) {
            module.report(TYPEID_LOST, call, "this use of typeid in device code needs -fplugin beside -fpass-plugin");
        } else {
            module.report(TYPEID_TRAPS, call, "without -fplugin, this use of typeid prints and traps");
        }
        let what = abi_library::text(module, "typeid in device code needs -fplugin: ");
        Emitter::before(module, call).call_named(STOP, None, &[what, call.arguments()[0]]);
        call.replace_uses_with(call.ty().expect("a result").const_zero().into());
        call.erase();
    }
    for placeholder in placeholders {
        Value::from(placeholder).erase();
    }
    abi_library::supply(module, |name| name == STOP);
    true
}
