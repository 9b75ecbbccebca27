//! What the GPU that a function is compiled for can do.

use llvm::release::HAS_ACQUIRE_LOADS;
use llvm::{AttributeLoc, Function, Value};

/// The first architecture on which a thread can wait for another of its warp.
const INDEPENDENT_THREADS: u32 = 70;

/// 90 for `sm_90a`.
fn number(function: Function) -> Option<u32> {
    let cpu = function.get_string_attribute(AttributeLoc::Function, "target-cpu")?;
    cpu.get_string_value().to_str().ok()?.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic).parse().ok()
}

pub fn is_old_device(at: Value) -> bool {
    at.function().and_then(number).is_some_and(|number| number < INDEPENDENT_THREADS)
}

/// Whether the back end knows fences, and loads and stores that are more than relaxed.
pub fn can_select_orderings(at: Value) -> bool {
    HAS_ACQUIRE_LOADS && !is_old_device(at)
}
