//! Makes counterparts of what clang has emitted by itself: `indirect` functions, and vtables that have no description.
//!
//! ```text
//! @__omp_offloading_2b_9f1_twice_l4 = protected constant ptr @_Z5twicei
//! ```

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use llvm::{FunctionExt, Linkage, Module, Value};

use super::symbols::is_discardable;
use crate::cxx::descriptions::Usage;
use crate::cxx::names::Symbol;
use crate::gpu::counterparts::{define_record, record_of};
use crate::gpu::linking::ExternalNeeds;
use crate::openmp::counterparts::Counterpart;

pub fn add_for_functions(module: &Module) -> bool {
    let mut changed = false;
    for holder in module.variables().into_iter().filter(|it| it.name().starts_with("__omp_offloading_")) {
        let Some(function) = holder.initializer().and_then(Value::as_function) else { continue };
        if record_of(function.into()).is_none() {
            // Each file that includes the function's header has this variable.
            holder.as_symbol().expect("a variable").set_linkage(Linkage::WeakODR);
            let origin = (module.get_source_file_name().to_owned(), holder.name());
            let file = function.is_local().then(|| BuildHasherDefault::<DefaultHasher>::new().hash_one(origin) as u32);
            define_record(module, &Counterpart { symbol: function.name(), file, is_complete: true }, function.into());
            changed = true;
        }
    }
    changed
}

/// A record keeps its vtable, so one that LLVM or the link might have dropped must need no other file.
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
        let needs = ExternalNeeds::find(module);
        vtables.retain(|&it| !is_discardable(it) || !needs.include(it));
    }
    for &vtable in &vtables {
        define_record(module, &Counterpart { symbol: vtable.name(), file: None, is_complete: true }, vtable);
    }
    !vtables.is_empty()
}
