//! Decides how the array sections of run-time length are reduced that do not become shared histograms.

use std::collections::HashSet;

use llvm::{FunctionExt, Value};

use super::plan::{Plan, Reach};
use crate::analysis::only;
use crate::contract::{
    SECTIONS_ANY_TEAM, SECTIONS_BUILT_IN, SECTIONS_IN_THREADS, SECTIONS_IN_TURNS, SECTIONS_TEAMS_COUNTED,
};
use crate::diagnostics::{Reason, require};
use crate::gpu::dynamic_share::is_closed_to_other_files;
use crate::marks::Mark;
use crate::openmp::calls::StaticInit;
use crate::openmp::private_copy::ArrayLoop;
use crate::openmp::reduction::Reduction;
use crate::openmp::region::Region;
use crate::openmp::runtime_use::is_provided;
use crate::openmp::sections::{Section, Site};
use crate::openmp::{Model, Runtime};

/// The alignment of an arena's blocks.
const MAX_ALIGN: u64 = 256;
pub const TEAMS_ARENA: &str = "sections_v1_teams";

#[derive(Clone, Copy)]
pub enum Level<'c> {
    /// One thread has the only copy, as in a `simd` loop.
    Alone,
    Team {
        whole_block: bool,
    },
    Teams {
        spmd: bool,
        /// The start of the directive's loop, if the plugin may choose its chunks.
        distribute: Option<StaticInit<'c>>,
    },
}

pub struct SectionPlan<'a, 'c> {
    pub site: &'a Site<'c>,
    pub sections: Vec<&'a Section<'c>>,
    pub level: Level<'c>,
    /// What the device library may do, as flags of the contract.
    pub flags: u32,
    /// If all sections hold small numbers under built-in operators, the value that each starts with.
    pub identities: Option<Vec<Value<'c>>>,
    /// The instruction before which the copies are complete.
    pub end: Value<'c>,
    /// The loops over these sections in the combiner of the directive's other variables.
    pub skipped: Vec<ArrayLoop<'c>>,
    /// Whoever waits for room in an arena must not hold any of it, so each height of nesting has its own.
    pub arena: String,
    /// Whether other files use the same arena. They do not if they could call the site from one of their own.
    pub shares_arena: bool,
}

impl<'a, 'c> SectionPlan<'a, 'c> {
    /// Drops the sections from their reduction's plan. `None` if histograms have taken them all.
    pub fn new(
        model: &Model<'_, 'c>,
        site: &'a Site<'c>,
        height: Option<u32>,
        plans: &mut [Plan<'_, 'c>],
    ) -> Result<Option<Self>, Reason> {
        let position_in = |reduction: &Reduction<'c>, section: &Section<'c>| {
            reduction.copies.iter().position(|copy| copy.address == section.copy.address)
        };
        let height = height.ok_or("its construct can lead to itself")?;
        require(site.sections.iter().all(|section| section.copy.align <= MAX_ALIGN), "it is aligned above 256 bytes")?;
        let mut found = Self {
            site,
            sections: site.sections.iter().collect(),
            level: Level::Alone,
            flags: 0,
            identities: None,
            end: site.sections[0].fold.guard,
            skipped: Vec::new(),
            arena: format!("sections_v1_{height}"),
            shares_arena: is_closed_to_other_files(site.function()),
        };
        let Some(plan) = plans.iter_mut().find(|plan| position_in(plan.reduction, &site.sections[0]).is_some()) else {
            require(site.reduce_call().is_none(), "the reduction around it is left as it is")?;
            return Ok(Some(found.with_identities()));
        };

        let reduction = plan.reduction;
        let has_histogram = !plan.dropped.is_empty();
        found.sections.retain(|section| position_in(reduction, section).is_none_or(|at| !plan.dropped.contains(&at)));
        for section in &found.sections {
            let position = position_in(reduction, section).ok_or("its private copies were not found")?;
            found.skipped.push(reduction.combine_loop(model.module, position).ok_or("its combiner was not found")?);
            plan.dropped.push(position);
        }
        found.end = reduction.call;
        match plan.reach {
            Reach::Team { whole_block, .. } => {
                // The places of objects and histograms come with barriers, which a thread cannot pass in its turn.
                let has_barriers = has_histogram || (plan.has_objects() && plan.record().size > 0);
                found.level = Level::Team { whole_block };
                found.flags = if site.has(SECTIONS_IN_TURNS) && !has_barriers { SECTIONS_IN_TURNS } else { 0 };
            }
            Reach::Grid(kernel) => {
                let distribute = free_loop(model, site);
                found.level = Level::Teams { spmd: kernel.spmd, distribute };
                found.arena = TEAMS_ARENA.into();
                if distribute.is_some() && teams_may_idle(model, site) {
                    found.flags =
                        SECTIONS_ANY_TEAM | if site.has(SECTIONS_IN_THREADS) { SECTIONS_IN_THREADS } else { 0 };
                }
            }
        }
        Ok((!found.sections.is_empty()).then(|| found.with_identities()))
    }

    fn with_identities(self) -> Self {
        let identity = |section: &&Section<'c>| {
            let is_number = self.site.has(SECTIONS_BUILT_IN) && matches!(section.copy.size, 1 | 2 | 4 | 8);
            let is_whole = |value: &Value<'c>| value.ty() == Some(section.copy.element) && !value.is_pointer();
            section.init.stored().filter(|value| is_number && value.is_constant() && is_whole(value))
        };
        Self { identities: self.sections.iter().map(identity).collect(), ..self }
    }
}

/// The directive's `distribute` loop, if its chunks are left to the compiler and fusion has not chosen them.
fn free_loop<'c>(model: &Model<'_, 'c>, site: &Site<'c>) -> Option<StaticInit<'c>> {
    let regions = Region::all_in(model.module, site.function()).into_iter().flatten();
    let is_fused = regions.map(|region| region.code()).any(|code| Mark::Fused.is_on(code));
    let init = StaticInit::of(only(Runtime::DistributeInit.calls_in(site.function()))?)?;
    (site.has(SECTIONS_ANY_TEAM) && !is_fused && init.is_normalised()).then_some(init)
}

/// Whether nothing can tell that a team with no iterations has made no copy.
fn teams_may_idle<'c>(model: &Model<'_, 'c>, site: &Site<'c>) -> bool {
    let questions = [Runtime::NumTeams, Runtime::TeamNum].into_iter().flat_map(|it| it.calls(model.module));
    let askers: HashSet<_> = questions.filter_map(Value::function).collect();
    let is_counted = site.has(SECTIONS_TEAMS_COUNTED) || askers.iter().any(|asker| !is_provided(&asker.name()));
    site.has(SECTIONS_BUILT_IN) || !is_counted
}
