//! The words of this pass's remarks.

use llvm::{Module, Value};
use remarks::{
    ARRAY_NOT_IN_WARPS, FLAG_NOT_RESTARTED, FLAG_RESTARTED, LOADS_NOT_WIDENED, LOADS_WIDENED, LOOP_BATCHED,
    LOOP_INTERLEAVED, LOOP_NOT_TUNED, LOOP_SPREAD, LOOPS_FUSED, LOOPS_NOT_FUSED, NEST_MULTIPLIES, STAYS_ONE_TEAM,
};

use super::plan::{Distribution, LoopPlan};
use super::rewrite::BATCH;
use super::wide::RUN_BYTES;
use crate::diagnostics::Report;

pub fn refusal<'c>(module: &Module<'c>, at: Value<'c>, combined: bool, reason: impl std::fmt::Display) {
    if combined {
        module.report(
            LOOPS_NOT_FUSED,
            at,
            &format!("combined construct still starts its region once for every chunk: {reason}"),
        );
    } else {
        module.report(LOOP_NOT_TUNED, at, &format!("loop left as it is: {reason}"));
    }
}

pub fn plan<'c>(module: &Module<'c>, at: Value<'c>, plan: &LoopPlan<'c>) {
    match &plan.fusion {
        Some(Ok(_)) => fused(module, at, plan),
        Some(Err(reason)) => refusal(module, at, true, reason),
        None => {}
    }
    match &plan.spread {
        Some(Ok(_)) => module.report(LOOP_SPREAD, at, "loop is shared among all the teams that the launch has"),
        Some(Err(reason)) => module.report(STAYS_ONE_TEAM, at, &format!("loop runs in one team: {reason}")),
        None => {}
    }
    if plan.interleave {
        let text = "schedule(static) loop gives neighbouring threads neighbouring iterations, \
                    as no iteration depends on which thread runs it";
        module.report(LOOP_INTERLEAVED, at, text);
    }
    if plan.reciprocals {
        module.report(NEST_MULTIPLIES, at, "collapsed loops find their indices by multiplying, with no division");
    }
    if plan.batches() {
        let shape = if plan.tiles() { ", in tiles" } else { "" };
        let text = format!("loop runs {BATCH} iterations at a time{shape}, so that their loads can overlap");
        module.report(LOOP_BATCHED, at, &text);
    }
    variables(module, at, plan);
    if let Err(reason) = &plan.batch {
        module.report(LOOP_NOT_TUNED, at, &format!("loop runs one iteration at a time: {reason}"));
    }
    if let Err(reason) = &plan.tile {
        module.report(
            LOOP_NOT_TUNED,
            at,
            &format!("loop keeps each iteration in its thread, and is not tiled: {reason}"),
        );
    }
}

fn variables<'c>(module: &Module<'c>, at: Value<'c>, plan: &LoopPlan<'c>) {
    match &plan.flags {
        Ok(flags) if flags.is_empty() => {}
        Ok(_) => module.report(FLAG_RESTARTED, at, "each iteration starts its && or || reduction from the identity"),
        Err(reason) => {
            module.report(FLAG_NOT_RESTARTED, at, &format!("&& or || reduction keeps its running value: {reason}"));
        }
    }
    for reason in &plan.not_bins {
        module.report(ARRAY_NOT_IN_WARPS, at, &format!("floating-point array stays private: {reason}"));
    }
    match &plan.narrow {
        None => {}
        Some(Ok(_)) => {
            let text = format!("loop loads its narrow elements {RUN_BYTES} bytes at a time where they are aligned");
            module.report(LOADS_WIDENED, at, &text);
        }
        Some(Err(reason)) => {
            module.report(LOADS_NOT_WIDENED, at, &format!("loop loads its narrow elements one by one: {reason}"));
        }
    }
}

fn fused<'c>(module: &Module<'c>, at: Value<'c>, plan: &LoopPlan<'c>) {
    let shape = match plan.distribution {
        Distribution::GridStride => "one grid-stride loop",
        Distribution::ChunkForTeam => "one chunk for each team",
        Distribution::Sweep => "one chunk for each team if it is short, else one grid-stride loop",
        Distribution::RunForThread => "one run of iterations for each thread",
    };
    module.report(LOOPS_FUSED, at, &format!("combined construct runs as {shape}"));
}
