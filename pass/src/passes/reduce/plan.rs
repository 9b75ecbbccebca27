//! Chooses how a recognised site is carried out.

use llvm::{BlockExt, Dominators, FunctionExt, Module, Op, Value};

use super::helpers::Record;
use super::item::Item;
use super::lifetime::{manages_storage, start_of_lives};
use super::movable;
use super::site::{Level, Site};
use crate::diagnostics::{Reason, Switch, require};
use crate::gpu::can_query_runtime;
use crate::openmp::kernel::Kernel;
use crate::openmp::{derived_pointers, version};

/// device/scratch.h has the same two limits.
const MAX_TEAM_SLOTS: u64 = 2048;
const POOLED_BYTES: u64 = 72 << 10;
/// Larger records would get so few slots from the pool that teams queue for them.
const MAX_POOLED_RECORD: u64 = 256;
/// An object holds its slot for as long as its team runs, so the pool must have one for most of the resident teams.
const MAX_POOLED_OBJECT: u64 = 64;
/// The most that is allocated for one launch, unless a single record is larger.
const ALLOCATED_BYTES: u64 = 32 << 20;
/// Keeps every buffer size within the runtime's 32-bit fields.
const MAX_RECORD: u64 = 256 << 20;

pub struct Plan<'c> {
    pub site: Site<'c>,
    /// Why the values cannot be moved as bytes, if they cannot.
    pub pinned: Option<Reason>,
    /// The kernel of a reduction across teams.
    pub kernel: Option<Kernel<'c>>,
    /// Whether the team is known to be the whole block.
    pub whole_block: bool,
    /// Whether the team is known to have one thread.
    pub alone: bool,
    /// Whether this is the last reduction in a parallel region's own function, as the region's own is.
    pub ends_region: bool,
    /// The call that starts the last `for` loop before a reduction within a team.
    pub loop_start: Option<Value<'c>>,
    /// Whether a reduction across teams has a private copy that all the team's threads share.
    pub team_shared: bool,
    /// The positions of the variables that need no reducing, because they have no private copies any more.
    pub dropped: Vec<usize>,
}

/// Where the teams' values meet.
pub struct TeamSlots {
    pub count: u64,
    /// The room that they take. Objects have a second row of slots, for the teams beyond the first `count`.
    pub records: u64,
    pub pooled: bool,
    /// How many slots one thread folds at a time.
    pub arity: u64,
}

impl TeamSlots {
    pub fn new(plan: &Plan) -> Self {
        let size = plan.record().size.max(1);
        let (rows, largest) = if plan.pinned.is_some() { (2, MAX_POOLED_OBJECT) } else { (1, MAX_POOLED_RECORD) };
        let pooled = plan.site.buffer.is_none() || (size <= largest && Switch::Pool.is_on());
        let count = (if pooled { POOLED_BYTES } else { ALLOCATED_BYTES } / (rows * size)).clamp(1, MAX_TEAM_SLOTS);
        Self { count, records: rows * count, pooled, arity: if size <= 64 { 8 } else { 4 } }
    }
}

impl<'c> Plan<'c> {
    pub fn new(module: &Module<'c>, site: Site<'c>) -> Result<Self, Reason> {
        require(can_query_runtime(module), "the OpenMP device runtime in this module is of an unknown kind")?;
        let pinned = why_pinned(&site);
        if pinned.is_some() {
            check_placeable(&site)?;
        }
        let record = Record::new(&site.items, |_| true);
        require(record.size <= MAX_RECORD, "the variables are larger than 256 MiB")?;
        let mut kernel = None;
        if site.level == Level::Teams {
            kernel = Some(Kernel::running(site.function()).ok_or("the kernel of this teams region was not found")?);
            let fits = record.size <= POOLED_BYTES && record.align <= MAX_POOLED_RECORD;
            let limits = "with this LLVM release the variables must fit in 72 KiB and be aligned to at most 256";
            require(fits || site.buffer.is_some(), limits)?;
        }
        let mut later = site.function().instructions().into_iter().skip_while(|&at| at != site.call).skip(1);
        let ends_region =
            site.function().name().contains("omp_outlined") && !later.any(|at| at.calls(version::PARALLEL_REDUCE.name));
        Ok(Self {
            site,
            ends_region,
            pinned,
            kernel,
            whole_block: false,
            alone: false,
            loop_start: None,
            team_shared: false,
            dropped: Vec::new(),
        })
    }

    /// Has the variables take the object path, where a team's copy is in global memory, if they can.
    pub fn pin(&mut self, reason: Reason) -> bool {
        if self.pinned.is_none() && check_placeable(&self.site).is_ok() {
            self.pinned = Some(reason);
        }
        self.pinned.is_some()
    }

    /// The variables that still have a private copy.
    pub fn private_items(&self) -> impl Iterator<Item = &Item<'c>> {
        self.site.items.iter().enumerate().filter(|(at, _)| !self.dropped.contains(at)).map(|(_, item)| item)
    }

    pub fn record(&self) -> Record<'_, 'c> {
        Record::new(&self.site.items, |position| !self.dropped.contains(&position))
    }
}

fn why_pinned(site: &Site) -> Option<Reason> {
    if !site.items.iter().all(Item::is_trivially_destroyed) {
        return Some("a variable has a destructor");
    }
    movable::check_lists(site.reducer).err()
}

/// Checks that the private copies can be given other storage, and be destroyed by other code than clang's.
fn check_placeable<'c>(site: &Site<'c>) -> Result<(), Reason> {
    const UNEXPECTED: Reason = "a private copy is not made and destroyed as clang does it";
    require(site.items.iter().all(|item| item.private.block().is_some()), UNEXPECTED)?;
    require(site.after.instructions().iter().all(|first| !first.is(Op::Phi)), UNEXPECTED)?;
    let fits = 2 * Record::new(&site.items, |_| true).size <= POOLED_BYTES;
    let limit = "with this LLVM release objects must fit in 36 KiB";
    require(fits || site.level == Level::Parallel || site.buffer.is_some(), limit)?;

    let dominators = Dominators::new(site.function());
    let start = start_of_lives(site.items.iter().map(|item| item.private), site.call);
    site.items.iter().try_for_each(|item| {
        item.check_destructor()?;
        let is_expected = |pointer: Value<'c>, user: Value<'c>| match site.folds_in(user) {
            // The fold must find the result, which is not always where this team's copy was.
            true => pointer == item.private || site.folds_in(pointer),
            false => {
                let is_later_call = user.as_call().is_some() && dominators.dominates(site.call, user);
                !is_later_call || manages_storage(user) || Some(user) == item.destructor
            }
        };
        let pointers = derived_pointers(item.private);
        let expected = pointers.iter().all(|&pointer| pointer.users().into_iter().all(|u| is_expected(pointer, u)));
        require(expected && dominators.dominates(item.private, start), UNEXPECTED)
    })
}
