//! Finds the private copies of a reduction across teams that an SPMD kernel must keep once for each team.
//!
//! In SPMD mode every thread runs the teams region, and in all releases clang gives each its own copy of the variable.
//! Only thread 0's copy counts, so what a parallel region's other threads write to theirs is lost.
//!
//! ```text
//! #pragma omp target teams reduction(+ : count)
//! #pragma omp parallel
//! #pragma omp atomic
//!   count++;
//! ```

use std::collections::HashMap;

use itertools::Itertools;
use llvm::{Function, FunctionExt, Op, Value};

use super::plan::Plan;
use crate::analysis::{Access, Pointers, Use, object_of, reachable};
use crate::diagnostics::Switch;
use crate::gpu::homes::Home;
use crate::gpu::{Library, Purpose, homes};
use crate::openmp::Model;
use crate::openmp::private_copy::{Construction, PrivateCopy};
use crate::openmp::reduction::Reduction;
use crate::openmp::region::{FIRST_CAPTURE, Region};
use crate::openmp::sections::is_section;

/// Decides where each such copy goes, and gives those that move to shared memory. On the object path, the team's slot is
/// a place that all threads can reach.
pub fn plan<'a, 'c>(
    library: &Library<'_, 'c>,
    model: &Model<'_, 'c>,
    plans: &mut [Plan<'a, 'c>],
) -> Vec<&'a PrivateCopy<'c>> {
    let module = library.module;
    let by_function = model.reductions().into_group_map_by(|reduction| reduction.function());
    let mut moved = Vec::new();
    for plan in plans.iter_mut().filter(|plan| plan.kernel().is_some_and(|kernel| kernel.spmd)) {
        let teams = plan.reduction.function();
        let regions = Region::all_in(module, teams);
        let candidates = plan.reduction.copies.iter().filter(|copy| {
            copy.address.is(Op::Alloca) && !is_section(copy.address) && Switch::RepairTeamVariables.is_on()
        });
        let updated: Vec<_> = candidates
            .filter(|copy| regions.iter().flatten().any(|region| updates(region, &by_function, copy)))
            .collect();

        let size = updated.iter().map(|copy| copy.size).sum();
        let fits = !plan.has_objects() && (size == 0 || library.grant_shared(teams, Purpose::Scratch, size));
        let has_slot = !fits && plan.try_object_path("the team's threads share more than shared memory has room for");
        plan.team_shared = !updated.is_empty() || (has_slot && regions.iter().all(Option::is_some));
        if !has_slot && size > 0 {
            homes::report_team_variables(module, plan.reduction.call, size, fits.then_some(Home::Static));
        }
        if fits {
            moved.extend(updated);
        }
    }
    moved
}

/// Whether the region may use the team's copy other than as the original of its own reductions, which thread 0 folds into.
fn updates<'c>(
    region: &Region<'c>,
    reductions: &HashMap<Function<'c>, Vec<&Reduction<'c>>>,
    copy: &PrivateCopy<'c>,
) -> bool {
    let code = region.code();
    let inner = reductions.get(&code);
    // Until thread 0 has folded into its copy, an initializer finds the same value in any.
    let folds: Vec<_> = inner.into_iter().flatten().map(|reduction| reduction.after).collect();
    let after_fold = reachable(&folds, |_| false);
    let belongs_to = |reduction: &Reduction<'c>, user: Value<'c>| {
        let initialises = reduction.copies.iter().any(|copy| copy.construction == Construction::Initializer(user));
        reduction.folds_in(user) || (initialises && user.block().is_some_and(|block| !after_fold.contains(&block)))
    };
    let is_harmless = |found: Use<'c>| {
        matches!(found.access, Access::Compare | Access::Marker)
            || found.user.is(Op::PtrToInt)
            || inner.is_some_and(|inner| inner.iter().any(|reduction| belongs_to(reduction, found.user)))
    };
    let captures = region.captures().into_iter().zip(code.parameters().split_off(FIRST_CAPTURE));
    let mut parameters =
        captures.filter(|&(value, _)| object_of(value) == copy.address).map(|(_, parameter)| parameter);
    parameters.any(|parameter| inner.is_none() || !Pointers::derived_from(parameter).uses().all(is_harmless))
}
