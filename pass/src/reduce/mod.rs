//! `warpfold-reduce`: OpenMP reductions that are right for every type, and fast.
//!
//! Clang moves reduction variables between threads as bytes, and reduces once for every chunk of a combined construct.
//! This pass first describes every site and plans it, changing nothing; then it rewrites the loops and the sites.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes=warpfold-reduce -pass-remarks=warpfold device.ll
//! ```

mod drive;
pub mod helpers;
mod histogram;
pub mod item;
pub mod movable;
mod plan;
mod rewrite;
mod share;
mod site;
mod tune;

use std::collections::HashMap;

use self::histogram::Histogram;
use self::plan::Plan;
use self::site::{Level, Site};
use self::tune::Tuning;
use crate::device::{Library, storage};
use crate::ir::{Dominators, Function, Unit, Value};
use crate::openmp::Reason;
use crate::openmp::loops::Kind;
use crate::openmp::region::RuntimeUse;
use crate::options::Switch;
use crate::remarks::*;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/reduce.bc"));

pub fn run(unit: &Unit) -> bool {
    let (mut plans, tunings) = analyse(unit);
    if plans.is_empty() {
        return false;
    }
    let across_teams: HashMap<Function, usize> =
        plans.iter().enumerate().filter(|(_, p)| p.kernel.is_some()).map(|(at, p)| (p.site.function(), at)).collect();
    for (inner, tuning) in &tunings {
        if let Some(fusion) = tuning.fused() {
            plans[*inner].whole_block = fusion.whole_block;
            if let Some(&outer) = fusion.region.call.function().and_then(|teams| across_teams.get(&teams)) {
                share_arrays(unit, &mut plans, fusion, *inner, outer);
            }
        }
        report_tuning(unit, tuning, plans[*inner].site.call);
        drive::apply(unit, tuning);
    }

    let library = Library::open(unit, LIBRARY);
    for plan in &plans {
        report_plan(unit, plan);
        rewrite::apply(&library, plan);
    }
    let mut stock: Vec<_> = plans.iter().flat_map(|plan| plan.site.callbacks.clone()).collect();
    stock.extend([Level::Parallel, Level::Teams].iter().filter_map(|level| unit.function(level.runtime_call().name)));
    let mut seen = std::collections::HashSet::new();
    stock.into_iter().filter(|&function| seen.insert(function)).for_each(rewrite::erase_if_unused);
    true
}

/// The plan of every site that can be replaced, and the tuning of their loops, by the plan's index.
fn analyse<'c>(unit: &Unit<'c>) -> (Vec<Plan<'c>>, Vec<(usize, Tuning<'c>)>) {
    let (mut plans, mut tunings) = (Vec::new(), Vec::new());
    let (mut functions, mut runtime) = (HashMap::new(), RuntimeUse::default());
    for level in [Level::Parallel, Level::Teams] {
        for call in unit.calls_of(level.runtime_call().name) {
            if !unit.is_nvptx() {
                unit.report(
                    REDUCTION_LEFT,
                    call,
                    &format!("{} left as it is: the target is not NVPTX", level.describe()),
                );
                continue;
            }
            let function = call.function().expect("a call in a function");
            let (dominators, inits) =
                functions.entry(function).or_insert_with(|| (Dominators::new(function), Kind::For.inits(function)));
            let plan = match Site::recognise(unit, dominators, call, level).and_then(|site| Plan::new(unit, site)) {
                Ok(plan) => plan,
                Err(reason) => {
                    report_declined(unit, call, level, reason);
                    continue;
                }
            };
            if level == Level::Parallel {
                match Tuning::find(unit, &plan.site, inits, dominators, &mut runtime) {
                    Ok(tuning) => tunings.extend(tuning.map(|tuning| (plans.len(), tuning))),
                    Err(reason) => report_unfused(unit, call, reason),
                }
            }
            plans.push(plan);
        }
    }
    (plans, tunings)
}

fn share_arrays<'c>(unit: &Unit<'c>, plans: &mut [Plan<'c>], fusion: &tune::Fusion<'c>, inner: usize, outer: usize) {
    let mut room = share::SHARED_BYTES;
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
                let fits = item.size <= room;
                room -= if fits { item.size } else { 0 };
                let place = if fits {
                    "one copy a team in shared memory"
                } else {
                    "the original, as it is too large for shared memory"
                };
                unit.report(ARRAY_SHARED, site.call, &format!("{array} replaced by atomic updates of {place}"));
                share::apply(unit, &found, site, teams, fits);
                plans[inner].dropped.push(position);
                plans[outer].dropped.push(found.outer.position);
            }
        }
    }
}

fn report_declined<'c>(unit: &Unit<'c>, call: Value<'c>, level: Level, reason: Reason) {
    let what = level.describe();
    unit.report(REDUCTION_LEFT, call, &format!("{what} left as it is: {reason}"));
    if !site::reduces_only_numbers(unit, call, level) {
        let text = format!("{what} may give a wrong result: clang moves its variables as bytes, and {reason}");
        unit.report(REDUCTION_MAY_BE_WRONG, call, &text);
    }
}

fn report_unfused<'c>(unit: &Unit<'c>, call: Value<'c>, reason: Reason) {
    unit.report(LOOPS_NOT_FUSED, call, &format!("combined construct still reduces once for every chunk: {reason}"));
}

fn report_tuning<'c>(unit: &Unit<'c>, tuning: &Tuning<'c>, call: Value<'c>) {
    match &tuning.fusion {
        Some(Ok(fusion)) => {
            let start = if fusion.direct { "without the OpenMP runtime" } else { "in one parallel region" };
            unit.report(LOOPS_FUSED, call, &format!("combined construct runs as one grid-stride loop, {start}"));
        }
        Some(Err(reason)) => report_unfused(unit, call, reason),
        None => {}
    }
    if tuning.batch {
        let text = format!("loop runs {} iterations at a time, so that their loads can overlap", drive::BATCH);
        unit.report(LOOP_BATCHED, call, &text);
    }
}

fn report_plan<'c>(unit: &Unit<'c>, plan: &Plan<'c>) {
    let (size, level) = (plan.record().size, plan.site.level);
    let what = format!("{} of {size} bytes", level.describe());
    match plan.pinned {
        None => {
            let text = format!("{what} takes the register path: nothing can tell a byte copy from its original");
            unit.report(REDUCTION_IN_REGISTERS, plan.site.call, &text);
        }
        Some(reason) => {
            let memory =
                if level == Level::Parallel && storage::fits_shared_memory(size) { "shared" } else { "global" };
            let text = format!("{what} takes the object path, constructing copies in {memory} memory: {reason}");
            unit.report(REDUCTION_OF_OBJECTS, plan.site.call, &text);
        }
    }
}
