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

use super::plan::{Plan, Reach};
use super::rewrite::Replacement;
use crate::contract::PLACEMENT_WORDS;
use crate::gpu::storage::{SlotRequest, Slots};
use crate::gpu::{Binding, Hook, Hooks, Library, Purpose, barrier, grid, homes, run_in_thread_zero, storage};
use crate::marks::Role;
use crate::openmp::kernel::Kernel;
use crate::openmp::lifetime::{manages_storage, start_of_lives};
use crate::openmp::private_copy::writes_to;
use crate::openmp::reduction::Reduction;

/// The threads beyond the slots take turns, so very few slots in shared memory are worse than more in global memory.
const FEWEST_SLOTS: u64 = 4;
const MOST_SLOTS: u64 = 32;

pub fn apply<'c>(library: &Library<'_, 'c>, plan: &Plan<'_, 'c>) -> Replacement<'c> {
    let (module, reduction, record) = (library.module, plan.reduction, plan.record());
    let mut hooks = record.object_hooks(module, reduction.reducer);
    let at_start =
        Emitter::before(module, start_of_lives(record.copies().map(|(copy, _)| copy.address), reduction.call));
    let at_entry = Emitter::at_entry(module, reduction.function());
    let list = at_entry.alloca(record.list_type(module), 8);
    let placement = at_entry.alloca(module.int_type(64).array_type(PLACEMENT_WORDS), 8);
    let entries = match plan.reach {
        Reach::Grid(kernel) => Entries::across_teams(library, &mut hooks, plan, kernel, &at_start),
        Reach::Team { whole_block, ends_region } => {
            Entries::within_team(library, &mut hooks, plan, whole_block, ends_region)
        }
    };

    // Unless some threads keep a copy of their own, clang's storage goes unused.
    let keeps_storage = plan.kernel().is_none_or(|kernel| kernel.spmd && !plan.team_shared);
    let mut copies = Vec::new();
    for (copy, position) in record.copies() {
        copy.destructor.into_iter().for_each(Value::erase);
        let users: Vec<_> = copy.address.users().into_iter().filter(|&user| !manages_storage(user)).collect();
        let entry = at_start.offset(list, position * 8);
        if keeps_storage {
            at_start.store(copy.address, entry);
        }
        copies.push((copy.address, entry, users));
    }
    at_start.call(entries.place, &[list, placement, entries.buffer, entries.all_share]);

    let at_site = Emitter::before(module, reduction.call);
    let holds_result = at_site.call(entries.reduce, &[list, placement]);
    let mut homes = Vec::new();
    for (private, entry, users) in copies {
        let (home, result) = (at_start.load_pointer(entry), at_site.load_pointer(entry));
        for user in users {
            user.replace_operand(private, if reduction.folds_in(user) { result } else { home });
        }
        homes.push(home);
    }
    after_fold(module, reduction).call(entries.finish, &[list, placement]);
    if plan.team_shared {
        homes.into_iter().for_each(|home| construct_in_thread_zero(module, home));
    }
    Replacement { result: holds_result, slots: entries.slots }
}

/// For a private copy that the whole team shares. The teams region does nothing to it but initialise it.
fn construct_in_thread_zero<'c>(module: &Module<'c>, home: Value<'c>) {
    for write in writes_to(home) {
        barrier(&Emitter::before(module, run_in_thread_zero(module, write)));
    }
}

/// A site's three entry points, and the last two arguments of `place`.
struct Entries<'c> {
    place: Function<'c>,
    reduce: Function<'c>,
    finish: Function<'c>,
    buffer: Value<'c>,
    all_share: Value<'c>,
    slots: Option<Slots>,
}

impl<'c> Entries<'c> {
    fn within_team(
        library: &Library<'_, 'c>,
        hooks: &mut Hooks<'c>,
        plan: &Plan<'_, 'c>,
        whole_block: bool,
        ends_region: bool,
    ) -> Self {
        let (module, record) = (library.module, plan.record());
        hooks.extend(library.team_hooks(whole_block));
        hooks.insert(Hook::SequentialOnly, Binding::Function(library.keep_generic()));
        // A region's own copies are alive throughout its worksharing constructs, which cannot nest any further.
        let buffer = if ends_region { "region_objects" } else { "objects" };
        let request =
            SlotRequest { fewest: FEWEST_SLOTS, most: MOST_SLOTS, buffer, purpose: Purpose::Scratch, wants_many: true };
        let slots =
            storage::bind_slots(library, hooks, plan.reduction.function(), (record.size, record.align), request);
        let [place, reduce, finish] =
            ["place_objects", "reduce_objects", "finish_objects"].map(|entry| library.instantiate(entry, hooks));
        Self {
            place,
            reduce,
            finish,
            buffer: module.null(),
            all_share: module.int_type(8).const_zero().into(),
            slots: Some(slots),
        }
    }

    /// The arguments are computed at the emitter.
    fn across_teams(
        library: &Library<'_, 'c>,
        hooks: &mut Hooks<'c>,
        plan: &Plan<'_, 'c>,
        kernel: Kernel<'c>,
        emit: &Emitter<'_, 'c>,
    ) -> Self {
        hooks.insert(Hook::IsSpmd, library.is_spmd_in(kernel));
        let buffer = grid::bind_team_slots(library, hooks, kernel, plan.contribution(), plan.reduction.buffer);
        let buffer = if buffer.block().is_some() { emit.replay(buffer) } else { buffer };
        let place = Role::PlaceAcrossTeams.assign(library.instantiate("reduce_teams_place", hooks));
        let reduce = Role::AcrossTeams.assign(library.instantiate("reduce_teams_objects", hooks));
        let finish = Role::AcrossTeams.assign(library.instantiate("reduce_teams_finish", hooks));
        let all_share = if kernel.spmd {
            library.module.int_type(8).const_int(plan.team_shared.into(), false).into()
        } else {
            [place, reduce, finish].into_iter().for_each(homes::suit_either_mode);
            emit.call(Role::SequentialGuard.assign(library.instantiate("sequential_in_all_threads", hooks)), &[])
        };
        Self { place, reduce, finish, buffer, all_share, slots: None }
    }
}

/// Emits where the thread that has folded its copies rejoins the others.
fn after_fold<'m, 'c>(module: &'m Module<'c>, reduction: &Reduction<'c>) -> Emitter<'m, 'c> {
    let block = module.context.prepend_basic_block(reduction.after, "");
    for end in reduction.fold.iter().filter_map(|block| block.terminator()) {
        end.replace_operand(reduction.after.value(), block.value());
    }
    let emit = Emitter::at_end(module, block);
    emit.locate_at(reduction.call);
    Emitter::before(module, emit.branch(reduction.after))
}
