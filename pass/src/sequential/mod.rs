//! The sequential part of a generic kernel: the code around its parallel regions, which one thread of each team runs.

mod captured;
mod guard;
mod narrow;

use std::collections::HashSet;

use inkwell::module::Linkage;

pub use self::captured::exposed;
use crate::device::Library;
use crate::ir::{Function, FunctionExt, Unit, Value};
use crate::openmp::kernel::Kernel;
use crate::openmp::region::Region;

/// Lets the regions that lead to these functions reach the variables of the code that starts them.
pub fn share_captures<'c>(library: &Library<'_, 'c>, functions: &[Function<'c>]) {
    captured::apply(library, &leading_to(library.unit, functions).0);
}

/// Works round the faults of LLVM that would spoil the results of the reductions or scans in these functions.
/// Code in `except` is about to leave the generic mode.
pub fn repair<'c>(library: &Library<'_, 'c>, functions: &[Function<'c>], except: &HashSet<Function<'c>>) {
    let (mut sequential, path) = leading_to(library.unit, functions);
    sequential.retain(|function| !except.contains(function));
    guard::apply(library, &sequential, &path);
    narrow::apply(library.unit, &sequential);
}

/// The sequential code that leads to these functions, and all code that does.
fn leading_to<'c>(unit: &Unit<'c>, functions: &[Function<'c>]) -> (Vec<Function<'c>>, HashSet<Function<'c>>) {
    let (mut seen, mut pending, mut found) = (HashSet::new(), functions.to_vec(), Vec::new());
    while let Some(function) = pending.pop() {
        if !seen.insert(function) {
            continue;
        }
        let callers = function.direct_calls().into_iter();
        pending.extend(
            callers.chain(Region::around(unit, function).map(|region| region.call)).filter_map(Value::function),
        );
        if is_sequential(function) {
            found.push(function);
        }
    }
    (found, seen)
}

/// Whether nothing but the main thread of one generic kernel runs this function.
fn is_sequential(function: Function) -> bool {
    let is_kernel = || function.instructions().iter().any(|call| call.calls("__kmpc_target_init"));
    Kernel::running(function).is_some_and(|kernel| !kernel.spmd)
        && (is_kernel()
            || (function.get_linkage() == Linkage::Internal
                && Value::from(function).users().into_iter().filter_map(Value::function).all(is_sequential)))
}
