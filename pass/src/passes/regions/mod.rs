//! Runs parallel regions without the OpenMP runtime, where their team is known: one thread, the block, or its first part.
//!
//! `warpfold-nested` calls nested regions directly. `warpfold-regions` does so for those of SPMD kernels, and converts
//! generic kernels to SPMD ones. [`runtime_calls`] lists what a region's code asks of the runtime, through any depth of
//! calls. [`specialiser`] makes copies of those functions that do not ask. The originals never change, so other callers
//! are not affected.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes=warpfold-nested,warpfold-regions -pass-remarks=warpfold device.ll
//! ```

mod nested;
mod parameter_copies;
mod runtime_calls;
mod specialiser;
mod spmd;
mod spmd_plan;
mod start;
mod stretches;

use llvm::{Emitter, FunctionExt, Module};
pub use nested::run as run_nested;
use remarks::{REGION_CALLED, REGION_THROUGH_RUNTIME, SCAN_STARTED_DIRECTLY, TEAMS_DIRECT};

use self::runtime_calls::CallAnalysis;
use self::specialiser::Specialiser;
use self::spmd_plan::SpmdPlan;
use crate::analysis::{CallGraph, Link};
use crate::diagnostics::{Report, Switch};
use crate::gpu::{Bitcode, Library, Purpose, call_region};
use crate::marks::Mark;
use crate::openmp::kernel::Kernel;
use crate::openmp::region::runs;
use crate::openmp::{Model, Runtime};

pub fn run(model: &Model) -> bool {
    if !model.is_served() {
        return false;
    }
    let fused = Switch::Direct.is_on() && call_fused_regions(model);
    let started = Switch::Direct.is_on() && start_spmd_regions(&model.renewed());
    let converted = Switch::DirectTeams.is_on() && convert_kernels(&model.renewed());
    fused || started || converted
}

fn call_fused_regions(model: &Model) -> bool {
    let module = model.module;
    let mut changed = false;
    let needs_no_runtime = |code| Mark::NeedsNoRuntime.is_on(code) && Runtime::ParallelReduce.calls_in(code).is_empty();
    for region in model.regions().into_iter().filter(|region| needs_no_runtime(region.code())) {
        module.report(REGION_CALLED, region.call, "fused region is called directly, without the OpenMP runtime");
        call_region(&Emitter::before(module, region.call), region.outlined, &region.captures());
        region.call.erase();
        changed = true;
    }
    changed
}

fn start_spmd_regions(model: &Model) -> bool {
    let module = model.module;
    let mut calls = CallAnalysis::new(module, false);
    let mut plans = Vec::new();
    for region in model.regions() {
        let function = region.call.function().expect("a call in a function");
        let Some(kernel) = model.kernel_of(function).filter(|kernel| kernel.spmd) else { continue };
        let is_optimised = !function.has_attribute("optnone");
        match if is_optimised { calls.team_for(&region, kernel) } else { Err("it is not optimised".into()) } {
            Ok(team) => plans.push((region, team)),
            Err(reason) => module.report(
                REGION_THROUGH_RUNTIME,
                region.call,
                &format!("the OpenMP runtime starts this region: {reason}"),
            ),
        }
    }
    if plans.is_empty() {
        return false;
    }
    let library = Library::open(module, Bitcode::Team);
    let mut specialiser = Specialiser::new(&calls, Some(&library));
    for (region, team) in &plans {
        module.report(REGION_CALLED, region.call, "region is called directly, without the OpenMP runtime");
        start::replace_start(&Emitter::open_before(module, region.call), &mut specialiser, region, *team);
    }
    specialiser.finish();
    true
}

fn convert_kernels(model: &Model) -> bool {
    let module = model.module;
    let mut calls = CallAnalysis::new(module, false);

    let mut plans = Vec::new();
    let generic = model.kernels().iter().filter(|kernel| !kernel.spmd && calls.leads_to_region(kernel.function));
    for kernel in generic.copied().collect::<Vec<_>>() {
        match SpmdPlan::new(model, &mut calls, kernel) {
            Ok(plan) => plans.push(plan),
            Err(reason) => report_generic(module, kernel, &reason),
        }
    }
    if plans.is_empty() {
        return false;
    }
    let scanning = CallGraph::above(module.get_functions().filter(|&it| Mark::Scans.is_on(it)), Link::Callback, runs);
    let library = Library::open(module, Bitcode::Team);
    let mut specialiser = Specialiser::new(&calls, Some(&library));
    for plan in &plans {
        if !plan
            .shared_bytes()
            .is_some_and(|bytes| library.grant_shared(plan.kernel.function, Purpose::Variables, bytes))
        {
            report_generic(module, plan.kernel, "the variables that its regions share do not fit in shared memory");
            continue;
        }
        let remark = if scanning.contains(plan.kernel.function) { SCAN_STARTED_DIRECTLY } else { TEAMS_DIRECT };
        for &start in &plan.starts {
            module.report(remark, start, "teams region starts this parallel region without the OpenMP runtime");
        }
        spmd::apply(&library, &mut specialiser, plan);
    }
    specialiser.finish();
    true
}

fn report_generic<'c>(module: &Module<'c>, kernel: Kernel<'c>, reason: &str) {
    let text = format!("kernel stays generic, and the OpenMP runtime starts its regions: {reason}");
    module.report(REGION_THROUGH_RUNTIME, kernel.init, &text);
}
