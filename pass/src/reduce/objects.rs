//! Rewrites a site whose values cannot move as bytes. device/objects.h has the algorithms.
//!
//! ```text
//! place(list)                 // may point the list at a slot
//! copy = list[i]              // clang's code constructs and updates this in place of its own storage
//! if (reduce(list))
//!   original OP= *list[i]
//!   finish(list)
//! ```

use super::lifetime::{manages_storage, start_of_lives};
use super::plan::Plan;
use super::site::Site;
use super::{rewrite, team_variables};
use crate::device::storage::{self, SlotRequest};
use crate::device::{Hooks, Library, homes};
use crate::ir::{BlockExt, Emitter, Unit, Value};

/// The words of `Placement` in device/objects.h.
const PLACEMENT_WORDS: u32 = 3;
/// The threads beyond the slots take turns, so very few slots in shared memory are worse than more in global memory.
const FEWEST_SLOTS: u64 = 4;
const MOST_SLOTS: u64 = 32;

const WITHIN_TEAM: [&str; 3] = ["place_objects", "reduce_objects", "finish_objects"];
const ACROSS_TEAMS: [&str; 3] = ["reduce_teams_place", "reduce_teams_objects", "reduce_teams_finish"];

/// Gives what the runtime call would have returned.
pub fn apply<'c>(library: &Library<'_, 'c>, plan: &Plan<'c>, hooks: &mut Hooks<'c>) -> Value<'c> {
    let (unit, site, record) = (library.unit, &plan.site, plan.record());
    let start = start_of_lives(plan.private_items().map(|item| item.private), site.call);
    let (emit, variables) = (Emitter::before(unit, start), Emitter::at_entry(unit, site.function()));
    let list = variables.alloca(record.list_type(unit), 8);
    let placement = variables.alloca(unit.int_type(64).array_type(PLACEMENT_WORDS), 8);

    let (entries, buffer) = match plan.kernel {
        Some(kernel) => {
            hooks.insert("is_spmd", library.is_spmd_in(kernel));
            let buffer = rewrite::bind_team_slots(library, hooks, plan, kernel);
            (ACROSS_TEAMS, if buffer.block().is_some() { emit.replay(buffer) } else { buffer })
        }
        None => {
            hooks.extend(library.team_hooks(plan.whole_block));
            hooks.insert("sequential_only", library.out_of_line("sequential_only", Hooks::new));
            // A region's own copies are alive throughout its worksharing constructs, which cannot nest any further.
            let buffer = if plan.ends_region { "region_objects" } else { "objects" };
            let request = SlotRequest { fewest: FEWEST_SLOTS, most: MOST_SLOTS, buffer };
            storage::bind_slots(library, hooks, site.function(), (record.size, record.align), request);
            (WITHIN_TEAM, unit.null())
        }
    };
    let [place, reduce, finish] = entries.map(|entry| library.instantiate(entry, hooks));
    if plan.kernel.is_some_and(|kernel| !kernel.spmd) {
        [place, reduce, finish].into_iter().for_each(homes::suit_either_mode);
    }

    // Each copy's offset in the list, and the code that uses it.
    let mut copies = Vec::new();
    for (item, position) in record.items() {
        item.destructor.into_iter().for_each(Value::erase);
        let mut users = item.private.users();
        users.retain(|&user| !manages_storage(user));
        copies.push((item.private, position * 8, users));
    }
    // Unless some threads keep a copy of their own, clang's storage goes unused.
    if plan.kernel.is_none_or(|kernel| kernel.spmd && !plan.team_shared) {
        copies.iter().for_each(|&(private, offset, _)| _ = emit.store(private, emit.offset(list, offset)));
    }
    let all_share = match plan.kernel {
        Some(kernel) if !kernel.spmd => emit.call(library.instantiate("sequential_in_all_threads", hooks), &[]),
        _ => unit.int_type(8).const_int(plan.team_shared.into(), false).into(),
    };
    emit.call(place, &[list, placement, buffer, all_share]);

    let at_site = Emitter::before(unit, site.call);
    let holds_result = at_site.call(reduce, &[list, placement]);
    let mut homes = Vec::new();
    for (private, offset, users) in copies {
        let home = emit.load_pointer(emit.offset(list, offset));
        let result = at_site.load_pointer(at_site.offset(list, offset));
        users
            .into_iter()
            .for_each(|user| user.replace_operand(private, if site.folds_in(user) { result } else { home }));
        homes.push(home);
    }
    after_fold(unit, site).call(finish, &[list, placement]);
    if plan.team_shared {
        homes.into_iter().for_each(|home| team_variables::construct_in_thread_zero(unit, home));
    }
    holds_result
}

/// Emits where the thread that has folded its copies rejoins the others.
fn after_fold<'u, 'c>(unit: &'u Unit<'c>, site: &Site<'c>) -> Emitter<'u, 'c> {
    let block = unit.context.prepend_basic_block(site.after, "");
    for end in site.fold.iter().filter_map(|block| block.terminator()) {
        end.replace_operand(site.after.value(), block.value());
    }
    let emit = Emitter::at_end(unit, block);
    emit.locate_at(site.call);
    Emitter::before(unit, emit.branch(site.after))
}
