//! Judges whether running several iterations at a time would let more loads overlap.

use std::collections::HashSet;

use llvm::{BlockExt, FunctionExt};

use crate::analysis::{is_marker, loads_element, stores_element};
use crate::openmp::loops::StaticLoop;
use crate::openmp::version;

/// A body with more instructions than this before optimisation keeps the GPU busy without being batched.
const MAX_BODY: usize = 400;
/// No load moves above a store that may alias it. With more loads than this, such a batch only costs registers.
const MAX_LOADS_BESIDE_STORE: usize = 4;

pub fn pays(work: &StaticLoop) -> bool {
    let mut code: Vec<_> = work.body.iter().flat_map(|block| block.instructions()).filter(|&i| !is_marker(i)).collect();
    if code.len() > MAX_BODY || code.iter().any(|call| call.calls(version::START_PARALLEL)) {
        return false;
    }
    let callees: HashSet<_> = code.iter().filter_map(|call| call.callee()).collect();
    code.extend(callees.into_iter().flat_map(FunctionExt::instructions));
    let loads = code.iter().filter(|&&load| loads_element(load)).count();
    loads <= MAX_LOADS_BESIDE_STORE || !code.into_iter().any(stores_element)
}
