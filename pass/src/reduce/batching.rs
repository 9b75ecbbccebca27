//! Judges whether running several iterations at a time would let more loads overlap.

use std::collections::HashSet;

use crate::ir::{BlockExt, FunctionExt, Op, Value, version};
use crate::openmp::flow::{as_store, is_marker, loaded_from, object_of};
use crate::openmp::loops::StaticLoop;

/// A body with more instructions than this before optimisation keeps the GPU busy without being batched.
const MAX_BODY: usize = 400;
/// No load moves above a store that may alias it. With more loads than this, such a batch only costs registers.
const MAX_LOADS_BESIDE_STORE: usize = 4;

/// Whether the address is that of an array element with a computed index, outside the function's stack.
fn is_element(address: Value) -> bool {
    address.is(Op::GetElementPtr)
        && !address.operands()[1..].iter().all(|index| index.is_constant())
        && !object_of(address).is(Op::Alloca)
}

pub fn pays(work: &StaticLoop) -> bool {
    let mut code: Vec<_> = work.body.iter().flat_map(|block| block.instructions()).filter(|&i| !is_marker(i)).collect();
    if code.len() > MAX_BODY || code.iter().any(|call| call.calls(version::START_PARALLEL)) {
        return false;
    }
    let callees: HashSet<_> = code.iter().filter_map(|call| call.callee()).collect();
    code.extend(callees.into_iter().flat_map(FunctionExt::instructions));
    let loads = code.iter().filter(|&&load| loaded_from(load).is_some_and(is_element)).count();
    loads <= MAX_LOADS_BESIDE_STORE || !code.into_iter().filter_map(as_store).any(|(_, to)| is_element(to))
}
