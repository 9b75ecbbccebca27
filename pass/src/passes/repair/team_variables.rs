//! Gives the variables that an SPMD kernel's threads must share one home for the team. All releases need this.
//!
//! In SPMD mode every thread runs the teams region, and gets its own copy of each. What is [`handed_over`] is then lost,
//! and for `lastprivate` all threads race to write back what only one of them has set:
//!
//! ```text
//! %copy = call ptr @__kmpc_alloc_shared(i64 4)              ; in an SPMD teams region, only for lastprivate
//! call void @__kmpc_distribute_static_init_4(..., ptr %is_last, ...)
//! ...
//! if (load %is_last) store (load %copy), ptr %original
//! ```

use itertools::Itertools;
use llvm::{Block, BlockExt, Dominators, Emitter, Function, FunctionExt, Module, Op, Value};
use remarks::TEAM_VARIABLE_SHARED;

use super::handed_over;
use crate::analysis::{Pointers, as_store, branch_condition, loaded_from, only};
use crate::diagnostics::Report;
use crate::gpu::homes::{Home, Lifetime};
use crate::gpu::{Bitcode, Library, barrier, homes};
use crate::openmp::calls::StaticInit;
use crate::openmp::lifetime::{manages_storage, start_of_life};
use crate::openmp::private_copy::{alignment_for, writes_to};
use crate::openmp::region::Region;
use crate::openmp::runtime::{ALLOCATION_ALIGN, allocated_size};
use crate::openmp::worksharing::asks_for_last_iteration;
use crate::openmp::{Model, Runtime};

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let mut regions = model.holders(Runtime::DistributeInit.calls(module));
    regions.retain(|&teams| model.kernel_of(teams).is_some_and(|kernel| kernel.spmd));
    let others = model.kernels().iter().filter(|kernel| kernel.spmd).flat_map(|&it| handed_over::find(module, it));
    let variables: Vec<_> = regions.iter().flat_map(|&it| lastprivates(module, it)).chain(others).unique().collect();
    let arrays: Vec<_> = regions.into_iter().flat_map(of_run_time_size).collect();
    if variables.is_empty() && arrays.is_empty() {
        return false;
    }
    for array in arrays {
        let text =
            "array of run-time length that belongs to the team, which clang copies for each thread, is thread 0's";
        module.report(TEAM_VARIABLE_SHARED, array, text);
        share(module, array, homes::allocated_by_thread_zero(module, array));
    }
    let library = Library::open(module, Bitcode::Team);
    for (variable, size) in variables {
        let variable = after_start(module, variable, size);
        let align = alignment_for(size).max(ALLOCATION_ALIGN);
        let lifetime = lifetime_before_reduction(variable);
        let teams = variable.function().expect("a call in a function");
        let may_wait = lifetime.is_none() && !Runtime::TeamsReduce.calls_in(teams).is_empty();
        let home = Home::choose(&library, teams, (size, align), may_wait);
        homes::report_team_variables(module, variable, size, home);
        let address = match home {
            Some(Home::Static) => homes::in_shared_memory(&library, size, align),
            Some(Home::Arena(borrowed)) => {
                let lifetime = lifetime.unwrap_or_else(|| whole_lifetime(teams, variable));
                homes::in_arena(&library, (size, align), borrowed, &lifetime, may_wait)
            }
            None => continue,
        };
        share(module, variable, address);
    }
    true
}

fn share<'c>(module: &Module<'c>, variable: Value<'c>, home: Value<'c>) {
    // Every thread may read it back, as when a loop finds a counter's last value.
    for write in writes_to(variable) {
        barrier(&Emitter::before(module, write));
        barrier(&Emitter::before(module, write.next().expect("not a terminator")));
    }
    homes::share_team_variable(module, variable, home);
}

/// A kernel stores its parameters before it can claim a home. The variable that takes over from there gets a copy.
fn after_start<'c>(module: &Module<'c>, variable: Value<'c>, size: u64) -> Value<'c> {
    let function = variable.function().expect("an instruction");
    let (Some(init), Some(ty)) = (only(Runtime::TargetInit.calls_in(function)), variable.allocated_type()) else {
        return variable;
    };
    let dominators = Dominators::new(function);
    let (later, earlier): (Vec<_>, Vec<_>) =
        variable.users().into_iter().partition(|&it| dominators.dominates(init, it));
    if earlier.is_empty() {
        return variable;
    }
    let successor = Emitter::at_entry(module, function).alloca(ty, alignment_for(size));
    later.into_iter().for_each(|user| user.replace_operand(variable, successor));
    let emit = Emitter::before(module, homes::sequential_part(function).start);
    emit.copy_bytes(successor, variable, size, 1);
    // What was a reference on the host is one to the parameter here.
    for (_, reference) in earlier.into_iter().filter_map(as_store).filter(|&(stored, _)| stored == variable) {
        emit.store(successor, reference);
    }
    successor
}

fn whole_lifetime<'c>(teams: Function<'c>, variable: Value<'c>) -> Lifetime<'c> {
    if variable.is(Op::Alloca) {
        return homes::sequential_part(teams);
    }
    let ends = variable.users().into_iter().filter(|&user| Runtime::FreeShared.is_called_by(user)).collect();
    Lifetime { start: variable, ends }
}

/// A team waits for others only as its reduction across teams begins and ends, and the variable is needed in between.
fn lifetime_before_reduction(variable: Value) -> Option<Lifetime> {
    let teams = variable.function()?;
    let (reduction, dominators) = (only(Runtime::TeamsReduce.calls_in(teams))?, Dominators::new(teams));
    let is_later = |user: Value| !manages_storage(user) && dominators.dominates(reduction, user);
    let is_over = !Pointers::derived_from(variable).uses().any(|found| is_later(found.user));
    is_over.then(|| Lifetime { start: start_of_life(&dominators, variable, reduction), ends: vec![reduction] })
}

/// The variables in which a teams region's loops with `lastprivate` learn that they ran the last iteration.
fn last_flags(teams: Function) -> Vec<Value> {
    let loops = Runtime::DistributeInit.calls_in(teams).into_iter().filter_map(StaticInit::of);
    loops.filter(|&init| asks_for_last_iteration(init)).map(|init| init.is_last).collect()
}

fn of_run_time_size(teams: Function) -> Vec<Value> {
    let mut allocations = Runtime::AllocShared.calls_in(teams);
    allocations.retain(|&call| allocated_size(call).is_none() && !last_flags(teams).is_empty());
    allocations
}

/// Each variable with its size.
fn lastprivates<'c>(module: &Module<'c>, teams: Function<'c>) -> Vec<(Value<'c>, u64)> {
    let flags = last_flags(teams);
    if flags.is_empty() {
        return Vec::new();
    }
    let allocated = teams.instructions().into_iter().filter_map(|call| Some((call, allocated_size(call)?)));
    let sized = |variable: Value<'c>| Some((variable, module.size_of(variable.allocated_type()?)));
    allocated.chain(copied_out(module, teams, &flags).into_iter().filter_map(sized)).collect()
}

/// What a region captures, and is used again where one of the `flags` is set. With `-fopenmp-cuda-mode` it is on the stack.
fn copied_out<'c>(module: &Module<'c>, teams: Function<'c>, flags: &[Value<'c>]) -> Vec<Value<'c>> {
    let tests_flag = |block: &Block<'c>| {
        let tested = branch_condition(*block).and_then(|test| loaded_from(test.when(Op::ICmp)?.operand(0)?));
        tested.is_some_and(|flag| flags.contains(&flag))
    };
    let guarded =
        teams.get_basic_blocks().into_iter().filter(tests_flag).map(|block| block.successors()[0].instructions()[0]);
    let (guarded, dominators): (Vec<_>, _) = (guarded.collect(), Dominators::new(teams));
    let is_guarded = |user| guarded.iter().any(|&first| first == user || dominators.dominates(first, user));
    let captures = Region::all_in(module, teams).into_iter().flatten().flat_map(|region| region.captures());
    let variables = captures.filter(|captured| captured.is(Op::Alloca)).unique();
    variables.filter(|&variable| Pointers::derived_from(variable).uses().any(|found| is_guarded(found.user))).collect()
}
