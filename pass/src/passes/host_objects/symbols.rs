//! Follows and removes the functions and variables that only the host's objects need.

use indexmap::IndexSet;
use llvm::{FunctionExt, Linkage, TypeExt, Value};

use crate::openmp::runtime_use::is_provided;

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
pub fn named_by(symbol: Value) -> Vec<Value> {
    let holders = symbol.as_function().map_or_else(|| vec![symbol], FunctionExt::instructions);
    holders.into_iter().flat_map(Value::operands).flat_map(within).collect()
}

/// The roots and the symbols that they lead to, as far as a test holds for them.
pub fn reached_from<'c>(
    roots: impl IntoIterator<Item = Value<'c>>,
    holds: impl Fn(Value<'c>) -> bool,
) -> IndexSet<Value<'c>> {
    let counts = |symbol: &Value<'c>| holds(*symbol);
    let mut found: IndexSet<_> = roots.into_iter().filter(counts).collect();
    let mut next = 0;
    while let Some(&symbol) = found.get_index(next) {
        found.extend(named_by(symbol).into_iter().filter(counts));
        next += 1;
    }
    found
}

/// The symbols whose definitions name a value.
fn holders(value: Value) -> Vec<Value> {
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

/// Erases those of the roots, and of what they lead to, that nothing else needs. At `-O0` LLVM would keep them.
pub fn erase_unused<'c>(roots: impl IntoIterator<Item = Value<'c>>) {
    let may_go = |symbol: Value<'c>| is_discardable(symbol) && !is_provided(&symbol.name());
    let all = reached_from(roots, may_go);
    let is_held = |symbol: &Value<'c>| holders(*symbol).iter().any(|holder| !all.contains(holder));
    let is_alias = |symbol: &Value| symbol.as_function().is_none() && symbol.as_global_variable().is_none();
    let needed = reached_from(all.iter().copied().filter(|symbol| is_held(symbol) || is_alias(symbol)), may_go);
    let erase = |symbol: Value<'c>| {
        symbol.replace_uses_with(symbol.ty().expect("a pointer").zero());
        symbol.erase();
    };
    // The back end declares a variable even if nothing uses it, and nvlink then wants its definition.
    let is_external = |symbol: &Value| symbol.as_global_variable().is_some() && symbol.is_declaration();
    let external: IndexSet<_> = all.difference(&needed).copied().flat_map(named_by).filter(is_external).collect();
    all.difference(&needed).copied().for_each(erase);
    external.into_iter().filter(|&variable| holders(variable).is_empty()).for_each(erase);
}
