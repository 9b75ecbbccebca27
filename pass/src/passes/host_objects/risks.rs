//! Finds the symbols that could fail a compile or a link if the host's objects kept them alive.
//!
//! Stock clang drops what no device code needs, so a right program may have anything there.

use indexmap::IndexSet;
use llvm::{FunctionExt, GlobalVisibility, Linkage, Module, Value};

use super::symbols;
use crate::gpu::linking::is_external;
use crate::gpu::unsupported::{can_declare, lacked_by};
use crate::openmp::runtime::is_runtime;

pub struct Risks<'c>(IndexSet<Value<'c>>);

impl<'c> Risks<'c> {
    pub fn find(module: &Module<'c>) -> Self {
        let kept = kept_by_every_link(module);
        let is_cause = |&symbol: &Value<'c>| {
            let mut code = symbol.as_function().into_iter().flat_map(FunctionExt::instructions);
            is_external(symbol)
                || !can_declare(module, symbol)
                || (!is_runtime(&symbol.name()) && code.any(|at| lacked_by(module, at).is_some()))
        };
        let causes = symbols::all(module).filter(|symbol| !symbol.name().starts_with("llvm.")).filter(is_cause);
        Self(symbols::closure(causes, symbols::holders, |symbol| !kept.contains(&symbol)))
    }

    pub fn include(&self, symbol: Value<'c>) -> bool {
        self.0.contains(&symbol)
    }
}

/// LLVM may yet remove a function's references, but not an exported variable's.
fn kept_by_every_link<'c>(module: &Module<'c>) -> IndexSet<Value<'c>> {
    let is_exported = |variable: &Value| {
        let symbol = variable.as_symbol().expect("a variable");
        symbol.get_linkage() == Linkage::External
            && symbol.get_visibility() != GlobalVisibility::Hidden
            && !symbol.is_declaration()
    };
    let named_by_variable = |symbol: Value<'c>| symbol.initializer().map_or(Vec::new(), symbols::within);
    symbols::closure(module.variables().into_iter().filter(is_exported), named_by_variable, |_| true)
}
