//! The calls that the call graph does not show: through pointers, and between files.

use llvm::{Function, FunctionExt, Linkage, Value};

use super::runtime_use::{ignores_regions, is_provided};
use crate::analysis::is_assembly;

pub fn is_indirect(call: Value) -> bool {
    call.as_call().is_some() && call.callee().is_none() && !is_assembly(call)
}

/// Whether another file may call a function, by its name or through a pointer.
pub fn is_entry(function: Function) -> bool {
    is_exported(function) || (function.get_first_basic_block().is_some() && is_address_taken(function))
}

/// Whether a call is indirect, and could reach one of the `targets`.
pub fn could_call<'c>(call: Value<'c>, targets: &[Function<'c>]) -> bool {
    call.callee().is_none() && targets.iter().any(|target| Some(target.get_type()) == call.called_type())
}

/// Whether the program may call it through a pointer. Kernels are listed in tables, and the runtime starts outlined code.
pub fn is_address_taken(function: Function) -> bool {
    let name = function.name();
    let is_clangs = name.starts_with("__omp_offloading_") || name.contains("omp_outlined") || name.contains("omp_task");
    !is_clangs
        && !is_provided(&name)
        && Value::from(function).users().iter().any(|user| user.callee() != Some(function))
}

/// Whether a call in another file can lead to this definition. A file that calls an inline function has its own.
pub fn is_exported(function: Function) -> bool {
    let name = function.name();
    matches!(function.get_linkage(), Linkage::External | Linkage::WeakODR | Linkage::WeakAny)
        && function.get_first_basic_block().is_some()
        && !is_provided(&name)
        && !name.starts_with("__omp_offloading_")
}

/// Whether the program has yet to define this, in a file whose code may use the OpenMP runtime.
pub fn is_in_other_file(function: Function) -> bool {
    let name = function.name();
    function.get_first_basic_block().is_none()
        && !is_provided(&name)
        && !ignores_regions(&name)
        && !name.starts_with("__assert")
}
