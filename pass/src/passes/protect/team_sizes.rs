//! Gives a generic kernel's regions the threads that they would have in SPMD mode.
//!
//! The runtime rounds a team down to whole warps, so device/fork.h starts any other.
//!
//! It also takes a warp off the block for the main thread, and from 18 on clang caps the whole block at the team's
//! limit. With a limit of 32 or less the team's size then wraps around. The host still passes the user's limit at each
//! launch, so a team keeps to it when the cap is raised.

use std::collections::HashSet;

use indexmap::IndexMap;
use llvm::{Emitter, Function, FunctionExt, Module, Value};
use remarks::{RAGGED_TEAM_STARTED, THREAD_LIMIT_RAISED};

use crate::contract::WARP_SIZE;
use crate::diagnostics::{Report, Switch};
use crate::gpu::homes::suit_either_mode;
use crate::gpu::{Binding, Bitcode, Hook, Library, Purpose, configuration, run_if, storage};
use crate::marks::Role;
use crate::openmp::calls::ParallelCall;
use crate::openmp::kernel::Kernel;
use crate::openmp::runtime_use::user_callees;
use crate::openmp::{Model, Runtime};

const LARGEST_BLOCK: u64 = 1024;

fn is_ragged(threads: i64) -> bool {
    threads > 1 && !(threads as u64).is_multiple_of(WARP_SIZE)
}

/// The starts of regions that a main thread may reach, and whose team may be ragged.
fn ragged_starts<'c>(model: &Model<'_, 'c>) -> Vec<Value<'c>> {
    let has_ragged_limit = |kernel: &&Kernel| !kernel.spmd && kernel.max_threads().is_some_and(is_ragged);
    let limited: HashSet<_> =
        user_callees(model.kernels().iter().filter(has_ragged_limit).map(|kernel| kernel.function))
            .functions()
            .collect();
    let may_be_set = !Runtime::SetControl.calls(model.module).is_empty();
    let may_be_ragged = |&call: &Value<'c>| {
        let (Some(start), Some(function)) = (ParallelCall::of(call), call.function()) else { return false };
        !model.kernel_of(function).is_some_and(|kernel| kernel.spmd)
            && (start.threads.as_int().is_none_or(is_ragged) || may_be_set || limited.contains(&function))
    };
    Runtime::Parallel.calls(model.module).into_iter().filter(may_be_ragged).collect()
}

pub fn start_ragged_teams(model: &Model) {
    let starts = if Switch::RepairThreadLimit.is_on() { ragged_starts(model) } else { Vec::new() };
    if starts.is_empty() {
        return;
    }
    let (module, library) = (model.module, Library::open(model.module, Bitcode::Team));
    // Copies of a function start their regions through one wrapper.
    let mut by_wrapper: IndexMap<_, Vec<_>> = IndexMap::new();
    for call in starts {
        let start = ParallelCall::of(call).expect("a checked call");
        if let (Some(wrapper), Some(count)) = (start.wrapper.as_function(), start.count.as_int()) {
            by_wrapper.entry((wrapper, count.max(1) as u64)).or_default().push(call);
        }
    }
    for ((wrapper, count), calls) in by_wrapper {
        let has_room = |&call| {
            library.grant_shared(Value::function(call).expect("a call in a function"), Purpose::Variables, 8 * count)
        };
        let run = define_start(&library, wrapper, if calls.iter().all(has_room) { count } else { 0 });
        for call in calls {
            module.report(RAGGED_TEAM_STARTED, call, "in generic mode too, this region's team need not be whole warps");
            let start = ParallelCall::of(call).expect("a checked call");
            let arguments = [start.condition, start.threads, start.wrapper, start.captures, start.count];
            run_if(module, Emitter::before(module, call).call(run, &arguments), call);
        }
    }
}

/// Also has the `wrapper`, through which workers enter the region, find what it captures. Shared memory has `slots` for that.
fn define_start<'c>(library: &Library<'_, 'c>, wrapper: Function<'c>, slots: u64) -> Function<'c> {
    let mailbox = match slots {
        0 => storage::shared_word(library.module, "captures"),
        _ => storage::own_shared(library.module, "captures", 8 * slots, 8),
    };
    let mut hooks = library.state_hooks();
    hooks.insert(Hook::IsSpmd, library.is_spmd());
    hooks.insert(Hook::Mailbox, Binding::Constant(mailbox));
    hooks.insert(Hook::SlotCount, Binding::Constant(library.module.i32(slots)));
    for question in Runtime::SharedCaptures.calls_in(wrapper) {
        let after = Emitter::before(library.module, question.next().expect("not a terminator"));
        after.call(library.instantiate("find_captures", &hooks), &question.arguments());
    }
    let run = library.instantiate("run_ragged_team", &hooks);
    suit_either_mode(run);
    run
}

/// Whether the main thread's warp could show. The cap limits a thread's registers, so it is not raised for nothing.
fn needs_room(kernel: Kernel, most: u64) -> bool {
    let shows = |call: Value| {
        Role::KeepsGeneric.is_called_by(call)
            || ParallelCall::of(call).is_some_and(|it| it.threads.as_int() != Some(-1))
    };
    most <= WARP_SIZE
        || kernel.function.has_attribute("optnone")
        || user_callees([kernel.function]).functions().flat_map(FunctionExt::instructions).any(shows)
}

pub fn raise_limit<'c>(module: &Module<'c>, kernel: Kernel<'c>) {
    let most = kernel.max_threads().map(|most| most as u64).filter(|&most| most < LARGEST_BLOCK);
    if let Some(most) = most.filter(|&most| Switch::RepairThreadLimit.is_on() && needs_room(kernel, most)) {
        let text =
            "kernel's block gets another warp, as the runtime keeps one for the main thread; thread_limit still holds";
        module.report(THREAD_LIMIT_RAISED, kernel.init, text);
        configuration::set_max_threads(module, kernel, (most.max(WARP_SIZE) + WARP_SIZE).min(LARGEST_BLOCK) as u32);
    }
}
