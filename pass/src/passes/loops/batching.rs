//! Judges whether running several iterations at a time would let more loads overlap.

use itertools::Itertools;
use llvm::{BlockExt, FunctionExt};

use crate::analysis::{SECTIONS_MARKER, is_marker, loads_element, stores_element};
use crate::diagnostics::require;
use crate::openmp::Runtime;
use crate::openmp::worksharing::StaticLoop;

/// A body with more instructions than this before optimisation keeps the GPU busy without being batched.
const MAX_BODY: usize = 400;
/// No load moves above a store that may alias it. With more loads than this, such a batch only costs registers.
const MAX_LOADS_BESIDE_STORE: usize = 4;

pub fn check_pays(work: &StaticLoop) -> Result<(), String> {
    let function = work.fini.function().expect("a call in a function");
    require(!function.has_attribute("optnone"), "its function is not optimised")?;
    let mut code: Vec<_> = work.body.iter().flat_map(|block| block.instructions()).collect();
    require(
        !code.iter().any(|call| call.calls(SECTIONS_MARKER)),
        "its body reduces an array section of run-time length",
    )?;
    code.retain(|&at| !is_marker(at));
    require(code.len() <= MAX_BODY, "its body is long enough to keep the GPU busy")?;
    require(!code.iter().any(|&call| Runtime::Parallel.is_called_by(call)), "its body starts a parallel region")?;

    // The functions that the body itself calls are most often accessors.
    let callees: Vec<_> = code.iter().filter_map(|call| call.callee()).unique().collect();
    code.extend(callees.into_iter().flat_map(FunctionExt::instructions));
    let loads = code.iter().filter(|&&load| loads_element(load)).count();
    if loads > MAX_LOADS_BESIDE_STORE && code.into_iter().any(stores_element) {
        return Err(format!(
            "it stores to an array and loads {loads} elements, and beside a store at most {MAX_LOADS_BESIDE_STORE} pay; \
             reuse loaded values, or move the stores to a loop of their own"
        ));
    }
    Ok(())
}
