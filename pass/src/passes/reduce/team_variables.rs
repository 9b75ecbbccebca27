//! Variables of a teams region that an SPMD kernel must keep once for each team.
//!
//! In SPMD mode every thread runs the teams region, and clang gives each its own copy of the region's variables. Only
//! thread 0's copy of a reduction variable counts, so direct updates by other threads are lost; and all threads race to
//! write back a `lastprivate` that only one of them has set. Such variables get one home for the team.

use std::collections::HashSet;

use llvm::{Emitter, Function, FunctionExt, IntPredicate, Module, Op, Value};

use super::item::Construction;
use super::lifetime::manages_storage;
use super::site::Site;
use crate::analysis::{as_store, is_lifetime_marker, is_marker, is_plain_variable, object_of};
use crate::gpu::homes::{self, Home, Lifetime};
use crate::gpu::storage::alignment_for;
use crate::gpu::{Library, barrier, thread_id};
use crate::openmp::loops::{Kind, StaticLoop};
use crate::openmp::region::{FIRST_CAPTURE, Region};
use crate::openmp::runtime::allocated_size;
use crate::openmp::{derived_pointers, version};

#[derive(Clone, Copy)]
pub struct TeamVariable<'c> {
    pub address: Value<'c>,
    pub size: u64,
    align: u64,
}

/// A parallel region of the teams region, and the reductions in its code.
pub struct Inner<'a, 'c> {
    pub region: Region<'c>,
    pub sites: Vec<&'a Site<'c>>,
}

impl<'c> Inner<'_, 'c> {
    /// Whether the region uses this capture only as the original of its own reductions, which thread 0 folds into.
    fn only_reduces_into(&self, capture: usize) -> bool {
        let pointers = derived_pointers(self.sites[0].function().parameters()[FIRST_CAPTURE + capture]);
        let initialises = |site: &Site<'c>, user: Value<'c>| {
            site.items.iter().any(|item| item.construction == Construction::Initializer(user))
        };
        pointers.iter().flat_map(|pointer| pointer.users()).all(|user| {
            matches!(user.op(), Some(Op::GetElementPtr | Op::AddrSpaceCast | Op::Phi | Op::ICmp | Op::PtrToInt))
                || is_marker(user)
                || as_store(user)
                    .is_some_and(|(_, to)| is_plain_variable(to) && to.users().iter().any(|u| pointers.contains(u)))
                || self.sites.iter().any(|site| site.folds_in(user) || initialises(site, user))
        })
    }
}

/// The private copies of a reduction across teams that a parallel region may update directly.
pub fn updated_privates<'c>(module: &Module<'c>, site: &Site<'c>, inner: &[Inner<'_, 'c>]) -> Vec<TeamVariable<'c>> {
    let starts = site.function().instructions().into_iter().filter(|call| call.calls(version::START_PARALLEL));
    // If the runtime serialises a region, every thread runs all of it, and separate copies are what keeps that right.
    let regions: Vec<_> =
        starts.filter_map(|call| Region::started_by(module, call)).filter(|r| r.unconditional).collect();
    let is_updated = |private: Value<'c>| {
        regions.iter().any(|region| {
            let known = inner.iter().find(|inner| inner.region.call == region.call);
            let mut captures =
                region.captures().into_iter().enumerate().filter(|&(_, value)| object_of(value) == private);
            captures.any(|(at, _)| known.is_none_or(|known| !known.only_reduces_into(at)))
        })
    };
    let updated = site.items.iter().filter(|item| item.private.is(Op::Alloca) && is_updated(item.private));
    updated.map(|item| TeamVariable { address: item.private, size: item.size, align: item.align }).collect()
}

/// The `lastprivate` variables of an SPMD teams region, which are all that clang asks the runtime to allocate there.
pub fn lastprivates(teams: Function) -> Vec<TeamVariable> {
    let asks_for_last = |init: Value| match StaticLoop::recognise(init) {
        Ok(found) => found.needs_last_iteration(),
        Err(_) => init.operand(3).is_some_and(|is_last| is_last.users().iter().any(|user| user.is(Op::Load))),
    };
    if !Kind::Distribute.inits(teams).into_iter().any(asks_for_last) {
        return Vec::new();
    }
    let variable = |address| {
        allocated_size(address).map(|size| TeamVariable { address, size, align: alignment_for(size).max(16) })
    };
    teams.instructions().into_iter().filter_map(variable).collect()
}

/// Whether every region of this teams region is sure to get the team, so that no thread needs copies of its own.
pub fn always_forks<'c>(module: &Module<'c>, teams: Function<'c>) -> bool {
    let mut starts = teams.instructions().into_iter().filter(|call| call.calls(version::START_PARALLEL));
    starts.all(|call| Region::started_by(module, call).is_some_and(|region| region.unconditional))
}

/// The stores and calls by which the teams region's own code may change a variable.
fn writes_to<'c>(address: Value<'c>) -> Vec<Value<'c>> {
    let (pointers, mut seen) = (derived_pointers(address), HashSet::new());
    let writes = |&user: &Value<'c>| {
        let is_effect = user.is(Op::Call) && !user.is_used() && !manages_storage(user);
        as_store(user).map_or(is_effect, |(_, to)| pointers.contains(&to))
    };
    pointers.iter().flat_map(|pointer| pointer.users()).filter(|&user| seen.insert(user)).filter(writes).collect()
}

/// Moves the variable to its home, and has only thread 0 do what the teams region does to it.
pub fn share<'c>(library: &Library<'_, 'c>, variable: &TeamVariable<'c>, home: Home) {
    let TeamVariable { address, size, align } = *variable;
    let frees: Vec<_> = address.users().into_iter().filter(|user| user.calls("__kmpc_free_shared")).collect();
    let home = match home {
        Home::Shared => homes::in_shared_memory(library, size, align),
        Home::Global => {
            homes::in_global_memory(library, size, align, &Lifetime { start: address, ends: frees.clone() })
        }
    };
    address.users().into_iter().filter(|&user| is_lifetime_marker(user)).chain(frees).for_each(Value::erase);
    writes_to(address).into_iter().for_each(|write| _ = run_in_thread_zero(library.module, write));
    address.replace_uses_with(home);
    address.erase();
}

/// For a private copy that is already where the whole team can reach it, and that the teams region only initialises.
pub fn construct_in_thread_zero<'c>(module: &Module<'c>, address: Value<'c>) {
    let pointers = derived_pointers(address);
    // A region that is called directly gets the copy too, but not as its first argument.
    let initialises = |write: &Value<'c>| write.arguments().first().is_none_or(|first| pointers.contains(first));
    for write in writes_to(address).into_iter().filter(initialises) {
        barrier(&Emitter::before(module, run_in_thread_zero(module, write)));
    }
}

/// Gives the instruction with which all threads go on.
fn run_in_thread_zero<'c>(module: &Module<'c>, instruction: Value<'c>) -> Value<'c> {
    let (emit, next) = (Emitter::open_before(module, instruction), instruction.next().expect("not a terminator"));
    let (after, guarded) = (next.split_block(), instruction.block().expect("an instruction"));
    emit.branch_if(emit.compare(IntPredicate::EQ, thread_id(&emit), module.i32(0)), guarded, after);
    next
}
