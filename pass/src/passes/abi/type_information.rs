//! Gives the device the type information that the front-end part has described. Clang 16, 19 and 22 emit none.
//!
//! Each vtable gets its class's descriptor, since another file may ask for it. The front-end part has already turned
//! `dynamic_cast` and `typeid` into calls of `device/abi_types.h`, and what stands for a type becomes its descriptor.

use llvm::{FunctionExt, Module, Value};
use remarks::TYPES_SUPPLIED;

use super::descriptors::Descriptors;
use crate::analysis::instruction_using;
use crate::cxx::{type_slots, types};
use crate::diagnostics::Report;
use crate::gpu::abi_library::{self, TYPE_OPERATORS};
use crate::gpu::erase_if_unused;

/// Named metadata that outlasts the descriptions.
const SUPPLIED: &str = "warpfold.types";

pub fn is_supplied(module: &Module) -> bool {
    !module.named_metadata(SUPPLIED).is_empty()
}

pub fn supply(module: &Module) -> bool {
    let Some(classes) = types::described_classes(module) else { return false };
    let slots = type_slots::find(module, Some(&classes));
    for function in [types::DESCRIPTIONS].into_iter().chain(types::STATEMENTS).filter_map(|name| module.function(name))
    {
        Value::from(function).erase();
    }
    report_operators(module);

    let mut descriptors = Descriptors::new(module, Some(&classes));
    for group in &slots {
        descriptors.attach(group);
    }
    for (symbol, name) in types::symbols(module) {
        if Value::from(symbol).is_used() {
            Value::from(symbol).replace_uses_with(descriptors.of(&name));
        }
        erase_if_unused(symbol);
    }
    abi_library::supply_type_operators(module);
    module.add_named_metadata(SUPPLIED, module.metadata_node(&[]));
    true
}

fn report_operators(module: &Module) {
    let is_operator = |user: Value| TYPE_OPERATORS.contains(&user.callee_name().as_str());
    let calls = TYPE_OPERATORS.into_iter().filter_map(|name| module.function(name)).flat_map(FunctionExt::direct_calls);
    let named = types::symbols(module).into_iter().filter_map(|(symbol, _)| instruction_using(symbol.into()));
    for at in calls.chain(named.filter(|&user| !is_operator(user))) {
        module.report(TYPES_SUPPLIED, at, "supplied type information for dynamic_cast or typeid");
    }
}
