//! Finds the entries of the module's vtables that would hold type information, which clang leaves null.
//!
//! That entry lies just before the address point. Only virtual bases move it from index 1, and the class's VTT then has
//! the address point.
//!
//! ```text
//! @_ZTV1D = constant { [4 x ptr] } { [4 x ptr] [ptr inttoptr (i64 8 to ptr), ptr null, ptr null, ptr @method] }
//! @_ZTT1D = constant [1 x ptr] [ptr getelementptr (i8, ptr @_ZTV1D, i64 24)]
//! ```

use indexmap::IndexMap;
use llvm::{Linkage, Module, Value};

use super::descriptions::Usage;
use super::names::{self, Symbol};
use super::types::{Classes, TypeName};
use super::{SLOT_BYTES, Vtables, elements};

/// The slots of one group of vtables.
pub struct TypeSlots<'c> {
    pub group: Value<'c>,
    /// The class that an object behaves as while it points into the group.
    pub class: TypeName,
    /// For each array, the index of its slot, if that is known.
    pub indices: Vec<Option<usize>>,
}

/// Without `classes`, a class is known only by its vtable's name, and construction vtables are left out.
pub fn find<'c>(module: &Module<'c>, classes: Option<&Classes>) -> Vec<TypeSlots<'c>> {
    let mut found: Vec<_> =
        module.variables().into_iter().flat_map(|it| of_class(module, it, classes)).flatten().collect();
    found.extend(classes.into_iter().flat_map(|classes| of_hosts_classes(module, classes)));
    found.retain(|slots| slots.are_null());
    found
}

/// The vtables that the plugin has built for the host's objects.
fn of_hosts_classes<'c>(module: &Module<'c>, classes: &Classes) -> Vec<TypeSlots<'c>> {
    let vtables = Vtables::read(module);
    let slots = |group: Value<'c>| {
        let name = group.name();
        let class = classes.get(Symbol::Vtable.strip(Usage::vtable_of_table(&name)?)?)?.name.clone();
        let indices = vtables.in_group(group).iter().map(|table| Some(table.first_slot - 1)).collect();
        Some(TypeSlots { group, class, indices })
    };
    module.variables().into_iter().filter_map(slots).collect()
}

fn of_class<'c>(module: &Module<'c>, vtable: Value<'c>, classes: Option<&Classes>) -> Option<Vec<TypeSlots<'c>>> {
    let symbol = vtable.name();
    let mangled = Symbol::Vtable.strip(&symbol)?;
    let arrays = elements(vtable.initializer()?).len();
    let vtt = module.get_global(&names::vtt_of(&symbol)?).map(Value::from);
    let entries = if let Some(vtt) = vtt { elements(vtt.initializer()?) } else { Vec::new() };
    let (class, owners) = match classes {
        Some(classes) => {
            let class = classes.get(mangled).filter(|class| class.vtt.len() == entries.len())?;
            (class.name.clone(), &class.vtt[..])
        }
        None => {
            let is_local = vtable.as_global_variable()?.get_linkage() == Linkage::Internal;
            (TypeName { mangled: mangled.to_owned(), is_local }, &[][..])
        }
    };

    let mut groups = IndexMap::from([(vtable, TypeSlots { group: vtable, class, indices: vec![Some(1); arrays] })]);
    for (at, entry) in entries.into_iter().enumerate() {
        let (group, address_point) = module.base_and_offset(entry);
        let (array, index) = locate(group, address_point - SLOT_BYTES)?;
        if let Some(class) = owners.get(at).cloned() {
            let indices = vec![None; elements(group.initializer()?).len()];
            groups.entry(group).or_insert(TypeSlots { group, class, indices });
        }
        if let Some(slots) = groups.get_mut(&group) {
            slots.indices[array] = Some(index);
        }
    }
    Some(groups.into_values().collect())
}

/// The array and the index that lie `offset` bytes into a group.
fn locate(group: Value, offset: i64) -> Option<(usize, usize)> {
    let arrays = elements(group.initializer()?).into_iter().enumerate();
    let mut places = arrays.flat_map(|(at, array)| (0..elements(array).len()).map(move |index| (at, index)));
    places.nth(usize::try_from(offset / SLOT_BYTES).ok()?)
}

impl TypeSlots<'_> {
    /// Not so in the relative layout, or once they are filled.
    fn are_null(&self) -> bool {
        let is_null = |(array, index): (Value, &Option<usize>)| {
            index.is_none_or(|index| array.element(index as u32).is_some_and(|it| it.is_pointer() && it.is_null()))
        };
        self.group.initializer().is_some_and(|arrays| elements(arrays).into_iter().zip(&self.indices).all(is_null))
    }
}
