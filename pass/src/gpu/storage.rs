//! Memory that the threads of a team can all reach.

use std::iter::successors;

use llvm::{AddressSpace, Function, Linkage, Module, Value};

use super::dynamic_share::Borrowed;
use super::library::symbol;
use super::{Binding, Hook, Hooks, Library, Purpose};

/// Shared memory that a site takes for its slots when it has the choice.
const PREFERRED_SHARED_BYTES: u64 = 2 << 10;
/// More would leave room for few teams on a multiprocessor.
const MOST_BORROWED_BYTES: u64 = 4 << 10;
/// Slots that get none are in a global arena of at most this size, with an entry for each team that it can serve at once.
const ARENA_BYTES: u64 = 16 << 20;
const ARENA_SLOTS: u64 = 8;
const MAX_ARENA_ENTRIES: u64 = 2048;

const COMMON_ALIGN: u64 = 8;

pub const GLOBAL_SPACE: u16 = 1;
pub const SHARED_SPACE: u16 = 3;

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
    // Files share these too: the linker charges a kernel with an indirect call for the regions of every file, and most
    // arenas are only kept in reserve. nvlink merges global storage only if it is common.
    let linkage = if space == SHARED_SPACE { Linkage::WeakAny } else { Linkage::Common };
    global.as_global_variable().expect("a variable").set_linkage(linkage);
    generic(module, global)
}

/// A shared buffer that no other site uses. The caller has had the budget grant it.
pub fn own_shared<'c>(module: &Module<'c>, purpose: &str, bytes: u64, align: u64) -> Value<'c> {
    generic(module, define(module, &symbol(purpose), SHARED_SPACE, bytes, align))
}

/// Global memory that starts zeroed and that all sites of the file use, or if it `is_common` those of the program.
pub fn arena<'c>(module: &Module<'c>, purpose: &str, bytes: u64, is_common: bool) -> Value<'c> {
    const ALIGN: u64 = 256;
    if is_common {
        return common(module, purpose, GLOBAL_SPACE, bytes, ALIGN);
    }
    let name = symbol(purpose);
    generic(
        module,
        module.get_global(&name).map_or_else(|| define(module, &name, GLOBAL_SPACE, bytes, ALIGN), Value::from),
    )
}

/// A symbol that is there only for its name. Gives whether it is new.
pub fn define_marker(module: &Module, name: &str) -> bool {
    let is_new = module.get_global(name).is_none();
    if is_new {
        define(module, name, GLOBAL_SPACE, 8, 8)
            .as_global_variable()
            .expect("a variable")
            .set_linkage(Linkage::WeakAny);
    }
    is_new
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
    pub purpose: Purpose,
    /// Whether the few slots that static shared memory has room for would be slow.
    pub wants_many: bool,
}

/// The slots that a site was given.
#[derive(Clone, Copy)]
pub struct Slots {
    pub count: u64,
    pub in_shared_memory: bool,
}

/// The number of slots and their address, if the budget allows enough of them.
fn static_slots<'c>(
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
        let name = common_name(request.buffer, bytes, align);
        let granted = library.budget.grant_buffer(module, function, request.purpose, (&name, bytes));
        granted.then(|| ((bytes / size).min(request.most), common(module, request.buffer, SHARED_SPACE, bytes, align)))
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
    let fitting = |fewest: u64| (PREFERRED_SHARED_BYTES / size).max(fewest).clamp(request.fewest, request.most);
    let borrow = || {
        let bytes = Some(fitting(1) * size).filter(|&bytes| bytes <= MOST_BORROWED_BYTES)?;
        library.borrow(function, (bytes, align), Some(&common_name(request.buffer, bytes, align)))
    };
    let borrowed = if request.wants_many { borrow() } else { None };
    if borrowed.is_none()
        && let Some((count, slots)) = static_slots(library, function, (size, align), request)
    {
        hooks.insert(Hook::SlotCount, Binding::Constant(module.i32(count)));
        bind_places(library, hooks, Some(Borrowed { address: slots, start: 0, end: 0 }), None);
        return Slots { count, in_shared_memory: true };
    }
    let borrowed = borrowed.or_else(borrow);
    let count = fitting(if borrowed.is_some() { 1 } else { ARENA_SLOTS });
    let (bytes, entries) = (count * size, (ARENA_BYTES / (count * size)).clamp(1, MAX_ARENA_ENTRIES));
    hooks.insert(Hook::SlotCount, Binding::Constant(module.i32(count)));
    // Sites that share an arena must agree on where its entries are, so both names carry the entry's size.
    let name = format!("arena_{}_{bytes}", request.buffer);
    let slots = common(module, &name, GLOBAL_SPACE, entries * bytes, align);
    let locks = common(module, &format!("{name}_locks"), GLOBAL_SPACE, entries * 4, 4);
    bind_places(library, hooks, borrowed, Some(GlobalArena { entries, slots, locks }));
    Slots { count, in_shared_memory: borrowed.is_some() }
}

/// Binds the hooks of an arena that no other site uses, with this many entries of `bytes` each.
pub(super) fn bind_own_arena<'c>(
    library: &Library<'_, 'c>,
    hooks: &mut Hooks<'c>,
    entries: u64,
    (bytes, align): (u64, u64),
    borrowed: Option<Borrowed<'c>>,
) {
    let module = library.module;
    let own =
        |name: &str, bytes: u64, align: u64| generic(module, define(module, &symbol(name), GLOBAL_SPACE, bytes, align));
    let (slots, locks) = (own("arena", entries * bytes, align), own("arena_locks", entries * 4, 4));
    bind_places(library, hooks, borrowed, Some(GlobalArena { entries, slots, locks }));
}

#[derive(Clone, Copy)]
struct GlobalArena<'c> {
    entries: u64,
    slots: Value<'c>,
    locks: Value<'c>,
}

/// A team takes the shared place if its launch has it, and otherwise an entry of the arena.
fn bind_places<'c>(
    library: &Library<'_, 'c>,
    hooks: &mut Hooks<'c>,
    shared: Option<Borrowed<'c>>,
    arena: Option<GlobalArena<'c>>,
) {
    let (module, null) = (library.module, library.module.null());
    let size =
        shared.and(arena).map_or(Binding::Constant(module.i32(0)), |_| Binding::Function(library.dynamic_bytes()));
    hooks.insert(Hook::DynamicBytes, size);
    let values = [
        (Hook::SharedSlots, shared.map_or(null, |shared| shared.address)),
        (Hook::SharedEnd, module.i32(shared.map_or(u32::MAX.into(), |shared| shared.end))),
        (Hook::ArenaSlots, arena.map_or(null, |arena| arena.slots)),
        (Hook::ArenaEntries, module.i32(arena.map_or(0, |arena| arena.entries))),
        (Hook::ArenaLocks, arena.map_or(null, |arena| arena.locks)),
        (Hook::ArenaChoice, arena.map_or(null, |_| shared_word(module, "arena_choice"))),
    ];
    hooks.extend(values.map(|(hook, value)| (hook, Binding::Constant(value))));
}
