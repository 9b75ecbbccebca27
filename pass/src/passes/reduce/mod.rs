//! `warpfold-reduce`: OpenMP reductions that are right for every type, and fast.
//!
//! Clang's code moves reduction variables between threads as bytes, through the runtime. This pass replaces each call of
//! the runtime by code that is specialised for its variables, and keeps clang's own initialisation and fold.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes='warpfold<reduce>' -pass-remarks=warpfold device.ll
//! ```

mod histogram;
mod objects;
mod plan;
mod report;
mod rewrite;
mod shared_histogram;
mod team_copies;

use std::collections::HashSet;

use self::plan::Plan;
use crate::gpu::{Bitcode, Library, homes};
use crate::openmp::Model;
use crate::openmp::reduction::unknown_reduce_calls;

pub fn run(model: &Model) -> bool {
    let module = model.module;
    if module.is_nvptx() && model.constructs.has_reductions() {
        unknown_reduce_calls(module).into_iter().for_each(|call| report::unknown(module, call));
    }
    let mut plans = Vec::new();
    for (&call, reduction) in model.reduce_calls() {
        match reduction.as_ref().map_err(|&reason| reason).and_then(|reduction| Plan::new(model, reduction)) {
            Ok(plan) => plans.push(plan),
            Err(reason) => report::declined(module, call, reason),
        }
    }
    if plans.is_empty() {
        return false;
    }
    // Shared memory goes first to what a right result needs, then to arrays, and last to the slots.
    let library = Library::open(module, Bitcode::Reduce);
    let team_copies = team_copies::plan(&library, model, &mut plans);
    let histograms = histogram::plan(&library, &mut plans);

    let movable = histograms.iter().filter_map(|histogram| shared_histogram::apply(&library, histogram)).collect();
    for plan in &plans {
        rewrite::apply(&library, plan);
    }
    // A shared histogram has no private copy any more.
    let replaced: HashSet<_> = histograms.iter().map(|histogram| histogram.outer.copy.address).collect();
    for copy in team_copies.iter().filter(|copy| !replaced.contains(&copy.address)) {
        homes::share_team_variable(module, copy.address, homes::in_shared_memory(&library, copy.size, copy.align));
    }
    shared_histogram::use_dynamic_share(&library, movable);
    true
}
