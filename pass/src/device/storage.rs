//! Memory that the threads of a team can all reach.

use inkwell::AddressSpace;
use inkwell::module::Linkage;

use super::library::symbol;
use super::{Binding, Hooks};
use crate::ir::{Unit, Value};

/// Shared memory that a site takes for its slots when it has the choice, and the most that it ever takes.
const PREFERRED_SHARED_BYTES: u64 = 4 << 10;
const MAX_SHARED_BYTES: u64 = 8 << 10;
/// Larger records meet in a global arena of this size, this many at a time in each team.
const ARENA_BYTES: u64 = 16 << 20;
const ARENA_SLOTS: u64 = 8;
const MAX_ARENA_ENTRIES: u64 = 256;

const TEAM_VARIABLE: &str = "team_variable";

const GLOBAL_SPACE: u16 = 1;
pub(super) const SHARED_SPACE: u16 = 3;

fn define<'c>(unit: &Unit<'c>, name: &str, space: u16, bytes: u64, align: u64) -> Value<'c> {
    let ty = unit.context.i64_type().array_type(u32::try_from(bytes.div_ceil(8)).expect("a buffer below 32 GiB"));
    let global = unit.module.add_global(ty, Some(AddressSpace::from(space)), name);
    global.set_linkage(Linkage::Internal);
    global.set_initializer(&if space == SHARED_SPACE { ty.get_undef() } else { ty.const_zero() });
    global.set_alignment(align.max(8) as u32);
    global.into()
}

fn generic<'c>(unit: &Unit<'c>, global: Value<'c>) -> Value<'c> {
    global.basic().into_pointer_value().const_address_space_cast(unit.pointer_type()).into()
}

/// A buffer that all sites with the same needs use in turn, so that a kernel with many sites does not run out.
fn common<'c>(unit: &Unit<'c>, purpose: &str, space: u16, bytes: u64, align: u64) -> Value<'c> {
    let name = symbol(&format!("{purpose}_{bytes}"));
    let Some(global) = unit.module.get_global(&name) else {
        return generic(unit, define(unit, &name, space, bytes, align));
    };
    global.set_alignment(global.get_alignment().max(align as u32));
    generic(unit, global.into())
}

/// A shared buffer that no other site uses.
pub fn own_shared<'c>(unit: &Unit<'c>, purpose: &str, bytes: u64, align: u64) -> Value<'c> {
    generic(unit, define(unit, &symbol(purpose), SHARED_SPACE, bytes, align))
}

/// The shared home of one of the program's variables.
pub fn team_variable<'c>(unit: &Unit<'c>, bytes: u64, align: u64) -> Value<'c> {
    own_shared(unit, TEAM_VARIABLE, bytes, align)
}

pub fn is_team_variable(object: Value) -> bool {
    object.is_constant() && object.name().starts_with(&symbol(TEAM_VARIABLE))
}

/// Eight shared bytes, the same for every site with this purpose.
pub fn shared_word<'c>(unit: &Unit<'c>, purpose: &str) -> Value<'c> {
    common(unit, purpose, SHARED_SPACE, 8, 8)
}

/// An alignment that is enough for a type of this size, which is always a multiple of it, within reason.
pub fn alignment_for(size: u64) -> u64 {
    (1 << size.max(1).trailing_zeros()).min(256)
}

pub fn fits_shared_memory(record_size: u64) -> bool {
    record_size <= MAX_SHARED_BYTES
}

/// Binds the hooks behind `Slots` in device/team.h, for at least one record and at most `wanted`.
pub fn bind_slots<'c>(unit: &Unit<'c>, hooks: &mut Hooks<'c>, record_size: u64, align: u64, wanted: u64) {
    let (count, slots, entries, locks, choice);
    if fits_shared_memory(record_size) {
        count = (PREFERRED_SHARED_BYTES / record_size).clamp(1, wanted);
        slots = common(unit, "slots", SHARED_SPACE, (count * record_size).next_power_of_two(), align);
        (entries, locks, choice) = (0, unit.null(), unit.null());
    } else {
        count = ARENA_SLOTS.min(wanted);
        entries = (ARENA_BYTES / (count * record_size)).clamp(1, MAX_ARENA_ENTRIES);
        // Sites that share an arena must agree on where its entries are, so both names carry the entry's size.
        let name = |purpose: &str| format!("{purpose}_{}", count * record_size);
        slots = common(unit, &name("arena"), GLOBAL_SPACE, entries * count * record_size, align);
        locks = common(unit, &name("arena_locks"), GLOBAL_SPACE, entries * 4, 4);
        choice = shared_word(unit, "arena_choice");
    }
    let values = [
        ("slot_count", unit.i32(count)),
        ("slots", slots),
        ("arena_entries", unit.i32(entries)),
        ("arena_locks", locks),
        ("arena_choice", choice),
    ];
    hooks.extend(values.map(|(hook, value)| (hook, Binding::Constant(value))));
}
