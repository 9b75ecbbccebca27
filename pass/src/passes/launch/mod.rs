//! `warpfold-launch`: cuts the host's cost of a target construct.
//!
//! The runtime in `host/launch.cpp` adjusts the arguments of each launch, with what this pass learnt from the
//! construct's host fallback. The kernel is not changed, so it may come from a build without the plugin.
//!
//! - [`plan`] decides for each launch, from a [`summary`] of its region, on its [`shape`], [`staging`] and [`kept_copies`].
//! - [`rewrite`] adds the calls of the runtime, and [`polling`] the constructors of `host/wait.cpp`.
//! - [`request`] asks for the dynamic shared memory that the device compile has said a kernel can use.
//! - [`task_copies`] and [`packing`] repair how `firstprivate` variables reach the device.
//! - [`regroup`], [`reference_members`] and [`captured_this`] repair entries of a map list.
//! - [`stand_ins`] gives a kernel the members that clang leaves out of an object.
//! - [`device_addresses`] keeps the answers to `use_device_ptr` from the end of a region.
//! - [`strided_updates`] moves the sections of `target update` that have gaps.
//! - [`stack`] reserves room for private arrays of run-time length, and for unoptimised kernels.
//! - [`whole_device`] launches the twin that the device compile has made of a kernel with no `teams`.
//! - [`lone_thread`] repairs a loop that falls back to the host.
//! - [`in_reduction`] keeps the target tasks of a task reduction from overlapping.
//!
//! Try it with `clang++ -fopenmp --offload-arch=sm_90 -fpass-plugin=libwarpfold.so -Rpass=warpfold-launch`.

mod captured_this;
mod control_flow;
mod device_addresses;
mod externals;
mod in_reduction;
mod kept_copies;
mod lone_thread;
mod packing;
mod plan;
mod polling;
mod reference_members;
mod regroup;
mod request;
mod rewrite;
mod shape;
mod small_maps;
mod stack;
mod staging;
mod stand_ins;
mod strided_updates;
mod summary;
mod task_copies;
mod whole_device;

use itertools::Itertools;
use llvm::{Module, Value};

use crate::gpu::host_runtime;
use crate::openmp::launch::Launch;
use crate::openmp::map_list::MapList;
use crate::openmp::{inner_loop, offload_binary, requests};

pub fn run(module: &Module) -> bool {
    let objects = offload_binary::objects(module);
    let (launches, wanted) = (Launch::all(module), requests::read(&objects));
    let plan = plan::module(module, &launches, &objects);
    let requests = planned(&launches, |launch| request::plan(module, launch, &wanted));
    let tasks = in_reduction::plan(module);
    let packed = planned(&launches, |launch| packing::plan(module, launch));
    let deep = requests::Stack::of_kernels(&objects);
    let stacks = planned(&launches, |launch| stack::plan(module, launch, &deep));
    let lists = MapList::all(module, &launches);
    let captures = planned(&lists, |list| captured_this::plan(module, list));
    let references = planned(&lists, |list| reference_members::plan(module, list));
    let deferred = planned(&lists, |list| task_copies::plan(module, list, &launches));
    let parts = planned(&lists, |list| regroup::plan(module, list));
    let structures = stand_ins::plan(module, &lists);

    for (list, entries) in &captures {
        captured_this::apply(module, list, entries);
    }
    for (_, members) in &references {
        reference_members::apply(members);
    }
    for (list, copies) in &deferred {
        task_copies::apply(module, list, copies);
    }
    for (launch, sizes) in &stacks {
        stack::apply(module, launch, sizes);
    }
    for (launch, variables) in &packed {
        packing::apply(module, launch, variables);
    }
    for task in &tasks {
        in_reduction::apply(module, task);
    }
    for (launch, bytes) in &requests {
        request::apply(module, launch, *bytes);
    }
    let rewritten = structures.iter().copied().chain(parts.iter().map(|it| it.0));
    device_addresses::keep_bases(module, &rewritten.unique_by(|list| list.call).collect_vec());
    for list in &structures {
        stand_ins::apply(module, list);
    }
    for launch in &plan.launches {
        rewrite::apply(module, launch);
    }
    for (list, entries) in &parts {
        regroup::apply(module, list, entries);
    }
    let linked_polling = plan.polled_devices.is_some_and(|capabilities| polling::link(module, &capabilities));
    let has_strided = strided_updates::run(module);
    let has_lone = lone_thread::repair(module);
    let annotations = inner_loop::annotations(module);
    annotations.iter().copied().for_each(Value::erase);
    let repairs =
        tasks.len() + packed.len() + stacks.len() + captures.len() + references.len() + deferred.len() + parts.len();
    has_strided
        || has_lone
        || linked_polling
        || annotations.len() + plan.launches.len() + requests.len() + structures.len() + repairs > 0
}

fn planned<Site, Plan>(sites: &[Site], plan: impl Fn(&Site) -> Option<Plan>) -> Vec<(&Site, Plan)> {
    sites.iter().filter_map(|site| Some((site, plan(site)?))).collect()
}
