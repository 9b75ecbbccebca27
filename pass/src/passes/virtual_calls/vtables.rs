//! Reads the module's vtables.
//!
//! In the Itanium ABI a vtable is a structure of arrays, one for each subobject that has a vtable pointer. That pointer
//! holds the array's *address point*: offsets and type information lie before it, and the methods' slots after it.

use std::collections::HashMap;

use llvm::{Function, FunctionExt, Linkage, Module, Op, Value, demangle};

use super::slots;

pub const SLOT_BYTES: i64 = 8;
/// The offset to the top of the object, and the type information.
const HEADER_ENTRIES: usize = 2;

/// One array of a vtable.
pub struct Table<'c> {
    pub global: Value<'c>,
    /// The array's position in the structure.
    pub part: u32,
    /// The index of the first slot in the array.
    pub first_slot: usize,
    /// The address point, in bytes from the start of the global.
    pub address_point: i64,
    /// Where the subobject lies in the object, in bytes.
    pub subobject: i64,
    pub slots: Vec<Value<'c>>,
}

impl<'c> Table<'c> {
    /// The method in a slot, unless it is pure, deleted or missing.
    pub fn method(&self, slot: usize) -> Option<Function<'c>> {
        self.slots.get(slot)?.as_function().filter(|function| !slots::is_handler(&function.name()))
    }

    /// Whether objects point here only while a class with virtual bases is constructed or destroyed as a base.
    pub fn is_for_construction(&self) -> bool {
        self.global.name().starts_with("_ZTC")
    }

    /// The class that the object behaves as.
    pub fn class(&self) -> String {
        let name = demangle(&self.global.name());
        let class = name.split_once("vtable for ").map_or(&*name, |(_, class)| class);
        class.split("-in-").next().unwrap_or(class).to_owned()
    }
}

pub struct Vtables<'c> {
    /// In the module's order.
    pub tables: Vec<Table<'c>>,
    by_global: HashMap<Value<'c>, Vec<usize>>,
}

impl<'c> Vtables<'c> {
    pub fn read(module: &Module<'c>) -> Self {
        let is_fixed = |linkage| !matches!(linkage, Linkage::WeakAny | Linkage::LinkOnceAny);
        let globals = module.get_globals().filter(|global| global.is_constant() && is_fixed(global.get_linkage()));
        let tables: Vec<_> = globals.flat_map(|global| tables_of(module, global.into())).collect();
        let mut by_global = HashMap::<_, Vec<_>>::new();
        for (index, table) in tables.iter().enumerate() {
            by_global.entry(table.global).or_default().push(index);
        }
        Self { tables, by_global }
    }

    pub fn of(&self, global: Value<'c>) -> impl Iterator<Item = &Table<'c>> {
        self.by_global.get(&global).into_iter().flatten().map(|&index| &self.tables[index])
    }

    pub fn of_subobject(&self, global: Value<'c>, subobject: i64) -> Option<&Table<'c>> {
        self.of(global).find(|table| table.subobject == subobject)
    }

    /// The table whose address point a constant is.
    pub fn at(&self, module: &Module<'c>, pointer: Value<'c>) -> Option<&Table<'c>> {
        let (global, offset) = module.base_and_offset(pointer);
        self.of(global).find(|table| table.address_point == offset)
    }
}

pub fn elements<'c>(aggregate: Value<'c>) -> Vec<Value<'c>> {
    (0..).map_while(|index| aggregate.element(index)).collect()
}

fn as_offset(entry: Value) -> Option<i64> {
    if entry.is_null() { Some(0) } else { entry.when(Op::IntToPtr)?.operand(0)?.as_int() }
}

/// The offsets into a vtable that are kept somewhere as a pointer, rather than read through.
fn kept_offsets<'c>(module: &Module<'c>, global: Value<'c>) -> Vec<i64> {
    let keeps = |user: Value<'c>| matches!(user.op(), Some(Op::Store | Op::Phi | Op::Select) | None);
    let pointers = global.users().into_iter().filter(|user| user.is(Op::GetElementPtr));
    let kept = pointers.filter(|pointer| pointer.users().into_iter().any(keeps));
    kept.map(|pointer| module.base_and_offset(pointer)).filter(|(base, _)| *base == global).map(|(_, at)| at).collect()
}

fn tables_of<'c>(module: &Module<'c>, global: Value<'c>) -> Vec<Table<'c>> {
    let name = global.name();
    let is_vtable = (name.starts_with("_ZTV") || name.starts_with("_ZTC")) && global.ty() == module.null().ty();
    let Some(structure) = global.initializer().filter(|_| is_vtable) else { return Vec::new() };
    let arrays: Vec<_> = elements(structure).into_iter().map(elements).collect();
    let holds_pointers = |array: &Vec<Value>| !array.is_empty() && array.iter().all(|entry| entry.ty() == global.ty());
    if !arrays.iter().all(holds_pointers) {
        return Vec::new();
    }

    // A class's objects may all be made in other files. Without virtual bases, which bring a VTT along, the header has
    // a fixed size.
    let kept = kept_offsets(module, global);
    let is_plain = name.starts_with("_ZTV")
        && global
            .as_global_variable()
            .is_some_and(|it| matches!(it.get_linkage(), Linkage::External | Linkage::WeakODR))
        && module.get_global(&name.replacen("_ZTV", "_ZTT", 1)).is_none();

    let (mut tables, mut start) = (Vec::new(), 0);
    for (part, entries) in arrays.into_iter().enumerate() {
        let address = |index: usize| start + index as i64 * SLOT_BYTES;
        // Null is both an offset and a pure slot. When in doubt the later address point is the one that does no harm.
        let is_address_point = |&index: &usize| {
            (kept.contains(&address(index)) || (is_plain && index == HEADER_ENTRIES))
                && entries[..index - 1].iter().all(|&entry| as_offset(entry).is_some())
                && entries[index..].iter().all(|entry| entry.is_null() || entry.op().is_none())
        };
        if let Some(first_slot) = (HEADER_ENTRIES..=entries.len()).rev().find(is_address_point) {
            tables.push(Table {
                global,
                part: part as u32,
                first_slot,
                address_point: address(first_slot),
                subobject: -as_offset(entries[first_slot - HEADER_ENTRIES]).unwrap_or_default(),
                slots: entries[first_slot..].to_vec(),
            });
        }
        start = address(entries.len());
    }
    tables
}
