//! Lets a file take the address of a function whose own file may withhold its symbol.
//!
//! The address becomes that of a *proxy*, an inline function that calls it. A proxy gets an entry like any other.
//!
//! | The address goes | The proxy is named |
//! |---|---|
//! | only into vtables | `take$slot`. Nothing compares slots, and a file without the plugin cannot call this name |
//! | anywhere else | `take`, since a function has one address. Only a file that does not define it needs one |

use llvm::{Function, FunctionExt, Linkage, Module, Value};

use super::addresses::{is_address_taken, is_alias, takes_address};
use super::classes::Classes;
use super::{checks, copies};
use crate::cxx::names::is_class_table;
use crate::gpu::stubs;

const SLOT: &str = "$slot";
const UNNAMED: &str = "$proxy";

/// That of a proxy's function. Any other name stays as it is.
pub fn original_name(name: &str) -> &str {
    name.split(SLOT).next().and_then(|start| start.split(UNNAMED).next()).unwrap_or(name)
}

/// The one that a function has once the proxies have taken theirs.
pub fn final_name(name: &str) -> &str {
    name.strip_suffix(UNNAMED).unwrap_or(name)
}

/// The twin of one counts too.
pub fn is_proxy(function: Function) -> bool {
    let name = function.name();
    original_name(&name) != name
}

/// Those that have yet to take their functions' names, each after its function.
pub struct Proxies<'c>(Vec<(Function<'c>, Function<'c>)>);

impl<'c> Proxies<'c> {
    pub fn add(module: &Module<'c>, classes: &Classes<'c>) -> Self {
        let is_wanted = |&it: &Function<'c>| {
            matches!(it.get_linkage(), Linkage::External | Linkage::WeakODR | Linkage::AvailableExternally)
                && !classes.checked_in(it.into()).is_empty()
                && !it.get_type().is_var_arg()
                && is_address_taken(it)
                && !Value::from(it).users().into_iter().any(is_alias)
        };
        let mut unnamed = Vec::new();
        for function in classes.functions(module).filter(is_wanted).collect::<Vec<_>>() {
            let symbol = Value::from(function);
            let mut takers = symbol.users().into_iter().filter(|&user| takes_address(user, symbol));
            if takers.all(is_in_vtable) {
                replace_address(module, function, SLOT);
            } else if symbol.is_declaration() {
                unnamed.push((function, replace_address(module, function, UNNAMED)));
            } else if function.get_linkage() == Linkage::AvailableExternally {
                function.set_linkage(Linkage::LinkOnceODR);
                if copies::could_notice(function, classes) {
                    checks::check_address(module, function);
                }
            }
        }
        Self(unnamed)
    }

    /// For when every call of their functions goes to a twin.
    pub fn take_names(self, module: &Module<'c>) {
        for (function, proxy) in self.0 {
            let name = function.name();
            Value::from(function).replace_uses_with(proxy.into());
            Value::from(function).erase();
            Value::from(proxy).rename(&name);
            // The linker would prefer a definition from a file without the plugin.
            checks::check_address(module, proxy);
        }
    }
}

fn is_in_vtable(user: Value) -> bool {
    match user.as_symbol() {
        Some(_) => user.as_global_variable().is_some() && is_class_table(&user.name()),
        None => user.is_constant() && user.users().into_iter().all(is_in_vtable),
    }
}

fn replace_address<'c>(module: &Module<'c>, function: Function<'c>, suffix: &str) -> Function<'c> {
    let (proxy, _) = stubs::forwarder(module, &(function.name() + suffix), function);
    proxy.set_linkage(Linkage::LinkOnceODR);
    proxy.as_global_value().set_visibility(function.as_global_value().get_visibility());
    let calls = function.direct_calls();
    Value::from(function).replace_uses_with(proxy.into());
    calls.into_iter().for_each(|call| call.set_callee(function));
    proxy
}
