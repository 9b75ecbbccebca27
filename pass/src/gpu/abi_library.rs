//! Links in the definitions of `device/abi.cpp` that a module uses and lacks. Clang 16, 19 and 22 all leave some out.
//!
//! They get `linkonce` linkage: copies in several files merge, any ordinary definition wins, and an unused one is
//! dropped. A symbol that the library does not define is never touched.

use std::collections::HashSet;

use llvm::{
    AttributeLoc, Function, FunctionExt, GlobalValue, Linkage, Module, OwnedModule, UnlinkedModule, Value, demangle,
};
use remarks::{NOT_SUPPLIED, SUPPLIED};

use crate::analysis::instruction_using;
use crate::cxx::names;
use crate::diagnostics::Report;
use crate::openmp::Runtime;

const BITCODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/abi.bc"));

/// Starts the names that the passes call and programs do not.
const OWN_PREFIX: &str = "__warpfold_";
/// Prints two strings and traps.
pub const STOP: &str = "__warpfold_stop";
/// Each takes the message for a call of a vtable slot that has no method, and traps.
pub const PURE_SLOT: &str = "__warpfold_pure_slot";
pub const DELETED_SLOT: &str = "__warpfold_deleted_slot";
pub const HOST_SLOT: &str = "__warpfold_host_slot";
/// What the front-end part makes of `dynamic_cast` and `typeid`.
pub const TYPE_OPERATORS: [&str; 4] =
    ["__warpfold_cast_pointer", "__warpfold_cast_reference", "__warpfold_cast_to_void", "__warpfold_type_of"];
/// Gives back the type that was read from a vtable, and traps if it is null.
pub const KNOWN_TYPE: &str = "__warpfold_known_type";
/// Gives an object's vtable. The operators read it in no other way.
pub const VTABLE_OF: &str = "__warpfold_vtable_of";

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

/// Defines the missing symbols that `wanted` accepts, with what they need in turn. Says whether the module changed.
pub fn supply(module: &Module, wanted: impl Fn(&str) -> bool) -> bool {
    let mut missing = missing_symbols(module);
    missing.retain(|name| wanted(name));
    if missing.is_empty() {
        return false;
    }
    let library = module.read_bitcode(BITCODE);
    let plan = LinkPlan::new(module, &library, &missing);
    if plan.supplied.is_empty() {
        return false;
    }
    plan.link(module, library);
    true
}

/// Defines those that the module calls. They are its own, so that LLVM can inline them and fold their constants.
pub fn supply_type_operators(module: &Module) {
    let names: Vec<_> = TYPE_OPERATORS.into_iter().chain([KNOWN_TYPE, VTABLE_OF]).collect();
    supply(module, |name| names.contains(&name));
    for function in names.iter().filter_map(|name| module.function(name)) {
        Value::from(function).make_internal();
    }
    if let Some(function) = module.function(VTABLE_OF) {
        function.add_flag("alwaysinline");
    }
}

fn symbols<'c>(module: &OwnedModule<'c>) -> impl Iterator<Item = GlobalValue<'c>> {
    module.get_functions().map(Function::as_global_value).chain(module.get_globals())
}

/// Leaves out intrinsics and what the OpenMP runtime has, so that most modules need not read the library at all.
fn missing_symbols(module: &Module) -> HashSet<String> {
    // A weak reference asks whether a definition exists, and the answer stays no.
    let declared = symbols(module).filter(|it| it.is_declaration() && it.get_linkage() == Linkage::External);
    let used = declared.map(Value::from).filter(|symbol| symbol.is_used()).map(Value::name);
    used.filter(|name| !name.starts_with("llvm.") && Runtime::named(name).is_none()).collect()
}

struct Supplied<'c> {
    name: String,
    user: Option<Value<'c>>,
}

/// What becomes of the names that the module and the library share.
#[derive(Default)]
struct LinkPlan<'c> {
    supplied: Vec<Supplied<'c>>,
    /// The module's declarations that nothing uses. They would pull a definition in.
    unused: Vec<Value<'c>>,
    /// The library's definitions that must not replace the module's symbol. The library keeps them for its own use.
    hidden: Vec<GlobalValue<'c>>,
}

impl<'c> LinkPlan<'c> {
    fn new(module: &Module<'c>, library: &OwnedModule<'c>, missing: &HashSet<String>) -> Self {
        let function_type = |symbol: GlobalValue<'c>| Value::from(symbol).as_function().map(Function::get_type);
        let mut plan = Self::default();
        for defined in exports(library) {
            let name = Value::from(defined).name();
            let declared = module.get_function(&name).map(Function::as_global_value).or(module.get_global(&name));
            let Some(declared) = declared else { continue };
            let user = instruction_using(declared.into());
            let fits = function_type(declared) == function_type(defined);
            if fits && missing.contains(&name) {
                plan.supplied.push(Supplied { name, user });
            } else if declared.is_declaration() && !Value::from(declared).is_used() {
                plan.unused.push(declared.into());
            } else if declared.is_declaration() || !fits {
                plan.hidden.push(defined);
                if let Some(user) = user.filter(|_| missing.contains(&name)) {
                    let message =
                        format!("did not supply '{}': it is declared with an unexpected type", demangle(&name));
                    module.report(NOT_SUPPLIED, user, &message);
                }
            }
        }
        plan
    }

    fn link(self, module: &Module<'c>, library: UnlinkedModule<'c>) {
        for defined in exports(&library) {
            defined.set_linkage(Linkage::LinkOnceAny);
        }
        for defined in self.hidden {
            defined.set_linkage(Linkage::Internal);
            Value::from(defined).rename(&format!("{OWN_PREFIX}{}", Value::from(defined).name()));
        }
        for function in library.get_functions() {
            function.remove_string_attribute(AttributeLoc::Function, "target-cpu");
            function.remove_string_attribute(AttributeLoc::Function, "target-features");
        }
        for declared in self.unused {
            declared.erase();
        }
        module.link_module(library);

        for Supplied { name, user } in self.supplied.into_iter().filter(|it| !it.name.starts_with(OWN_PREFIX)) {
            if let Some(at) = user.or(module.function(&name).map(Value::from)) {
                let message = format!("supplied a device definition of '{}'{}", demangle(&name), effect(module, &name));
                module.report(SUPPLIED, at, &message);
            }
        }
    }
}

fn exports<'c>(library: &OwnedModule<'c>) -> impl Iterator<Item = GlobalValue<'c>> {
    symbols(library).filter(|symbol| symbol.get_linkage() == Linkage::WeakAny)
}

/// How a supplied function differs from the host's.
fn effect(module: &Module, name: &str) -> &'static str {
    if name == names::AT_EXIT {
        "; statics on the device are never destroyed"
    } else if module.function(name).is_some_and(|function| function.has_attribute("noreturn")) {
        ", which prints a message and traps"
    } else {
        ""
    }
}
