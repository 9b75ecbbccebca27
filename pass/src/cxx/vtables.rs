//! Reads the module's vtables.
//!
//! A class's global is a *group* of vtables, one for each subobject that has a vtable pointer. That pointer holds the
//! vtable's *address point*: offsets and type information lie before it, and the methods' slots after it.
//!
//! ```text
//! @_ZTV1C = constant { [3 x ptr], [3 x ptr] } {
//!   [3 x ptr] [ptr null,                     ptr null, ptr @method],
//!   [3 x ptr] [ptr inttoptr (i64 -8 to ptr), ptr null, ptr @thunk] }     ; for the base at offset 8
//! ```

use std::collections::HashMap;
use std::ops::Range;

use llvm::{Function, FunctionExt, Linkage, Module, Op, Value};

use super::descriptions::Usage;
use super::names::{self, Symbol};

pub const SLOT_BYTES: i64 = 8;
/// The offset to the top of the object, and the type information.
const HEADER_ENTRIES: usize = 2;

pub struct Vtable<'c> {
    pub group: Value<'c>,
    /// The array's position in the group.
    pub position: usize,
    /// The index of the first slot in the array.
    pub first_slot: usize,
    /// The address point, in bytes from the start of the group.
    pub address_point: i64,
    /// Where the subobject lies in the object, in bytes.
    pub subobject: i64,
    pub slots: Vec<Value<'c>>,
}

impl<'c> Vtable<'c> {
    /// Starts the name of each function that the plugin puts in a slot for want of a method.
    pub const STUB: &'static str = "__warpfold_empty_slot";

    /// The method in a slot, unless it is pure, deleted or missing.
    pub fn method(&self, slot: usize) -> Option<Function<'c>> {
        let function = self.slots.get(slot)?.as_function()?;
        let name = function.name();
        let is_placeholder =
            name.starts_with(Self::STUB) || name == names::PURE_VIRTUAL || name == names::DELETED_VIRTUAL;
        (!is_placeholder).then_some(function)
    }

    /// Whether objects point here only while a class with virtual bases is constructed or destroyed as a base.
    pub fn is_for_construction(&self) -> bool {
        Symbol::ConstructionVtable.matches(&self.group.name())
    }

    /// Whether the plugin has built it, as the counterpart of the host's.
    pub fn is_for_host(&self) -> bool {
        Usage::of_table(&self.group.name()).is_some()
    }

    /// Whether an object can point here outside its constructors and destructors.
    pub fn is_of_concrete_class(&self) -> bool {
        !self.is_for_construction() && (0..self.slots.len()).all(|slot| self.method(slot).is_some())
    }

    /// The class that the object behaves as.
    pub fn class(&self) -> String {
        names::class_of_vtable(&self.group.name())
    }
}

pub struct Vtables<'c> {
    tables: Vec<Vtable<'c>>,
    groups: HashMap<Value<'c>, Range<usize>>,
}

impl<'c> Vtables<'c> {
    pub fn read(module: &Module<'c>) -> Self {
        let mut vtables = Self { tables: Vec::new(), groups: HashMap::new() };
        for global in module.get_globals() {
            let is_final =
                global.is_constant() && !matches!(global.get_linkage(), Linkage::WeakAny | Linkage::LinkOnceAny);
            if is_final && let Some(tables) = read_group(module, global.into()) {
                let first = vtables.tables.len();
                vtables.tables.extend(tables);
                vtables.groups.insert(global.into(), first..vtables.tables.len());
            }
        }
        vtables
    }

    /// In the module's order.
    pub fn all(&self) -> &[Vtable<'c>] {
        &self.tables
    }

    pub fn in_group(&self, group: Value<'c>) -> &[Vtable<'c>] {
        &self.tables[self.groups.get(&group).cloned().unwrap_or_default()]
    }

    pub fn of_subobject(&self, group: Value<'c>, subobject: i64) -> Option<&Vtable<'c>> {
        self.in_group(group).iter().find(|table| table.subobject == subobject)
    }

    /// The vtable whose address point a constant is.
    pub fn at(&self, module: &Module<'c>, pointer: Value<'c>) -> Option<&Vtable<'c>> {
        let (group, offset) = module.base_and_offset(pointer);
        self.in_group(group).iter().find(|table| table.address_point == offset)
    }

    /// The vtable that takes the place of a construction vtable once the whole object is constructed.
    pub fn after_construction(&self, module: &Module<'c>, table: &Vtable<'c>) -> Option<&Vtable<'c>> {
        let mut candidates = names::complete_vtables(&table.group.name()).into_iter();
        candidates.find_map(|(name, base)| self.of_subobject(module.get_global(&name)?.into(), base + table.subobject))
    }
}

pub fn elements<'c>(aggregate: Value<'c>) -> Vec<Value<'c>> {
    (0..).map_while(|index| aggregate.element(index)).collect()
}

fn as_offset(entry: Value) -> Option<i64> {
    if entry.is_null() { Some(0) } else { entry.when(Op::IntToPtr)?.operand(0)?.as_int() }
}

/// The offsets into a group that are kept somewhere as a pointer, rather than read through.
fn kept_offsets<'c>(module: &Module<'c>, group: Value<'c>) -> Vec<i64> {
    let keeps = |user: Value<'c>| matches!(user.op(), Some(Op::Store | Op::Phi | Op::Select) | None);
    let mut offsets = Vec::new();
    for pointer in group.users().into_iter().filter(|user| user.is(Op::GetElementPtr)) {
        let (base, offset) = module.base_and_offset(pointer);
        if base == group && pointer.users().into_iter().any(keeps) {
            offsets.push(offset);
        }
    }
    offsets
}

/// Whether a group serves objects that other files make, and has headers of the least size. Virtual bases, which bring
/// a VTT along, make them longer.
fn is_exported_with_short_headers<'c>(module: &Module<'c>, group: Value<'c>) -> bool {
    group.as_global_variable().is_some_and(|it| matches!(it.get_linkage(), Linkage::External | Linkage::WeakODR))
        && names::vtt_of(&group.name()).is_some_and(|vtt| module.get_global(&vtt).is_none())
}

fn read_group<'c>(module: &Module<'c>, group: Value<'c>) -> Option<Vec<Vtable<'c>>> {
    let name = group.name();
    if !(Symbol::Vtable.matches(&name) || Symbol::ConstructionVtable.matches(&name)) || group.ty() != module.null().ty()
    {
        return None;
    }
    let arrays: Vec<_> = elements(group.initializer()?).into_iter().map(elements).collect();
    let holds_pointers = |array: &Vec<Value>| !array.is_empty() && array.iter().all(|entry| entry.ty() == group.ty());
    if !arrays.iter().all(holds_pointers) {
        return None;
    }

    let kept = kept_offsets(module, group);
    let has_short_headers = is_exported_with_short_headers(module, group);
    let mut tables = Vec::new();
    let mut start = 0;
    for (position, entries) in arrays.into_iter().enumerate() {
        let address = |index: usize| start + index as i64 * SLOT_BYTES;
        let can_be_address_point = |&index: &usize| {
            (kept.contains(&address(index)) || (has_short_headers && index == HEADER_ENTRIES))
                && entries[..index - 1].iter().all(|&entry| as_offset(entry).is_some())
                && entries[index..].iter().all(|entry| entry.is_null() || entry.op().is_none())
        };
        // Null is both an offset and a pure slot. Taking the last candidate can miss a slot, but never fills an offset.
        if let Some(first_slot) = (HEADER_ENTRIES..=entries.len()).rev().find(can_be_address_point) {
            tables.push(Vtable {
                group,
                position,
                first_slot,
                address_point: address(first_slot),
                subobject: -as_offset(entries[first_slot - HEADER_ENTRIES]).unwrap_or_default(),
                slots: entries[first_slot..].to_vec(),
            });
        }
        start = address(entries.len());
    }
    Some(tables)
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = "
        declare void @method()
        declare void @thunk()
        declare void @__cxa_pure_virtual()
        @_ZTV1C = constant { [4 x ptr], [3 x ptr] } {
          [4 x ptr] [ptr null, ptr null, ptr @method, ptr @__cxa_pure_virtual],
          [3 x ptr] [ptr inttoptr (i64 -8 to ptr), ptr null, ptr @thunk] }
        @_ZTV1V = constant { [5 x ptr] } { [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @method] }
        @_ZTT1V = constant [1 x ptr] [ptr getelementptr (i8, ptr @_ZTV1V, i64 24)]
        @_ZTV1W = weak constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @method] }";

    #[test]
    fn each_subobject_of_a_final_group_has_a_vtable() {
        llvm::with_parsed(IR, |module| {
            let describe = |table: &Vtable| {
                let methods =
                    (0..table.slots.len()).map(|slot| table.method(slot).map_or("-".into(), FunctionExt::name));
                let methods = methods.collect::<Vec<_>>().join(" ");
                format!("{}+{} at {}: {methods}", table.class(), table.subobject, table.address_point)
            };
            let tables: Vec<_> = Vtables::read(module).all().iter().map(describe).collect();
            assert_eq!(tables, ["C+0 at 16: method -", "C+8 at 48: thunk", "V+0 at 24: - method"]);
        });
    }
}
