//! The words of this pass's remarks.

use llvm::{Module, Value, demangle};
use remarks::*;

use super::drive;
use super::globals::Unprivatised;
use super::item::Item;
use super::plan::Plan;
use super::site::{self, Level};
use super::team_variables::TeamVariable;
use super::tune::{Distribution, Tuning};
use crate::diagnostics::{Reason, Report};
use crate::gpu::homes::Home;

pub fn declined<'c>(module: &Module<'c>, call: Value<'c>, level: Level, reason: Reason) {
    let what = level.describe();
    module.report(REDUCTION_LEFT, call, &format!("{what} left as it is: {reason}"));
    if module.is_nvptx() && !site::reduces_only_numbers(module, call, level) {
        let text = format!("{what} may give a wrong result: clang moves its variables as bytes, and {reason}");
        module.report(REDUCTION_MAY_BE_WRONG, call, &text);
    }
}

pub fn unfused<'c>(module: &Module<'c>, call: Value<'c>, reason: Reason) {
    module.report(LOOPS_NOT_FUSED, call, &format!("combined construct still reduces once for every chunk: {reason}"));
}

pub fn tuning<'c>(module: &Module<'c>, tuning: &Tuning<'c>, call: Value<'c>) {
    match &tuning.fusion {
        Some(Ok(fusion)) => {
            let start = if fusion.direct { "without the OpenMP runtime" } else { "in one parallel region" };
            let shape = match tuning.distribution {
                Distribution::GridStride => "one grid-stride loop",
                Distribution::ChunkForTeam => "one chunk for each team",
                Distribution::RunForThread => "one run of iterations for each thread",
            };
            module.report(LOOPS_FUSED, call, &format!("combined construct runs as {shape}, {start}"));
        }
        Some(Err(reason)) => unfused(module, call, reason),
        None => {}
    }
    if tuning.interleave {
        let text = "schedule(static) loop gives neighbouring threads neighbouring iterations: no iteration can tell";
        module.report(LOOP_INTERLEAVED, call, text);
    }
    if tuning.reciprocals {
        module.report(NEST_MULTIPLIES, call, "collapsed loops find their indices by multiplying, with no division");
    }
    if tuning.batch {
        let shape = if tuning.tile { ", in tiles" } else { "" };
        let text = format!("loop runs {} iterations at a time{shape}, so that their loads can overlap", drive::BATCH);
        module.report(LOOP_BATCHED, call, &text);
    }
}

pub fn plan<'c>(module: &Module<'c>, plan: &Plan<'c>, has_shared_slots: bool) {
    let (size, level) = (plan.record().size, plan.site.level);
    let what = format!("{} of {size} bytes", level.describe());
    if let Some(item) = plan.site.items.iter().find(|item| stock_misaligns(item, plan.site.items.len())) {
        let (size, align) = (item.size, item.align);
        let text = format!("stock clang may crash on this variable of {size} bytes: it is aligned to only {align}");
        module.report(STOCK_MISALIGNS, plan.site.call, &text);
    }
    match plan.pinned {
        _ if plan.alone => {
            module.report(REDUCTION_IN_REGISTERS, plan.site.call, &format!("{what} has one thread, so nothing moves"))
        }
        None if size == 0 => {
            module.report(
                REDUCTION_IN_REGISTERS,
                plan.site.call,
                &format!("{} has nothing left to combine", level.describe()),
            );
        }
        None => {
            let text = format!("{what} takes the register path: nothing can tell a byte copy from its original");
            module.report(REDUCTION_IN_REGISTERS, plan.site.call, &text);
        }
        Some(reason) => {
            let memory = if has_shared_slots { "shared" } else { "global" };
            let text = format!("{what} takes the object path, constructing copies in {memory} memory: {reason}");
            module.report(REDUCTION_OF_OBJECTS, plan.site.call, &text);
        }
    }
}

pub fn global<'c>(module: &Module<'c>, call: Value<'c>, found: &Unprivatised<'c>) {
    let what = format!("clang has every thread update '{}' itself", demangle(&found.global.name()));
    match found.code {
        Ok(_) => module.report(GLOBAL_PRIVATISED, call, &format!("{what}; each now updates its private copy")),
        Err(reason) => {
            module.report(GLOBAL_NOT_PRIVATISED, call, &format!("{what}, and {reason}; updates may be lost"))
        }
    }
}

pub fn team_variables<'c>(module: &Module<'c>, at: Value<'c>, homes: &[(TeamVariable<'c>, Option<Home>)]) {
    let outcomes = [
        (Some(Home::Shared), TEAM_VARIABLE_SHARED, "moved to shared memory"),
        (Some(Home::Global), TEAM_VARIABLE_SHARED, "moved to global memory"),
        (None, TEAM_VARIABLE_TOO_LARGE, "do not fit shared memory; updates may be lost"),
    ];
    for (home, remark, outcome) in outcomes {
        let size: u64 = homes.iter().filter(|found| found.1 == home).map(|(variable, _)| variable.size).sum();
        if size > 0 {
            let what = "bytes of variables that belong to the team, which clang copies for each thread,";
            module.report(remark, at, &format!("{size} {what} {outcome}"));
        }
    }
}

/// Clang moves a variable in words of up to 8 bytes, whatever its alignment or that of its place among the others.
fn stock_misaligns(item: &Item, variables: usize) -> bool {
    let word = 1 << item.size.clamp(1, 8).ilog2();
    item.align < word && (!item.size.is_multiple_of(word) || variables > 1)
}
