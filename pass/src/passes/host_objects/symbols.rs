//! Follows the references between functions and variables, and removes those that nothing needs.

use indexmap::IndexSet;
use llvm::{FunctionExt, Linkage, Module, TypeExt, Value};

use crate::openmp::runtime_use::is_provided;

pub fn all<'c>(module: &Module<'c>) -> impl Iterator<Item = Value<'c>> {
    module.get_functions().map(Value::from).chain(module.variables())
}

/// Whether this is a definition that LLVM would drop once it is unused.
pub fn is_discardable(symbol: Value) -> bool {
    use Linkage::*;
    let linkage = symbol.as_symbol().map(|it| it.get_linkage());
    matches!(linkage, Some(Private | Internal | LinkOnceAny | LinkOnceODR | AvailableExternally))
}

/// The symbols in a constant, but not those in their definitions.
pub fn within(constant: Value) -> Vec<Value> {
    match constant.as_symbol() {
        Some(_) => vec![constant],
        None if constant.is_constant() => constant.operands().into_iter().flat_map(within).collect(),
        None => Vec::new(),
    }
}

/// The symbols in a symbol's definition.
fn named_by(symbol: Value) -> Vec<Value> {
    let code = symbol.as_function().into_iter().flat_map(FunctionExt::instructions);
    code.chain([symbol]).flat_map(Value::operands).flat_map(within).collect()
}

/// The symbols whose definitions name a value.
pub fn holders(value: Value) -> Vec<Value> {
    let mut found = Vec::new();
    for user in value.users() {
        match user.function() {
            Some(function) => found.push(function.into()),
            None if user.as_symbol().is_some() => found.push(user),
            None => found.extend(holders(user)),
        }
    }
    found
}

/// The roots and all that `next` leads to, as far as they count.
pub fn closure<'c>(
    roots: impl IntoIterator<Item = Value<'c>>,
    next: impl Fn(Value<'c>) -> Vec<Value<'c>>,
    counts: impl Fn(Value<'c>) -> bool,
) -> IndexSet<Value<'c>> {
    let mut found: IndexSet<_> = roots.into_iter().filter(|&it| counts(it)).collect();
    let mut at = 0;
    while let Some(&symbol) = found.get_index(at) {
        found.extend(next(symbol).into_iter().filter(|&it| counts(it)));
        at += 1;
    }
    found
}

/// At `-O0` LLVM would keep them. The plugin's and the runtime's symbols stay, since a later pass may use them.
pub fn erase_unused<'c>(module: &Module<'c>) {
    // The back end also declares what nothing uses, and nvlink then wants the definition of a variable.
    let may_go =
        |&symbol: &Value<'c>| (is_discardable(symbol) || symbol.is_declaration()) && !is_provided(&symbol.name());
    let needed = closure(all(module).filter(|it| !may_go(it)).chain(module.aliases()), named_by, |_| true);
    for symbol in all(module).filter(|it| !needed.contains(it)).collect::<Vec<_>>() {
        symbol.replace_uses_with(symbol.ty().expect("a pointer").zero());
        symbol.erase();
    }
}
