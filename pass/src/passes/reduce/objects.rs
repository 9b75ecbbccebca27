//! Rewrites a site whose values cannot move as bytes. device/objects.h has the algorithms.
//!
//! ```text
//! place(list)                 // may point the list at a slot
//! copy = list[i]              // clang's code constructs and updates this in place of its own storage
//! if (reduce(list))
//!   original OP= *list[i]
//!   finish(list)
//! ```

use llvm::{BlockExt, Emitter, Function, Module, Value};

use super::lifetime::{manages_storage, start_of_lives};
use super::plan::Plan;
use super::site::Site;
use super::{rewrite, team_variables};
use crate::gpu::storage::{self, SlotRequest};
use crate::gpu::{Hooks, Library, homes};
use crate::openmp::kernel::Kernel;

/// The words of `Placement` in device/objects.h.
const PLACEMENT_WORDS: u32 = 3;
/// The threads beyond the slots take turns, so very few slots in shared memory are worse than more in global memory.
const FEWEST_SLOTS: u64 = 4;
const MOST_SLOTS: u64 = 32;

/// Gives what the runtime call would have returned.
pub fn apply<'c>(library: &Library<'_, 'c>, plan: &Plan<'c>, hooks: &mut Hooks<'c>) -> Value<'c> {
    let (module, site, record) = (library.module, &plan.site, plan.record());
    let at_start = Emitter::before(module, start_of_lives(plan.private_items().map(|item| item.private), site.call));
    let at_entry = Emitter::at_entry(module, site.function());
    let list = at_entry.alloca(record.list_type(module), 8);
    let placement = at_entry.alloca(module.int_type(64).array_type(PLACEMENT_WORDS), 8);
    let entries = match plan.kernel {
        Some(kernel) => Entries::across_teams(library, hooks, plan, kernel, &at_start),
        None => Entries::within_team(library, hooks, plan),
    };

    // Unless some threads keep a copy of their own, clang's storage goes unused.
    let keeps_storage = plan.kernel.is_none_or(|kernel| kernel.spmd && !plan.team_shared);
    let mut copies = Vec::new();
    for (item, position) in record.items() {
        item.destructor.into_iter().for_each(Value::erase);
        let users: Vec<_> = item.private.users().into_iter().filter(|&user| !manages_storage(user)).collect();
        let entry = at_start.offset(list, position * 8);
        if keeps_storage {
            at_start.store(item.private, entry);
        }
        copies.push((item.private, entry, users));
    }
    at_start.call(entries.place, &[list, placement, entries.buffer, entries.all_share]);

    let at_site = Emitter::before(module, site.call);
    let holds_result = at_site.call(entries.reduce, &[list, placement]);
    let mut homes = Vec::new();
    for (private, entry, users) in copies {
        let (home, result) = (at_start.load_pointer(entry), at_site.load_pointer(entry));
        for user in users {
            user.replace_operand(private, if site.folds_in(user) { result } else { home });
        }
        homes.push(home);
    }
    after_fold(module, site).call(entries.finish, &[list, placement]);
    if plan.team_shared {
        homes.into_iter().for_each(|home| team_variables::construct_in_thread_zero(module, home));
    }
    holds_result
}

/// A site's three entry points, and the last two arguments of `place`.
struct Entries<'c> {
    place: Function<'c>,
    reduce: Function<'c>,
    finish: Function<'c>,
    buffer: Value<'c>,
    all_share: Value<'c>,
}

impl<'c> Entries<'c> {
    fn within_team(library: &Library<'_, 'c>, hooks: &mut Hooks<'c>, plan: &Plan<'c>) -> Self {
        let (module, record) = (library.module, plan.record());
        hooks.extend(library.team_hooks(plan.whole_block));
        hooks.insert("sequential_only", library.out_of_line("sequential_only", Hooks::new));
        // A region's own copies are alive throughout its worksharing constructs, which cannot nest any further.
        let buffer = if plan.ends_region { "region_objects" } else { "objects" };
        let request = SlotRequest { fewest: FEWEST_SLOTS, most: MOST_SLOTS, buffer };
        storage::bind_slots(library, hooks, plan.site.function(), (record.size, record.align), request);
        let [place, reduce, finish] =
            ["place_objects", "reduce_objects", "finish_objects"].map(|entry| library.instantiate(entry, hooks));
        Self { place, reduce, finish, buffer: module.null(), all_share: module.int_type(8).const_zero().into() }
    }

    /// The arguments are computed at the emitter.
    fn across_teams(
        library: &Library<'_, 'c>,
        hooks: &mut Hooks<'c>,
        plan: &Plan<'c>,
        kernel: Kernel<'c>,
        emit: &Emitter<'_, 'c>,
    ) -> Self {
        hooks.insert("is_spmd", library.is_spmd_in(kernel));
        let buffer = rewrite::bind_team_slots(library, hooks, plan, kernel);
        let buffer = if buffer.block().is_some() { emit.replay(buffer) } else { buffer };
        let [place, reduce, finish] = ["reduce_teams_place", "reduce_teams_objects", "reduce_teams_finish"]
            .map(|entry| library.instantiate(entry, hooks));
        let all_share = if kernel.spmd {
            library.module.int_type(8).const_int(plan.team_shared.into(), false).into()
        } else {
            [place, reduce, finish].into_iter().for_each(homes::suit_either_mode);
            emit.call(library.instantiate("sequential_in_all_threads", hooks), &[])
        };
        Self { place, reduce, finish, buffer, all_share }
    }
}

/// Emits where the thread that has folded its copies rejoins the others.
fn after_fold<'m, 'c>(module: &'m Module<'c>, site: &Site<'c>) -> Emitter<'m, 'c> {
    let block = module.context.prepend_basic_block(site.after, "");
    for end in site.fold.iter().filter_map(|block| block.terminator()) {
        end.replace_operand(site.after.value(), block.value());
    }
    let emit = Emitter::at_end(module, block);
    emit.locate_at(site.call);
    Emitter::before(module, emit.branch(site.after))
}
