//! Has an unoptimised OpenMP kernel that seems recursive ask for more stack.
//!
//! nvlink then cannot work out its size, and a thread gets 1 KiB, which a few dozen such frames overflow. Virtual calls of
//! one type are enough for that, as in `std::shared_ptr`. The request has room for one round of each cycle.

use std::collections::HashMap;

use llvm::{Function, FunctionExt, Module};

use super::stack_room::frame_bytes;
use crate::analysis::CallGraph;
use crate::gpu::{linking, storage};
use crate::openmp::outside_calls::is_address_taken;
use crate::openmp::requests::Stack;
use crate::openmp::runtime::{is_device_compile, is_runtime};

/// About what ptxas saves of the registers in such a function.
const SAVED_BYTES: u64 = 96;
/// The driver sets this aside for each thread that the GPU can hold.
const MOST_BYTES: u64 = 7 * 1024;

pub fn request(module: &Module) -> bool {
    let mut kernels = linking::kernels(module);
    kernels.retain(|kernel| is_device_compile(module) && kernel.has_attribute("optnone"));
    if kernels.is_empty() {
        return false;
    }
    let mut targets = module.definitions();
    targets.retain(|&function| is_address_taken(function));
    let graph = CallGraph::as_linked(kernels.iter().copied(), &targets);
    let depths = depths(module, &graph);
    let mut changed = false;
    for kernel in kernels {
        if let (bytes, true) = depths[&kernel] {
            changed |= storage::define_marker(module, &Stack(bytes.min(MOST_BYTES) as u32).symbol(&kernel.name()));
        }
    }
    changed
}

/// For each function, the bytes of its deepest chain of calls, and whether any chain has a cycle of the program's.
fn depths<'c>(module: &Module<'c>, graph: &CallGraph<'c>) -> HashMap<Function<'c>, (u64, bool)> {
    let recursive = graph.recursive();
    let mut callees = HashMap::<_, Vec<_>>::new();
    graph.edges().for_each(|edge| callees.entry(edge.from).or_default().push(edge.to));
    let mut depths = HashMap::new();
    for cycle in graph.bottom_up() {
        let below = cycle.iter().flat_map(|it| callees.get(it)).flatten().filter_map(|callee| depths.get(callee));
        let (deepest, recurs) = below.fold((0, false), |all, &(bytes, recurs)| (all.0.max(bytes), all.1 || recurs));
        let own: u64 = cycle.iter().map(|&function| frame_bytes(module, function) + SAVED_BYTES).sum();
        let recurs = recurs || cycle.iter().any(|it| recursive.contains(it) && !is_runtime(&it.name()));
        depths.extend(cycle.into_iter().map(|function| (function, (deepest + own, recurs))));
    }
    depths
}
