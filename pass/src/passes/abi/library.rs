//! Supplies the definitions in `device/abi.cpp` that a module uses and lacks.
//!
//! They get `linkonce` linkage: copies in several files merge, any ordinary definition wins, and an unused one is
//! dropped. A symbol that the library does not define is never touched.

use llvm::{AttributeLoc, Function, FunctionExt, GlobalValue, Linkage, Module, OwnedModule, Value, demangle};
use remarks::{NOT_SUPPLIED, SUPPLIED};

use crate::diagnostics::Report;

const BITCODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/abi.bc"));

/// Starts the names that the passes call and programs do not.
const OWN_PREFIX: &str = "__warpfold_";

fn symbols<'c>(module: &OwnedModule<'c>) -> Vec<GlobalValue<'c>> {
    module.get_functions().map(Function::as_global_value).chain(module.get_globals()).collect()
}

fn symbol<'c>(module: &Module<'c>, name: &str) -> Option<GlobalValue<'c>> {
    module.get_function(name).map(Function::as_global_value).or_else(|| module.get_global(name))
}

/// A constant C string, for a message.
pub fn text<'c>(module: &Module<'c>, text: &str) -> Value<'c> {
    let bytes = module.context.const_string(text.as_bytes(), true);
    let global = module.add_global(bytes.get_type(), None, "__warpfold_text");
    global.set_initializer(&bytes);
    global.set_constant(true);
    global.set_linkage(Linkage::Private);
    global.set_unnamed_addr(true);
    global.into()
}

/// An instruction that uses a value, directly or through constant expressions.
pub fn a_user(value: Value) -> Option<Value> {
    let through = |user: Value<'_>| user.is_constant() && user.op().is_some();
    value.users().into_iter().find_map(|user| if through(user) { a_user(user) } else { user.block().map(|_| user) })
}

fn same_kind(declared: GlobalValue, defined: GlobalValue) -> bool {
    let ty = |symbol: GlobalValue| Value::from(symbol).as_function().map(Function::get_type);
    ty(declared) == ty(defined)
}

/// Defines the missing symbols that `wanted` accepts, with what they need in turn.
pub fn supply(module: &Module, wanted: impl Fn(&str) -> bool) -> bool {
    // A weak reference asks whether a definition exists, and the answer stays no.
    let is_missing = |symbol: &GlobalValue| {
        symbol.is_declaration() && symbol.get_linkage() == Linkage::External && Value::from(*symbol).is_used()
    };
    let mut missing: Vec<_> = symbols(&module).into_iter().filter(is_missing).map(|s| Value::from(s).name()).collect();
    missing.retain(|name| wanted(name) && !name.starts_with("llvm.") && !name.starts_with("__kmpc_"));
    if missing.is_empty() {
        return false;
    }

    let library = module.read_bitcode(BITCODE);
    let (mut supplied, mut unused) = (Vec::new(), Vec::new());
    for defined in symbols(&library).into_iter().filter(|symbol| symbol.get_linkage() == Linkage::WeakAny) {
        defined.set_linkage(Linkage::LinkOnceAny);
        let name = Value::from(defined).name();
        let Some(declared) = symbol(&module, &name) else { continue };
        let (user, fits) = (a_user(declared.into()), same_kind(declared, defined));
        if fits && missing.contains(&name) {
            supplied.push((name, user));
        } else if declared.is_declaration() && !Value::from(declared).is_used() {
            unused.push(Value::from(declared));
        } else if declared.is_declaration() || !fits {
            if let Some(user) = user.filter(|_| missing.contains(&name)) {
                let message = format!("did not supply '{}': it is declared with an unexpected type", demangle(&name));
                module.report(NOT_SUPPLIED, user, &message);
            }
            // The module's symbol stays as it is, and the library keeps a copy for its own use.
            defined.set_linkage(Linkage::Internal);
            Value::from(defined).rename(&format!("{OWN_PREFIX}{name}"));
        }
    }
    if supplied.is_empty() {
        return false;
    }
    unused.into_iter().for_each(Value::erase);
    for function in library.get_functions() {
        function.remove_string_attribute(AttributeLoc::Function, "target-cpu");
        function.remove_string_attribute(AttributeLoc::Function, "target-features");
    }
    module.link_module(library);

    for (name, user) in supplied.into_iter().filter(|(name, _)| !name.starts_with(OWN_PREFIX)) {
        if let Some(at) = user.or(module.function(&name).map(Value::from)) {
            module.report(
                SUPPLIED,
                at,
                &format!("supplied a device definition of '{}'{}", demangle(&name), effect(module, &name)),
            );
        }
    }
    true
}

fn effect(module: &Module, name: &str) -> &'static str {
    if name == "__cxa_atexit" {
        "; statics on the device are never destroyed"
    } else if module.function(name).is_some_and(|function| function.has_attribute("noreturn")) {
        ", which prints a message and traps"
    } else {
        ""
    }
}
