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

use llvm::{Dominators, Function, FunctionExt, Module, Value};
use remarks::{DISPATCHER_REPLACED, TEAMS_DIRECT};

use self::dispatch::{DispatchedLoop, is_dispatch_call};
use self::globals::Unprivatised;
use self::plan::Plan;
use self::site::{Level, Site};
use self::tune::Tuning;
use crate::diagnostics::{Report, require};
use crate::gpu::{Library, can_query_runtime};
use crate::openmp::loops::Kind;
use crate::openmp::region::RuntimeUse;
use crate::openmp::writes::WriteAnalysis;
use crate::passes::regions::{self, Reductions};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/reduce.bc"));
const LEVELS: [Level; 2] = [Level::Parallel, Level::Teams];

pub fn run(module: &Module) -> bool {
    let mut reducing: Vec<_> = runtime_calls(module).into_keys().filter_map(Value::function).collect();
    if reducing.is_empty() {
        return false;
    }
    let mut changed = false;
    for &function in reducing.iter().filter(|_| module.is_nvptx()) {
        changed |= cancellation::remove_paths(module, function);
    }
    let nested = (module.is_nvptx() && can_query_runtime(module))
        .then(|| regions::call_nested(module, &mut reducing, Reductions::ToBeReplaced));
    let mut plans = plan_sites(module, nested.as_ref().unwrap_or(&HashSet::new()));
    if plans.is_empty() {
        return changed || nested.is_some();
    }
    plans.iter().for_each(|plan| privatise_globals(module, &plan.site));
    let mut runtime = RuntimeUse::default();
    nested.into_iter().flatten().for_each(|function| runtime.assume_free(function));
    let mut tunings = tune_loops(module, &plans, &mut runtime);
    let across_teams: HashMap<Function, usize> =
        plans.iter().enumerate().filter(|(_, p)| p.kernel.is_some()).map(|(at, p)| (p.site.function(), at)).collect();
    let library = Library::open(module, LIBRARY);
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
        report::tuning(module, tuning, plans[*inner].site.call);
        drive::apply(module, tuning);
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
        extrema::use_intrinsics(module, &plan.site);
        if plan.alone {
            extrema::obscure_originals(module, &plan.site);
        }
        rewrite::apply(&library, plan);
    }
    for function in &functions {
        let calls: Vec<_> = function.instructions().into_iter().filter(|&call| is_dispatch_call(call)).collect();
        let loops: Vec<_> = calls.windows(3).filter_map(DispatchedLoop::recognise).collect();
        for found in loops {
            module.report(
                DISPATCHER_REPLACED,
                found.init,
                "loop gets its chunks without the runtime's racy dispatcher",
            );
            found.apply(&library);
        }
    }
    plans.iter().flat_map(Plan::private_items).for_each(|item| rewrite::align_private(module, item));
    team_variables.iter().for_each(|(variable, home)| team_variables::share(&library, variable, *home));

    let runtime = LEVELS.iter().filter_map(|level| module.function(level.runtime_call().name));
    let mut seen = HashSet::new();
    let stock: Vec<_> = plans.iter().flat_map(|plan| plan.site.callbacks.clone()).chain(runtime).collect();
    stock.into_iter().filter(|&function| seen.insert(function)).for_each(rewrite::erase_if_unused);
    regions::use_team_barrier(&library, &within_team);
    regions::finish_kernels(&library, &functions, TEAMS_DIRECT);
    true
}

fn runtime_calls<'c>(module: &Module<'c>) -> HashMap<Value<'c>, Level> {
    let at = |level: Level| module.calls_of(level.runtime_call().name).into_iter().map(move |call| (call, level));
    LEVELS.into_iter().flat_map(at).collect()
}

/// The plan of every site that can be replaced, in the module's order. The functions in `alone` run in teams of one.
fn plan_sites<'c>(module: &Module<'c>, alone: &HashSet<Function<'c>>) -> Vec<Plan<'c>> {
    let (mut plans, levels) = (Vec::new(), runtime_calls(module));
    let functions: HashSet<_> = levels.keys().filter_map(|call| call.function()).collect();
    for function in module.get_functions().filter(|function| functions.contains(function)) {
        let (dominators, mut last_loop) = (Dominators::new(function), None);
        for call in function.instructions() {
            if Kind::For.is_started_by(call) {
                last_loop = Some(call);
            }
            let Some(&level) = levels.get(&call) else { continue };
            let init = last_loop.take().filter(|&init| level == Level::Parallel && dominators.dominates(init, call));
            let site = require(module.is_nvptx(), "the target is not NVPTX");
            let site = site.and_then(|()| Site::recognise(module, &dominators, call, level));
            match site.and_then(|site| Plan::new(module, site)) {
                Ok(plan) => plans.push(Plan { loop_start: init, alone: alone.contains(&function), ..plan }),
                // The runtime does not know of that team, and its one thread already holds the result.
                Err(_) if alone.contains(&function) => {
                    call.replace_uses_with(module.i32(1));
                    call.erase();
                }
                Err(reason) => report::declined(module, call, level, reason),
            }
        }
    }
    plans
}

fn privatise_globals<'c>(module: &Module<'c>, site: &Site<'c>) {
    for item in &site.items {
        let Some(found) = Unprivatised::find(module, site, item) else { continue };
        report::global(module, site.call, &found);
        if let Ok(code) = &found.code {
            rewrite::privatise(module, code, found.global, item.private, item.size);
        }
    }
}

/// The tuning of each plan's loop, by the plan's index.
fn tune_loops<'c>(module: &Module<'c>, plans: &[Plan<'c>], runtime: &mut RuntimeUse<'c>) -> Vec<(usize, Tuning<'c>)> {
    let mut writes = WriteAnalysis::default();
    let tune = |(at, plan): (usize, &Plan<'c>)| {
        let found = Tuning::find(module, &plan.site, plan.loop_start?, runtime, &mut writes);
        Some((at, found.inspect_err(|reason| report::unfused(module, plan.site.call, reason)).ok()??))
    };
    plans.iter().enumerate().filter_map(tune).collect()
}
