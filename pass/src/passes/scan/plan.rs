//! Chooses how a recognised scan is carried out: in registers or as objects, and how many iterations at a time.

use std::collections::HashSet;

use llvm::{Block, BlockExt, Dominators, FunctionExt, Module, Op, Structor, Value, structor};

use super::phases::Phases;
use super::site::{Loops, Site};
use crate::analysis::{is_marker, reachable};
use crate::diagnostics::{Reason, Switch, require};
use crate::passes::reduce::helpers::Record;
use crate::passes::reduce::item::Item;

/// The register path keeps four records in registers, and 32 in shared memory.
pub const MAX_REGISTER_RECORD: u64 = 128;
const MAX_RECORD: u64 = 1 << 20;
/// What a thread holds of a tile: at most this many iterations, bytes, and instructions before optimisation.
const MAX_BATCH: u64 = 8;
const BATCH_BYTES: u64 = 64;
const BATCH_INSTRUCTIONS: u64 = 4000;

/// Describes the private copies.
pub fn items<'c>(module: &Module<'c>, site: &Site<'c>, loops: &Loops<'c>) -> Result<Vec<Item<'c>>, Reason> {
    let (phases, dominators) = (&loops.phases, Dominators::new(site.function));
    let constructed = phases.dispatch.terminator().expect("a jump");
    let item = |&private: &Value<'c>| {
        let is_destructor = |user: &Value| structor(&user.callee_name()) == Some(Structor::Destructor);
        require(
            !phases.can_end_early() || !private.users().iter().any(is_destructor),
            "an iteration can end before the scan directive, and a variable has a destructor",
        )?;
        Item::recognise(module, &dominators, private, private.allocated_type().expect("an alloca"), constructed)
    };
    let items: Vec<_> = loops.privates.iter().map(item).collect::<Result<_, _>>()?;
    require(Record::new(&items, |_| true).size <= MAX_RECORD, "the variables are larger than 1 MiB")?;
    Ok(items)
}

/// How many iterations a thread runs between two team-wide steps, on the register path.
pub fn batch(site: &Site, phases: &Phases, record_size: u64) -> u64 {
    let linked = |&variable: &Value| !phases.is_per_iteration(variable) && phases.may_link_phases(variable);
    let possible = Switch::BatchScans.is_on()
        && !site.function.has_attribute("optnone")
        && !site.function.has_attribute("optsize")
        && !phases.can_end_early()
        && !phases.instructions().any(|instruction| instruction.is(Op::Alloca))
        && !phases.variables().iter().any(linked);
    // Batches leave threads idle in short loops, which only pays if an iteration is quick.
    let mut budget = BATCH_INSTRUCTIONS;
    let quick = |blocks: &[Block], budget: &mut u64| runs_straight(blocks, budget, Some(phases.end()));
    if !possible || !quick(&phases.input, &mut budget) || !quick(&phases.scan, &mut budget) {
        return 1;
    }
    let limit = (BATCH_INSTRUCTIONS / (BATCH_INSTRUCTIONS - budget)).min(BATCH_BYTES / record_size.max(1));
    1 << limit.clamp(1, MAX_BATCH).ilog2()
}

/// Whether this code and all that it calls is visible, has no loop, and fits the budget of instructions.
/// Clang's cleanups for `continue` look like a loop through `harmless`.
fn runs_straight<'c>(blocks: &[Block<'c>], budget: &mut u64, harmless: Option<Block<'c>>) -> bool {
    let inside: HashSet<_> = blocks.iter().copied().filter(|&block| Some(block) != harmless).collect();
    blocks.iter().all(|&block| {
        let fits = block.instructions().into_iter().filter(|&i| !is_marker(i)).all(|instruction| {
            *budget = budget.saturating_sub(1);
            *budget > 0 && (instruction.as_call().is_none() || call_runs_straight(instruction, budget))
        });
        fits && !reachable(&block.successors(), |next| !inside.contains(&next)).contains(&block)
    })
}

fn call_runs_straight(call: Value, budget: &mut u64) -> bool {
    call.callee_name().starts_with("llvm.")
        || call.callee().is_some_and(|callee| {
            callee.has_final_body() && !callee.has_attribute("noinline") && {
                // A call costs enough to end recursion before the stack does.
                *budget = budget.saturating_sub(8);
                runs_straight(&callee.get_basic_blocks(), budget, None)
            }
        })
}
