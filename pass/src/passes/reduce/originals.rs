//! Finds out how seldom a kernel touches the arrays that it reduces, for its launches to stage them.
//!
//! The kernel is right wherever they are. But in pinned memory each access takes a microsecond, so an original must be
//! touched only by the final fold, with no atomics, and by many threads at once unless it has few elements.

use llvm::FunctionExt;

use super::histogram::Histogram;
use super::plan::Plan;
use super::section_plan::{Level, SectionPlan};
use super::warp_plan::WarpBins;
use crate::contract::STAGING_SLOT_BYTES;
use crate::gpu::dynamic_share::launched;
use crate::openmp::private_copy::{Construction, PrivateCopy};
use crate::openmp::requests::FoldedOnce;
use crate::openmp::sections::is_section;

/// The most elements for which one thread may wait in turn.
const MOST_IN_SEQUENCE: u64 = 8;

/// How the arrays of a module are reduced that keep no copy in each thread.
pub struct Arrays<'p, 'a, 'c> {
    pub histograms: &'p [Histogram<'a, 'c>],
    pub in_warps: &'p [WarpBins<'a, 'c>],
    pub sections: &'p [SectionPlan<'a, 'c>],
}

impl<'c> Arrays<'_, '_, 'c> {
    /// The symbol that tells the host, if the plan is for a kernel's outermost reduction and has such arrays.
    pub fn symbol(&self, plan: &Plan<'_, 'c>) -> Option<String> {
        let kernel = launched(plan.kernel().or(plan.spread.map(|(kernel, _)| kernel))?)?;
        let arrays = || plan.reduction.copies.iter().filter(|copy| copy.init_loop.is_some());
        let most_bytes = arrays().map(|copy| self.most_bytes(copy)).min()?;
        let needs_share = arrays().any(|copy| is_section(copy.address) && self.histogram_of(copy).is_some());
        let has_one = arrays().any(|copy| copy.size <= most_bytes);
        has_one.then(|| FoldedOnce { most_bytes: most_bytes as u32, needs_share }.symbol(&kernel.name()))
    }

    fn histogram_of(&self, copy: &PrivateCopy<'c>) -> Option<&Histogram<'_, 'c>> {
        self.histograms.iter().find(|found| found.array.outer.copy.address == copy.address)
    }

    /// The size up to which the host may stage an array. It cannot tell which copy an array is for, so for a copy that
    /// does not suit, this is just below its size.
    fn most_bytes(&self, copy: &PrivateCopy<'c>) -> u64 {
        let is_in_warps =
            |plan: &WarpBins<'_, 'c>| plan.arrays.iter().any(|it| it.0.outer.copy.address == copy.address);
        let is_folded_by_block = |plan: &SectionPlan<'_, 'c>| {
            matches!(plan.level, Level::Teams { spmd: true, .. })
                && plan.identities.is_some()
                && plan.sections.iter().any(|section| section.copy.address == copy.address)
        };
        let suits = match self.histogram_of(copy).map(|found| &found.relay) {
            Some(Some(share)) if is_section(copy.address) => return share.end - share.start,
            Some(relay) => relay.is_some(),
            None if self.in_warps.iter().any(is_in_warps) => true,
            None if is_section(copy.address) => self.sections.iter().any(is_folded_by_block),
            None => copy.count <= MOST_IN_SEQUENCE && copy.construction == Construction::Number,
        };
        if suits { STAGING_SLOT_BYTES } else { copy.size.saturating_sub(1).min(STAGING_SLOT_BYTES) }
    }
}
