//! The sequential part of a generic kernel: the code around its parallel regions, which one thread of each team runs.

mod captured;
mod guard;
mod isolate;
mod narrow;

use std::collections::HashSet;

use llvm::{Function, FunctionExt, Linkage, Module, Value};

pub use self::captured::exposed;
pub use self::isolate::isolate;
use crate::gpu::Library;
use crate::openmp::kernel::Kernel;
use crate::openmp::region::{Region, is_provided};
use crate::openmp::writes::WriteAnalysis;

/// Lets the regions that lead to these functions reach the variables of the code that starts them.
pub fn share_captures<'c>(library: &Library<'_, 'c>, functions: &[Function<'c>]) {
    captured::apply(library, &leading_to(library.module, functions));
}

/// Works round the faults of LLVM that would spoil the results of a kernel that stays generic for now.
pub fn repair<'c>(library: &Library<'_, 'c>, kernel: Kernel<'c>) {
    let own: Vec<_> = isolate::callees(&[kernel.function]).into_iter().filter(|&f| is_sequential(f)).collect();
    // From here on only this kernel's main thread runs any of the code, so a variable can have a single home.
    isolate(&[kernel.function]);
    let code = isolate::callees(&[kernel.function]);
    let mut forking = captured::forking(&code);
    let recursive: Vec<_> = forking.extract_if(.., |&mut function| captured::is_recursive(function)).collect();
    captured::apply(library, &forking);
    // Such a kernel works only if every thread runs its sequential code, and so fills its own stack.
    let needs_spmd = forking.into_iter().chain(recursive).any(|function| !exposed(function).is_empty());
    guard::apply(library, &own, needs_spmd);
    narrow::apply(library.module, kernel);
}

/// The generic kernels among `others` whose sequential code calls a function that writes, and that `changed` use too.
/// What OpenMPOpt makes of those depends on that function's other callers, so they need the repairs as well.
pub fn sharing_code<'c>(others: &[Function<'c>], changed: &[Function<'c>]) -> Vec<Kernel<'c>> {
    let (mut used, mut pending) = (HashSet::new(), changed.to_vec());
    while let Some(function) = pending.pop() {
        if !is_provided(&function.name()) && used.insert(function) {
            let operands = function.instructions().into_iter().flat_map(Value::operands);
            pending.extend(operands.filter_map(Value::as_function));
        }
    }
    let mut analysis = WriteAnalysis::default();
    let mut is_affected = |kernel: &Kernel<'c>| {
        let mut shared = isolate::callees(&[kernel.function]).into_iter().filter(|callee| used.contains(callee));
        shared.any(|callee| analysis.of(callee.instructions()).leave_function())
    };
    others.iter().copied().filter_map(Kernel::running).filter(|kernel| !kernel.spmd && is_affected(kernel)).collect()
}

/// The sequential code that leads to these functions.
fn leading_to<'c>(module: &Module<'c>, functions: &[Function<'c>]) -> Vec<Function<'c>> {
    let (mut seen, mut pending, mut found) = (HashSet::new(), functions.to_vec(), Vec::new());
    while let Some(function) = pending.pop() {
        if !seen.insert(function) {
            continue;
        }
        let callers = function.direct_calls().into_iter();
        pending.extend(
            callers.chain(Region::around(module, function).map(|region| region.call)).filter_map(Value::function),
        );
        if is_sequential(function) {
            found.push(function);
        }
    }
    found
}

/// Whether nothing but the main thread of one generic kernel runs this function.
fn is_sequential(function: Function) -> bool {
    let is_kernel = || function.instructions().iter().any(|call| call.calls("__kmpc_target_init"));
    !is_provided(&function.name())
        && Kernel::running(function).is_some_and(|kernel| !kernel.spmd)
        && (is_kernel()
            || (function.get_linkage() == Linkage::Internal
                && Value::from(function).users().into_iter().filter_map(Value::function).all(is_sequential)))
}
