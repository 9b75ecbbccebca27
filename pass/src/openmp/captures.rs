//! Finds the stack variables of a generic kernel's sequential code that its parallel regions could reach.
//!
//! ```text
//! %s = alloca %struct.S                     ; or a byval parameter; clang should have called __kmpc_alloc_shared
//! store ptr %s, ptr %captured_entry
//! call void @__kmpc_parallel_51(..., ptr %captured, ...)
//! ```

use llvm::{Function, FunctionExt, Module, Op, Value};

use super::Runtime;
use super::runtime::allocated_size;
use super::runtime_use::is_provided;
use crate::analysis::{Access, Pointers, Use, object_of};
use crate::marks::Role;

#[derive(Clone, Copy)]
pub struct Exposed<'c> {
    /// An `alloca`, or a parameter that is passed by value.
    pub variable: Value<'c>,
    /// `None` for what a call of `alloca` gives.
    pub size: Option<u64>,
    pub align: u64,
    /// Whether a region captures it by name, and does not merely get a chance to reach it.
    pub is_captured: bool,
}

fn is_read_by(array: Value, reads: impl Fn(Value) -> bool) -> bool {
    array.is(Op::Alloca) && array.users().into_iter().any(reads)
}

fn reduces_across_teams(call: Value) -> bool {
    Runtime::TeamsReduce.is_called_by(call) || Role::of_callee(call).is_some_and(Role::is_across_teams)
}

/// Whether the address can end up in memory, as it does when a region or a lambda captures it, or in unknown code.
fn escapes(found: Use) -> bool {
    match found.access {
        Access::Load | Access::Store(_) | Access::Atomic | Access::Compare | Access::Marker => false,
        Access::StoredAt(to) => !is_read_by(object_of(to), reduces_across_teams),
        Access::Argument(_) => !is_provided(&found.user.callee_name()),
        Access::Return | Access::Other => true,
    }
}

fn is_capture(found: Use) -> bool {
    matches!(found.access, Access::StoredAt(to) if is_read_by(object_of(to), |call| Runtime::Parallel.is_called_by(call)))
}

/// The function's stack variables that a region could reach.
pub fn exposed_variables<'c>(module: &Module<'c>, function: Function<'c>) -> Vec<Exposed<'c>> {
    let local = |variable: Value<'c>| {
        let is_single = variable.operand(0).and_then(Value::as_int) == Some(1);
        let size = module.size_of(variable.allocated_type()?);
        Some((variable, is_single.then_some(size), variable.alignment().unwrap_or(1)))
    };
    let by_value = |(position, variable)| {
        let ty = Value::from(function).by_value_type(position)?;
        let align = Value::from(function).parameter_alignment(position).unwrap_or(module.align_of(ty));
        Some((variable, Some(module.size_of(ty)), align))
    };
    let examine = |(variable, size, align): (Value<'c>, Option<u64>, u64)| {
        let pointers = Pointers::across_calls([variable], |callee| !is_provided(&callee.name()));
        let is_captured = pointers.uses().any(is_capture);
        (size != Some(0) && pointers.uses().any(escapes)).then_some(Exposed { variable, size, align, is_captured })
    };
    let parameters = function.parameters().into_iter().enumerate().filter_map(by_value);
    parameters.chain(function.instructions().into_iter().filter_map(local)).filter_map(examine).collect()
}

/// The variables that the runtime allocates for the function, that no region captures, and that another function may write.
/// Each comes with its size.
pub fn lent_variables(function: Function) -> Vec<(Value, u64)> {
    let is_lent = |variable: Value| {
        let pointers = Pointers::across_calls([variable], |callee| !is_provided(&callee.name()));
        let writes_elsewhere = |found: Use| {
            matches!(found.access, Access::Store(_) | Access::Atomic) && found.user.function() != Some(function)
        };
        !pointers.uses().any(is_capture) && pointers.uses().any(|found| escapes(found) || writes_elsewhere(found))
    };
    let variables = function.instructions().into_iter().filter_map(|call| Some((call, allocated_size(call)?)));
    variables.filter(|&(variable, _)| is_lent(variable)).collect()
}
