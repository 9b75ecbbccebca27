//! The global memory in which the teams of a launch meet. device/scratch.h and device/meeting.h use it.

use llvm::{Function, FunctionExt, Value};

use super::library::symbol;
use super::{Binding, Hook, Hooks, Library, configuration, storage};
use crate::contract::{MAX_TEAM_SLOTS, POOLED_BYTES};
use crate::diagnostics::{Reason, Switch, require};
use crate::openmp::kernel::Kernel;

/// The pool aligns its records to this. Larger records would get so few slots from it that teams queue for them.
pub const MAX_POOLED_RECORD: u64 = 256;
/// An object holds its slot for as long as its team runs, so the pool must have one for most of the resident teams.
const MAX_POOLED_OBJECT: u64 = 64;
/// The most that is allocated for one launch, unless a single record is larger.
const ALLOCATED_BYTES: u64 = 32 << 20;

/// Whether an optimised function has a step in which the teams of a launch meet.
pub fn meets_other_teams(function: Function) -> bool {
    let claim = symbol("claim_other");
    function.instructions().into_iter().any(|at| at.calls(&claim))
}

/// What each team brings.
#[derive(Clone, Copy)]
pub struct Contribution {
    pub size: u64,
    pub align: u64,
    /// Whether it must stay where it was constructed.
    pub is_object: bool,
}

impl Contribution {
    /// Objects have a second row of slots, for the teams that find no slot in the first.
    fn rows(self) -> u64 {
        if self.is_object { 2 } else { 1 }
    }

    /// Checks that the pool can serve it, for a release that allocates no buffer for a launch.
    pub fn check_fits_pool(self) -> Result<(), Reason> {
        let fits = self.rows() * self.size <= POOLED_BYTES;
        require(fits || !self.is_object, "with this LLVM release objects must fit in 36 KiB")?;
        require(
            fits && self.align <= MAX_POOLED_RECORD,
            "with this LLVM release the variables must fit in 72 KiB and be aligned to at most 256",
        )
    }
}

#[derive(Debug, PartialEq)]
struct TeamSlots {
    count: u64,
    pooled: bool,
    /// How many slots one thread folds at a time.
    arity: u64,
}

impl TeamSlots {
    fn new(each: Contribution, can_allocate: bool) -> Self {
        let size = each.size.max(1);
        let largest = if each.is_object { MAX_POOLED_OBJECT } else { MAX_POOLED_RECORD };
        let pooled = !can_allocate || (size <= largest && Switch::Pool.is_on());
        let room = if pooled { POOLED_BYTES } else { ALLOCATED_BYTES };
        let count = (room / (each.rows() * size)).clamp(1, MAX_TEAM_SLOTS);
        Self { count, pooled, arity: if size <= 64 { 8 } else { 4 } }
    }
}

/// Binds the hooks of device/meeting.h, and has the launch allocate what the pool cannot hold. `buffer` is the address of
/// that allocation, if the release has one. Gives it back, or null if the slots are in the pool.
pub fn bind_team_slots<'c>(
    library: &Library<'_, 'c>,
    hooks: &mut Hooks<'c>,
    kernel: Kernel<'c>,
    each: Contribution,
    buffer: Option<Value<'c>>,
) -> Value<'c> {
    let module = library.module;
    let slots = TeamSlots::new(each, buffer.is_some());
    hooks.extend([
        (Hook::TeamSlots, Binding::Constant(module.i32(slots.count))),
        (Hook::Arity, Binding::Constant(module.i32(slots.arity))),
        (Hook::Pooled, Binding::Constant(module.i32(slots.pooled.into()))),
        (Hook::TeamEntry, Binding::Constant(storage::shared_word(module, "team_entry"))),
        (Hook::ClaimOther, Binding::Function(library.out_of_line("claim_other", Hooks::new))),
    ]);
    match buffer.filter(|_| !slots.pooled) {
        Some(buffer) => {
            // One record more leaves room to align them.
            configuration::request_reduction_buffer(module, kernel, each.size, each.rows() * slots.count + 1);
            buffer
        }
        None => {
            configuration::request_reduction_buffer(module, kernel, 0, 0);
            module.null()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slots(size: u64, is_object: bool) -> TeamSlots {
        TeamSlots::new(Contribution { size, align: 8, is_object }, true)
    }

    #[test]
    fn small_records_meet_in_the_pool() {
        assert_eq!(slots(8, false), TeamSlots { count: 2048, pooled: true, arity: 8 });
        assert_eq!(slots(256, false), TeamSlots { count: 288, pooled: true, arity: 4 });
        assert_eq!(slots(64, true), TeamSlots { count: 576, pooled: true, arity: 8 });
    }

    #[test]
    fn memory_stays_bounded_for_large_records() {
        assert_eq!(slots(1 << 20, true), TeamSlots { count: 16, pooled: false, arity: 4 });
        assert_eq!(slots(200 << 20, false).count, 1);
    }
}
