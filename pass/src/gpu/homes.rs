//! Gives a variable of a team's sequential code a place that all the team's threads can reach.

use llvm::{AttributeLoc, Emitter, Function, FunctionExt, Value};

use super::{Binding, Hooks, Library, Purpose, storage};

/// More teams than any GPU runs at once. With a place for each, no team waits for one while it keeps others waiting.
const RESIDENT_TEAMS: u64 = 5120;
/// Keeps those places within 60 MiB.
const MAX_GLOBAL_BYTES: u64 = 12 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Shared,
    Global,
}

impl Home {
    /// Where a variable of this function can go. Shared memory is spent by choosing it.
    pub fn choose<'c>(library: &Library<'_, 'c>, function: Function<'c>, bytes: u64) -> Option<Self> {
        if library.grant_shared(function, Purpose::Variables, bytes) {
            return Some(Self::Shared);
        }
        (bytes <= MAX_GLOBAL_BYTES).then_some(Self::Global)
    }
}

/// The instruction before which a variable's life begins, and those before which it ends.
pub struct Lifetime<'c> {
    pub start: Value<'c>,
    pub ends: Vec<Value<'c>>,
}

/// The budget must have granted the bytes.
pub fn in_shared_memory<'c>(library: &Library<'_, 'c>, bytes: u64, align: u64) -> Value<'c> {
    storage::own_shared(library.module, "team_variable", bytes, align)
}

pub fn in_global_memory<'c>(library: &Library<'_, 'c>, bytes: u64, align: u64, lifetime: &Lifetime<'c>) -> Value<'c> {
    let (module, arena) = (library.module, Arena::new(library, RESIDENT_TEAMS, bytes, align));
    let home = Emitter::before(module, lifetime.start).call(arena.claim, &[]);
    lifetime.ends.iter().for_each(|&end| _ = Emitter::before(module, end).call(arena.release, &[home]));
    home
}

/// Places in global memory, of which a team holds one between its calls of these two functions.
pub struct Arena<'c> {
    pub claim: Function<'c>,
    /// Takes what `claim` gave.
    pub release: Function<'c>,
}

impl<'c> Arena<'c> {
    /// Teams beyond the number of `places` wait for one.
    pub fn new(library: &Library<'_, 'c>, places: u64, bytes: u64, align: u64) -> Self {
        let (module, bytes) = (library.module, bytes.next_multiple_of(align));
        let size = Binding::Constant(module.i64(bytes));
        let mut hooks = Hooks::from([("is_spmd", library.is_spmd()), ("record_size", size)]);
        storage::bind_own_arena(module, &mut hooks, places, bytes, align);
        let [claim, release] = ["claim_home", "release_home"].map(|entry| library.instantiate(entry, &hooks));
        [claim, release].into_iter().for_each(suit_either_mode);
        Self { claim, release }
    }
}

/// For an entry point that copes with OpenMPOpt making every thread of a generic kernel call it, if it is left whole.
pub fn suit_either_mode(function: Function) {
    function.add_flag("noinline");
    let amenable = function.get_type().get_context().create_string_attribute("llvm.assume", "ompx_spmd_amenable");
    function.add_attribute(AttributeLoc::Function, amenable);
}
