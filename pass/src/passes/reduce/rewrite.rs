//! Replaces the runtime call of a planned reduction with code specialised for it.

use llvm::{Emitter, Module, Value};
use remarks::{REGION_THROUGH_RUNTIME, STAYS_ONE_TEAM};

use super::plan::{Plan, Reach};
use super::{objects, report};
use crate::diagnostics::Report;
use crate::gpu::storage::{SlotRequest, Slots};
use crate::gpu::{Binding, Hook, Hooks, Library, Purpose, configuration, grid, homes, storage, whole_device};
use crate::marks::{Mark, Role};
use crate::openmp::region::Region;
use crate::openmp::requests::Offer;
use crate::record::storage_edits;

/// With a slot for every warp but the first, the warps need one round.
const SLOTS_FOR_WARPS: SlotRequest =
    SlotRequest { fewest: 1, most: 31, buffer: "slots", purpose: Purpose::Scratch, wants_many: false };

/// A light loop fills the memory bus with these teams, and each further team lengthens the last step.
const TEAMS_FOR_MULTIPROCESSOR: u8 = 8;

/// What takes the place of the runtime's call.
pub struct Replacement<'c> {
    /// 1 in the thread that must fold its copies into the originals.
    pub result: Value<'c>,
    /// Where the threads of a team meet, if they do.
    pub slots: Option<Slots>,
}

pub fn apply<'c>(library: &Library<'_, 'c>, plan: &Plan<'_, 'c>) {
    let (module, reduction) = (library.module, plan.reduction);
    if plan.needs_region_barriers() {
        for region in Region::all_in(module, reduction.function()).into_iter().flatten() {
            keep_runtime_start(module, &region);
        }
    }
    let replacement = if plan.record().size == 0 {
        if let Some(kernel) = plan.kernel() {
            configuration::request_reduction_buffer(module, kernel, 0, 0);
        }
        Replacement { result: module.i32(0), slots: None }
    } else if plan.has_objects() {
        if plan.spread.is_some() {
            module.report(
                STAYS_ONE_TEAM,
                reduction.call,
                "kernel runs in one team: its reduction takes the object path",
            );
        }
        objects::apply(library, plan)
    } else {
        as_bytes(library, plan)
    };
    report::plan(module, plan, replacement.slots);
    storage_edits::remove_reduce_call(reduction.call, replacement.result);
}

fn keep_runtime_start<'c>(module: &Module<'c>, region: &Region<'c>) {
    if Mark::NeedsNoRuntime.is_on(region.code()) {
        Mark::NeedsNoRuntime.clear(region.code());
        let text = "the OpenMP runtime starts this region: its threads share a variable of the teams' reduction";
        module.report(REGION_THROUGH_RUNTIME, region.call, text);
    }
}

fn as_bytes<'c>(library: &Library<'_, 'c>, plan: &Plan<'_, 'c>) -> Replacement<'c> {
    let (module, reduction, record) = (library.module, plan.reduction, plan.record());
    let mut hooks = record.byte_hooks(module, reduction.reducer);
    let mut arguments = vec![reduction.list];
    let mut slots = None;
    let mut bind_shuffles = |hooks: &mut Hooks<'c>, whole_block: bool| {
        hooks.insert(Hook::Shuffle, Binding::Function(record.define_shuffle(module, "down")));
        hooks.extend(library.team_hooks(whole_block));
        slots = Some(storage::bind_slots(
            library,
            hooks,
            reduction.function(),
            (record.size, record.align),
            SLOTS_FOR_WARPS,
        ));
    };
    let function = match plan.reach {
        Reach::Team { whole_block, .. } => {
            bind_shuffles(&mut hooks, whole_block);
            if let Some((kernel, working_teams)) = plan.spread {
                hooks.extend(whole_device::hooks(library));
                arguments.push(working_teams);
                let carries_state = Mark::CarriesState.is_on(reduction.function());
                let offer = Offer { teams_for_multiprocessor: TEAMS_FOR_MULTIPROCESSOR, totals: 0, carries_state };
                whole_device::offer(module, kernel, offer);
            }
            library.instantiate(if plan.spread.is_some() { "reduce_whole_device" } else { "reduce_bytes" }, &hooks)
        }
        Reach::Grid(kernel) => {
            arguments.push(grid::bind_team_slots(library, &mut hooks, kernel, plan.contribution(), reduction.buffer));
            let function = if kernel.spmd && !plan.team_shared {
                bind_shuffles(&mut hooks, true);
                library.instantiate("reduce_teams_by_block", &hooks)
            } else {
                hooks.insert(Hook::IsSpmd, library.is_spmd_in(kernel));
                library.instantiate("reduce_teams_by_tree", &hooks)
            };
            if !kernel.spmd {
                homes::suit_either_mode(function);
            }
            Role::AcrossTeams.assign(function)
        }
    };
    Replacement { result: Emitter::before(module, reduction.call).call(function, &arguments), slots }
}
