//! References to another file that print and trap if no file defines the symbol. PTX has no weak references.
//!
//! A file that defines `f` also defines `f$optional`, which calls it. One that may need `f` calls that instead, and has a
//! weak definition of it. For a variable, it is a function that gives the address.

use llvm::{Emitter, Function, FunctionExt, GlobalVisibility, Linkage, Module, Value};

use super::{NO_CODE, quoted};
use crate::gpu::abi_library::STOP;
use crate::gpu::linking::OPTIONAL;
use crate::gpu::stubs;
use crate::openmp::outside_calls::is_exported;
use crate::openmp::runtime_use::is_provided;

fn name_for(symbol: Value) -> String {
    symbol.name() + OPTIONAL
}

pub fn function<'c>(module: &Module<'c>, declared: Value<'c>) -> Value<'c> {
    let name = name_for(declared);
    module.function(&name).unwrap_or_else(|| declared.declare_like(&name)).into()
}

pub fn address<'c>(emit: &Emitter<'_, 'c>, variable: Value<'c>) -> Value<'c> {
    emit.call_named(&name_for(variable), Some(emit.module.pointer_type().into()), &[])
}

/// Defines those that the file may need.
pub fn define_stubs(module: &Module) -> bool {
    let is_wanted = |it: &Function| Value::from(*it).is_declaration() && it.name().ends_with(OPTIONAL);
    let wanted: Vec<_> = module.get_functions().filter(is_wanted).collect();
    for &stub in &wanted {
        stubs::define(module, stub, STOP, &[NO_CODE, &quoted(stub.name().trim_end_matches(OPTIONAL))]);
        stub.set_linkage(Linkage::WeakAny);
        hide(stub);
    }
    !wanted.is_empty()
}

/// The symbols that the file can offer. Only one file can have a strong definition, so its offer wins over every stub.
pub fn candidates<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    let functions = module.definitions().into_iter().filter(|it| is_exported(*it) && !it.get_type().is_var_arg());
    let is_candidate = |symbol: &Value| {
        let name = symbol.name();
        symbol.as_symbol().is_some_and(|it| it.get_linkage() == Linkage::External && !it.is_declaration())
            && !(is_provided(&name) || name.starts_with("__omp_") || name.ends_with(OPTIONAL))
            && module.function(&name_for(*symbol)).is_none()
    };
    functions.map(Value::from).chain(module.variables()).filter(is_candidate).collect()
}

/// `target` is the symbol, or a function that does the same. Inlining it saves a call, and takes time to compile.
pub fn offer<'c>(module: &Module<'c>, symbol: Value<'c>, target: Value<'c>, may_inline: bool) {
    let name = name_for(symbol);
    let Some(function) = target.as_function() else {
        let getter = module.add_function(&name, module.pointer_type().fn_type(&[], false), None);
        Emitter::at_end(module, module.context.append_basic_block(getter, ""))
            .ret(Some(module.constant_address(target, 0)));
        return hide(getter);
    };
    let (forwarder, call) = stubs::forwarder(module, &name, function);
    if may_inline && !function.has_attribute("optnone") {
        call.mark_for_reoptimizing(module);
    }
    hide(forwarder);
}

/// The link may then drop one that is not used.
fn hide(function: Function) {
    function.as_global_value().set_visibility(GlobalVisibility::Hidden);
}
