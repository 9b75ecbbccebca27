//! Makes counterparts of what clang has emitted by itself: `indirect` functions, and vtables that have no description.
//!
//! ```text
//! @__omp_offloading_2b_9f1_twice_l4 = protected constant ptr @_Z5twicei
//! ```

use std::collections::HashSet;

use llvm::{FunctionExt, Linkage, Module, Value};

use super::risks::Risks;
use crate::cxx::descriptions::Usage;
use crate::cxx::names::Symbol;
use crate::gpu::counterparts::{define_record, record_of};
use crate::openmp::counterparts::Counterpart;

/// Without the `file`'s number, a local function could be taken for another file's.
pub fn add_for_functions(module: &Module, file: Option<u32>) -> bool {
    let mut changed = false;
    for holder in module.variables().into_iter().filter(|it| it.name().starts_with("__omp_offloading_")) {
        let Some(function) = holder.initializer().and_then(Value::as_function) else { continue };
        let file = file.filter(|_| function.is_local());
        if record_of(function.into()).is_none() && file.is_some() == function.is_local() {
            // Each file that includes the function's header has this variable.
            holder.as_symbol().expect("a variable").set_linkage(Linkage::WeakODR);
            define_record(module, &Counterpart { symbol: function.name(), file, is_complete: true }, function.into());
            changed = true;
        }
    }
    changed
}

/// A record keeps its vtable, so one that LLVM or the link might have dropped must be no risk.
pub fn add_for_vtables(module: &Module) -> bool {
    let mut vtables = module.variables();
    vtables.retain(|it| Symbol::Vtable.matches(&it.name()) && it.initializer().is_some());
    let described = |it: &Value| Usage::vtable_of_table(&it.name()).map(String::from);
    let described: HashSet<_> = vtables.iter().filter_map(described).collect();
    let is_shared = |it: Value| {
        let linkage = it.as_symbol().expect("a variable").get_linkage();
        matches!(linkage, Linkage::External | Linkage::WeakODR) || (linkage == Linkage::LinkOnceODR && it.is_used())
    };
    vtables.retain(|&it| is_shared(it) && !described.contains(&it.name()) && record_of(it).is_none());
    if !vtables.is_empty() {
        let risks = Risks::find(module);
        vtables.retain(|&it| !risks.include(it));
    }
    for &vtable in &vtables {
        define_record(module, &Counterpart { symbol: vtable.name(), file: None, is_complete: true }, vtable);
    }
    !vtables.is_empty()
}
