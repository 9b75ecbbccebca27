//! Finds the methods that a virtual call may reach.
//!
//! The IR does not name the class of a call, so every vtable whose slot holds a fitting method counts. A wrong guess
//! costs a comparison and nothing else: a target is called only when the object points to a vtable that holds it.

use std::cell::OnceCell;
use std::collections::HashMap;

use indexmap::IndexMap;
use llvm::{Function, FunctionExt, Module, Signature, Value, demangle};

use super::synchronisation::Synchronisation;
use crate::cxx::descriptions::Usage;
use crate::cxx::{VirtualCall, Vtable, Vtables};
use crate::gpu::counterparts::record_of;
use crate::gpu::linking::{self, ExternalNeeds};

/// The most vtables of each side that one call compares with. Each costs two instructions on every call.
const MOST_VTABLES: usize = 8;

#[derive(Clone, Copy)]
pub struct AddressPoint<'c> {
    pub group: Value<'c>,
    pub offset: i64,
    /// Has the address of the host's group, if objects point there instead.
    pub host_record: Option<Value<'c>>,
}

#[derive(Clone)]
pub struct Target<'c> {
    pub method: Function<'c>,
    /// Those of the vtables that hold it.
    pub address_points: Vec<AddressPoint<'c>>,
}

/// The direct calls that take a virtual call's place.
pub struct Dispatch<'c> {
    pub site: VirtualCall<'c>,
    /// Never empty.
    pub targets: Vec<Target<'c>>,
    /// Whether no other target is possible.
    pub is_exhaustive: bool,
}

/// A call's targets, or the reason why it stays as it is.
type Targets<'c> = Result<Vec<Target<'c>>, String>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct SlotType {
    slot: usize,
    signature: Option<Signature>,
}

pub struct TargetFinder<'m, 'c> {
    module: &'m Module<'c>,
    vtables: &'m Vtables<'c>,
    synchronisation: &'m Synchronisation<'m, 'c>,
    by_slot_type: OnceCell<HashMap<SlotType, Vec<&'m Vtable<'c>>>>,
    /// Calls that agree in these, in their class's size and in whether the host may build it have the same targets.
    guesses: HashMap<(SlotType, Option<u64>, bool), Targets<'c>>,
}

impl<'m, 'c> TargetFinder<'m, 'c> {
    pub fn new(module: &'m Module<'c>, vtables: &'m Vtables<'c>, synchronisation: &'m Synchronisation<'m, 'c>) -> Self {
        Self { module, vtables, synchronisation, by_slot_type: OnceCell::new(), guesses: HashMap::new() }
    }

    /// Fails with the reason why the call stays as it is.
    pub fn dispatch(&mut self, site: &VirtualCall<'c>) -> Result<Dispatch<'c>, String> {
        if site.call.is_must_tail_call() {
            return Err("it must stay a tail call".into());
        }
        let constant = |&source: &Value<'c>| self.vtables.at(self.module, source).filter(|table| fits(table, site));
        let known: Option<Vec<_>> = site.sources.iter().map(constant).collect();
        let targets = match &known {
            Some(tables) => self.targets(tables, site.slot)?,
            None => self.guess(site)?,
        };
        Ok(Dispatch { site: site.clone(), targets, is_exhaustive: known.is_some() })
    }

    /// The targets of a call whose object may be of any class.
    fn guess(&mut self, site: &VirtualCall<'c>) -> Targets<'c> {
        let slot_type = SlotType { slot: site.slot, signature: site.call.signature() };
        let key = (slot_type, site.class_size(), site.translation.is_some());
        if let Some(targets) = self.guesses.get(&key) {
            return targets.clone();
        }
        let candidates = self.by_slot_type.get_or_init(|| index(self.module, self.vtables)).get(&key.0);
        let fitting = candidates.into_iter().flatten().copied().filter(|table| fits(table, site));
        let (mut tables, mut hosts): (Vec<_>, Vec<_>) = fitting.partition(|table| !table.is_for_host());
        // With too many, leave out those that serve only within constructors and destructors.
        if tables.len() > MOST_VTABLES && tables.iter().any(|table| table.is_of_concrete_class()) {
            tables.retain(|table| table.is_of_concrete_class());
        }
        // A test for a class that the host is not seen to build would only slow the calls on the device's objects.
        let is_likely = |usage| usage == Some(Usage::Built) || (tables.is_empty() && usage == Some(Usage::Seen));
        hosts.retain(|table| site.translation.is_some() && is_likely(Usage::of_table(&table.group.name())));
        let mut targets = self.targets(&[&tables[..], &hosts].concat(), site.slot);
        if targets.is_err() && !tables.is_empty() {
            targets = self.targets(&tables, site.slot);
        }
        self.guesses.insert(key, targets.clone());
        targets
    }

    fn targets(&self, tables: &[&Vtable<'c>], slot: usize) -> Targets<'c> {
        if tables.is_empty() {
            return Err("no vtable in this file has a method for it".into());
        }
        let on_host = tables.iter().filter(|table| table.is_for_host()).count();
        let most = on_host.max(tables.len() - on_host);
        if most > MOST_VTABLES {
            return Err(format!("{most} vtables fit it, and the limit is {MOST_VTABLES}"));
        }
        let mut holders = IndexMap::<_, Vec<_>>::new();
        for table in tables {
            let host_record = table.is_for_host().then(|| record_of(table.group).expect("a described vtable's record"));
            let point = AddressPoint { group: table.group, offset: table.address_point, host_record };
            holders.entry(table.method(slot).expect("a fitting method")).or_default().push(point);
        }
        // Inlining would copy such a method. One with no body here is only called.
        let mut defined = holders.keys().filter(|method| method.get_first_basic_block().is_some());
        if let Some(method) = defined.find(|&&method| self.synchronisation.may_happen_in(method)) {
            return Err(format!("'{}' may synchronise threads", demangle(&method.name())));
        }
        Ok(holders.into_iter().map(|(method, address_points)| Target { method, address_points }).collect())
    }
}

fn fits<'c>(table: &Vtable<'c>, site: &VirtualCall<'c>) -> bool {
    table.method(site.slot).is_some_and(|method| site.accepts(method))
}

/// The vtables that a call may compare with, by the methods that they hold.
fn index<'m, 'c>(module: &Module<'c>, vtables: &'m Vtables<'c>) -> HashMap<SlotType, Vec<&'m Vtable<'c>>> {
    // A comparison keeps alive a vtable that link-time optimisation might have dropped, and that may not link.
    let external_needs = linking::may_be_pruned(module).then(|| ExternalNeeds::find(module));
    let links_alone = |table: &&Vtable<'c>| external_needs.as_ref().is_none_or(|needs| !needs.include(table.group));
    let mut index = HashMap::<_, Vec<_>>::new();
    for table in vtables.all().iter().filter(links_alone) {
        for slot in 0..table.slots.len() {
            if let Some(method) = table.method(slot) {
                index.entry(SlotType { slot, signature: Value::from(method).signature() }).or_default().push(table);
            }
        }
    }
    index
}
