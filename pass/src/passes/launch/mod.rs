//! `warpfold-launch`: cuts the host's cost of a target construct that reduces or scans.
//!
//! The runtime in `host/launch.cpp` adjusts the arguments of each such call of `__tgt_target_kernel`, with what this
//! pass learnt from the construct's host fallback. The kernel is not involved, so it may come from a build without the
//! plugin. Try `clang++ -fopenmp --offload-arch=sm_90 -fpass-plugin=libwarpfold.so -Rpass=warpfold-launch`.

mod layout;
mod library;
mod polling;
mod region;
mod rewrite;
mod site;
mod staging;

use llvm::Module;
use region::{Loop, Regions};
use rewrite::Plan;
use site::Site;
use staging::Variable;

use crate::diagnostics::Switch;
use crate::openmp::version;

/// The target that the code in `host/` was compiled for.
const RUNTIME_TRIPLE: &str = env!("WARPFOLD_HOST_TRIPLE");

pub fn run(module: &Module) -> bool {
    let mut regions = Regions::default();
    let shares_memory = site::requires_unified_memory(module);
    let capabilities = polling::capabilities(module);
    let (mut plans, mut polls) = (Vec::new(), false);
    for site in module.calls_of(site::LAUNCH).into_iter().filter_map(|call| Site::recognise(module, call)) {
        if !regions.summary(site.fallback).combines {
            continue;
        }
        if !runtime_fits(&module.triple()) {
            let message = format!("launch left as it is: this plugin's host runtime is built for {RUNTIME_TRIPLE}");
            site.report(module, remarks::LAUNCH_UNCHANGED, &message);
            continue;
        }
        if !version::ALLOCATES_PINNED_MEMORY {
            site.report(
                module,
                remarks::LAUNCH_UNCHANGED,
                "launch left as it is: this release's libomptarget is too old",
            );
            continue;
        }
        let staged = plan_staging(module, &site, &mut regions, shares_memory);
        let (shape, work) = plan_shape(module, &site, &mut regions);
        if Switch::LaunchPolling.is_on() && !site.is_nowait && !capabilities.is_empty() {
            site.report(module, remarks::WAIT_POLLS, "the host polls for the end of launches instead of sleeping");
            polls = true;
        }
        if !staged.is_empty() || shape != Loop::Other {
            plans.push(Plan { site, staged, shape, work });
        }
    }
    for plan in &plans {
        rewrite::apply(module, plan);
    }
    (polls && polling::link(module, &capabilities)) | !plans.is_empty()
}

fn runtime_fits(triple: &str) -> bool {
    triple.split('-').next() == RUNTIME_TRIPLE.split('-').next() && triple.contains("-linux") && !triple.ends_with("32")
}

/// The variables that the runtime may pass through pinned memory.
fn plan_staging<'c>(
    module: &Module<'c>,
    site: &Site<'c>,
    regions: &mut Regions<'c>,
    shares_memory: bool,
) -> Vec<Variable> {
    let mut staged = Vec::new();
    if !Switch::LaunchStaging.is_on() {
        return staged;
    }
    for variable in staging::reduction_variables(module, site, regions, shares_memory) {
        match variable {
            Ok(variable) => {
                let message = format!(
                    "reduction variable of {} bytes passes through pinned memory unless it is present on the device",
                    variable.bytes
                );
                site.report(module, remarks::VARIABLE_STAGED, &message);
                staged.push(variable);
            }
            Err(reason) => {
                site.report(module, remarks::VARIABLE_MAPPED, &format!("reduction variable stays mapped: {reason}"));
            }
        }
    }
    staged
}

fn plan_shape<'c>(module: &Module<'c>, site: &Site<'c>, regions: &mut Regions<'c>) -> (Loop, u32) {
    if !Switch::LaunchShape.is_on() {
        return (Loop::Other, 0);
    }
    let summary = regions.summary(site.fallback);
    let (shape, work) = regions.outer_loop(module, site.fallback);
    let reason = if site.has_shape_clause {
        "the construct sets the number of teams or threads"
    } else if shape == Loop::Other || !site.has_trip_count {
        "the construct is not a distributed loop with a parallel region"
    } else if region::has_chunked_distribution(site.fallback) {
        // The chunk size times a larger number of teams could overflow the loop's counter.
        "the construct sets the size of a team's chunks"
    } else if summary.reads_shape {
        "the region asks for a team or thread number"
    } else if summary.nests {
        // The device runtime takes heap memory for each thread there, so more threads could exhaust it.
        "the region has nested parallel regions"
    } else if summary.is_opaque {
        "the region allocates memory, recurses or calls a function that is not visible"
    } else {
        let message = "number of teams is chosen from the device and the trip count";
        site.report(module, remarks::SHAPE_CHOSEN, message);
        return (shape, work);
    };
    site.report(module, remarks::SHAPE_KEPT, &format!("launch shape is kept: {reason}"));
    (Loop::Other, 0)
}
