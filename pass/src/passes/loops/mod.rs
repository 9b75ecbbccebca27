//! `warpfold-loops`: gives worksharing loops the shape of a hand-written CUDA loop.
//!
//! Clang starts the parallel region of a combined construct, and runs any reduction, once for every chunk. This pass fuses the two
//! loops so that each team starts the region once, runs several iterations at a time, and finds the indices of a
//! `collapse` nest without dividing. It marks the regions that it has fused, for `warpfold-reduce` and `warpfold-regions`.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes=warpfold-loops -pass-remarks=warpfold device.ll
//! ```

mod batching;
mod bins;
mod carried;
mod collapse;
mod division;
mod flags;
mod fusion;
mod held;
mod plan;
mod report;
mod rewrite;
mod spread;
mod streams;
mod sweep;
mod wide;

use self::plan::{LoopPlan, Planner};
use crate::marks::Mark;
use crate::openmp::{Model, Runtime};

pub fn run(model: &Model) -> bool {
    if !model.is_served() {
        return false;
    }
    let module = model.module;
    let starts = [Runtime::ForInit, Runtime::DispatchInit, Runtime::ParallelReduce].map(|start| start.calls(module));
    let mut planner = Planner::new(model);
    let mut plans = Vec::new();
    for found in model.holders(starts.concat()).into_iter().flat_map(|function| model.loops_in(function)) {
        let reduction = found.reduction.and_then(|call| model.reduce_calls().get(&call)?.as_ref().ok());
        if Runtime::DistributeInit.is_called_by(found.start) || reduction.is_some() != found.reduction.is_some() {
            continue;
        }
        let at = found.reduction.unwrap_or(found.start);
        match planner.plan(found.start, reduction) {
            Ok(plan) => {
                report::plan(module, at, &plan);
                plans.push(plan);
            }
            Err(reason) => report::refusal(module, at, fusion::is_combined(found.start), reason),
        }
    }
    for plan in plans.iter().filter(|plan| plan.is_simple()) {
        Mark::HasSimpleLoop.set(plan.work.fini.function().expect("a call in a function"));
    }
    let changed = !plans.is_empty();
    plans.retain(LoopPlan::changes_loop);
    for plan in &plans {
        rewrite::apply(module, plan);
    }
    changed
}
