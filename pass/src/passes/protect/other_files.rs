//! Lets a function use the OpenMP runtime when a kernel of another file calls it. Builds without LTO need this.
//!
//! Clang then gives each file its own copy of the runtime, and a kernel sets up only the state of its own file's. The
//! variables become weak, so that the linker keeps one of each.

use llvm::{Function, FunctionExt, Linkage, Module, Value};
use remarks::STATE_SHARED;

use crate::analysis::{CallGraph, Link, referenced_globals};
use crate::diagnostics::{Report, Switch};
use crate::openmp::outside_calls::{is_entry, is_in_other_file, is_indirect};
use crate::openmp::runtime::state;
use crate::openmp::runtime_use::{ignores_regions, is_provided};

/// Gives whether the module changed. LLVM cannot fold such state, so files that keep to themselves are spared.
pub fn share_state(module: &Module) -> bool {
    let variables = state::PER_TEAM.iter().filter_map(|name| module.get_global(name));
    let variables: Vec<_> = variables.filter(|variable| variable.get_linkage() == Linkage::Internal).collect();
    if variables.is_empty() || !Switch::RepairOtherFiles.is_on() {
        return false;
    }
    let Some(at) = call_out(module).or_else(|| entry_with_state(module).map(Value::from)) else { return false };
    module.report(
        STATE_SHARED,
        at,
        "the OpenMP runtime's state is shared with other files, for the calls between them",
    );
    variables.into_iter().for_each(|variable| variable.set_linkage(Linkage::WeakAny));
    true
}

/// A call that may leave the file.
fn call_out<'c>(module: &Module<'c>) -> Option<Value<'c>> {
    let direct = module.get_functions().filter(|&it| is_in_other_file(it)).find_map(|it| it.direct_calls().pop());
    let own = module.definitions().into_iter().filter(|function| !is_provided(&function.name()));
    direct.or_else(|| own.flat_map(FunctionExt::instructions).find(|&call| is_indirect(call)))
}

/// A function that uses the state, and that another file may call.
fn entry_with_state<'c>(module: &Module<'c>) -> Option<Function<'c>> {
    let entries = module.get_functions().filter(|&function| is_entry(function));
    let code = CallGraph::below(entries, Link::Callback, |edge| !ignores_regions(&edge.to.name()));
    let has_state = |&function: &Function<'c>| {
        referenced_globals([function]).into_iter().any(|global| state::PER_TEAM.contains(&global.name().as_str()))
    };
    let users = CallGraph::above(code.functions().filter(has_state), Link::Callback, |edge| code.contains(edge.from));
    users.functions().find(|&function| is_entry(function))
}
