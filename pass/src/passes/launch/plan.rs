//! Decides what the host runtime does at each launch, and reports it. Nothing here changes the IR.

use llvm::{Function, FunctionExt, Module, Value};
use remarks::{
    COPY_KEPT, LAUNCH_UNCHANGED, Remark, SHAPE_CHOSEN, SHAPE_KEPT, SMALL_MAP_STAGED, UNKNOWN_LAUNCH, VARIABLE_MAPPED,
    VARIABLE_STAGED, WAIT_POLLS, WHOLE_DEVICE_DECLINED, WHOLE_DEVICE_LAUNCHED,
};

use super::host_runtime::{self, TRIPLE};
use super::kept_copies;
use super::rewrite::{self, LaunchPlan};
use super::shape::{self, DistributedLoop};
use super::small_maps;
use super::staging::{self, StagedVariable};
use super::summary::Summaries;
use super::whole_device::Twin;
use crate::contract::{NEWEST_KERNEL_ARGS, OLDEST_KERNEL_ARGS};
use crate::diagnostics::{Report, Switch};
use crate::openmp::launch::{self, Launch, Unreadable};
use crate::openmp::requests::{FittedRows, Offer, ReadOnly};
use crate::openmp::runtime::ALLOCATES_PINNED_MEMORY;
use crate::openmp::{Runtime, offload_binary};

#[derive(Default)]
pub struct ModulePlan<'c> {
    pub launches: Vec<LaunchPlan<'c>>,
    /// If the host is to poll, the compute capabilities of the GPUs that the file has code for.
    pub polled_devices: Option<Vec<u8>>,
}

pub fn module<'c>(module: &Module<'c>, objects: &[Vec<u8>]) -> ModulePlan<'c> {
    let mut plan = ModulePlan::default();
    let constructs = constructs(module);
    if constructs.is_empty() {
        return plan;
    }
    let summaries = Summaries::below(constructs.iter().map(|construct| construct.fallback));
    let shares_memory = launch::requires_unified_memory(module);
    let capabilities = offload_binary::capabilities(objects);
    let (read_only, offers) = (ReadOnly::of_kernels(objects), Offer::of_kernels(objects));
    let fitted = FittedRows::of_kernels(objects);
    let mut polls = false;
    for construct in constructs {
        let Some(launch) = construct.read_launch() else { continue };
        let twin = offers.get(&construct.fallback.name()).and_then(|&offer| construct.plan_twin(&launch, offer));
        let offer = twin.as_ref().map(|twin| twin.offer);
        let mut staged = construct.plan_staging(&launch, &summaries, shares_memory, offer);
        if let Some(&read_only) = read_only.get(&construct.fallback.name()).filter(|_| !shares_memory) {
            staged.extend(construct.plan_kept_copies(&launch, read_only, &staged));
        }
        let whole = offer.map(|offer| DistributedLoop::WholeDevice { teams: offer.teams_for_multiprocessor.into() });
        let distributed = whole.or_else(|| construct.plan_shape(&launch, &summaries));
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
    fn read_launch(&self) -> Option<Launch<'c>> {
        let (remark, reason) = match Launch::read(self.module, self.call) {
            _ if !host_runtime::fits(&self.module.triple(), TRIPLE) => {
                (LAUNCH_UNCHANGED, format!("this plugin's host runtime is built for {TRIPLE}"))
            }
            Err(Unreadable::UnknownCall) => {
                (UNKNOWN_LAUNCH, format!("this plugin knows '{}' with other parameters", Runtime::TargetKernel.name()))
            }
            Err(Unreadable::UnknownVersion(version)) => {
                let known = format!("{OLDEST_KERNEL_ARGS} to {NEWEST_KERNEL_ARGS}");
                (UNKNOWN_LAUNCH, format!("its arguments have version {version}, and this plugin knows {known}"))
            }
            _ if !ALLOCATES_PINNED_MEMORY => (LAUNCH_UNCHANGED, "this release's libomptarget is too old".into()),
            Err(Unreadable::Rearranged) => {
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
    ) -> Vec<StagedVariable> {
        let mut staged = Vec::new();
        if !Switch::LaunchStaging.is_on() {
            return staged;
        }
        for variable in staging::reduction_variables(self.module, launch, self.fallback, summaries, shares_memory) {
            match variable {
                Ok(variable) => {
                    let message = format!(
                        "reduction variable of {} bytes passes through pinned memory \
                         unless it is present on the device",
                        variable.bytes
                    );
                    self.report(VARIABLE_STAGED, &message);
                    staged.push(variable);
                }
                Err(reason) => self.report(VARIABLE_MAPPED, &format!("reduction variable stays mapped: {reason}")),
            }
        }
        let mut small = if shares_memory {
            Vec::new()
        } else {
            small_maps::find(self.module, launch, self.fallback, summaries, spread)
        };
        small.retain(|variable| staged.iter().all(|other| other.entry != variable.entry));
        for variable in &small {
            let message = format!(
                "mapped variable passes through pinned memory if it is small and not present, \
                 and the loop has at most {} iterations",
                variable.most_trips
            );
            self.report(SMALL_MAP_STAGED, &message);
        }
        staged.extend(small);
        staged
    }

    fn plan_kept_copies(
        &self,
        launch: &Launch<'c>,
        read_only: ReadOnly,
        staged: &[StagedVariable],
    ) -> Vec<StagedVariable> {
        if !Switch::LaunchStaging.is_on() || !Switch::KeptCopies.is_on() {
            return Vec::new();
        }
        let mut kept = kept_copies::find(self.module, launch, self.fallback, read_only);
        kept.retain(|variable| staged.iter().all(|other| other.entry != variable.entry));
        for _ in &kept {
            let message = "the kernel only reads a variable, so if that is small and not present, \
                           launches with the same bytes share one copy on the device";
            self.report(COPY_KEPT, message);
        }
        kept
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
