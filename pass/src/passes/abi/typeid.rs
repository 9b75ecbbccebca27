//! Makes `typeid` print and trap where it would read through a null pointer. Clang 16, 19 and 22 all need it.
//!
//! Clang emits no type information for the device. `typeid` turns up in library code that is reachable but never runs,
//! such as `std::any`'s, so it cannot be an error. Each call of a method of `std::type_info` becomes a call of a
//! placeholder with no effects, and those that the optimiser keeps become traps.
//!
//! ```text
//! %same = call i1 @_ZNKSt9type_infoeqERKS_(ptr %dynamic_type, ptr null)
//! ```

use llvm::{Emitter, Function, FunctionExt, Module, Value};
use remarks::TYPEID_TRAPS;

use crate::analysis::{CallGraph, Link};
use crate::cxx::names::Symbol;
use crate::diagnostics::{Report, source_names};
use crate::gpu::abi_library::{self, STOP};

/// Starts a placeholder's name. Its one argument says where the call was written.
const PLACEHOLDER: &str = "__warpfold_typeid";
/// The attributes that let LLVM remove an unused call. `memory` with no value is `memory(none)`.
const NO_EFFECTS: [&str; 2] = ["memory", "willreturn"];

/// The calls of `std::type_info`'s methods that give a result, if the module has no type information.
fn type_queries<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    let is_method = |function: Function| Symbol::TypeInfoMethod.matches(&function.name());
    let methods: Vec<_> = module.get_functions().filter(|&function| is_method(function)).collect();
    if methods.is_empty() || module.get_globals().any(|global| Symbol::TypeInfo.matches(&Value::from(global).name())) {
        return Vec::new();
    }
    let calls = methods.into_iter().flat_map(|method| module.calls_of(&method.name()));
    calls.filter(|call| !call.function().is_some_and(is_method) && call.ty().is_some()).collect()
}

pub fn replace_with_placeholders(module: &Module) -> bool {
    let queries = type_queries(module);
    for &query in &queries {
        let place = abi_library::text(module, &source_names::describe(&query.function().expect("a call").name()));
        let name = format!("{PLACEHOLDER}{}", query.callee_name());
        let placeholder = Emitter::before(module, query).call_named(&name, query.ty(), &[place]);
        for flag in NO_EFFECTS.into_iter().chain(["nounwind"]) {
            placeholder.callee().expect("a direct call").add_flag(flag);
        }
        query.replace_uses_with(placeholder);
        query.erase();
    }
    !queries.is_empty()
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
    for call in calls {
        module.report(
            TYPEID_TRAPS,
            call,
            "device code has no type information, so this use of typeid prints and traps",
        );
        let what = abi_library::text(module, "typeid is not available in device code: ");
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
