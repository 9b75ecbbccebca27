//! `warpfold-launch`: cuts the host's cost of a target construct.
//!
//! The runtime in `host/launch.cpp` adjusts the arguments of each launch, with what this pass learnt from the
//! construct's host fallback. The kernel is not changed, so it may come from a build without the plugin.
//!
//! - [`plan`] decides for each launch, from a [`summary`] of its region, on its [`shape`], [`staging`] and [`kept_copies`].
//! - [`rewrite`] adds the calls of the runtime, and [`polling`] the constructors of `host/wait.cpp`.
//! - [`request`] asks for the dynamic shared memory that the device compile has said a kernel can use.
//! - [`task_copies`] and [`packing`] repair how `firstprivate` variables reach the device.
//! - [`whole_device`] launches the twin that the device compile has made of a kernel with no `teams`.
//! - [`in_reduction`] keeps the target tasks of a task reduction from overlapping.
//!
//! Try it with `clang++ -fopenmp --offload-arch=sm_90 -fpass-plugin=libwarpfold.so -Rpass=warpfold-launch`.

mod control_flow;
mod externals;
mod in_reduction;
mod kept_copies;
mod packing;
mod plan;
mod polling;
mod request;
mod rewrite;
mod shape;
mod small_maps;
mod staging;
mod summary;
mod task_copies;
mod whole_device;

use llvm::{Module, Value};

use crate::openmp::{inner_loop, offload_binary};

pub fn run(module: &Module) -> bool {
    let objects = offload_binary::objects(module);
    let plan = plan::module(module, &objects);
    let requests = request::plan(module, &objects);
    let tasks = in_reduction::plan(module);
    let (deferred, packed) = (task_copies::plan(module), packing::plan(module));
    for (launch, copies) in &deferred {
        task_copies::apply(module, launch, copies);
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
    for launch in &plan.launches {
        rewrite::apply(module, launch);
    }
    let linked_polling = plan.polled_devices.is_some_and(|capabilities| polling::link(module, &capabilities));
    let annotations = inner_loop::annotations(module);
    annotations.iter().copied().for_each(Value::erase);
    linked_polling
        || !annotations.is_empty()
        || plan.launches.len() + requests.len() + tasks.len() + deferred.len() + packed.len() > 0
}
