//! Finds integer arrays of a fused construct that threads can share, because they only ever apply the operator to them.
//!
//! Integer addition, the bitwise operators, `min` and `max` are exact and commute, so atomic updates of one copy give the same
//! result as a copy for each thread, and no thread can see the difference if none reads an element.
//!
//! ```text
//! %bin = getelementptr [16 x i32], ptr %copy, i64 0, i64 %index
//! store (add (load %bin), %weight), ptr %bin                ; every use of %copy in the loop is like this
//! ```

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use llvm::{AtomicRMWBinOp, Dominators, FunctionExt, Module, Op, Value};

use super::plan::Plan;
use super::report;
use crate::analysis::{Pointers, as_store, is_marker, object_of, only};
use crate::contract::STAGING_SLOT_BYTES;
use crate::diagnostics::{Reason, Switch, require};
use crate::gpu::homes::{Home, move_variable};
use crate::gpu::{Library, Purpose};
use crate::marks::Mark;
use crate::openmp::accumulation::{Accumulation, Operator, Step};
use crate::openmp::private_copy::{ArrayLoop, Construction, PrivateCopy};
use crate::openmp::reduction::Reduction;
use crate::openmp::region::Region;
use crate::openmp::sections::{Section, Site, is_section};
use crate::record::operators::{NO_ATOMIC, atomic_for};

const OTHER_USE: Reason = "it is used other than by updating an element with the reduction's operator";
const OTHER_FORM: Reason = "the loops that initialise and fold it were not recognised";
/// A team's copy is at most this large.
const MAX_TEAM_COPY: u64 = 32 << 10;

/// What a launch asks for when the host cannot know the lengths. More would keep teams off a multiprocessor.
pub const SECTION_BYTES: u64 = 16 << 10;

/// One level's private copy of the array.
pub struct PrivateArray<'a, 'c> {
    pub reduction: &'a Reduction<'c>,
    pub copy: &'a PrivateCopy<'c>,
    position: usize,
    pub init: ArrayLoop<'c>,
    pub fold: ArrayLoop<'c>,
    /// The loop in the reduction's combiner.
    pub combine: ArrayLoop<'c>,
}

/// An array's copies in the fused region, and across its teams.
pub struct Levels<'a, 'c> {
    /// If its length is known only at run time, the section in the region and the marker of its site.
    pub section: Option<(&'a Section<'c>, Value<'c>)>,
    pub inner: PrivateArray<'a, 'c>,
    pub outer: PrivateArray<'a, 'c>,
    pub operator: Operator,
    pub identity: Value<'c>,
}

pub struct Histogram<'a, 'c> {
    pub array: Levels<'a, 'c>,
    pub op: AtomicRMWBinOp,
    pub steps: Vec<Step<'c>>,
    /// Where the team's copy goes. With none, every update goes straight to the original array.
    pub home: Option<Home<'c>>,
    /// Its share of the launch's [relay](super::relay), in bytes. With none, or for a longer section, each team updates
    /// the original.
    pub relay: Option<Range<u64>>,
}

/// A fused construct that reduces at both levels.
pub struct Construct<'a, 'c> {
    region: Region<'c>,
    pub within_team: &'a Reduction<'c>,
    pub across_teams: &'a Reduction<'c>,
    /// The places of their plans.
    pub inner: usize,
    pub outer: usize,
}

pub fn constructs<'a, 'c>(module: &Module<'c>, plans: &[Plan<'a, 'c>]) -> Vec<Construct<'a, 'c>> {
    let across_teams: HashMap<_, _> =
        plans.iter().positions(|plan| plan.kernel().is_some()).map(|at| (plans[at].reduction.function(), at)).collect();
    let construct = |inner: usize| {
        let within_team = plans[inner].reduction;
        let region = Region::around(module, within_team.function())?;
        let outer = *across_teams.get(&region.call.function()?)?;
        Some(Construct { region, within_team, across_teams: plans[outer].reduction, inner, outer })
    };
    plans.iter().positions(|plan| Mark::Fused.is_on(plan.reduction.function())).filter_map(construct).collect()
}

/// Finds the histograms, and drops their variables from the plans.
pub fn plan<'a, 'c>(
    library: &Library<'_, 'c>,
    constructs: &[Construct<'a, 'c>],
    plans: &mut [Plan<'a, 'c>],
    sites: &'a [Site<'c>],
) -> Vec<Histogram<'a, 'c>> {
    let module = library.module;
    let mut histograms = Vec::new();
    for construct in constructs.iter().filter(|_| Switch::ShareArrays.is_on()) {
        let (reduction, first) = (construct.within_team, histograms.len());
        for position in reduction.copies.iter().positions(is_integer_array) {
            let mut found =
                Levels::find(module, construct, sites, position).and_then(|array| Histogram::new(module, array));
            if let Ok(Histogram { array, home, .. }) = &mut found {
                *home = match array.section {
                    Some(_) => borrow_for_section(library, &array.inner),
                    None => choose_home(library, &array.inner, &plans[construct.outer]),
                };
                array.drop_from(construct, plans);
            }
            let outcome = found.as_ref().map(|histogram| histogram.home).map_err(|&reason| reason);
            report::histogram(module, reduction.call, &reduction.copies[position], outcome);
            histograms.extend(found);
        }
        if Switch::RelayArrays.is_on() {
            share_out_relay(module, &mut histograms[first..]);
        }
    }
    histograms
}

/// Arrays of fixed length get their sizes while there is room, and sections equal parts of the rest.
fn share_out_relay<'c>(module: &Module<'c>, histograms: &mut [Histogram<'_, 'c>]) {
    const ALIGN: u64 = 8;
    let with_copies = histograms.iter_mut().filter(|found| found.home.is_some());
    let (sections, fixed): (Vec<_>, Vec<_>) = with_copies.partition(|found| found.array.section.is_some());
    let (mut used, mut sections_left) = (0, sections.len() as u64);
    for found in fixed.into_iter().chain(sections) {
        let PrivateArray { reduction, copy, .. } = found.array.inner;
        let mut bytes = copy.size;
        if let (Some(_), Some(Home::Arena(Some(place)))) = (found.array.section, found.home) {
            bytes = ((STAGING_SLOT_BYTES - used) / sections_left / ALIGN * ALIGN).min(place.end - place.start);
            sections_left -= 1;
        }
        if (1..=STAGING_SLOT_BYTES - used).contains(&bytes) {
            found.relay = Some(used..used + bytes);
            used += bytes.next_multiple_of(ALIGN);
            report::relayed(module, reduction.call, copy, bytes);
        }
    }
}

fn section_of<'a, 'c>(sites: &'a [Site<'c>], copy: &PrivateCopy<'c>) -> Option<(&'a Section<'c>, Value<'c>)> {
    let mut sections = sites.iter().flat_map(|site| site.sections.iter().map(|section| (section, site.marker)));
    sections.find(|(section, _)| section.copy.address == copy.address)
}

/// A longer section has its updates go to the original.
fn borrow_for_section<'c>(library: &Library<'_, 'c>, array: &PrivateArray<'_, 'c>) -> Option<Home<'c>> {
    let sections = array.reduction.copies.iter().filter(|copy| is_section(copy.address)).count();
    let layout = (SECTION_BYTES / (sections as u64).next_power_of_two(), array.copy.align);
    library.borrow(array.reduction.function(), layout, None).map(|place| Home::Arena(Some(place)))
}

fn is_integer_array(copy: &PrivateCopy) -> bool {
    copy.init_loop.is_some() && copy.element.is_int_type() && copy.construction == Construction::Number
}

/// Shared memory is spent by choosing it.
fn choose_home<'c>(library: &Library<'_, 'c>, array: &PrivateArray<'_, 'c>, across_teams: &Plan) -> Option<Home<'c>> {
    let function = array.reduction.function();
    let is_called_directly =
        Mark::NeedsNoRuntime.is_on(function) && !across_teams.needs_region_barriers() && Switch::Direct.is_on();
    // An unoptimised region that the runtime starts keeps its address taken, and then every kernel pays for its array.
    let is_own = is_called_directly || !function.has_attribute("optnone");
    if is_own && library.grant_shared(function, Purpose::Scratch, array.copy.size) {
        return Some(Home::Static);
    }
    let layout = (array.copy.size, array.copy.align);
    (array.copy.size <= MAX_TEAM_COPY).then(|| Home::Arena(library.borrow(function, layout, None)))
}

impl<'a, 'c> PrivateArray<'a, 'c> {
    fn find(module: &Module<'c>, reduction: &'a Reduction<'c>, position: usize) -> Option<Self> {
        let copy = &reduction.copies[position];
        let fold =
            only(ArrayLoop::over(module, copy.address).into_iter().filter(|found| reduction.folds_in(found.guard)))?;
        let combine = reduction.combine_loop(module, position)?;
        let array = Self { reduction, copy, position, init: copy.init_loop?, fold, combine };
        (copy.address.is(Op::Alloca) && fold.other.is_some()).then_some(array)
    }

    /// The start of the array that this copy is folded into.
    pub fn target(&self) -> Value<'c> {
        self.fold.other.expect("a loop over two arrays").0
    }

    /// Whether the target is known wherever the copy is used.
    fn can_become_target(&self) -> bool {
        let dominators = Dominators::new(self.reduction.function());
        self.copy.address.users().into_iter().all(|user| is_marker(user) || dominators.dominates(self.target(), user))
    }

    /// The operator that clang folds with, and the identity that it initialises with.
    fn operator(&self) -> Option<(Operator, Value<'c>)> {
        Operator::of(self.reduction, self.copy).zip(self.init.stored().filter(|value| value.is_constant()))
    }

    /// Whether the teams region does nothing with its copy but hand it to the region.
    fn is_only_captured(&self, captured: Value<'c>) -> bool {
        let accesses = self.reduction.accesses(self.copy, &Pointers::derived_from(self.copy.address));
        only(accesses).and_then(as_store).is_some_and(|(value, _)| value == captured)
    }

    /// Has the code use `with` in place of the private array, and skip clang's loops over it.
    pub fn replace(&self, module: &Module<'c>, with: Value<'c>) {
        [self.init, self.fold, self.combine].into_iter().for_each(|skipped| skipped.skip(module));
        move_variable(self.copy.address, with);
    }
}

/// Whether the address is in a stack variable of this function or, by way of its parameters, of a caller.
fn is_on_stack(address: Value) -> bool {
    let object = object_of(address);
    let Some((function, position)) = object.as_parameter() else { return object.is(Op::Alloca) };
    function.direct_calls().into_iter().any(|call| is_on_stack(call.arguments()[position]))
}

impl<'a, 'c> Levels<'a, 'c> {
    /// `position` is the array's within the team.
    pub fn find(
        module: &Module<'c>,
        construct: &Construct<'a, 'c>,
        sites: &'a [Site<'c>],
        position: usize,
    ) -> Result<Self, Reason> {
        let Construct { region, within_team, across_teams, .. } = construct;
        let copy = &within_team.copies[position];
        require(
            Mark::WholeBlock.is_on(within_team.function()),
            "the construct has an if clause or a variable num_threads, or shares its teams region",
        )?;
        let inner = PrivateArray::find(module, within_team, position).ok_or(OTHER_FORM)?;
        let captured = region.captured(object_of(inner.target())).ok_or(OTHER_FORM)?;
        let is_target = |other: &PrivateCopy<'c>| {
            other.address == object_of(captured)
                && (other.element, other.count) == (copy.element, copy.count)
                && is_section(other.address) == is_section(copy.address)
        };
        let outer = across_teams.copies.iter().position(is_target).ok_or("it is not reduced across the teams")?;
        let outer = PrivateArray::find(module, across_teams, outer).ok_or(OTHER_FORM)?;

        let (operator, identity) =
            inner.operator().filter(|&found| Some(found) == outer.operator()).ok_or(NO_ATOMIC)?;
        require(!is_on_stack(outer.target()), "the original is on a thread's stack, where there are no atomics")?;
        require(inner.can_become_target() && outer.can_become_target(), OTHER_FORM)?;
        require(outer.is_only_captured(captured), OTHER_USE)?;
        Ok(Self { section: section_of(sites, copy), inner, outer, operator, identity })
    }

    /// Has the plans leave the array out.
    pub fn drop_from(&self, construct: &Construct, plans: &mut [Plan]) {
        plans[construct.inner].dropped.push(self.inner.position);
        plans[construct.outer].dropped.push(self.outer.position);
    }
}

impl<'a, 'c> Histogram<'a, 'c> {
    fn new(module: &Module<'c>, array: Levels<'a, 'c>) -> Result<Self, Reason> {
        let PrivateArray { reduction, copy, .. } = array.inner;
        let op = atomic_for(module, array.operator, copy.element)?;
        // A pointer that only may lead into the array may also lead to the stack, where there are no atomics.
        let found = Accumulation::find(reduction, copy, |_| false).filter(|found| found.is_certain).ok_or(OTHER_USE)?;
        Ok(Self { array, op, steps: found.steps, home: None, relay: None })
    }
}
