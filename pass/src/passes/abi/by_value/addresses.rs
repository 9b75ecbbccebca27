//! Lets a function learn its own address from the files that take it.
//!
//! nvlink keeps every function whose address is taken, even in dead code, and counts it among the targets of indirect
//! calls. A function that takes its own could so fail the link for a symbol that it needs. Or it could seem recursive,
//! and its kernel would get too small a stack. It reads a variable instead. Its file gives that no initial value, and
//! the linker prefers a definition that has one.

use llvm::{AttributeLoc, Emitter, Function, FunctionExt, IntPredicate, Linkage, Module, Value};

/// On a function whose entry in another file may ask.
const MAY_ASK: &str = "warpfold-may-ask-address";

fn define<'c>(module: &Module<'c>, symbol: Value<'c>, linkage: Linkage, address: Value<'c>) -> Value<'c> {
    let variable = module.add_global(module.pointer_type(), None, &format!("{}__address_v1", symbol.name()));
    variable.set_linkage(linkage);
    variable.set_initializer(&address.basic());
    variable.into()
}

/// Null if no file that was built with the plugin takes the address, under any of these names.
pub fn ask<'c>(emit: &Emitter<'_, 'c>, symbols: &[Value<'c>]) -> Value<'c> {
    let null = emit.module.null();
    let answers =
        symbols.iter().map(|&symbol| emit.load_pointer(define(emit.module, symbol, Linkage::LinkOnceAny, null)));
    answers.reduce(|one, other| emit.select(emit.compare(IntPredicate::EQ, one, null), other, one)).unwrap_or(null)
}

pub fn offer<'c>(module: &Module<'c>, function: Function<'c>) {
    function.add_attribute(AttributeLoc::Function, module.context.create_string_attribute(MAY_ASK, ""));
}

/// Runs once dead code has gone, since the variable takes the address for good. Says whether the module changed.
pub fn publish(module: &Module) -> bool {
    let offered: Vec<_> = module.get_functions().filter(|function| function.has_attribute(MAY_ASK)).collect();
    for &function in &offered {
        function.remove_string_attribute(AttributeLoc::Function, MAY_ASK);
        if stays_taken(function) {
            define(module, function.into(), Linkage::WeakAny, function.into());
        }
    }
    !offered.is_empty()
}

pub fn stays_taken(function: Function) -> bool {
    let mut users = Value::from(function).users().into_iter().filter(|user| user.function() != Some(function));
    // OpenMPOpt's local copies inherit a function's marks.
    !function.is_local() && users.any(|user| takes_address(user, function.into()) && is_emitted(user))
}

pub fn is_address_taken(function: Function) -> bool {
    Value::from(function).users().into_iter().any(|user| takes_address(user, function.into()))
}

/// An alias does so only if its own users do.
pub fn takes_address<'c>(user: Value<'c>, symbol: Value<'c>) -> bool {
    if is_alias(user) {
        return user.users().into_iter().any(|further| takes_address(further, user));
    }
    user.callee().is_none() || user.arguments().contains(&symbol)
}

pub fn is_alias(user: Value) -> bool {
    user.as_symbol().is_some() && user.as_function().is_none() && user.as_global_variable().is_none()
}

/// The copy of another file's vtable is only for the optimiser.
fn is_emitted(user: Value) -> bool {
    match user.function().map(Function::as_global_value).or(user.as_symbol()) {
        Some(owner) => owner.get_linkage() != Linkage::AvailableExternally,
        None => user.users().into_iter().any(is_emitted),
    }
}
