//! Deals out the loop of a kernel that has no `teams` among the threads of all blocks. See [`LoneLoop`] for the proof.

use llvm::{BlockExt, Emitter, IntPredicate, Module, Op, Value};

use super::carried::{Carried, belongs_to};
use crate::contract::{MAX_TEAM_SLOTS, POOLED_BYTES};
use crate::diagnostics::require;
use crate::gpu::grid::MAX_POOLED_RECORD;
use crate::gpu::{Bitcode, Library, define_helper, team_count, whole_device};
use crate::marks::{Mark, Role};
use crate::openmp::lone_loop::{LoneLoop, Parts};
use crate::openmp::reduction::Reduction;
use crate::openmp::requests::Offer;
use crate::openmp::worksharing::StaticLoop;
use crate::record::Record;

/// With nothing to combine, a multiprocessor gets all that it can hold.
const TEAMS_FOR_MULTIPROCESSOR: u8 = 16;

pub struct Spread<'c> {
    lone: LoneLoop<'c>,
    /// If the loop reduces, how many teams can have a slot.
    slots: Option<u64>,
    carries_state: bool,
}

impl<'c> Spread<'c> {
    pub fn plan(
        lone: LoneLoop<'c>,
        work: &StaticLoop<'c>,
        reduction: Option<&Reduction<'c>>,
        carried: Carried,
    ) -> Result<Self, String> {
        require(!work.needs_last_iteration(), "it has a lastprivate variable")?;
        let mut parts = Parts {
            start: work.init.call,
            body: work.body.iter().flat_map(|block| block.instructions()).collect(),
            replaced: [work.init.call, work.fini].into(),
        };
        let mut slots = None;
        if let Some(reduction) = reduction {
            let size = Record::new(&reduction.copies, |_| true).size;
            require(size <= MAX_POOLED_RECORD, "its reduction variables take over 256 bytes")?;
            slots = Some((POOLED_BYTES / size.max(1)).min(MAX_TEAM_SLOTS));
            parts.replaced.extend(reduction.fold_code().chain([reduction.call]));
            let code = reduction.function().get_basic_blocks().into_iter().flat_map(BlockExt::instructions);
            parts.replaced.extend(code.filter(|&at| belongs_to(reduction, at)));
        }
        lone.check(&parts)?;
        Ok(Self { lone, slots, carries_state: carried.check_nothing().is_err() })
    }

    /// Emits the number of teams that get iterations. Each lengthens a reduction, so a team should have `share` of them.
    pub fn working_teams(&self, emit: &Emitter<'_, 'c>, length: Value<'c>, share: Value<'c>) -> Value<'c> {
        let Some(slots) = self.slots else { return team_count(emit) };
        let (module, narrow, wide) = (emit.module, emit.module.int_type(32).into(), emit.module.int_type(64).into());
        let count = define_helper(module, "spread_teams", Some(narrow), &[wide, wide], |emit, given| {
            // A longer loop has work for all that can have a slot.
            let length = emit.resize(emit.unsigned_min(given[0], module.i64(u32::MAX.into())), narrow);
            let shares = emit.binary(Op::UDiv, length, emit.resize(given[1], narrow));
            let teams = emit.unsigned_min(emit.unsigned_min(shares, module.i32(slots)), team_count(emit));
            Some(emit.select(emit.compare(IntPredicate::EQ, teams, module.i32(0)), module.i32(1), teams))
        });
        emit.call(Role::SpreadTeams.assign(count), &[length, share])
    }

    /// For a loop that reduces, `warpfold-reduce` makes the offer, once the teams' values meet.
    pub fn finish(&self, module: &Module<'c>) {
        if !self.lone.kernel.spmd {
            whole_device::guard_sequel(&Library::open(module, Bitcode::Reduce), &self.lone);
        }
        if self.slots.is_none() {
            let offer = Offer {
                teams_for_multiprocessor: TEAMS_FOR_MULTIPROCESSOR,
                totals: 0,
                carries_state: self.carries_state,
            };
            whole_device::offer(module, self.lone.kernel, offer);
        } else if self.carries_state {
            Mark::CarriesState.set(self.lone.region.code());
        }
    }
}
