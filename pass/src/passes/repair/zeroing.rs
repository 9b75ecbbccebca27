//! Zeroes the private copy of a class that has no `initializer` clause, before its default constructor runs.
//!
//! OpenMP starts such a copy like a static variable. In all releases, clang leaves undefined what no constructor sets.

use llvm::{Dominators, Value};

use crate::analysis::is_lifetime_marker;
use crate::openmp::lifetime::start_of_life;
use crate::openmp::private_copy::{Construction, PrivateCopy};
use crate::openmp::reduction::Reduction;
use crate::openmp::sections::is_section;
use crate::openmp::worksharing::StaticLoop;
use crate::openmp::{Model, Runtime};
use crate::record::storage_edits;

pub fn run(model: &Model) -> bool {
    let mut changed = false;
    for reduction in model.reductions() {
        for copy in reduction
            .copies
            .iter()
            .filter(|copy| copy.construction == Construction::Default && !is_section(copy.address))
        {
            storage_edits::zero(model.module, copy, reduction.call, || before_construction(reduction, copy));
            changed = true;
        }
    }
    changed
}

/// A class with no constructor may be first used inside the loop. Its zeroing then goes before the loop's start, where it
/// does not disturb the loop's control code.
fn before_construction<'c>(reduction: &Reduction<'c>, copy: &PrivateCopy<'c>) -> Value<'c> {
    let function = reduction.function();
    let dominators = Dominators::new(function);
    let start = start_of_life(&dominators, copy.address, reduction.call);
    let inits = [Runtime::DistributeInit.calls_in(function), Runtime::ForInit.calls_in(function)].concat();
    let is_around_start = |found: &StaticLoop<'c>| {
        let begins_later = |user: Value<'c>| {
            is_lifetime_marker(user) && dominators.dominates(found.init.call, user) && dominators.dominates(user, start)
        };
        dominators.dominates(copy.address, found.init.call)
            && dominators.dominates(found.init.call, start)
            && !dominators.dominates(found.fini, start)
            && !copy.address.users().into_iter().any(begins_later)
    };
    let around = inits.into_iter().filter_map(|init| StaticLoop::recognise(init).ok()).find(is_around_start);
    around.map_or(start, |found| found.init.call)
}
