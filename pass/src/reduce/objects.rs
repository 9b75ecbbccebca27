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
use crate::device::{Binding, Hooks, Library, storage};
use crate::ir::{BlockExt, Emitter, Unit, Value};

/// The words of `Placement` in device/objects.h.
const PLACEMENT_WORDS: u32 = 3;
/// The threads beyond the slots take turns, so very few slots in shared memory are worse than more in global memory.
const SLOTS: storage::SlotRequest = storage::SlotRequest { fewest: 4, most: 32, held_long: true };

const WITHIN_TEAM: [&str; 3] = ["place_objects", "reduce_objects", "finish_objects"];
const ACROSS_TEAMS: [&str; 3] = ["reduce_teams_place", "reduce_teams_objects", "reduce_teams_finish"];

/// Gives what the runtime call would have returned.
pub fn apply<'c>(library: &Library<'_, 'c>, plan: &Plan<'c>, hooks: &mut Hooks<'c>) -> Value<'c> {
    let (unit, site, record) = (library.unit, &plan.site, plan.record());
    let start = start_of_lives(plan.private_items().map(|item| item.private), site.call);
    let (emit, variables) = (Emitter::before(unit, start), Emitter::at_entry(unit, site.function()));
    let list = variables.alloca(record.list_type(unit), 8);
    let placement = variables.alloca(unit.int_type(64).array_type(PLACEMENT_WORDS), 8);

    hooks.insert("sequential_only", library.out_of_line("sequential_only", Hooks::new));
    let flag = |value: bool| Binding::Constant(unit.i32(value.into()));
    let (entries, buffer) = match plan.kernel {
        Some(kernel) => {
            hooks.extend([("all_threads_run", flag(kernel.spmd)), ("all_threads_share", flag(plan.team_shared))]);
            let buffer = rewrite::bind_team_slots(library, hooks, plan, kernel);
            (ACROSS_TEAMS, if buffer.block().is_some() { emit.replay(buffer) } else { buffer })
        }
        None => {
            hooks.extend(library.team_hooks(plan.whole_block));
            storage::bind_slots(library, hooks, site.function(), (record.size, record.align), SLOTS);
            (WITHIN_TEAM, unit.null())
        }
    };
    let [place, reduce, finish] = entries.map(|entry| library.instantiate(entry, hooks));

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
    emit.call(place, &[list, placement, buffer]);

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
