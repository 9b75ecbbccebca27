//! Finds integer arrays of a fused construct that threads can share, because they only ever apply the operator to them.
//!
//! Integer addition and the bitwise operators are exact and commute, so atomic updates of one copy give the same
//! result as a copy for each thread, and no thread can see the difference if none reads an element.
//!
//! ```text
//! %bin = getelementptr [16 x i32], ptr %copy, i64 0, i64 %index
//! store (add (load %bin), %weight), ptr %bin                ; every use of %copy in the loop is like this
//! ```

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use llvm::{AtomicRMWBinOp, Dominators, FunctionExt, Module, Op, Value};

use super::plan::Plan;
use super::report;
use crate::analysis::{Pointers, Update, as_store, is_marker, object_of, only};
use crate::diagnostics::{Reason, Switch, require};
use crate::gpu::homes::Home;
use crate::gpu::{Library, Purpose};
use crate::marks::Mark;
use crate::openmp::private_copy::{ArrayLoop, Construction, PrivateCopy};
use crate::openmp::reduction::Reduction;
use crate::openmp::region::Region;
use crate::openmp::sections::{Section, Site, is_section};

const OTHER_USE: Reason = "it is used other than by updating an element with the reduction's operator";
const OTHER_FORM: Reason = "the loops that initialise and fold it were not recognised";
/// A team's copy is at most this large.
const MAX_TEAM_COPY: u64 = 32 << 10;

/// What a launch asks for when the host cannot know the lengths. More would keep teams off a multiprocessor.
const SECTION_BYTES: u64 = 16 << 10;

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

pub struct Histogram<'a, 'c> {
    /// If its length is known only at run time, the section in the region and the marker of its site.
    pub section: Option<(&'a Section<'c>, Value<'c>)>,
    /// In the fused region, and across its teams.
    pub inner: PrivateArray<'a, 'c>,
    pub outer: PrivateArray<'a, 'c>,
    pub op: AtomicRMWBinOp,
    pub identity: Value<'c>,
    pub updates: Vec<Update<'c>>,
    /// Where the team's copy goes. With none, every update goes straight to the original array.
    pub home: Option<Home<'c>>,
}

/// Finds the histograms, and drops their variables from the plans.
pub fn plan<'a, 'c>(
    library: &Library<'_, 'c>,
    plans: &mut [Plan<'a, 'c>],
    sites: &'a [Site<'c>],
) -> Vec<Histogram<'a, 'c>> {
    let module = library.module;
    let across_teams: HashMap<_, _> =
        plans.iter().positions(|plan| plan.kernel().is_some()).map(|at| (plans[at].reduction.function(), at)).collect();
    let mut histograms = Vec::new();
    for inner in 0..plans.len() {
        let reduction = plans[inner].reduction;
        if !Switch::ShareArrays.is_on() || !Mark::Fused.is_on(reduction.function()) {
            continue;
        }
        let Some(region) = Region::around(module, reduction.function()) else { continue };
        let Some(&outer) = region.call.function().and_then(|teams| across_teams.get(&teams)) else { continue };
        for position in reduction.copies.iter().positions(is_integer_array) {
            let mut found = Histogram::find(module, &region, reduction, plans[outer].reduction, position);
            if let Ok(histogram) = &mut found {
                histogram.section = section_of(sites, histogram.inner.copy);
                histogram.home = match histogram.section {
                    Some(_) => borrow_for_section(library, &histogram.inner),
                    None => choose_home(library, &histogram.inner, &plans[outer]),
                };
                plans[inner].dropped.push(position);
                plans[outer].dropped.push(histogram.outer.position);
            }
            let outcome = found.as_ref().map(|histogram| histogram.home).map_err(|&reason| reason);
            report::histogram(module, reduction.call, &reduction.copies[position], outcome);
            histograms.extend(found);
        }
    }
    histograms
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
    fn operator(&self) -> Option<(Op, Value<'c>)> {
        let combined =
            self.fold.stored().filter(|value| value.operands().iter().all(|operand| operand.is(Op::Load)))?;
        combined.op().zip(self.init.stored().filter(|value| value.is_constant()))
    }

    /// Whether the teams region does nothing with its copy but hand it to the region.
    fn is_only_captured(&self, captured: Value<'c>) -> bool {
        let accesses = self.reduction.accesses(self.copy, &Pointers::derived_from(self.copy.address));
        only(accesses).and_then(as_store).is_some_and(|(value, _)| value == captured)
    }

    /// The construct's updates of elements, if it does nothing else with the copy.
    fn updates(&self, operator: Op) -> Option<Vec<Update<'c>>> {
        let pointers = Pointers::derived_from(self.copy.address);
        let accesses = self.reduction.accesses(self.copy, &pointers);
        // A pointer that only may lead into the array may also lead to the stack, where there are no atomics.
        let writes_element = |access: &&Value<'c>| {
            as_store(**access)
                .is_some_and(|(value, to)| value.ty() == Some(self.copy.element) && pointers.must_point_into(to))
        };
        let updates = accesses.iter().filter(writes_element).map(|&store| Update::recognise(store));
        let updates: Vec<_> = updates.collect::<Option<_>>()?;
        let explained: HashSet<_> = updates.iter().flat_map(Update::accesses).collect();
        let fits =
            updates.iter().all(|update| update.applies(operator)) && accesses.iter().all(|at| explained.contains(at));
        fits.then_some(updates)
    }
}

pub fn atomic_op(op: Op) -> Option<AtomicRMWBinOp> {
    Some(match op {
        Op::Add => AtomicRMWBinOp::Add,
        Op::Sub => AtomicRMWBinOp::Sub,
        Op::And => AtomicRMWBinOp::And,
        Op::Or => AtomicRMWBinOp::Or,
        Op::Xor => AtomicRMWBinOp::Xor,
        _ => return None,
    })
}

/// Whether the address is in a stack variable of this function or, by way of its parameters, of a caller.
fn is_on_stack(address: Value) -> bool {
    let object = object_of(address);
    let Some((function, position)) = object.as_parameter() else { return object.is(Op::Alloca) };
    function.direct_calls().into_iter().any(|call| is_on_stack(call.arguments()[position]))
}

impl<'a, 'c> Histogram<'a, 'c> {
    fn find(
        module: &Module<'c>,
        region: &Region<'c>,
        within_team: &'a Reduction<'c>,
        across_teams: &'a Reduction<'c>,
        position: usize,
    ) -> Result<Self, Reason> {
        const OTHER_OPERATOR: Reason = "its operator is not +, -, &, | or ^";
        let copy = &within_team.copies[position];
        require(matches!(module.size_of(copy.element), 4 | 8), "the GPU has no atomics for elements of its size")?;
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
            inner.operator().filter(|&found| Some(found) == outer.operator()).ok_or(OTHER_OPERATOR)?;
        let op = atomic_op(operator).ok_or(OTHER_OPERATOR)?;
        require(!is_on_stack(outer.target()), "the original is on a thread's stack, where there are no atomics")?;
        require(inner.can_become_target() && outer.can_become_target(), OTHER_FORM)?;
        require(outer.is_only_captured(captured), OTHER_USE)?;
        let updates = inner.updates(operator).ok_or(OTHER_USE)?;
        Ok(Self { section: None, inner, outer, op, identity, updates, home: None })
    }
}
