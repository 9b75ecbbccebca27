//! Runs parallel regions without the OpenMP runtime, where their team is known: one thread, or the whole block.
//!
//! [`questions`] lists what a region's code asks of the runtime, through any depth of calls. [`answers`] makes copies
//! of those functions that no longer ask. The originals never change, so other callers are not affected.

mod answers;
mod barriers;
mod direct;
mod kernel;
mod nested;
mod questions;

use std::collections::HashSet;

use llvm::{Function, FunctionExt, Value};
use remarks::Remark;

use self::answers::Answers;
pub use self::answers::call_region;
pub use self::barriers::use_team_barrier;
use self::kernel::DirectKernel;
pub use self::nested::{Reductions, call_nested};
use self::questions::Survey;
use crate::diagnostics::{Report, Switch};
use crate::gpu::{ACROSS_TEAMS, Library, Purpose};
use crate::openmp::kernel::Kernel;
use crate::openmp::version;
use crate::passes::sequential;

/// Starts the regions of each generic kernel that leads to these functions directly, or else repairs its sequential
/// code. Handles to the functions do not outlive this.
pub fn finish_kernels<'c>(library: &Library<'_, 'c>, functions: &[Function<'c>], remark: Remark) {
    let module = library.module;
    sequential::share_captures(library, functions);
    let mut survey = Survey::new(module, Reductions::Replaced);
    let (leading, mut inits) = (leading_to(functions.iter().copied()), module.calls_of("__kmpc_target_init"));
    let others: Vec<_> = inits.extract_if(.., |&mut init| !is_in(init, &leading)).collect();
    let bodies = |inits: &[Value<'c>]| inits.iter().filter_map(|init| init.function()).collect::<Vec<_>>();
    let neighbours = sequential::sharing_code(&bodies(&others), &bodies(&inits));
    let mut kernels = Vec::new();
    if Switch::DirectTeams.is_on() {
        kernels.extend(inits.iter().filter_map(|&init| DirectKernel::recognise(&mut survey, init)));
        kernels.retain(|found| library.grant_shared(found.kernel.function, Purpose::Variables, found.shared_bytes));
    }
    let mut answers = Answers::new(&survey, Some(library));
    for kernel in &kernels {
        for &start in &kernel.starts {
            module.report(remark, start, "teams region starts this parallel region without the OpenMP runtime");
        }
        direct::apply(library, &mut answers, kernel);
    }
    answers.finish();

    let all = inits.iter().filter_map(|init| Kernel::running(init.function()?));
    let (spmd, generic): (Vec<_>, Vec<_>) = all.partition(|kernel| kernel.spmd);
    generic.into_iter().chain(neighbours).for_each(|kernel| sequential::repair(library, kernel));
    // In a generic kernel, too, thread 0 alone reduces across teams.
    let across_teams = module.get_functions().filter(|function| function.name().starts_with(ACROSS_TEAMS));
    sequential::isolate(&spmd.iter().map(|kernel| kernel.function).chain(across_teams).collect::<Vec<_>>());
}

fn is_in<'c>(instruction: Value<'c>, functions: &HashSet<Function<'c>>) -> bool {
    instruction.function().is_some_and(|function| functions.contains(&function))
}

/// These functions, and all that call them or start them as a region, at any depth.
fn leading_to<'c>(functions: impl IntoIterator<Item = Function<'c>>) -> HashSet<Function<'c>> {
    let (mut found, mut pending) = (HashSet::new(), Vec::from_iter(functions));
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            let runs = |call: &Value<'c>| call.callee() == Some(function) || call.calls(version::START_PARALLEL);
            pending.extend(Value::from(function).users().into_iter().filter(runs).filter_map(Value::function));
        }
    }
    found
}
