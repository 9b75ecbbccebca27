//! Runs parallel regions without the OpenMP runtime, where their team is known: one thread, or the whole block.
//!
//! [`questions`] lists what a region's code asks of the runtime, through any depth of calls. [`answers`] makes copies
//! of those functions that no longer ask. The originals never change, so other callers are not affected.

mod answers;
mod barriers;
mod direct;
mod isolate;
mod kernel;
mod nested;
mod questions;

use std::collections::HashSet;

use self::answers::Answers;
pub use self::answers::call_region;
pub use self::barriers::use_team_barrier;
use self::kernel::DirectKernel;
pub use self::nested::{Reductions, call_nested};
use self::questions::Survey;
use crate::device::{Library, Purpose};
use crate::ir::{Function, FunctionExt, Value, version};
use crate::openmp::kernel::Kernel;
use crate::options::Switch;
use crate::remarks::Remark;
use crate::sequential;

const TEAMS_TREE: &str = "__warpfold_reduce_teams_by_tree";

/// Starts the regions of each generic kernel that leads to these functions directly, or else repairs its sequential
/// code. Handles to the functions do not outlive this.
pub fn finish_kernels<'c>(library: &Library<'_, 'c>, functions: &[Function<'c>], remark: Remark) {
    let unit = library.unit;
    sequential::share_captures(library, functions);
    let mut survey = Survey::new(unit, Reductions::Replaced);
    let (leading, mut inits) = (leading_to(functions.iter().copied()), unit.calls_of("__kmpc_target_init"));
    inits.retain(|&init| is_in(init, &leading));
    let mut kernels = Vec::new();
    if Switch::DirectTeams.is_on() {
        kernels.extend(inits.iter().filter_map(|&init| DirectKernel::recognise(&mut survey, init)));
        kernels.retain(|found| library.grant_shared(found.kernel.function, Purpose::Variables, found.shared_bytes));
    }
    let direct: HashSet<_> = kernels.iter().flat_map(|kernel| kernel.sequential.iter().copied()).collect();
    sequential::repair(library, functions, &direct);

    let mut answers = Answers::new(&survey, Some(library));
    for kernel in &kernels {
        for &start in &kernel.starts {
            unit.report(remark, start, "teams region starts this parallel region without the OpenMP runtime");
        }
        direct::apply(library, &mut answers, kernel);
    }
    answers.finish();

    // In a generic kernel, too, thread 0 alone reduces across teams.
    let spmd =
        inits.iter().filter_map(|init| init.function()).filter(|&body| Kernel::running(body).is_some_and(|k| k.spmd));
    let trees = unit.module.get_functions().filter(|function| function.name().starts_with(TEAMS_TREE));
    isolate::isolate(&spmd.chain(trees).collect::<Vec<_>>());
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
