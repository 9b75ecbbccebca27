//! Decides where the floating-point arrays go whose updates `warpfold-loops` has held back for a warp to share.

use itertools::Itertools;
use llvm::{FunctionExt, Module, Value};

use super::histogram::{Construct, Levels, SECTION_BYTES};
use super::plan::Plan;
use super::report;
use crate::analysis::only;
use crate::contract::WARP_SIZE;
use crate::diagnostics::{Reason, require};
use crate::gpu::Library;
use crate::gpu::dynamic_share::Borrowed;
use crate::marks::Role;
use crate::openmp::private_copy::PrivateCopy;
use crate::openmp::sections::{Site, is_section};

/// The threads of a team whose construct sets no limit.
const DEFAULT_THREADS: u64 = 128;

pub struct WarpBins<'a, 'c> {
    /// Each array, and the calls that update it.
    pub arrays: Vec<(Levels<'a, 'c>, Vec<Value<'c>>)>,
    /// The call that asks how many teams have iterations, and the one that follows the loop.
    pub teams: Value<'c>,
    pub end: Value<'c>,
    /// The size of the largest element.
    pub cell: u64,
    pub place: Option<Borrowed<'c>>,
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
    let threads = plans[construct.outer].kernel()?.max_threads().map_or(DEFAULT_THREADS, |most| most as u64);
    let least =
        threads.div_ceil(WARP_SIZE) * cell * arrays.iter().map(|(array, _)| array.inner.copy.count).sum::<u64>();
    // Columns spare the lanes their turns, and are worth as much room as a section gets.
    let bytes = match arrays.iter().any(|(array, _)| array.section.is_some()) {
        true => SECTION_BYTES.max(least),
        false => least << (SECTION_BYTES / least).clamp(1, WARP_SIZE).ilog2(),
    };
    let place = library.borrow(reduction.function(), (bytes, cell), None);
    for (array, _) in &arrays {
        report::in_warps(module, reduction.call, array.inner.copy, place.is_some());
    }
    Some(WarpBins { arrays, teams, end, cell, place })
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
