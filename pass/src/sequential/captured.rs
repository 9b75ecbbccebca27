//! Moves a stack variable that a generic kernel's parallel region reads to shared memory.
//!
//! Clang forgets to do so for a `firstprivate` structure of a teams region, and the workers then read their own stacks.
//! Optimised kernels become SPMD ones, where each thread makes its own copy, so only unoptimised code is changed.

use std::collections::HashSet;

use crate::device::storage;
use crate::ir::{Function, FunctionExt, Unit, Value, version};
use crate::openmp::flow::{is_lifetime_marker, object_of};
use crate::openmp::region::Region;

pub fn apply<'c>(unit: &Unit<'c>, sequential: &[Function<'c>]) {
    for function in sequential.iter().filter(|function| function.has_attribute("optnone")) {
        let starts = function.instructions().into_iter().filter(|call| call.calls(version::START_PARALLEL));
        let captures = starts.filter_map(|call| Region::started_by(unit, call)).flat_map(|region| region.captures());
        let mut seen = HashSet::new();
        let variables: Vec<_> = captures.map(object_of).filter(|&variable| seen.insert(variable)).collect();
        for variable in variables {
            let is_single = variable.operand(0).and_then(Value::as_int) == Some(1);
            let size = variable.allocated_type().map(|ty| unit.size_of(ty));
            let size = size.filter(|&size| is_single && size > 0 && storage::fits_shared_memory(size));
            let Some((size, align)) = size.zip(variable.alignment()) else { continue };
            variable.users().into_iter().filter(|&user| is_lifetime_marker(user)).for_each(Value::erase);
            variable.replace_uses_with(storage::own_shared(unit, "team_variable", size, align));
            variable.erase();
        }
    }
}
