//! Starts a region that only scans without the OpenMP runtime, which saves most of a short row's barriers and registers.

use crate::device::{Binding, Library};
use crate::ir::{Function, FunctionExt, Value};
use crate::openmp::region::RuntimeUse;
use crate::sequential::lone_region::LoneRegion;

fn is_own(call: &Value) -> bool {
    call.callee_name().starts_with("__warpfold_")
}

/// The teams region around a function whose scans have been replaced. `operations` are the user's code that they call.
pub fn find<'c>(
    library: &Library<'_, 'c>,
    function: Function<'c>,
    operations: &[Function<'c>],
) -> Option<LoneRegion<'c>> {
    let mut runtime = RuntimeUse::default();
    let mut known = function.instructions();
    known.retain(|call| is_own(call) || call.calls("__kmpc_barrier"));
    if operations.iter().chain([&function]).any(|&code| runtime.reaches_runtime(code, &known)) {
        return None;
    }
    LoneRegion::around(library.unit, function, &mut runtime)
}

/// Tells the scans of the function that their team is the block.
pub fn use_whole_block<'c>(library: &Library<'_, 'c>, function: Function<'c>) {
    let (general, whole) = (library.team_hooks(false), library.team_hooks(true));
    let steps = function.instructions().into_iter().filter(is_own).filter_map(Value::callee);
    for call in steps.flat_map(FunctionExt::instructions) {
        for (hook, binding) in &general {
            if let (Binding::Function(old), Binding::Function(new)) = (*binding, whole[hook]) {
                call.replace_operand(old.into(), new.into());
            }
        }
    }
}
