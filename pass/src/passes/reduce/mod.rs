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
mod originals;
mod plan;
mod relay;
mod report;
mod rewrite;
mod section_plan;
mod sections;
mod shared_histogram;
mod team_copies;
mod versions;
mod warp_bins;
mod warp_plan;

use std::collections::HashSet;

use itertools::Itertools;

use self::originals::Arrays;
use self::plan::Plan;
use self::section_plan::SectionPlan;
use self::versions::Choices;
use crate::gpu::{Bitcode, Library, homes, storage};
use crate::openmp::Model;
use crate::openmp::reduction::unknown_reduce_calls;
use crate::openmp::sections::{Site, markers, nesting};

pub fn run(model: &Model) -> bool {
    let module = model.module;
    if module.is_nvptx() && model.constructs.has_reductions() {
        unknown_reduce_calls(module).into_iter().for_each(|call| report::unknown(module, call));
    }
    let mut plans = Vec::new();
    for (&call, reduction) in model.reduce_calls() {
        match reduction.as_ref().map_err(|&reason| reason).and_then(|reduction| Plan::new(model, reduction)) {
            Ok(plan) => plans.push(plan),
            Err(reason) => report::declined(module, call, reduction.as_ref().ok(), reason),
        }
    }
    let mut sites = Vec::new();
    let markers = if model.constructs.has_reductions() { markers(module) } else { Vec::new() };
    for (marker, site) in model.holders(markers).into_iter().flat_map(|function| Site::all_in(module, function)) {
        sites.extend(site.inspect_err(|reason| report::refused_section(module, marker, reason)));
    }
    if plans.is_empty() && sites.is_empty() {
        return false;
    }
    // Shared memory goes first to what a right result needs, then to arrays, and last to the slots.
    let library = Library::open(module, Bitcode::Reduce);
    let team_copies = team_copies::plan(&library, model, &mut plans);
    let constructs = histogram::constructs(module, &plans);
    let histograms = histogram::plan(&library, &constructs, &mut plans, &sites);
    let in_warps: Vec<_> =
        constructs.iter().filter_map(|it| warp_plan::plan(&library, it, &mut plans, &sites)).collect();
    let mut section_plans = Vec::new();
    for (site, height) in sites.iter().zip(nesting(&sites)) {
        match SectionPlan::new(model, site, height, &mut plans) {
            Ok(plan) => section_plans.extend(plan.inspect(|plan| report::sections(module, plan))),
            Err(reason) => report::refused_section(module, site.marker, reason),
        }
    }
    let arrays = Arrays { histograms: &histograms, in_warps: &in_warps, sections: &section_plans };
    for symbol in plans.iter().filter_map(|plan| arrays.symbol(plan)) {
        storage::define_marker(module, &symbol);
    }

    let mut choices = Choices::default();
    for construct in
        histograms.chunk_by(|one, other| one.array.inner.reduction.call == other.array.inner.reduction.call)
    {
        let share = |found| Some((found, shared_histogram::apply(&library, found, &mut choices)?));
        let relayed = construct.iter().filter_map(share).collect_vec();
        if !relayed.is_empty() {
            relay::apply(&library, &relayed);
        }
    }
    for plan in &in_warps {
        warp_bins::apply(&library, plan);
    }
    for plan in &section_plans {
        sections::apply(&library, plan);
    }
    for plan in &plans {
        rewrite::apply(&library, plan);
    }
    // A shared histogram has no private copy any more.
    let shared = histograms.iter().map(|it| &it.array).chain(in_warps.iter().flat_map(|it| &it.arrays).map(|it| &it.0));
    let replaced: HashSet<_> = shared.map(|array| array.outer.copy.address).collect();
    for copy in team_copies.iter().filter(|copy| !replaced.contains(&copy.address)) {
        homes::share_team_variable(module, copy.address, homes::in_shared_memory(&library, copy.size, copy.align));
    }
    choices.apply(&library);
    sections::remove_markers(module);
    true
}
