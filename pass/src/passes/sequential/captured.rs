//! Moves a stack variable that a generic kernel's parallel region could reach to a home that the team shares.
//!
//! Clang forgets to for a temporary or a `firstprivate` structure, so the workers read their own stacks. That goes
//! unnoticed only where OpenMPOpt makes the kernel an SPMD one, in which each thread makes its own copy.

use std::collections::HashSet;

use llvm::{BlockExt, Dominators, Function, FunctionExt, Op, Value};

use super::isolate::callees;
use crate::analysis::{as_store, is_lifetime_marker, object_of};
use crate::gpu::homes::{self, Home, Lifetime};
use crate::gpu::{ACROSS_TEAMS, Library};
use crate::openmp::region::is_provided;
use crate::openmp::{derived_pointers, version};

/// Whether a stack array only lists the variables of a reduction across teams.
fn is_reduction_list(array: Value) -> bool {
    let reduces = |call: &Value| call.calls(version::TEAMS_REDUCE.name) || call.callee_name().starts_with(ACROSS_TEAMS);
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

/// Those of the functions that start a region, themselves or through others of them.
pub fn forking<'c>(functions: &[Function<'c>]) -> Vec<Function<'c>> {
    let starts_region =
        |function: &Function| function.instructions().iter().any(|call| call.calls(version::START_PARALLEL));
    let (mut pending, mut found) = (Vec::from_iter(functions.iter().copied().filter(starts_region)), HashSet::new());
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            pending.extend(function.direct_calls().into_iter().filter_map(Value::function));
        }
    }
    functions.iter().copied().filter(|function| found.contains(function)).collect()
}

pub fn is_recursive(function: Function) -> bool {
    let callers: Vec<_> = function.direct_calls().into_iter().filter_map(Value::function).collect();
    callees(&[function]).iter().any(|callee| callers.contains(callee))
}

/// The part of the variable's function that only a main thread runs, if all uses lie within it.
fn sequential_part(variable: Value) -> Option<Lifetime> {
    let (function, code) = (variable.function()?, variable.function()?.instructions());
    let (start, ends) = match code.iter().find(|call| call.calls("__kmpc_target_init")) {
        Some(init) => {
            let start = *init.block()?.successors().first()?.instructions().first()?;
            (start, code.into_iter().filter(|call| call.calls("__kmpc_target_deinit")).collect())
        }
        None => {
            let start = *code.iter().find(|at| !at.is(Op::Alloca))?;
            (start, code.into_iter().filter(|at| at.is(Op::Return)).collect())
        }
    };
    let dominators = Dominators::new(function);
    let is_within = variable.users().into_iter().all(|user| user == start || dominators.dominates(start, user));
    is_within.then_some(Lifetime { start, ends })
}

pub fn apply<'c>(library: &Library<'_, 'c>, sequential: &[Function<'c>]) {
    for &function in sequential {
        for variable in exposed(function) {
            let is_single = variable.operand(0).and_then(Value::as_int) == Some(1);
            let size =
                variable.allocated_type().map(|ty| library.module.size_of(ty)).filter(|&size| is_single && size > 0);
            let Some((size, align)) = size.zip(variable.alignment()) else { continue };
            let home = match (Home::choose(library, function, size), sequential_part(variable)) {
                (Some(Home::Shared), _) => homes::in_shared_memory(library, size, align),
                (Some(Home::Global), Some(lifetime)) => homes::in_global_memory(library, size, align, &lifetime),
                _ => continue,
            };
            variable.users().into_iter().filter(|&user| is_lifetime_marker(user)).for_each(Value::erase);
            variable.replace_uses_with(home);
            variable.erase();
        }
    }
}
