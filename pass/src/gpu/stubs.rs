//! Functions that only call another, to print a message and trap or to pass a call on.

use llvm::{Emitter, Function, FunctionExt, Linkage, Module, Value};

use super::abi_library;
use crate::cxx::Vtable;

/// Gives a declaration a body that passes these texts to a handler of the library.
pub fn define<'c>(module: &Module<'c>, stub: Function<'c>, handler: &str, texts: &[&str]) {
    for flag in ["cold", "noinline", "nounwind"] {
        stub.add_flag(flag);
    }
    let emit = Emitter::at_end(module, module.context.append_basic_block(stub, ""));
    let texts: Vec<_> = texts.iter().map(|text| abi_library::text(module, text)).collect();
    emit.call_named(handler, None, &texts);
    emit.unreachable();
}

/// One for a vtable's slot that has no method.
pub fn for_slot<'c>(module: &Module<'c>, handler: &str, texts: &[&str]) -> Function<'c> {
    let ty = module.context.void_type().fn_type(&[], false);
    let stub = module.add_function(Vtable::STUB, ty, Some(Linkage::Internal));
    stub.add_flag("noreturn");
    define(module, stub, handler, texts);
    stub
}

/// A function that calls `target` with its own arguments, and that call.
pub fn forwarder<'c>(module: &Module<'c>, name: &str, target: Function<'c>) -> (Function<'c>, Value<'c>) {
    let forwarder = Value::from(target).declare_like(name);
    let emit = Emitter::at_end(module, module.context.append_basic_block(forwarder, ""));
    (forwarder, forward(&emit, target, &forwarder.parameters()))
}

/// Calls a function and returns its result. Gives the call.
pub fn forward<'c>(emit: &Emitter<'_, 'c>, callee: Function<'c>, arguments: &[Value<'c>]) -> Value<'c> {
    let call = emit.call(callee, arguments);
    call.take_callees_attributes();
    emit.ret(call.ty().map(|_| call));
    call
}
