//! `warpfold-reduce`: OpenMP reductions that are right for every type, and fast.
//!
//! Clang moves reduction variables between threads as bytes, and reduces once for every chunk of a combined construct.
//! This pass first describes every site and plans it, changing nothing; then it rewrites the loops and the sites.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes=warpfold-reduce -pass-remarks=warpfold device.ll
//! ```

mod batching;
mod cancellation;
mod carried;
mod collapse;
mod dispatch;
mod drive;
mod extrema;
mod globals;
pub mod heap;
pub mod helpers;
mod histogram;
pub mod item;
pub mod lifetime;
pub mod movable;
mod objects;
mod plan;
mod report;
pub mod rewrite;
mod selection;
mod share;
mod site;
mod team_variables;
mod tune;
mod updates;

use std::collections::{HashMap, HashSet};

use self::dispatch::{DispatchedLoop, is_dispatch_call};
use self::globals::Unprivatised;
use self::histogram::Histogram;
use self::plan::Plan;
use self::site::{Level, Site};
use self::team_variables::{Inner, TeamVariable};
use self::tune::Tuning;
use crate::device::homes::Home;
use crate::device::{Library, Purpose, can_query_runtime};
use crate::ir::{Dominators, Function, FunctionExt, Unit, Value};
use crate::openmp::kernel::Kernel;
use crate::openmp::loops::Kind;
use crate::openmp::region::{Region, RuntimeUse};
use crate::openmp::require;
use crate::openmp::writes::WriteAnalysis;
use crate::options::Switch;
use crate::regions::{self, Reductions};
use crate::remarks::{ARRAY_NOT_SHARED, ARRAY_SHARED, DISPATCHER_REPLACED, TEAMS_DIRECT};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/reduce.bc"));
const LEVELS: [Level; 2] = [Level::Parallel, Level::Teams];

pub fn run(unit: &Unit) -> bool {
    let mut reducing: Vec<_> = runtime_calls(unit).into_keys().filter_map(Value::function).collect();
    if reducing.is_empty() {
        return false;
    }
    let mut changed = false;
    for &function in reducing.iter().filter(|_| unit.is_nvptx()) {
        changed |= cancellation::remove_paths(unit, function);
    }
    let nested = (unit.is_nvptx() && can_query_runtime(unit))
        .then(|| regions::call_nested(unit, &mut reducing, Reductions::ToBeReplaced));
    let mut plans = plan_sites(unit, nested.as_ref().unwrap_or(&HashSet::new()));
    if plans.is_empty() {
        return changed || nested.is_some();
    }
    plans.iter().for_each(|plan| privatise_globals(unit, &plan.site));
    let mut runtime = RuntimeUse::default();
    nested.into_iter().flatten().for_each(|function| runtime.assume_free(function));
    let mut tunings = tune_loops(unit, &plans, &mut runtime);
    let across_teams: HashMap<Function, usize> =
        plans.iter().enumerate().filter(|(_, p)| p.kernel.is_some()).map(|(at, p)| (p.site.function(), at)).collect();
    let library = Library::open(unit, LIBRARY);
    let mut team_variables = find_team_variables(&library, &mut plans, &across_teams);
    for (inner, tuning) in &mut tunings {
        plans[*inner].whole_block = tuning.whole_block();
        if let Some(Ok(fusion)) = &mut tuning.fusion
            && let Some(&outer) = fusion.region.call.function().and_then(|teams| across_teams.get(&teams))
        {
            // The runtime's barriers around the region are what orders thread 0's work on a shared variable.
            fusion.direct &= !plans[outer].team_shared || plans[outer].pinned.is_some();
            share_arrays(&library, &mut plans, fusion, *inner, outer);
        }
        report::tuning(unit, tuning, plans[*inner].site.call);
        drive::apply(unit, tuning);
    }

    // A shared array has no private copy any more.
    let gone: HashSet<_> =
        plans.iter().flat_map(|plan| plan.dropped.iter().map(|&at| plan.site.items[at].private)).collect();
    team_variables.retain(|(variable, _)| !gone.contains(&variable.address));

    let mut functions: Vec<_> = plans.iter().map(|plan| plan.site.function()).collect();
    functions.dedup();
    let within_team: Vec<_> =
        plans.iter().filter(|plan| plan.kernel.is_none()).map(|plan| plan.site.function()).collect();
    for plan in &plans {
        extrema::use_intrinsics(unit, &plan.site);
        if plan.alone {
            extrema::obscure_originals(unit, &plan.site);
        }
        rewrite::apply(&library, plan);
    }
    for function in &functions {
        let calls: Vec<_> = function.instructions().into_iter().filter(|&call| is_dispatch_call(call)).collect();
        let loops: Vec<_> = calls.windows(3).filter_map(DispatchedLoop::recognise).collect();
        for found in loops {
            unit.report(DISPATCHER_REPLACED, found.init, "loop gets its chunks without the runtime's racy dispatcher");
            found.apply(&library);
        }
    }
    plans.iter().flat_map(Plan::private_items).for_each(|item| rewrite::align_private(unit, item));
    team_variables.iter().for_each(|(variable, home)| team_variables::share(&library, variable, *home));

    let runtime = LEVELS.iter().filter_map(|level| unit.function(level.runtime_call().name));
    let mut seen = HashSet::new();
    let stock: Vec<_> = plans.iter().flat_map(|plan| plan.site.callbacks.clone()).chain(runtime).collect();
    stock.into_iter().filter(|&function| seen.insert(function)).for_each(rewrite::erase_if_unused);
    regions::use_team_barrier(&library, &within_team);
    regions::finish_kernels(&library, &functions, TEAMS_DIRECT);
    true
}

fn runtime_calls<'c>(unit: &Unit<'c>) -> HashMap<Value<'c>, Level> {
    let at = |level: Level| unit.calls_of(level.runtime_call().name).into_iter().map(move |call| (call, level));
    LEVELS.into_iter().flat_map(at).collect()
}

/// The plan of every site that can be replaced, in the module's order. The functions in `alone` run in teams of one.
fn plan_sites<'c>(unit: &Unit<'c>, alone: &HashSet<Function<'c>>) -> Vec<Plan<'c>> {
    let (mut plans, levels) = (Vec::new(), runtime_calls(unit));
    let functions: HashSet<_> = levels.keys().filter_map(|call| call.function()).collect();
    for function in unit.module.get_functions().filter(|function| functions.contains(function)) {
        let (dominators, mut last_loop) = (Dominators::new(function), None);
        for call in function.instructions() {
            if Kind::For.is_started_by(call) {
                last_loop = Some(call);
            }
            let Some(&level) = levels.get(&call) else { continue };
            let init = last_loop.take().filter(|&init| level == Level::Parallel && dominators.dominates(init, call));
            let site = require(unit.is_nvptx(), "the target is not NVPTX");
            let site = site.and_then(|()| Site::recognise(unit, &dominators, call, level));
            match site.and_then(|site| Plan::new(unit, site)) {
                Ok(plan) => plans.push(Plan { loop_start: init, alone: alone.contains(&function), ..plan }),
                // The runtime does not know of that team, and its one thread already holds the result.
                Err(_) if alone.contains(&function) => {
                    call.replace_uses_with(unit.i32(1));
                    call.erase();
                }
                Err(reason) => report::declined(unit, call, level, reason),
            }
        }
    }
    plans
}

fn privatise_globals<'c>(unit: &Unit<'c>, site: &Site<'c>) {
    for item in &site.items {
        let Some(found) = Unprivatised::find(unit, site, item) else { continue };
        report::global(unit, site.call, &found);
        if let Ok(code) = &found.code {
            rewrite::privatise(unit, code, found.global, item.private, item.size);
        }
    }
}

/// The tuning of each plan's loop, by the plan's index.
fn tune_loops<'c>(unit: &Unit<'c>, plans: &[Plan<'c>], runtime: &mut RuntimeUse<'c>) -> Vec<(usize, Tuning<'c>)> {
    let mut writes = WriteAnalysis::default();
    let tune = |(at, plan): (usize, &Plan<'c>)| {
        let found = Tuning::find(unit, &plan.site, plan.loop_start?, runtime, &mut writes);
        Some((at, found.inspect_err(|reason| report::unfused(unit, plan.site.call, reason)).ok()??))
    };
    plans.iter().enumerate().filter_map(tune).collect()
}

/// The variables to share in every SPMD teams region that has a reduction at either level.
fn find_team_variables<'c>(
    library: &Library<'_, 'c>,
    plans: &mut [Plan<'c>],
    across_teams: &HashMap<Function<'c>, usize>,
) -> Vec<(TeamVariable<'c>, Home)> {
    let unit = library.unit;
    let mut teams_regions: Vec<Function> = Vec::new();
    let mut inner: HashMap<Function, Vec<Inner>> = HashMap::new();
    for group in plans.chunk_by(|a, b| a.site.function() == b.site.function()) {
        let function = group[0].site.function();
        let region = Region::around(unit, function);
        let teams = region.as_ref().and_then(|region| region.call.function()).unwrap_or(function);
        if !inner.contains_key(&teams) && Kernel::running(teams).is_some_and(|kernel| kernel.spmd) {
            teams_regions.push(teams);
        }
        let sites = group.iter().map(|plan| &plan.site).collect();
        inner.entry(teams).or_default().extend(region.map(|region| Inner { region, sites }));
    }

    let updated = |teams: &Function<'c>| {
        let site = across_teams.get(teams).map(|&at| &plans[at].site);
        site.map_or(Vec::new(), |site| team_variables::updated_privates(unit, site, &inner[teams]))
    };
    let updated: Vec<_> = teams_regions.iter().map(updated).collect();

    let mut variables = Vec::new();
    for (teams, updated) in teams_regions.into_iter().zip(updated) {
        let lastprivates = team_variables::lastprivates(teams).into_iter();
        let mut homes: Vec<_> = lastprivates.map(|found| (found, Home::choose(library, teams, found.size))).collect();
        let mut at = Value::from(teams);
        if let Some(plan) = across_teams.get(&teams).map(|&outer| &mut plans[outer]) {
            at = plan.site.call;
            homes.extend(share_team_copies(library, plan, updated));
        }
        report::team_variables(unit, at, &homes);
        variables.extend(homes.into_iter().filter_map(|(variable, home)| Some((variable, home?))));
    }
    variables
}

/// Finds homes for the copies that a team's threads update directly. On the object path the team's slot is one.
fn share_team_copies<'c>(
    library: &Library<'_, 'c>,
    plan: &mut Plan<'c>,
    updated: Vec<TeamVariable<'c>>,
) -> Vec<(TeamVariable<'c>, Option<Home>)> {
    let (teams, size) = (plan.site.function(), updated.iter().map(|variable| variable.size).sum());
    let fits = plan.pinned.is_none() && (size == 0 || library.grant_shared(teams, Purpose::Variables, size));
    let has_slot = !fits && plan.pin("the team's threads share more than shared memory has room for");
    plan.team_shared = !updated.is_empty() || (has_slot && team_variables::always_forks(library.unit, teams));
    updated.into_iter().filter(|_| !has_slot).map(|variable| (variable, fits.then_some(Home::Shared))).collect()
}

fn share_arrays<'c>(
    library: &Library<'_, 'c>,
    plans: &mut [Plan<'c>],
    fusion: &tune::Fusion<'c>,
    inner: usize,
    outer: usize,
) {
    let unit = library.unit;
    for position in 0..plans[inner].site.items.len() {
        let (site, teams) = (&plans[inner].site, &plans[outer].site);
        let item = &site.items[position];
        if !histogram::is_integer_array(item) || !Switch::ShareArrays.is_on() {
            continue;
        }
        let array = format!("private array of {} integers", item.count);
        match Histogram::find(unit, fusion, site, teams, position) {
            Err(reason) => unit.report(ARRAY_NOT_SHARED, site.call, &format!("{array} stays private: {reason}")),
            Ok(found) => {
                let home = share::choose_home(library, site, item, fusion.direct);
                let place = match home {
                    Some(Home::Shared) => "one copy a team in shared memory",
                    Some(Home::Global) => "one copy a team in global memory, as shared memory has no room",
                    None => "the original, as it is too large for shared memory",
                };
                unit.report(ARRAY_SHARED, site.call, &format!("{array} replaced by atomic updates of {place}"));
                share::apply(library, &found, site, teams, home);
                plans[inner].dropped.push(position);
                plans[outer].dropped.push(found.outer.position);
            }
        }
    }
}
