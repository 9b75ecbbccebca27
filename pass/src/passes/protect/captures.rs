//! Moves a stack variable that a generic kernel's parallel region could reach to a home that the team shares.
//!
//! Clang has the runtime allocate the variables that a region captures. In all releases it overlooks temporaries, objects
//! passed by value and `firstprivate` structures, so the workers read their own stacks. That goes unnoticed only where
//! OpenMPOpt makes the kernel an SPMD one, in which each thread makes its own copy.

use itertools::Itertools;
use llvm::{BlockExt, Dominators, Emitter, Function, FunctionExt, Module, Op, Value};
use remarks::{CAPTURE_NOT_SHARED, NOT_REPAIRED};

use crate::analysis::{CallGraph, Link, as_store};
use crate::diagnostics::{Reason, Report, Switch, require};
use crate::gpu::homes::{Home, Lifetime};
use crate::gpu::{Hook, Hooks, Library, homes};
use crate::marks::Role;
use crate::openmp::Runtime;
use crate::openmp::captures::{Exposed, exposed_variables};
use crate::openmp::kernel::Kernel;
use crate::openmp::runtime::allocated_size;
use crate::openmp::runtime_use::user_callees;
use crate::openmp::scope::could_call;

/// Moves the variables of the kernel's functions that lead to a region, and of the `others`. Only this kernel's main thread
/// may run any of them, so that a variable can have a single home. Gives whether no region can reach a stack any more.
pub fn share<'c>(
    library: &Library<'_, 'c>,
    kernel: Kernel<'c>,
    others: impl Iterator<Item = Function<'c>>,
    mode_matters: bool,
) -> bool {
    let module = library.module;
    let code = user_callees([kernel.function]);
    let forking = forking(&code);
    let recursive = code.recursive();
    let may_wait = code.functions().filter_map(Role::of).any(Role::is_across_teams);
    // The heap keeps a kernel generic. So does a variable that the runtime allocates for each call.
    let mut recursive_code = recursive.iter().flat_map(|function| function.instructions());
    let prefers_spmd = mode_matters && recursive_code.all(|at| allocated_size(at).is_none());

    let mut all_moved = true;
    for function in others.chain(forking.functions()).unique() {
        for exposed in exposed_variables(module, function) {
            let outcome = match (recursive.contains(&function), forking.contains(function)) {
                (false, _) => move_to_home(library, function, exposed, may_wait),
                (true, true) if prefers_spmd => Err("its function is recursive"),
                (true, true) => move_to_heap(library, function, exposed),
                (true, false) => continue,
            };
            if let Err(reason) = outcome
                && forking.contains(function)
            {
                report_left(module, function, exposed, reason);
                all_moved = false;
            }
        }
    }
    all_moved
}

/// The same for the functions that the `kernels` may reach by indirect calls, and those that they call. Any thread may run
/// these, so a variable goes on the heap, and only when a main thread does.
pub fn share_behind_pointers<'c>(library: &Library<'_, 'c>, kernels: &[Kernel<'c>], targets: &[Function<'c>]) {
    let module = library.module;
    let sequential = || user_callees(kernels.iter().map(|kernel| kernel.function));
    let calls_one = |function: Function<'c>| function.instructions().into_iter().any(|call| could_call(call, targets));
    if targets.is_empty() || !sequential().functions().any(calls_one) {
        return;
    }
    for function in forking(&user_callees(targets.iter().copied())).functions() {
        for exposed in exposed_variables(module, function) {
            if let Err(reason) = move_to_heap(library, function, exposed) {
                report_left(module, function, exposed, reason);
            }
        }
    }
}

/// Gives a variable a place for each call that a main thread makes of its function.
fn move_to_heap<'c>(library: &Library<'_, 'c>, function: Function<'c>, exposed: Exposed<'c>) -> Result<(), Reason> {
    let (module, size) = (library.module, movable_size(exposed)?);
    let entry = |name| library.out_of_line(name, || Hooks::from([(Hook::IsSpmd, library.is_spmd())]));
    let at_entry = Emitter::at_entry(module, function);
    let stack = at_entry.alloca(module.int_type(8).array_type(size as u32), exposed.align);
    let block = at_entry.alloca(module.pointer_type(), 8);
    let lifetime = sequential_part(function);
    let arguments = [stack, module.i64(size), module.i64(exposed.align), block];
    let address = Emitter::before(module, lifetime.start).call(entry("heap_home"), &arguments);
    lifetime.ends.iter().for_each(|&end| _ = Emitter::before(module, end).call(entry("free_home"), &[block]));
    homes::move_capture(module, exposed, Home::Arena(None), address);
    Ok(())
}

fn movable_size(exposed: Exposed) -> Result<u64, Reason> {
    require(Switch::RepairCaptures.is_on(), "-warpfold-repair-captures is off")?;
    exposed.size.ok_or("its size is not a constant above 0")
}

/// The functions of this code that lead to the start of a region.
fn forking<'c>(code: &CallGraph<'c>) -> CallGraph<'c> {
    let starters = code.functions().filter(|&function| !Runtime::Parallel.calls_in(function).is_empty());
    CallGraph::above(starters, Link::Call, |edge| code.contains(edge.from))
}

fn move_to_home<'c>(
    library: &Library<'_, 'c>,
    function: Function<'c>,
    exposed: Exposed<'c>,
    may_wait: bool,
) -> Result<(), Reason> {
    let size = movable_size(exposed)?;
    let layout = (size, exposed.align);
    let variable = without_prologue(library.module, function, exposed.variable, layout)?;
    let home = Home::choose(library, function, layout, may_wait)
        .ok_or("it is too large for a kernel that reduces across teams")?;
    let address = match home {
        Home::Arena(borrowed) => homes::in_arena(library, layout, borrowed, &sequential_part(function)),
        Home::Static => homes::in_shared_memory(library, size, exposed.align),
    };
    homes::move_capture(library.module, Exposed { variable, ..exposed }, home, address);
    Ok(())
}

fn report_left<'c>(module: &Module<'c>, function: Function<'c>, exposed: Exposed<'c>, reason: Reason) {
    let at = homes::first_use(exposed.variable);
    // Optimised, the kernel most often becomes an SPMD one, and is right.
    if exposed.is_captured
        && exposed.size.is_some()
        && function.has_attribute("optnone")
        && Switch::RepairCaptures.is_on()
    {
        let text = format!(
            "a parallel region will read a wrong value of a variable that clang keeps on the main thread's stack, \
             and it cannot be moved: {reason}; map it or pass a pointer to it"
        );
        module.report(CAPTURE_NOT_SHARED, at, &text);
    } else {
        let text = format!(
            "variable stays on the main thread's stack, which a generic kernel's regions cannot read: {reason}"
        );
        module.report(NOT_REPAIRED, at, &text);
    }
}

/// Gives a variable that only a main thread uses, with the same value. Workers run a kernel's prologue too, and a late
/// one would overwrite what the main thread has stored since.
fn without_prologue<'c>(
    module: &Module<'c>,
    function: Function<'c>,
    variable: Value<'c>,
    (size, align): (u64, u64),
) -> Result<Value<'c>, Reason> {
    let Some(init) = Runtime::TargetInit.calls_in(function).first().copied() else { return Ok(variable) };
    require(init.block().is_some_and(|block| block.successors().len() == 2), "its kernel was optimised already")?;
    let (start, dominators) = (sequential_part(function).start, Dominators::new(function));
    let is_within = |&user: &Value<'c>| user == start || dominators.dominates(start, user);
    let (within, early): (Vec<_>, Vec<_>) = variable.users().into_iter().partition(is_within);
    if early.is_empty() && variable.is(Op::Alloca) {
        return Ok(variable);
    }
    let is_access = |user: Value<'c>| user.is(Op::Load) || as_store(user).is_some_and(|(value, _)| value != variable);
    require(early.into_iter().all(is_access), "workers take its address too")?;
    let copy = Emitter::at_entry(module, function).alloca(module.int_type(8).array_type(size as u32), align);
    within.into_iter().for_each(|user| user.replace_operand(variable, copy));
    Emitter::before(module, start).copy_bytes(copy, variable, size, align);
    Ok(copy)
}

/// The part of a function that only a main thread runs.
fn sequential_part(function: Function) -> Lifetime {
    let code = function.instructions();
    let (start, ends) = match Runtime::TargetInit.calls_in(function).first() {
        Some(init) => (
            init.block().and_then(|block| block.successors().first()?.instructions().first().copied()),
            Runtime::TargetDeinit.calls_in(function),
        ),
        None => (
            code.iter().copied().find(|at| !at.is(Op::Alloca)),
            code.into_iter().filter(|at| at.is(Op::Return)).collect(),
        ),
    };
    Lifetime { start: start.expect("a function with code"), ends }
}
