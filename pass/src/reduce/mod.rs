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
mod sharing;
mod site;
mod team_variables;
mod tune;
mod updates;

use std::collections::{HashMap, HashSet};

use self::dispatch::{DispatchedLoop, is_dispatch_call};
use self::globals::Unprivatised;
use self::plan::Plan;
use self::site::{Level, Site};
use self::tune::Tuning;
use crate::device::{Library, can_query_runtime};
use crate::ir::{Dominators, Function, FunctionExt, Unit, Value};
use crate::openmp::loops::Kind;
use crate::openmp::region::RuntimeUse;
use crate::openmp::require;
use crate::openmp::writes::WriteAnalysis;
use crate::regions::{self, Reductions};
use crate::remarks::{DISPATCHER_REPLACED, TEAMS_DIRECT};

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
    let mut team_variables = sharing::find_team_variables(&library, &mut plans, &across_teams);
    for (inner, tuning) in &mut tunings {
        plans[*inner].whole_block = tuning.whole_block();
        if let Some(Ok(fusion)) = &mut tuning.fusion
            && let Some(&outer) = fusion.region.call.function().and_then(|teams| across_teams.get(&teams))
        {
            // The runtime's barriers around the region are what orders thread 0's work on a shared variable.
            // The object path has barriers of its own.
            fusion.direct &= !plans[outer].team_shared || plans[outer].pinned.is_some();
            sharing::share_arrays(&library, &mut plans, fusion, *inner, outer);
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
