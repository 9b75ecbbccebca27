//! Moves a stack variable that a generic kernel's parallel region reads to shared memory.
//!
//! Clang forgets to for a `firstprivate` structure of a target or teams region, so the workers read their own stacks.
//! That goes unnoticed only where OpenMPOpt makes the kernel an SPMD one, in which each thread makes its own copy.

use std::collections::HashSet;

use crate::device::storage;
use crate::ir::{Function, FunctionExt, Op, Type, Unit, Value, version};
use crate::openmp::flow::{is_lifetime_marker, object_of};
use crate::openmp::kernel::Kernel;
use crate::openmp::region::Region;

/// Whether the kernel works only as an SPMD one, because a region that it starts reads the starter's stack.
pub fn remain_in<'c>(unit: &Unit<'c>, kernel: Kernel<'c>) -> bool {
    let (mut seen, mut pending) = (HashSet::from([kernel.function]), vec![kernel.function]);
    while let Some(function) = pending.pop() {
        if !captured_by(unit, function).is_empty() {
            return true;
        }
        pending.extend(function.instructions().into_iter().filter_map(Value::callee).filter(|&next| seen.insert(next)));
    }
    false
}

/// The stack variables, its own or a caller's, that a function hands to its regions.
fn captured_by<'c>(unit: &Unit<'c>, function: Function<'c>) -> Vec<Value<'c>> {
    let starts = function.instructions().into_iter().filter(|call| call.calls(version::START_PARALLEL));
    let mut pending: Vec<_> =
        starts.filter_map(|call| Region::started_by(unit, call)).flat_map(|region| region.captures()).collect();
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some(object) = pending.pop().map(object_of) {
        if !seen.insert(object) {
            continue;
        }
        if let Some((callee, at)) = object.as_parameter() {
            let calls = Value::from(callee).users().into_iter().filter(|call| call.callee() == Some(callee));
            pending.extend(calls.filter_map(|call| call.operand(at)));
        }
        found.extend(object.when(Op::Alloca));
    }
    found
}

pub fn apply<'c>(unit: &Unit<'c>, sequential: &[Function<'c>]) {
    for &function in sequential {
        let mut total = 0;
        for variable in captured_by(unit, function) {
            // A number is on the stack only with -fopenmp-cuda-mode, which asks for a copy in each thread.
            let moves = |ty: &Type| ty.is_struct_type() || ty.is_array_type() || function.has_attribute("optnone");
            let is_single = variable.operand(0).and_then(Value::as_int) == Some(1);
            let size = variable.allocated_type().filter(moves).map(|ty| unit.size_of(ty));
            let size = size.filter(|&size| is_single && size > 0 && storage::fits_shared_memory(total + size));
            let Some((size, align)) = size.zip(variable.alignment()) else { continue };
            total += size;
            variable.users().into_iter().filter(|&user| is_lifetime_marker(user)).for_each(Value::erase);
            variable.replace_uses_with(storage::own_shared(unit, "team_variable", size, align));
            variable.erase();
        }
    }
}
