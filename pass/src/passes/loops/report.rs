//! The words of this pass's remarks.

use llvm::{Module, Value};
use remarks::{LOOP_BATCHED, LOOP_INTERLEAVED, LOOP_NOT_TUNED, LOOPS_FUSED, LOOPS_NOT_FUSED, NEST_MULTIPLIES};

use super::plan::{Distribution, LoopPlan};
use super::rewrite::BATCH;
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

fn fused<'c>(module: &Module<'c>, at: Value<'c>, plan: &LoopPlan<'c>) {
    let shape = match plan.distribution {
        Distribution::GridStride => "one grid-stride loop",
        Distribution::ChunkForTeam => "one chunk for each team",
        Distribution::Sweep => "one chunk for each team if it is short, else one grid-stride loop",
        Distribution::RunForThread => "one run of iterations for each thread",
    };
    module.report(LOOPS_FUSED, at, &format!("combined construct runs as {shape}"));
}
