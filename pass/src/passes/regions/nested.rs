//! Calls a nested parallel region directly, where it or the region around it has a reduction or a scan.
//!
//! On the GPU a nested region always has one thread. To record that, the runtime takes memory from the device heap in
//! every thread, a kilobyte at first, and crashes when the heap runs out. Its threads also race to set a flag.

use std::collections::HashSet;

use llvm::{Function, Module, Value};

use super::answers::Answers;
use super::leading_to;
use super::questions::{Survey, Team};
use crate::diagnostics::Switch;
use crate::openmp::region::Region;
use crate::openmp::version;

#[derive(Clone, Copy, PartialEq)]
pub enum Reductions {
    /// The caller will replace each reduction in the functions that [`call_nested`] returns.
    ToBeReplaced,
    /// A reduction that is still the runtime's needs the runtime's team.
    Replaced,
}

/// Changes each region that leads to these functions. The list gains their copies and loses what is erased. Returns the
/// functions that now run only in teams of one.
pub fn call_nested<'c>(
    module: &Module<'c>,
    functions: &mut Vec<Function<'c>>,
    reductions: Reductions,
) -> HashSet<Function<'c>> {
    if !Switch::DirectNested.is_on() {
        return HashSet::new();
    }
    let (mut survey, leading) = (Survey::new(module, reductions), leading_to(functions.iter().copied()));
    let regions =
        module.calls_of(version::START_PARALLEL).into_iter().filter_map(|call| Region::started_by(module, call));
    let mut seen = HashSet::new();
    let mut outer: Vec<_> = regions.map(|region| region.outlined).collect();
    outer.retain(|outlined| leading.contains(outlined) && survey.forking.contains(outlined) && seen.insert(*outlined));
    outer.retain(|&outlined| survey.asks(outlined, Team::Unknown) == Some(true));

    let mut answers = Answers::new(&survey, None);
    let copies: Vec<_> = outer.iter().map(|&outlined| answers.copy(outlined, Team::Unknown)).collect();
    for (outlined, copy) in outer.into_iter().zip(copies) {
        Value::from(outlined).replace_uses_with(copy.into());
    }
    let outcome = answers.finish();
    let originals: HashSet<_> = functions.iter().copied().collect();
    functions.retain(|function| !outcome.erased.contains(function));
    functions.extend(outcome.copies.iter().filter(|copy| originals.contains(&copy.original)).map(|copy| copy.function));
    outcome.copies.iter().filter(|copy| copy.team == Team::Alone).map(|copy| copy.function).collect()
}
