//! Decides where the floating-point arrays go whose updates `warpfold-loops` has held back for a warp to share.

use std::collections::HashSet;

use itertools::Itertools;
use llvm::{BlockExt, FunctionExt, Module, Value};

use super::histogram::{Construct, Levels};
use super::plan::Plan;
use super::report;
use crate::analysis::only;
use crate::contract::WARP_SIZE;
use crate::diagnostics::{Reason, require};
use crate::gpu::Library;
use crate::gpu::dynamic_share::Borrowed;
use crate::marks::{Mark, Role};
use crate::openmp::kernel::Kernel;
use crate::openmp::private_copy::PrivateCopy;
use crate::openmp::sections::{Site, is_section};

/// The threads of a team whose construct sets no limit.
const DEFAULT_THREADS: u64 = 128;
/// Columns spare the lanes their turns. They are worth the first room, and get the second beside other arrays.
const ROOMS: [u64; 2] = [32 << 10, 16 << 10];

pub struct WarpBins<'a, 'c> {
    pub kernel: Kernel<'c>,
    /// Each array, and the calls that update it.
    pub arrays: Vec<(Levels<'a, 'c>, Vec<Value<'c>>)>,
    /// The call that asks how many teams have iterations, and the one that follows the loop.
    pub teams: Value<'c>,
    pub end: Value<'c>,
    /// The size of the largest element.
    pub cell: u64,
    /// Whether the cells hold integers, to which the lanes add in any order.
    pub counts: bool,
    pub place: Option<Borrowed<'c>>,
}

impl<'c> WarpBins<'_, 'c> {
    /// The updates of each block, in order. Nothing else touches the arrays, so all can wait for the last.
    pub fn batches(&self) -> Vec<Vec<Value<'c>>> {
        let blocks = self.arrays.iter().flat_map(|(_, updates)| updates).filter_map(|call| call.block()).unique();
        let updates: HashSet<_> = self.arrays.iter().flat_map(|(_, updates)| updates).collect();
        blocks.map(|block| block.instructions().into_iter().filter(|at| updates.contains(at)).collect()).collect()
    }
}

/// Drops the arrays from the plans. The integer histograms must have been dropped already.
pub fn plan<'a, 'c>(
    library: &Library<'_, 'c>,
    construct: &Construct<'a, 'c>,
    plans: &mut [Plan<'a, 'c>],
    sites: &'a [Site<'c>],
) -> Option<WarpBins<'a, 'c>> {
    let (module, reduction) = (library.module, construct.within_team);
    let call_of =
        |role: Role| only(reduction.function().instructions().into_iter().filter(|&at| role.is_called_by(at)));
    let (teams, end) = call_of(Role::WorkingTeams).zip(call_of(Role::EndsUpdates))?;
    let arrays = find(module, construct, plans, sites)
        .inspect_err(|reason| report::not_in_warps(module, reduction.call, reason))
        .ok()?;
    arrays.iter().for_each(|(array, _)| array.drop_from(construct, plans));

    let cell = arrays.iter().map(|(array, _)| module.size_of(array.inner.copy.element)).max()?;
    let kernel = plans[construct.outer].kernel()?;
    let threads = kernel.max_threads().map_or(DEFAULT_THREADS, |most| most as u64);
    let least =
        threads.div_ceil(WARP_SIZE) * cell * arrays.iter().map(|(array, _)| array.inner.copy.count).sum::<u64>();
    let bytes = |room: u64| match arrays.iter().any(|(array, _)| array.section.is_some()) {
        true => room.max(least),
        false => least << (room / least).clamp(1, WARP_SIZE).ilog2(),
    };
    let place = ROOMS.into_iter().find_map(|room| library.borrow(reduction.function(), (bytes(room), cell), None));
    let is_count = |call: &Value| call.callee().is_some_and(|update| Mark::Counts.is_on(update));
    let counts = arrays.iter().flat_map(|(_, updates)| updates).all(is_count);
    for (array, _) in &arrays {
        report::in_warps(module, reduction.call, array.inner.copy, place.is_some(), counts);
    }
    Some(WarpBins { kernel, arrays, teams, end, cell, counts, place })
}

fn find<'a, 'c>(
    module: &Module<'c>,
    construct: &Construct<'a, 'c>,
    plans: &[Plan<'a, 'c>],
    sites: &'a [Site<'c>],
) -> Result<Vec<(Levels<'a, 'c>, Vec<Value<'c>>)>, Reason> {
    let mut arrays = Vec::new();
    for (position, copy) in construct.within_team.copies.iter().enumerate() {
        let updates =
            copy.address.users().into_iter().filter(|&call| Role::UpdatesBin.is_called_by(call)).collect_vec();
        if !updates.is_empty() {
            arrays.push((Levels::find(module, construct, sites, position)?, updates));
        }
    }
    // A launch has one block in the teams' arena.
    let is_taken = |copy| arrays.iter().any(|(array, _)| array.outer.copy.address == copy);
    let mut others = construct.across_teams.copies.iter().enumerate();
    let has_no_block = |(position, copy): (usize, &PrivateCopy<'c>)| {
        !is_section(copy.address) || is_taken(copy.address) || plans[construct.outer].dropped.contains(&position)
    };
    require(others.all(has_no_block), "another section of the construct needs a copy for each team")?;
    Ok(arrays)
}
