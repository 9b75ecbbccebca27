//! Finds the mapped scalars and arrays that a short launch touches so seldom that they can be [staged](super::staging).
//!
//! The runtime decides at each launch, from the variable's size and the loop's length.

use std::collections::HashMap;

use indexmap::IndexSet;
use llvm::{Block, Function, FunctionExt, Module, Op, Value};

use super::shape::shared_loops;
use super::staging::{Kind, MOST_ENTRIES, StagedVariable, members_of_entry};
use super::summary::Summaries;
use crate::analysis::{Access, Pointers, Use, object_of};
use crate::contract::{MAP_ALWAYS, MAP_FROM, MAP_IMPLICIT, MAP_PARAMETER, MAP_TO, STAGING_SLOT_BYTES};
use crate::openmp::launch::Launch;
use crate::openmp::requests::Offer;
use crate::openmp::{Runtime, host};

/// With more stores than this in all, the bus costs more than the transfers do.
const MOST_STORES: u32 = 1 << 14;
/// The same for one word, such as a flag. The stores of a warp to that merge, and few iterations set a flag.
const MOST_FLAG_STORES: u32 = 1 << 22;
const FLAG_BYTES: u64 = 8;
/// The same for the accesses of one thread, which waits for each load.
const MOST_IN_SEQUENCE: u32 = 4;
const MOST_CALLS_DEEP: usize = 16;

/// `spread` is that of a kernel that has no `teams` and takes the whole device.
pub fn find<'c>(
    module: &Module<'c>,
    launch: &Launch<'c>,
    fallback: Function<'c>,
    summaries: &Summaries<'c>,
    spread: Option<Offer>,
) -> Vec<StagedVariable> {
    let (entries, parameters) = (launch.parameter_entries(), fallback.parameters());
    let Some(shared) = shared_loops(launch, fallback, summaries) else { return Vec::new() };
    if launch.is_nowait || entries.len() != parameters.len() {
        return Vec::new();
    }
    let mut counter =
        Counter { summaries, may_load: shared.is_empty() && spread.is_none(), shared, known: HashMap::new() };
    let mut stage = |position: usize, entry: usize| {
        let (map_type, local) = (launch.map_types[entry], launch.on_stack.get(&entry).copied());
        let bytes = Value::from(fallback).dereferenceable_bytes(position).unwrap_or(0);
        let is_plain = map_type & !(MAP_ALWAYS | MAP_IMPLICIT | MAP_TO | MAP_FROM) == MAP_PARAMETER;
        let is_moved = map_type & (MAP_TO | MAP_FROM) != 0;
        // A construct in another thread could share the mapping, and what this one wrote would then be lost.
        let is_safe = map_type & MAP_FROM == 0 || local.is_some_and(is_kept_by_thread);
        (is_plain && is_moved && is_safe && bytes <= STAGING_SLOT_BYTES && entry < MOST_ENTRIES).then_some(())?;
        let members = members_of_entry(module, launch, entry, bytes)?;
        let is_total = spread.is_some_and(|offer| offer.is_total(position));
        let accesses = if is_total { Some(2) } else { counter.accesses(parameters[position], 0) }
            .filter(|&most| most <= MOST_IN_SEQUENCE)?;
        let most_stores = if (1..=FLAG_BYTES).contains(&bytes) { MOST_FLAG_STORES } else { MOST_STORES };
        let kind = Kind::SeldomUsed { most_trips: most_stores / accesses.max(1) };
        Some(StagedVariable { entry, members, is_on_stack: local.is_some(), kind })
    };
    entries.into_iter().enumerate().filter_map(|(position, entry)| stage(position, entry)).collect()
}

/// Whether a stack variable's address goes only to map lists, and to functions that do not keep it.
fn is_kept_by_thread(variable: Value) -> bool {
    let mut pointers = IndexSet::from([variable]);
    let mut next = 0;
    while let Some(&pointer) = pointers.get_index(next) {
        next += 1;
        for found in Pointers::derived_from(pointer).uses() {
            match found.access {
                Access::StoredAt(to) if is_map_list(object_of(to)) => {}
                Access::Argument(_) if found.user.callee_name().starts_with("llvm.") => {}
                Access::Argument(position) => match host::parameter_receiving(found.user, position) {
                    Some(parameter) => _ = pointers.insert(parameter),
                    None => return false,
                },
                Access::StoredAt(_) | Access::Return | Access::Other => return false,
                _ => {}
            }
        }
    }
    true
}

/// Whether only libomptarget reads a local array. A `nowait` construct would copy it into a task.
fn is_map_list(array: Value) -> bool {
    let is_launched = |record: Value| record.users().into_iter().any(|user| Runtime::TargetKernel.is_called_by(user));
    array.is(Op::Alloca)
        && Pointers::derived_from(array).uses().all(|found| match found.access {
            Access::Store(_) | Access::Marker => true,
            Access::StoredAt(to) => is_launched(object_of(to)),
            Access::Argument(_) => found.user.callee_name().starts_with("__tgt_target_data_"),
            _ => false,
        })
}

struct Counter<'a, 'c> {
    summaries: &'a Summaries<'c>,
    /// The headers of the loops whose trips the launch counts.
    shared: Vec<Block<'c>>,
    /// Not if there are teams: each multiprocessor would fetch the bytes across the bus for itself.
    may_load: bool,
    known: HashMap<Value<'c>, Option<u32>>,
}

impl<'c> Counter<'_, 'c> {
    /// How often one iteration may load or store through a parameter, if that is all it does and has a bound.
    fn accesses(&mut self, parameter: Value<'c>, depth: usize) -> Option<u32> {
        if let Some(&known) = self.known.get(&parameter) {
            return known;
        }
        // That is what a recursive call finds.
        self.known.insert(parameter, None);
        let pointers = Pointers::derived_from(parameter);
        let total = pointers.uses().try_fold(0u32, |total, found| total.checked_add(self.of_use(found, depth)?));
        self.known.insert(parameter, total);
        total
    }

    fn of_use(&mut self, found: Use<'c>, depth: usize) -> Option<u32> {
        let each = match found.access {
            Access::Compare | Access::Marker => return Some(0),
            Access::Load if !self.may_load => return None,
            Access::Load | Access::Store(_) if found.user.is_simple_access() => 1,
            Access::Argument(position) if depth < MOST_CALLS_DEEP => {
                self.accesses(host::parameter_receiving(found.user, position)?, depth + 1)?
            }
            _ => return None,
        };
        each.checked_mul(self.summaries.control_flow(found.user.function()?).most_runs(found.user, &self.shared)?)
    }
}
