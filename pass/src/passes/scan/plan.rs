//! Chooses how a recognised scan is carried out: as bytes or as objects, and how many iterations at a time.

use std::collections::HashSet;

use llvm::{Block, BlockExt, Dominators, FunctionExt, Module, Op, Structor, Value, structor};
use remarks::{
    SCAN_IN_ONE_TEAM, SCAN_IN_REGISTERS, SCAN_NOT_BATCHED, SCAN_OF_OBJECTS, SCAN_READS_TOO_EARLY, SCAN_SPREAD,
};

use super::construction::Initialisation;
use super::helpers::Operations;
use super::spread;
use crate::analysis::{is_marker, reachable};
use crate::diagnostics::{Reason, Report, Switch, require};
use crate::openmp::Model;
use crate::openmp::lone_loop::LoneLoop;
use crate::openmp::private_copy::PrivateCopy;
use crate::openmp::requests::Offer;
use crate::openmp::runtime_state::require_known_runtime;
use crate::openmp::scan::phases::Phases;
use crate::openmp::scan::serial::SerialScan;
use crate::openmp::scan::{Loops, Scan};
use crate::record::{Record, relocation};

/// The byte-copy path keeps four records in registers, and 32 in shared memory.
const MAX_REGISTER_RECORD: u64 = 128;
const MAX_RECORD: u64 = 1 << 20;
/// What a thread holds of a tile: at most this many iterations, bytes, and instructions before optimisation.
pub const MAX_BATCH: u64 = 8;
const BATCH_BYTES: u64 = 64;
const BATCH_INSTRUCTIONS: u64 = 4000;
/// A step across teams takes longer, and more loads in flight make up for that.
const MAX_SPREAD_BATCH: u64 = 32;
const SPREAD_BATCH_BYTES: u64 = 128;

pub struct Plan<'a, 'c> {
    pub serial: &'a SerialScan<'c>,
    pub scan: Scan<'c>,
    /// `None` if the loop has no iterations.
    pub tiling: Option<Tiling<'c>>,
}

pub struct Tiling<'c> {
    pub copies: Vec<PrivateCopy<'c>>,
    pub operations: Operations<'c>,
    /// `Ok` if the values may move between threads as bytes.
    pub relocatable: Result<(), Reason>,
    /// How many iterations a thread runs between two team-wide steps, or why only one.
    pub batch: Result<u64, Reason>,
    /// `None` unless the scan is all that a kernel with no `teams` runs in parallel.
    pub spread: Option<Result<Spread<'c>, String>>,
}

/// A scan that all the teams of a launch share.
pub struct Spread<'c> {
    pub lone: LoneLoop<'c>,
    pub offer: Offer,
    /// How many iterations a thread runs between two steps across teams.
    pub batch: u64,
}

impl<'c> Tiling<'c> {
    pub fn spreads(&self) -> Option<&Spread<'c>> {
        self.spread.as_ref()?.as_ref().ok()
    }
}

impl<'a, 'c> Plan<'a, 'c> {
    /// Adds two functions that nothing calls yet, because the proof of relocation reads them.
    pub fn new(model: &Model<'_, 'c>, serial: &'a SerialScan<'c>) -> Result<Self, Reason> {
        let module = model.module;
        require_known_runtime(module)?;
        let scan = Scan::recognise(module, serial)?;
        let Some(loops) = &scan.loops else { return Ok(Self { serial, scan, tiling: None }) };
        let copies = private_copies(module, &scan, loops)?;
        let size = Record::new(&copies, |_| true).size;
        let operations = Operations::define(module, &scan);
        let relocatable = check_relocatable(&operations, &copies, size);
        let check_object = |copy: &PrivateCopy<'c>| {
            copy.check_destructor().and(Initialisation::of(&loops.phases, copy).check_repeatable(module))
        };
        if relocatable.is_err()
            && let Err(reason) = copies.iter().try_for_each(check_object)
        {
            operations.erase();
            return Err(reason);
        }
        let batches = relocatable.is_ok() && Switch::BatchScans.is_on();
        let longest = if batches { longest_batch(&scan, &loops.phases) } else { Ok(1) };
        let batch = longest.map(|longest| fit(longest.min(MAX_BATCH), BATCH_BYTES, size));
        let spread = LoneLoop::around(model, scan.function).filter(|_| Switch::WholeDevice.is_on()).map(|lone| {
            spread::check(&lone, (serial, &scan, loops), relocatable)?;
            Ok(Spread {
                offer: spread::offer(&lone, &scan),
                lone,
                batch: fit(longest.unwrap_or(1).min(MAX_SPREAD_BATCH), SPREAD_BATCH_BYTES, size),
            })
        });
        Ok(Self { serial, tiling: Some(Tiling { copies, operations, relocatable, batch, spread }), scan })
    }

    pub fn report(&self, module: &Module<'c>) {
        let Some((loops, tiling)) = self.scan.loops.as_ref().zip(self.tiling.as_ref()) else {
            return module.report(SCAN_IN_REGISTERS, self.serial.log2, "scan removed: its loop has no iterations");
        };
        let kind = if loops.phases.exclusive { "exclusive" } else { "inclusive" };
        let size = Record::new(&tiling.copies, |_| true).size;
        let (remark, how) = match (tiling.relocatable, tiling.batch.unwrap_or(1)) {
            (Ok(()), 1) => (SCAN_IN_REGISTERS, "on the byte-copy path".into()),
            (Ok(()), batch) => (SCAN_IN_REGISTERS, format!("on the byte-copy path, {batch} iterations at a time")),
            (Err(reason), _) => (SCAN_OF_OBJECTS, format!("on the object path: {reason}")),
        };
        module.report(
            remark,
            loops.first.start,
            &format!("{kind} scan of {size} bytes runs as one loop with no buffer, {how}"),
        );
        if let Err(reason) = tiling.batch {
            module.report(SCAN_NOT_BATCHED, loops.first.start, &format!("scan runs one iteration at a time: {reason}"));
        }
        match &tiling.spread {
            Some(Ok(Spread { batch, .. })) => {
                let text = format!("scan is shared among all the teams that the launch has, in batches of {batch}");
                module.report(SCAN_SPREAD, loops.first.start, &text);
            }
            Some(Err(reason)) => {
                module.report(SCAN_IN_ONE_TEAM, loops.first.start, &format!("scan runs in one team: {reason}"));
            }
            None => {}
        }
        if let Some(read) = loops.phases.premature_read() {
            let text = "the input phase of a scan runs first, but reads a variable that only the scan phase sets; use an inclusive scan";
            module.report(SCAN_READS_TOO_EARLY, read, text);
        }
    }
}

/// On the byte-copy path, both operations see copies of the variables' bytes.
fn check_relocatable(operations: &Operations, copies: &[PrivateCopy], size: u64) -> Result<(), Reason> {
    relocation::check_destructors(copies)?;
    require(size <= MAX_REGISTER_RECORD, "the variables are too large for registers")?;
    relocation::check_combiner(operations.combine)?;
    relocation::check_combiner(operations.assign)
        .map_err(|_| "the assignment operator depends on where its operands are")
}

fn private_copies<'c>(module: &Module<'c>, scan: &Scan<'c>, loops: &Loops<'c>) -> Result<Vec<PrivateCopy<'c>>, Reason> {
    let (phases, dominators) = (&loops.phases, Dominators::new(scan.function));
    let constructed = phases.dispatch.terminator().expect("a jump");
    let copy = |&private: &Value<'c>| {
        let is_destructor = |user: &Value| structor(&user.callee_name()) == Some(Structor::Destructor);
        require(
            !phases.can_end_early() || !private.users().iter().any(is_destructor),
            "an iteration can end before the scan directive, and a variable has a destructor",
        )?;
        PrivateCopy::recognise(module, &dominators, private, private.allocated_type().expect("an alloca"), constructed)
    };
    let copies: Vec<_> = loops.privates.iter().map(copy).collect::<Result<_, _>>()?;
    require(Record::new(&copies, |_| true).size <= MAX_RECORD, "the variables are larger than 1 MiB")?;
    Ok(copies)
}

/// The largest power of two of records, up to `most`, that fit in `bytes`.
fn fit(most: u64, bytes: u64, record_size: u64) -> u64 {
    1 << most.min(bytes / record_size.max(1)).max(1).ilog2()
}

fn longest_batch(scan: &Scan, phases: &Phases) -> Result<u64, Reason> {
    let links_phases = |&variable: &Value| !phases.is_per_iteration(variable) && phases.may_link_phases(variable);
    let is_for_speed = !scan.function.has_attribute("optnone") && !scan.function.has_attribute("optsize");
    require(is_for_speed, "its function is not optimised for speed")?;
    require(!phases.can_end_early(), "an iteration can end before the scan directive")?;
    require(
        !phases.instructions().any(|instruction| instruction.is(Op::Alloca)),
        "its body has an array of variable length",
    )?;
    require(
        !phases.variables().iter().any(links_phases),
        "both phases use a variable that is declared outside the loop",
    )?;

    // Batches leave threads idle in short loops, which only pays if an iteration is quick.
    let mut budget = BATCH_INSTRUCTIONS;
    let is_quick =
        [&phases.input, &phases.scan].iter().all(|blocks| runs_straight(blocks, &mut budget, Some(phases.end())));
    require(is_quick, "an iteration is long, has a loop, or calls a function that will not be inlined")?;
    Ok(BATCH_INSTRUCTIONS / (BATCH_INSTRUCTIONS - budget))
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
