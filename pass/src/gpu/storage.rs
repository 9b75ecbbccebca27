//! Memory that the threads of a team can all reach.

use std::iter::successors;

use llvm::{AddressSpace, Function, Linkage, Module, Value};

use super::library::symbol;
use super::{Binding, Hook, Hooks, Library};

/// Shared memory that a site takes for its slots when it has the choice.
const PREFERRED_SHARED_BYTES: u64 = 2 << 10;
/// Slots that get none are in a global arena of at most this size, with an entry for each team that it can serve at once.
const ARENA_BYTES: u64 = 16 << 20;
const ARENA_SLOTS: u64 = 8;
const MAX_ARENA_ENTRIES: u64 = 2048;

const COMMON_ALIGN: u64 = 8;

const GLOBAL_SPACE: u16 = 1;
pub(super) const SHARED_SPACE: u16 = 3;

fn define<'c>(module: &Module<'c>, name: &str, space: u16, bytes: u64, align: u64) -> Value<'c> {
    let ty = module.context.i64_type().array_type(u32::try_from(bytes.div_ceil(8)).expect("a buffer below 32 GiB"));
    let global = module.add_global(ty, Some(AddressSpace::from(space)), name);
    global.set_linkage(Linkage::Internal);
    global.set_initializer(&if space == SHARED_SPACE { ty.get_undef() } else { ty.const_zero() });
    global.set_alignment(align.max(8) as u32);
    // Where OpenMPOpt sees every access, it may replace a load by the reading thread's own version of the stored value.
    Value::from(global).mark_used();
    global.into()
}

fn generic<'c>(module: &Module<'c>, global: Value<'c>) -> Value<'c> {
    global.basic().into_pointer_value().const_address_space_cast(module.pointer_type()).into()
}

fn common_name(purpose: &str, bytes: u64, align: u64) -> String {
    symbol(&format!("{purpose}_{bytes}_{}", align.max(COMMON_ALIGN)))
}

/// A buffer that all sites with the same needs use in turn, so that a kernel with many sites does not run out.
fn common<'c>(module: &Module<'c>, purpose: &str, space: u16, bytes: u64, align: u64) -> Value<'c> {
    let name = common_name(purpose, bytes, align);
    if let Some(global) = module.get_global(&name) {
        return generic(module, global.into());
    }
    let global = define(module, &name, space, bytes, align.max(COMMON_ALIGN));
    // The linker charges a kernel with an indirect call for the regions of every file, so those share it too.
    if space == SHARED_SPACE {
        global.as_global_variable().expect("a variable").set_linkage(Linkage::WeakAny);
    }
    generic(module, global)
}

/// A shared buffer that no other site uses. The caller has had the budget grant it.
pub fn own_shared<'c>(module: &Module<'c>, purpose: &str, bytes: u64, align: u64) -> Value<'c> {
    generic(module, define(module, &symbol(purpose), SHARED_SPACE, bytes, align))
}

/// Eight shared bytes, the same for every site with this purpose.
pub fn shared_word<'c>(module: &Module<'c>, purpose: &str) -> Value<'c> {
    common(module, purpose, SHARED_SPACE, 8, 8)
}

/// How many slots a site can work with.
#[derive(Clone, Copy)]
pub struct SlotRequest {
    pub fewest: u64,
    pub most: u64,
    /// Sites that give the same name take turns at one buffer, so they must never be active in a team together.
    pub buffer: &'static str,
}

/// The slots that a site was given.
#[derive(Clone, Copy)]
pub struct Slots {
    pub count: u64,
    pub in_shared_memory: bool,
}

/// The number of slots and their address, if the budget allows enough of them.
fn shared_slots<'c>(
    library: &Library<'_, 'c>,
    function: Function<'c>,
    (size, align): (u64, u64),
    request: SlotRequest,
) -> Option<(u64, Value<'c>)> {
    let module = library.module;
    let preferred = (PREFERRED_SHARED_BYTES / size).clamp(request.fewest, request.most);
    let mut counts = successors(Some(preferred), |count| Some(count / 2)).take_while(|&count| count >= request.fewest);
    counts.find_map(|count| {
        let bytes = (count * size).next_power_of_two();
        let granted = library.budget.grant_buffer(module, function, &common_name(request.buffer, bytes, align), bytes);
        granted.then(|| (count, common(module, request.buffer, SHARED_SPACE, bytes, align)))
    })
}

/// Binds the hooks behind `Slots` in device/team.h for a site in this function. `layout` is a record's size and alignment.
pub fn bind_slots<'c>(
    library: &Library<'_, 'c>,
    hooks: &mut Hooks<'c>,
    function: Function<'c>,
    layout: (u64, u64),
    request: SlotRequest,
) -> Slots {
    // An empty structure in C has no size.
    let (module, size, align) = (library.module, layout.0.max(1), layout.1);
    if let Some((count, slots)) = shared_slots(library, function, (size, align), request) {
        hooks.insert(Hook::SlotCount, Binding::Constant(module.i32(count)));
        bind_arena(module, hooks, 0, slots, module.null());
        return Slots { count, in_shared_memory: true };
    }
    let count = (PREFERRED_SHARED_BYTES / size).max(ARENA_SLOTS).clamp(request.fewest, request.most);
    let (bytes, entries) = (count * size, (ARENA_BYTES / (count * size)).clamp(1, MAX_ARENA_ENTRIES));
    hooks.insert(Hook::SlotCount, Binding::Constant(module.i32(count)));
    // Sites that share an arena must agree on where its entries are, so both names carry the entry's size.
    let arena = format!("arena_{}_{bytes}", request.buffer);
    let slots = common(module, &arena, GLOBAL_SPACE, entries * bytes, align);
    let locks = common(module, &format!("{arena}_locks"), GLOBAL_SPACE, entries * 4, 4);
    bind_arena(module, hooks, entries, slots, locks);
    Slots { count, in_shared_memory: false }
}

/// Binds the hooks of an arena that no other site uses, with this many entries of `bytes` each.
pub(super) fn bind_own_arena<'c>(module: &Module<'c>, hooks: &mut Hooks<'c>, entries: u64, bytes: u64, align: u64) {
    let own =
        |name: &str, bytes: u64, align: u64| generic(module, define(module, &symbol(name), GLOBAL_SPACE, bytes, align));
    bind_arena(module, hooks, entries, own("arena", entries * bytes, align), own("arena_locks", entries * 4, 4));
}

/// With no entries, the slots are in shared memory.
fn bind_arena<'c>(module: &Module<'c>, hooks: &mut Hooks<'c>, entries: u64, slots: Value<'c>, locks: Value<'c>) {
    let choice = if entries == 0 { module.null() } else { shared_word(module, "arena_choice") };
    let values = [
        (Hook::Slots, slots),
        (Hook::ArenaEntries, module.i32(entries)),
        (Hook::ArenaLocks, locks),
        (Hook::ArenaChoice, choice),
    ];
    hooks.extend(values.map(|(hook, value)| (hook, Binding::Constant(value))));
}
