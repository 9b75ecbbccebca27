//! Fails the link if a function whose twin this file does not call comes from a file without the plugin.
//!
//! A check is a reference to an empty function that the plugin defines beside it. Its name is all that the linker prints.

use llvm::{AttributeLoc, Emitter, Function, FunctionExt, GlobalVisibility, Linkage, Module, Value};

use super::addresses;

/// Ends the name of each symbol that such a file lacks.
pub const REMEDY: &str = "__define_it_in_a_file_built_with_warpfold";
/// On a function that needs a check if its address stays taken.
const IS_CHECKED: &str = "warpfold-checked";

fn declare<'c>(module: &Module<'c>, symbol: &str) -> Function<'c> {
    let name = format!("{symbol}__takes_an_object_by_value{REMEDY}");
    let ty = module.context.void_type().fn_type(&[], false);
    module.function(&name).unwrap_or_else(|| module.add_function(&name, ty, None))
}

pub fn define(module: &Module, symbol: &str, linkage: Linkage) {
    let check = declare(module, symbol);
    check.set_linkage(linkage);
    check.as_global_value().set_visibility(GlobalVisibility::Hidden);
    Emitter::at_end(module, module.context.append_basic_block(check, "")).ret(None);
}

pub fn check_call<'c>(module: &Module<'c>, call: Value<'c>) {
    Emitter::before(module, call).call(declare(module, &call.callee_name()), &[]);
}

pub fn check_address<'c>(module: &Module<'c>, function: Function<'c>) {
    function.add_attribute(AttributeLoc::Function, module.context.create_string_attribute(IS_CHECKED, ""));
}

/// Runs once dead code has gone, since a variable's reference stays. Says whether the module changed.
pub fn emit_for_addresses(module: &Module) -> bool {
    let marked: Vec<_> = module.get_functions().filter(|function| function.has_attribute(IS_CHECKED)).collect();
    for &function in &marked {
        function.remove_string_attribute(AttributeLoc::Function, IS_CHECKED);
        if addresses::stays_taken(function) {
            let holder = module.add_global(module.pointer_type(), None, &format!("{}__check_v1", function.name()));
            holder.set_linkage(Linkage::WeakAny);
            holder.set_initializer(&Value::from(declare(module, &function.name())).basic());
        }
    }
    !marked.is_empty()
}
