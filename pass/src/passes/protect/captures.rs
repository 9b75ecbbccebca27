//! Moves a stack variable that a generic kernel's parallel region could reach to a home that the team shares.
//!
//! Clang has the runtime allocate the variables that a region captures. In all releases it overlooks temporaries, objects
//! passed by value and `firstprivate` structures, so the workers read their own stacks. That goes unnoticed only where
//! OpenMPOpt makes the kernel an SPMD one, in which each thread makes its own copy.

use itertools::Itertools;
use llvm::{BlockExt, Dominators, Emitter, Function, Module, Op, Value};
use remarks::{CAPTURE_NOT_SHARED, NOT_REPAIRED};

use super::heap_homes;
use crate::analysis::{CallGraph, Link, as_store};
use crate::diagnostics::{Reason, Report, Switch, require};
use crate::gpu::homes::{Home, sequential_part};
use crate::gpu::{Library, homes};
use crate::marks::Role;
use crate::openmp::Runtime;
use crate::openmp::captures::{Exposed, exposed_variables};
use crate::openmp::kernel::Kernel;
use crate::openmp::runtime_use::user_callees;

/// Moves the variables of the kernel's functions that lead to a region, and of the `others`. Only this kernel's main thread
/// may run any of them, so that a variable can have a single home. Gives whether none is left on the stack.
pub fn share<'c>(library: &Library<'_, 'c>, kernel: Kernel<'c>, others: impl Iterator<Item = Function<'c>>) -> bool {
    let module = library.module;
    let code = user_callees([kernel.function]);
    let forking = forking(&code);
    let recursive = code.recursive();
    let across_teams = code.functions().filter(|&function| Role::of(function).is_some_and(Role::is_across_teams));
    let waiting = CallGraph::above(across_teams, Link::Call, |edge| code.contains(edge.from));

    let mut all_moved = true;
    for function in others.chain(forking.functions()).unique() {
        let (forks, is_on) = (forking.contains(function), Switch::RepairCaptures.is_on());
        let needs_heap = |exposed: &Exposed| is_on && (exposed.size.is_none() || recursive.contains(&function));
        let (dynamic, fixed): (Vec<_>, Vec<_>) = exposed_variables(module, function).into_iter().partition(needs_heap);
        for exposed in fixed {
            if let Err(reason) = move_to_home(library, function, exposed, waiting.contains(function))
                && forks
            {
                report_left(module, exposed, reason);
                all_moved = false;
            }
        }
        if forks {
            heap_homes::give(library, function, dynamic);
        }
    }
    all_moved
}

/// Moves those of the functions that other files or indirect calls may reach, and of those that they call. Any thread may
/// run these, so their variables go on the heap.
pub fn share_entries<'c>(library: &Library<'_, 'c>, entries: Vec<Function<'c>>) {
    let forking = forking(&user_callees(entries));
    for function in forking.functions().filter(|_| Switch::RepairCaptures.is_on()) {
        heap_homes::give_in_copy(library, function);
    }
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
    require(Switch::RepairCaptures.is_on(), "-warpfold-repair-captures is off")?;
    let size = exposed.size.expect("a variable of constant size");
    let layout = (size, exposed.align);
    let variable = without_prologue(library.module, function, exposed.variable, layout)?;
    let Some(home) = Home::choose(library, function, layout, may_wait) else {
        let text =
            format!("a parallel region can reach a variable of {size} bytes, which is more than a stack holds; map it");
        library.module.report(CAPTURE_NOT_SHARED, homes::first_use(variable), &text);
        return Ok(());
    };
    let address = match home {
        Home::Arena(borrowed) => {
            let lifetime = sequential_part(function);
            // In SPMD mode the others would wait to give the place back, while thread 0 waits for them in the fold.
            if may_wait {
                Emitter::before(library.module, lifetime.start).call(library.keep_generic(), &[]);
            }
            homes::in_arena(library, layout, borrowed, &lifetime, may_wait)
        }
        Home::Static => homes::in_shared_memory(library, size, exposed.align),
    };
    homes::move_capture(library.module, Exposed { variable, ..exposed }, home, address);
    Ok(())
}

fn report_left<'c>(module: &Module<'c>, exposed: Exposed<'c>, reason: Reason) {
    let text =
        format!("variable stays on the main thread's stack, which a generic kernel's regions cannot read: {reason}");
    module.report(NOT_REPAIRED, homes::first_use(exposed.variable), &text);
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
