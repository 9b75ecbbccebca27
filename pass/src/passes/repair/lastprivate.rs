//! Gives each `lastprivate` variable of an SPMD teams region one home for the team. All releases need this.
//!
//! In SPMD mode every thread runs the teams region, and gets its own copy of the variable. All then race to write back
//! what only one of them has set.
//!
//! ```text
//! %copy = call ptr @__kmpc_alloc_shared(i64 4)              ; in an SPMD teams region, only for lastprivate
//! call void @__kmpc_distribute_static_init_4(..., ptr %is_last, ...)
//! ...
//! if (load %is_last) store (load %copy), ptr %original
//! ```

use crate::analysis::{Pointers, only};
use crate::openmp::lifetime::{manages_storage, start_of_life};
use llvm::{Dominators, Function, FunctionExt, Value};

use crate::gpu::homes::{Home, Lifetime};
use crate::gpu::{Bitcode, Library, homes};
use crate::openmp::calls::StaticInit;
use crate::openmp::private_copy::alignment_for;
use crate::openmp::runtime::{ALLOCATION_ALIGN, allocated_size};
use crate::openmp::worksharing::asks_for_last_iteration;
use crate::openmp::{Model, Runtime};

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let mut regions = model.served_holders(Runtime::DistributeInit.calls(module));
    regions.retain(|&teams| model.kernel_of(teams).is_some_and(|kernel| kernel.spmd));
    let variables: Vec<_> = regions.into_iter().flat_map(lastprivates).collect();
    if variables.is_empty() {
        return false;
    }
    let library = Library::open(module, Bitcode::Team);
    for (variable, size) in variables {
        let align = alignment_for(size).max(ALLOCATION_ALIGN);
        let lifetime = lifetime_before_reduction(variable);
        let teams = variable.function().expect("a call in a function");
        let may_wait = lifetime.is_none() && !Runtime::TeamsReduce.calls_in(teams).is_empty();
        let home = Home::choose(&library, teams, (size, align), may_wait);
        homes::report_team_variables(module, variable, size, home);
        let address = match home {
            Some(Home::Static) => homes::in_shared_memory(&library, size, align),
            Some(Home::Arena(borrowed)) => {
                let ends =
                    variable.users().into_iter().filter(|&user| Runtime::FreeShared.is_called_by(user)).collect();
                homes::in_arena(
                    &library,
                    (size, align),
                    borrowed,
                    &lifetime.unwrap_or(Lifetime { start: variable, ends }),
                )
            }
            None => continue,
        };
        homes::share_team_variable(module, variable, address);
    }
    true
}

/// A team waits for others only as its reduction across teams begins and ends, and the variable is needed in between.
fn lifetime_before_reduction(variable: Value) -> Option<Lifetime> {
    let teams = variable.function()?;
    let (reduction, dominators) = (only(Runtime::TeamsReduce.calls_in(teams))?, Dominators::new(teams));
    let is_later = |user: Value| !manages_storage(user) && dominators.dominates(reduction, user);
    let is_over = !Pointers::derived_from(variable).uses().any(|found| is_later(found.user));
    is_over.then(|| Lifetime { start: start_of_life(&dominators, variable, reduction), ends: vec![reduction] })
}

/// Each variable with its size.
fn lastprivates(teams: Function) -> Vec<(Value, u64)> {
    if !Runtime::DistributeInit.calls_in(teams).into_iter().filter_map(StaticInit::of).any(asks_for_last_iteration) {
        return Vec::new();
    }
    teams.instructions().into_iter().filter_map(|call| Some((call, allocated_size(call)?))).collect()
}
