//! `warpfold-launch`: cuts the host's cost of a target construct that reduces or scans.
//!
//! Each such call of `__tgt_target_kernel` becomes a call of the runtime in `host/launch.cpp`, with what this pass
//! learnt from the construct's host fallback. The kernel is not involved, so it may come from a build without the
//! plugin. Try `clang++ -fopenmp --offload-arch=sm_90 -fpass-plugin=libwarpfold.so -Rpass=warpfold-launch`.

mod layout;
mod library;
mod region;
mod site;
mod staging;

use inkwell::GlobalVisibility;
use inkwell::module::Linkage;

use crate::ir::{Emitter, Function, Unit, Value, version};
use crate::options::Switch;
use crate::remarks;
use region::{Loop, Regions};
use site::Site;

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-launch.bc"));
const RUNTIME_ENTRY: &str = "__warpfold_launch_v1";
/// The target that `RUNTIME` was compiled for.
const RUNTIME_TRIPLE: &str = env!("WARPFOLD_HOST_TRIPLE");

/// What the runtime is told about a site.
struct Plan<'c> {
    call: Value<'c>,
    staged: u64,
    shape: Loop,
    work: u32,
    polls: bool,
}

pub fn run(unit: &Unit) -> bool {
    let mut regions = Regions::default();
    let shares_memory = site::requires_unified_memory(unit);
    let mut plans = Vec::new();
    for site in unit.calls_of(site::LAUNCH).into_iter().filter_map(|call| Site::recognise(unit, call)) {
        if !regions.summary(site.fallback).combines {
            continue;
        }
        if !runtime_fits(&unit.triple()) {
            let message = format!("launch left as it is: this plugin's host runtime is built for {RUNTIME_TRIPLE}");
            site.report(unit, remarks::LAUNCH_UNCHANGED, &message);
            continue;
        }
        if !version::ALLOCATES_PINNED_MEMORY {
            site.report(
                unit,
                remarks::LAUNCH_UNCHANGED,
                "launch left as it is: this release's libomptarget is too old",
            );
            continue;
        }
        let staged = plan_staging(unit, &site, &mut regions, shares_memory);
        let (shape, work) = plan_shape(unit, &site, &mut regions);
        let polls = Switch::LaunchPolling.is_on() && !site.is_nowait;
        if polls {
            site.report(unit, remarks::WAIT_POLLS, "the host polls for the end of short launches instead of sleeping");
        }
        if staged != 0 || shape != Loop::Other || polls {
            plans.push(Plan { call: site.call, staged, shape, work, polls });
        }
    }
    for plan in &plans {
        rewrite(unit, plan);
    }
    !plans.is_empty()
}

fn runtime_fits(triple: &str) -> bool {
    triple.split('-').next() == RUNTIME_TRIPLE.split('-').next() && triple.contains("-linux") && !triple.ends_with("32")
}

/// The entries of the site's map list that the runtime may pass through pinned memory, as a bit set.
fn plan_staging<'c>(unit: &Unit<'c>, site: &Site<'c>, regions: &mut Regions<'c>, shares_memory: bool) -> u64 {
    if !Switch::LaunchStaging.is_on() {
        return 0;
    }
    let mut staged = 0;
    for variable in staging::reduction_variables(site, regions, shares_memory) {
        match variable {
            Ok(variable) => {
                staged |= 1 << variable.entry;
                let message = format!(
                    "reduction variable of {} bytes passes through pinned memory unless it is present on the device",
                    variable.bytes
                );
                site.report(unit, remarks::VARIABLE_STAGED, &message);
            }
            Err(reason) => {
                site.report(unit, remarks::VARIABLE_MAPPED, &format!("reduction variable stays mapped: {reason}"));
            }
        }
    }
    staged
}

fn plan_shape<'c>(unit: &Unit<'c>, site: &Site<'c>, regions: &mut Regions<'c>) -> (Loop, u32) {
    if !Switch::LaunchShape.is_on() {
        return (Loop::Other, 0);
    }
    let summary = regions.summary(site.fallback);
    let (shape, work) = regions.outer_loop(site.fallback);
    let reason = if site.has_shape_clause {
        "the construct sets the number of teams or threads"
    } else if shape == Loop::Other || !site.has_trip_count {
        "the construct is not a distributed loop with a parallel region"
    } else if summary.reads_shape {
        "the region asks for a team or thread number"
    } else if summary.nests {
        // The device runtime takes heap memory for each thread there, so more threads could exhaust it.
        "the region has nested parallel regions"
    } else if summary.is_opaque {
        "the region allocates memory, recurses or calls a function that is not visible"
    } else {
        let message = "number of teams is chosen from the device and the trip count";
        site.report(unit, remarks::SHAPE_CHOSEN, message);
        return (shape, work);
    };
    site.report(unit, remarks::SHAPE_KEPT, &format!("launch shape is kept: {reason}"));
    (Loop::Other, 0)
}

/// Every file that needs the runtime has a copy, of which the linker keeps one.
fn link_runtime<'c>(unit: &Unit<'c>) -> Function<'c> {
    unit.link(RUNTIME);
    let entry = unit.function(RUNTIME_ENTRY).expect("the runtime's entry point");
    let global = entry.as_global_value();
    global.set_linkage(Linkage::LinkOnceODR);
    global.set_visibility(GlobalVisibility::Hidden);
    global.set_comdat(unit.module.get_or_insert_comdat(RUNTIME_ENTRY));
    entry
}

fn rewrite<'c>(unit: &Unit<'c>, plan: &Plan<'c>) {
    let runtime = unit.function(RUNTIME_ENTRY).unwrap_or_else(|| link_runtime(unit));
    let mut arguments = plan.call.arguments();
    arguments.extend([
        unit.i64(plan.staged),
        unit.i32(plan.shape as u64),
        unit.i32(plan.work.into()),
        unit.i32(plan.polls.into()),
    ]);
    plan.call.replace_uses_with(Emitter::before(unit, plan.call).call(runtime, &arguments));
    plan.call.erase();
}
