//! Finds the loads of a block that can start before some of its stores.

use std::collections::HashSet;

use indexmap::IndexSet;
use itertools::Itertools;
use llvm::{Module, Op, TypeExt, Value};

use crate::analysis::{as_store, is_marker, loaded_from, object_of};
use crate::diagnostics::{Reason, require};
use crate::gpu::storage::GLOBAL_SPACE;

/// Each pair of a load and a store that it passes takes a comparison, and each early value its registers.
const MOST_PAIRS: usize = 6;
const MOST_EARLY_BYTES: u64 = 48;

/// Loads that move to just before the first of some stores.
pub struct Group<'c> {
    pub stores: Vec<Value<'c>>,
    /// Each with the number of those stores that come before it.
    pub loads: Vec<(Value<'c>, usize)>,
    /// What computes their addresses and must move too, each after its operands.
    pub addressing: IndexSet<Value<'c>>,
}

/// The first store of each group, or of what could not become one. No two groups overlap.
pub fn groups_in<'c>(module: &Module<'c>, block: &[Value<'c>]) -> Vec<(Value<'c>, Result<Group<'c>, Reason>)> {
    let mut found = Vec::new();
    for code in block.split(|&at| !can_be_passed(at)) {
        let steps = steps_of(code);
        let mut rest = &steps[..];
        while let Some(&(start, end)) = rest.first() {
            let group_to = |end: usize| Group::new(module, &code[start..end]);
            // A wait is saved only if all the loads of a step move. The step after a group starts the next wait.
            let longest = rest.iter().map_while(|step| group_to(step.1).ok()).enumerate().last();
            rest = &rest[longest.as_ref().map_or(1, |(last, _)| rest.len().min(last + 2))..];
            found.push((code[start], longest.map_or_else(|| group_to(end), |(_, group)| Ok(group))));
        }
    }
    found
}

/// Whether an instruction lets the next one run, and has no effect but that of a plain store.
fn can_be_passed(at: Value) -> bool {
    match at.op() {
        Some(Op::Load | Op::Store) => at.is_simple_access(),
        _ if at.as_call().is_some() => {
            is_marker(at)
                || (at.callee_name().starts_with("llvm.") && !at.may_write_memory() && !at.is_convergent_call())
        }
        _ => !at.may_write_memory(),
    }
}

/// Where each run of stores starts, and where the loads end that follow it.
fn steps_of(code: &[Value]) -> Vec<(usize, usize)> {
    let accesses = (0..code.len()).filter(|&at| code[at].is(Op::Load) || code[at].is(Op::Store)).collect_vec();
    let runs = accesses.chunk_by(|&one, &next| code[one].op() == code[next].op());
    let runs = runs.skip_while(|run| code[run[0]].is(Op::Load));
    runs.tuples().map(|(stores, loads)| (stores[0], loads[loads.len() - 1] + 1)).collect()
}

impl<'c> Group<'c> {
    /// `code` starts with a store, and all of it can be passed.
    fn new(module: &Module<'c>, code: &[Value<'c>]) -> Result<Self, Reason> {
        let (stored, first) = as_store(code[0]).expect("a store");
        let ty = stored.ty().expect("a stored value");
        let (size, late) = (module.size_of(ty), code.iter().copied().collect());
        let mut group = Self { stores: Vec::new(), loads: Vec::new(), addressing: IndexSet::new() };
        for &at in code {
            let Some((value, address)) = as_store(at).or(loaded_from(at).map(|from| (at, from))) else { continue };
            require(value.ty() == Some(ty), "they have another type")?;
            require(at.alignment().is_some_and(|align| align >= size), "they may overlap it in part")?;
            require(address.ty() == first.ty() && is_far(address), "they or it may not be in global memory")?;
            if at.is(Op::Store) {
                group.stores.push(at);
            } else {
                require(group.take(address, &late), "their addresses depend on a later load or call")?;
                group.loads.push((at, group.stores.len()));
            }
        }
        let pairs: usize = group.loads.iter().map(|load| load.1).sum();
        require(pairs <= MOST_PAIRS && group.loads.len() as u64 * size <= MOST_EARLY_BYTES, "there are too many")?;
        Ok(group)
    }

    /// Gives whether a value can be there before all that is `late`.
    fn take(&mut self, value: Value<'c>, late: &HashSet<Value<'c>>) -> bool {
        if !late.contains(&value) || self.addressing.contains(&value) {
            return true;
        }
        let only_computes =
            (!value.is(Op::Load) && value.as_call().is_none()) || value.callee_name().starts_with("llvm.nvvm.mulhi.");
        only_computes && value.operands().into_iter().all(|it| self.take(it, late)) && self.addressing.insert(value)
    }
}

/// Whether an address is not known to lead elsewhere than to global memory. The other memories are quick anyway.
fn is_far(address: Value) -> bool {
    let spaces = [Default::default(), GLOBAL_SPACE.into()].map(Some);
    [address, object_of(address).strip_casts()]
        .iter()
        .all(|it| spaces.contains(&it.ty().and_then(TypeExt::address_space)))
}
