//! Finds the floating-point arrays of a fused loop that the lanes of a warp can share. device/bins.h says how they do.
//!
//! The lanes then wait for one another at each update. So the body must have no way to wait for another thread itself.

use std::collections::HashSet;

use llvm::{FunctionExt, Module, Op, Value};

use crate::analysis::{SECTIONS_MARKER, as_store, is_plain_variable, loaded_from};
use crate::diagnostics::{Reason, Switch, require};
use crate::gpu::architecture::is_old_device;
use crate::openmp::accumulation::{Accumulation, Operator, Step};
use crate::openmp::private_copy::PrivateCopy;
use crate::openmp::reduction::Reduction;
use crate::openmp::runtime_use::{synchronisations, user_callees};
use crate::openmp::sections::is_section;
use crate::openmp::worksharing::StaticLoop;
use crate::record::operators::atomic_for;

const MOST_UPDATES: usize = 16;
const LARGEST_COUNT: f64 = 65536.0;

pub struct Bins<'c> {
    pub array: Value<'c>,
    pub identity: Value<'c>,
    pub operator: Operator,
    pub steps: Vec<Step<'c>>,
    /// Whether the elements are `double` and only gain whole constants, whose sum is exact in any order.
    pub counts: bool,
}

/// A verdict for each floating-point array.
pub fn find<'c>(
    module: &Module<'c>,
    reduction: &Reduction<'c>,
    work: &StaticLoop<'c>,
) -> Vec<(Value<'c>, Result<Bins<'c>, Reason>)> {
    let is_wanted = |copy: &&PrivateCopy<'c>| {
        let is_float = copy.element.is_float_type() && matches!(module.size_of(copy.element), 4 | 8);
        is_float && copy.init_loop.is_some() && Switch::WarpBins.is_on()
    };
    let judge = |copy: &PrivateCopy<'c>| {
        let found = Accumulation::in_loop(reduction, copy, work).filter(|found| found.is_certain);
        let Accumulation { operator, steps, .. } =
            found.ok_or("it is used other than by updating an element with a built-in operator")?;
        let identity = copy.init_loop.and_then(|init| init.stored()).filter(|identity| identity.is_constant());
        let identity = identity.ok_or("the loop that initialises it was not recognised")?;
        require(is_section(copy.address) || pays(&steps, work), "all threads update the same elements in step")?;
        require(!may_wait(work), "the loop may wait for another thread, or calls code that is not visible")?;
        // Rounding would show another iteration's terms between one's own, so those are combined first, in registers.
        let is_few = steps.len() <= MOST_UPDATES
            && !steps.iter().any(|step| step.store().block().is_some_and(|block| work.repeats(block)));
        require(
            is_few || matches!(operator, Operator::Selecting(_)),
            "an iteration updates it in an inner loop, or in more than 16 places",
        )?;
        require(!is_old_device(reduction.call), "the lanes of this GPU cannot wait for one another")?;
        let counts = module.size_of(copy.element) == 8 && steps.iter().all(is_count) && Switch::CountBins.is_on();
        Ok(Bins { array: copy.address, identity, operator, steps, counts })
    };
    reduction.copies.iter().filter(is_wanted).map(|copy| (copy.address, judge(copy))).collect()
}

/// Whether the loop reduces sections, and as far as it shows none needs a copy for each thread. `found` is from [`find`].
pub fn share_sections<'c>(
    module: &Module<'c>,
    reduction: &Reduction<'c>,
    work: &StaticLoop<'c>,
    found: &[(Value<'c>, Result<Bins<'c>, Reason>)],
) -> bool {
    let is_shared = |copy: &PrivateCopy<'c>| {
        let has_atomics =
            |steps: Accumulation| steps.is_certain && atomic_for(module, steps.operator, copy.element).is_ok();
        found.iter().any(|(array, bins)| *array == copy.address && bins.is_ok())
            || (Switch::ShareArrays.is_on() && Accumulation::in_loop(reduction, copy, work).is_some_and(has_atomics))
    };
    let mut sections = reduction.copies.iter().filter(|copy| is_section(copy.address)).peekable();
    sections.peek().is_some() && sections.all(is_shared)
}

fn is_count(step: &Step) -> bool {
    let Step::Update(update) = step else { return false };
    // The chain of a plain addition has no cast and no fused product.
    let is_sum = matches!(update.chain[..], [sum, _] if sum.is(Op::FAdd));
    let is_whole = |number: f64| (0.0..=LARGEST_COUNT).contains(&number) && number.fract() == 0.0;
    is_sum && update.operand.as_float().is_some_and(is_whole)
}

fn may_wait(work: &StaticLoop) -> bool {
    let only_counts = |at: Value| at.is(Op::AtomicRMW) && !at.is_used();
    let waits = |at: Value| (at.is(Op::Load) && !at.is_simple_access()) || at.calls(SECTIONS_MARKER);
    let called = user_callees(work.code().filter_map(Value::callee));
    synchronisations(work.fini.function().expect("a call in a function"))
        .any(|at| work.contains(at) && !only_counts(at))
        || work.code().chain(called.functions().flat_map(FunctionExt::instructions)).any(waits)
}

/// A thread's own copy is quicker where the index is a constant or an inner loop's counter.
fn pays<'c>(steps: &[Step<'c>], work: &StaticLoop<'c>) -> bool {
    let (scattered, in_step): (Vec<_>, Vec<_>) =
        steps.iter().map(Step::store).partition(|store| store.operand(1).is_some_and(|to| varies(to, work)));
    !scattered.is_empty() && !in_step.iter().any(|store| store.block().is_some_and(|block| work.repeats(block)))
}

/// Whether a value depends on the iteration, or on memory.
fn varies<'c>(value: Value<'c>, work: &StaticLoop<'c>) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        match loaded_from(value) {
            _ if !work.contains(value) || !seen.insert(value) => {}
            Some(from) if from == work.counter || !is_plain_variable(from) => return true,
            Some(from) => pending.extend(from.users().into_iter().filter(|&user| as_store(user).is_some())),
            None if value.as_call().is_some() || value.is(Op::Phi) => return true,
            None => pending.extend(value.operands()),
        }
    }
    false
}
