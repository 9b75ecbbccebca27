//! Moves a stack variable that a generic kernel's parallel region could reach to shared memory.
//!
//! Clang forgets to for a temporary or a `firstprivate` structure, so the workers read their own stacks. That goes
//! unnoticed only where OpenMPOpt makes the kernel an SPMD one, in which each thread makes its own copy.

use std::collections::HashSet;

use crate::device::{Library, Purpose, storage};
use crate::ir::{Function, FunctionExt, Op, Value, version};
use crate::openmp::flow::{as_store, derived_pointers, is_lifetime_marker, object_of};
use crate::openmp::region::is_provided;

/// Whether a stack array only lists the variables of a reduction across teams.
fn is_reduction_list(array: Value) -> bool {
    let reduces = |call: &Value| {
        call.calls(version::TEAMS_REDUCE.name) || call.callee_name().starts_with("__warpfold_reduce_teams")
    };
    array.is(Op::Alloca) && array.users().iter().any(reduces)
}

/// Whether the address can end up in memory, as it does when a region or a lambda captures it, or in unknown code.
fn escapes(variable: Value) -> bool {
    let (mut seen, mut pending) = (HashSet::from([variable]), vec![variable]);
    while let Some(start) = pending.pop() {
        let pointers = derived_pointers(start);
        for user in pointers.iter().flat_map(|pointer| pointer.users()).filter(|user| !pointers.contains(user)) {
            let onward = match (user.op(), as_store(user)) {
                (Some(Op::Load | Op::ICmp | Op::AtomicRMW), _) => Vec::new(),
                (_, Some((value, to))) => {
                    let is_followed = to.is(Op::Alloca) && to.users().iter().any(|load| pointers.contains(load));
                    if pointers.contains(&value) && !is_followed && !is_unread(to) && !is_reduction_list(object_of(to))
                    {
                        return true;
                    }
                    Vec::new()
                }
                (Some(Op::Select), _) => vec![user],
                (Some(Op::Return), _) => user.function().map(FunctionExt::direct_calls).unwrap_or_default(),
                _ if is_provided(&user.callee_name()) => Vec::new(),
                _ => {
                    let Some(callee) = user.callee().filter(|callee| callee.has_final_body()) else { return true };
                    let passed = user.arguments().into_iter().zip(callee.parameters());
                    passed.filter(|(argument, _)| pointers.contains(argument)).map(|(_, to)| to).collect()
                }
            };
            pending.extend(onward.into_iter().filter(|&value| seen.insert(value)));
        }
    }
    false
}

/// Whether this is a stack variable that is only ever assigned, like that of an unused parameter.
fn is_unread(address: Value) -> bool {
    address.is(Op::Alloca)
        && address
            .users()
            .into_iter()
            .all(|user| as_store(user).is_some_and(|(value, _)| value != address) || is_lifetime_marker(user))
}

/// The function's stack variables that a region could reach.
pub fn exposed(function: Function) -> Vec<Value> {
    function.instructions().into_iter().filter(|&variable| variable.is(Op::Alloca) && escapes(variable)).collect()
}

pub fn apply<'c>(library: &Library<'_, 'c>, sequential: &[Function<'c>]) {
    let unit = library.unit;
    for &function in sequential {
        for variable in exposed(function) {
            let is_single = variable.operand(0).and_then(Value::as_int) == Some(1);
            let size = variable.allocated_type().map(|ty| unit.size_of(ty)).filter(|&size| is_single && size > 0);
            let size = size.filter(|&size| library.grant_shared(function, Purpose::Variables, size));
            let Some((size, align)) = size.zip(variable.alignment()) else { continue };
            variable.users().into_iter().filter(|&user| is_lifetime_marker(user)).for_each(Value::erase);
            variable.replace_uses_with(storage::team_variable(unit, size, align));
            variable.erase();
        }
    }
}
