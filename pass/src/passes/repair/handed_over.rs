//! Finds the variables of an SPMD kernel through which a region's threads hand one another values.
//!
//! Every thread runs the code around the region, so each has its own copy of what they should share. That shows only if a
//! thread reads, after it has synchronised, what it has not written itself. Any other variable stays in its thread.

use std::collections::{HashMap, HashSet};

use llvm::{Block, BlockExt, Dominators, Function, FunctionExt, Module, Op, Value};

use crate::analysis::{Access, Pointers, reachable};
use crate::openmp::Runtime;
use crate::openmp::kernel::Kernel;
use crate::openmp::region::{FIRST_CAPTURE, Region};
use crate::openmp::runtime_use::{is_provided, synchronisations};

/// Each variable with its size.
pub fn find<'c>(module: &Module<'c>, kernel: Kernel<'c>) -> Vec<(Value<'c>, u64)> {
    let own = kernel.own_functions();
    let regions: Vec<_> = own.iter().flat_map(|&function| Region::all_in(module, function)).flatten().collect();
    let capture = |store: Value<'c>| {
        regions.iter().find_map(|region| Some((region, region.stores.iter().position(|&it| it == store)?)))
    };
    let examine = |variable: Value<'c>| {
        let ty = variable.allocated_type()?;
        let is_scalar = !ty.is_struct_type() && !ty.is_array_type();
        let pointers = Pointers::across_calls([variable], |function| own.contains(&function));
        let stored = pointers.uses().filter(|found| matches!(found.access, Access::StoredAt(_)));
        // A reduction's private copy is also in its list, and has a repair of its own.
        let captures: Vec<_> = stored.map(|found| capture(found.user)).collect::<Option<_>>()?;
        let is_shared = |(region, at): (&Region<'c>, usize)| is_handed_over(region, at, is_scalar);
        captures.into_iter().any(is_shared).then(|| (variable, module.size_of(ty)))
    };
    own.iter().flat_map(|function| function.instructions()).filter(|at| at.is(Op::Alloca)).filter_map(examine).collect()
}

/// What an instruction of the region may do with the variable.
#[derive(Clone, Copy)]
struct Effect {
    reads: bool,
    writes: bool,
    /// Whether what the thread reads afterwards is its own.
    replaces: bool,
}

fn is_handed_over(region: &Region, capture: usize, is_scalar: bool) -> bool {
    let code = region.code();
    let Some(&address) = code.parameters().get(FIRST_CAPTURE + capture) else { return false };
    let everywhere = Pointers::across_calls([address], |function| !is_provided(&function.name()));
    if everywhere.uses().any(|found| found.access == Access::Atomic || found.user.is_atomic()) {
        return everywhere.uses().any(|found| found.access != Access::Load);
    }
    let only_reads = |access, user: Value| match access {
        Access::Argument(position) => position == 1 && user.callee_name().starts_with("llvm.mem"),
        _ => matches!(access, Access::Load | Access::Marker | Access::Compare),
    };
    if everywhere.uses().all(|found| only_reads(found.access, found.user)) {
        return false;
    }

    let syncs = meeting_points(region);
    let mut effects = HashMap::new();
    for found in Pointers::derived_from(address).uses() {
        let effect = match found.access {
            Access::Load => Effect { reads: true, writes: false, replaces: false },
            Access::Store(_) => Effect { reads: false, writes: true, replaces: is_scalar },
            Access::Argument(_) => Effect { reads: true, writes: true, replaces: is_scalar },
            Access::Marker | Access::Compare => continue,
            _ => return !syncs.is_empty(),
        };
        effects.insert(found.user, effect);
    }
    // If iterations shared what they both write and read, they would race.
    for blocks in worksharing_loops(code) {
        let is_within = |at: &Value| at.block().is_some_and(|block| blocks.contains(&block));
        if effects.iter().any(|(at, effect)| effect.writes && is_within(at)) {
            effects.iter_mut().filter(|(at, _)| is_within(at)).for_each(|(_, effect)| effect.reads = false);
        }
    }
    let (locks, dominators) = (Runtime::Critical.calls_in(code), Dominators::new(code));
    effects.iter().any(|(&at, effect)| effect.writes && locks.iter().any(|&lock| dominators.dominates(lock, at)))
        || reads_after(code.first_instruction().expect("a function with code"), &syncs, &effects)
}

fn worksharing_loops(code: Function) -> Vec<Vec<Block>> {
    let has = |block: Block, call: Runtime| block.instructions().into_iter().any(|at| call.is_called_by(at));
    let starts = Runtime::ForInit.calls_in(code).into_iter().filter_map(Value::block);
    let fixed = starts.map(|start| reachable(&start.successors(), |block| has(block, Runtime::ForFini)));
    fixed.chain(llvm::loops(code).into_iter().filter(|blocks| has(blocks[0], Runtime::DispatchNext))).collect()
}

/// In a combined loop, only a lock can order two iterations.
fn meeting_points<'c>(region: &Region<'c>) -> HashSet<Value<'c>> {
    let is_combined = region.call.function().is_some_and(|teams| !Runtime::DistributeInit.calls_in(teams).is_empty());
    let counts = |&at: &Value<'c>| match Runtime::of(at) {
        Some(Runtime::Critical) => true,
        Some(Runtime::ForInit | Runtime::ForFini) => false,
        _ => !is_combined,
    };
    synchronisations(region.code()).filter(counts).collect()
}

/// Whether a path passes one of the `syncs` and then a read, before the variable is replaced.
fn reads_after<'c>(entry: Value<'c>, syncs: &HashSet<Value<'c>>, effects: &HashMap<Value<'c>, Effect>) -> bool {
    let (mut pending, mut seen) = (vec![(entry, false)], HashSet::new());
    while let Some((at, had_met)) = pending.pop() {
        let (has_met, effect) = (had_met || syncs.contains(&at), effects.get(&at));
        if has_met && effect.is_some_and(|effect| effect.reads) {
            return true;
        }
        if !seen.insert((at, has_met)) || effect.is_some_and(|effect| effect.replaces) {
            continue;
        }
        let starts = || at.block().into_iter().flat_map(BlockExt::successors).map(|block| block.instructions()[0]);
        match at.next() {
            Some(next) => pending.push((next, has_met)),
            None => pending.extend(starts().map(|next| (next, has_met))),
        }
    }
    false
}
