//! Finds the stack variables of a generic kernel's sequential code that its parallel regions could reach.
//!
//! ```text
//! %s = alloca %struct.S                     ; where clang should have called __kmpc_alloc_shared
//! store ptr %s, ptr %captured_entry
//! call void @__kmpc_parallel_51(..., ptr %captured, ...)
//! ```

use llvm::{Function, FunctionExt, Module, Op, Value};

use super::Runtime;
use super::runtime_use::is_provided;
use crate::analysis::{Access, Pointers, Use, object_of};
use crate::marks::Role;

#[derive(Clone, Copy)]
pub struct Exposed<'c> {
    pub variable: Value<'c>,
    /// `None` if it is not a constant, or is 0.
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
    let examine = |variable: Value<'c>| {
        let size = module.size_of(variable.allocated_type()?);
        let pointers = Pointers::across_calls([variable], |callee| !is_provided(&callee.name()));
        let is_single = variable.operand(0).and_then(Value::as_int) == Some(1);
        pointers.uses().any(escapes).then(|| Exposed {
            variable,
            size: (is_single && size > 0).then_some(size),
            align: variable.alignment().unwrap_or(1),
            is_captured: pointers.uses().any(is_capture),
        })
    };
    function.instructions().into_iter().filter_map(examine).collect()
}
