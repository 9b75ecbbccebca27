//! Decides what the host runtime does at each launch, and reports it. Nothing here changes the IR.

use std::collections::HashMap;

use itertools::Itertools;
use llvm::{Function, FunctionExt, Module, Value};
use remarks::{
    ARRAY_STAGED, COPY_KEPT, LAUNCH_UNCHANGED, Remark, SHAPE_CHOSEN, SHAPE_KEPT, SMALL_MAP_STAGED, UNKNOWN_LAUNCH,
    VARIABLE_MAPPED, VARIABLE_STAGED, WAIT_POLLS, WHOLE_DEVICE_DECLINED, WHOLE_DEVICE_LAUNCHED,
};

use super::host_runtime::{self, TRIPLE};
use super::kept_copies;
use super::rewrite::{self, LaunchPlan};
use super::shape::{self, DistributedLoop};
use super::small_maps;
use super::staging::{self, Kind, StagedVariable};
use super::summary::Summaries;
use super::whole_device::Twin;
use crate::contract::{NEWEST_KERNEL_ARGS, OLDEST_KERNEL_ARGS};
use crate::diagnostics::{Report, Switch};
use crate::openmp::launch::{self, Launch, Unreadable};
use crate::openmp::requests::{FittedRows, FoldedOnce, Offer, ReadOnly};
use crate::openmp::runtime::ALLOCATES_PINNED_MEMORY;
use crate::openmp::{Runtime, offload_binary};

#[derive(Default)]
pub struct ModulePlan<'a, 'c> {
    pub launches: Vec<LaunchPlan<'a, 'c>>,
    /// If the host is to poll, the compute capabilities of the GPUs that the file has code for.
    pub polled_devices: Option<Vec<u8>>,
}

/// `launches` are those that could be read.
pub fn module<'a, 'c>(module: &Module<'c>, launches: &'a [Launch<'c>], objects: &[Vec<u8>]) -> ModulePlan<'a, 'c> {
    let mut plan = ModulePlan::default();
    let constructs = constructs(module);
    if constructs.is_empty() {
        return plan;
    }
    let summaries = Summaries::below(constructs.iter().map(|construct| construct.fallback));
    let shares_memory = launch::requires_unified_memory(module);
    let capabilities = offload_binary::capabilities(objects);
    let (read_only, offers) = (ReadOnly::of_kernels(objects), Offer::of_kernels(objects));
    let (fitted, folded_once) = (FittedRows::of_kernels(objects), FoldedOnce::most_bytes_of_kernels(objects));
    let keeps_copies = Switch::LaunchStaging.is_on() && Switch::KeptCopies.is_on() && !shares_memory;
    let by_call: HashMap<_, _> = launches.iter().map(|launch| (launch.call, launch)).collect();
    let mut polls = false;
    for construct in constructs {
        let Some(launch) = construct.served(by_call.get(&construct.call).copied()) else { continue };
        let twin = offers.get(&construct.fallback.name()).and_then(|&offer| construct.plan_twin(launch, offer));
        let offer = twin.as_ref().map(|twin| twin.offer);
        let folded_once = folded_once.get(&construct.fallback.name()).copied();
        let mut staged = construct.plan_staging(launch, &summaries, shares_memory, offer, folded_once);
        if let Some(&read_only) = read_only.get(&construct.fallback.name()).filter(|_| keeps_copies) {
            staged.extend(kept_copies::find(module, launch, construct.fallback, read_only));
        }
        let staged = staged.into_iter().unique_by(|variable| variable.entry).collect_vec();
        staged.iter().for_each(|variable| construct.report_staged(variable.kind));
        let whole = offer.map(|offer| DistributedLoop::WholeDevice { teams: offer.teams_for_multiprocessor.into() });
        let distributed = whole.or_else(|| construct.plan_shape(launch, &summaries));
        let distributed = distributed.map(|found| found.given(fitted.get(&construct.fallback.name())));
        if Switch::LaunchPolling.is_on() && !launch.is_nowait && !capabilities.is_empty() {
            construct.report(WAIT_POLLS, "the host polls for the end of launches instead of sleeping");
            polls = true;
        }
        let translates =
            Switch::LaunchStaging.is_on() && !launch.is_nowait && !shares_memory && launch.has_bare_pointer();
        if translates || !staged.is_empty() || distributed.is_some() {
            plan.launches.push(LaunchPlan { launch, staged, translates, distributed, twin });
        }
    }
    plan.polled_devices = polls.then_some(capabilities);
    plan
}

/// A target construct.
struct Construct<'m, 'c> {
    module: &'m Module<'c>,
    call: Value<'c>,
    fallback: Function<'c>,
}

fn constructs<'m, 'c>(module: &'m Module<'c>) -> Vec<Construct<'m, 'c>> {
    let mut constructs = Vec::new();
    for call in Runtime::TargetKernel.calls(module).into_iter().filter(|&call| !rewrite::is_applied(call)) {
        match launch::host_fallback(module, call) {
            Some(fallback) => constructs.push(Construct { module, call, fallback }),
            None => {
                let message = "launch left as it is: the region has no host version to analyse, \
                               as with -fopenmp-offload-mandatory";
                module.report(LAUNCH_UNCHANGED, call, message);
            }
        }
    }
    constructs
}

impl<'c> Construct<'_, 'c> {
    /// The call has no source location, so remarks go on the fallback, which has the directive's.
    fn report(&self, remark: Remark, message: &str) {
        self.module.report(remark, self.fallback.into(), message);
    }

    /// Reports why, if the runtime cannot serve the launch.
    fn served<'a>(&self, launch: Option<&'a Launch<'c>>) -> Option<&'a Launch<'c>> {
        let (remark, reason) = match launch.ok_or_else(|| Launch::read(self.module, self.call).err()) {
            _ if !host_runtime::fits(&self.module.triple(), TRIPLE) => {
                (LAUNCH_UNCHANGED, format!("this plugin's host runtime is built for {TRIPLE}"))
            }
            Err(Some(Unreadable::UnknownCall)) => {
                (UNKNOWN_LAUNCH, format!("this plugin knows '{}' with other parameters", Runtime::TargetKernel.name()))
            }
            Err(Some(Unreadable::UnknownVersion(version))) => {
                let known = format!("{OLDEST_KERNEL_ARGS} to {NEWEST_KERNEL_ARGS}");
                (UNKNOWN_LAUNCH, format!("its arguments have version {version}, and this plugin knows {known}"))
            }
            _ if !ALLOCATES_PINNED_MEMORY => (LAUNCH_UNCHANGED, "this release's libomptarget is too old".into()),
            Err(Some(Unreadable::Rearranged) | None) => {
                (LAUNCH_UNCHANGED, "its arguments were optimised or instrumented before the plugin ran".into())
            }
            Ok(launch) => return Some(launch),
        };
        self.report(remark, &format!("launch left as it is: {reason}"));
        None
    }

    fn plan_staging(
        &self,
        launch: &Launch<'c>,
        summaries: &Summaries<'c>,
        shares_memory: bool,
        spread: Option<Offer>,
        folded_once: Option<u32>,
    ) -> Vec<StagedVariable> {
        let mut staged = Vec::new();
        if !Switch::LaunchStaging.is_on() {
            return staged;
        }
        let (module, fallback) = (self.module, self.fallback);
        for variable in staging::reduction_variables(module, launch, fallback, summaries, shares_memory, folded_once) {
            match variable {
                Ok(variable) => staged.push(variable),
                Err(reason) => self.report(VARIABLE_MAPPED, &format!("reduction variable stays mapped: {reason}")),
            }
        }
        // The runtime fills a slot in this order.
        staged.sort_by_key(|variable| matches!(variable.kind, Kind::ReducedArray { .. }));
        if !shares_memory {
            staged.extend(small_maps::find(module, launch, fallback, summaries, spread));
        }
        staged
    }

    fn report_staged(&self, kind: Kind) {
        let (remark, message) = match kind {
            Kind::Reduced { bytes } => (
                VARIABLE_STAGED,
                format!(
                    "reduction variable of {bytes} bytes passes through pinned memory \
                     unless it is present on the device"
                ),
            ),
            Kind::ReducedArray { most_bytes } => (
                ARRAY_STAGED,
                format!(
                    "reduction array passes through pinned memory \
                     if it has at most {most_bytes} bytes and is not present on the device"
                ),
            ),
            Kind::SeldomUsed { most_trips } => (
                SMALL_MAP_STAGED,
                format!(
                    "mapped variable passes through pinned memory if it is small and not present, \
                     and the loop has at most {most_trips} iterations"
                ),
            ),
            Kind::OnlyRead => (
                COPY_KEPT,
                "the kernel only reads a variable, so if that is small and not present, \
                 launches with the same bytes share one copy on the device"
                    .into(),
            ),
        };
        self.report(remark, &message);
    }

    fn plan_twin(&self, launch: &Launch<'c>, offer: Offer) -> Option<Twin<'c>> {
        if !Switch::WholeDevice.is_on() || !Switch::LaunchShape.is_on() {
            return None;
        }
        let twin = Twin::plan(self.module, launch, self.fallback, offer);
        let teams = offer.teams_for_multiprocessor;
        match &twin {
            Ok(_) => {
                self.report(WHOLE_DEVICE_LAUNCHED, &format!("launch asks for {teams} teams on each multiprocessor"))
            }
            Err(reason) => self.report(WHOLE_DEVICE_DECLINED, &format!("launch has one team: {reason}")),
        }
        twin.ok()
    }

    fn plan_shape(&self, launch: &Launch<'c>, summaries: &Summaries<'c>) -> Option<DistributedLoop> {
        if !Switch::LaunchShape.is_on() {
            return None;
        }
        let distributed = shape::reshapable_loop(self.module, launch, self.fallback, summaries);
        match distributed {
            Ok(_) => self.report(SHAPE_CHOSEN, "number of teams is chosen from the device and the trip count"),
            Err(reason) => self.report(SHAPE_KEPT, &format!("launch shape is kept: {reason}")),
        }
        distributed.ok()
    }
}
