//! `warpfold-repair`: corrects what clang and the device runtime get wrong in OpenMP constructs.
//!
//! Each file is one fault, with a switch and a remark of its own. docs/clang-faults.md lists them.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes=warpfold-repair -pass-remarks=warpfold device.ll
//! ```

mod alignment;
mod barriers;
mod cancel;
mod complex_captures;
mod conditional;
mod dispatch;
mod final_tasks;
mod globals;
mod handed_over;
mod handover;
mod large_chunks;
mod last_chunk;
mod references;
mod task_runs;
mod tasks;
mod team_variables;
mod word_captures;
mod zeroing;

use crate::diagnostics::Switch;
use crate::openmp::Model;

/// A repair finds all its places, then changes them, and says whether there were any.
type Repair = fn(&Model) -> bool;

const REPAIRS: &[(Switch, Repair)] = &[
    (Switch::RepairComplex, complex_captures::run),
    (Switch::RepairReferences, word_captures::run),
    (Switch::RepairTasks, tasks::run),
    // A reduction is not always recognised while a path of `cancel` goes round it.
    (Switch::RepairCancel, cancel::run),
    // Zeroing would look like a use of the private copy that the construct's own code makes.
    (Switch::RepairGlobals, globals::run),
    (Switch::RepairZeroing, zeroing::run),
    (Switch::RepairAlignment, alignment::run),
    // The next repair moves each variable at the size that was asked for.
    (Switch::RepairReferences, references::run),
    (Switch::RepairTeamVariables, team_variables::run),
    // It looks for the runtime's barriers and loops.
    (Switch::RepairConditional, conditional::run),
    (Switch::RepairLastChunk, last_chunk::run),
    (Switch::RepairDispatch, dispatch::run),
    (Switch::RepairHandover, handover::run),
    (Switch::RepairBarriers, barriers::run),
];

/// `warpfold-chunks`.
pub fn run_after_loops(model: &Model) -> bool {
    model.is_served() && Switch::RepairLargeChunks.is_on() && large_chunks::run(model)
}

pub fn run(model: &Model) -> bool {
    let mut current = model.renewed();
    let mut changed = false;
    for (switch, repair) in REPAIRS {
        if model.is_served() && switch.is_on() && repair(&current) {
            current = model.renewed();
            changed = true;
        }
    }
    changed
}
