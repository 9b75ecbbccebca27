//! Decides whether the scan of a kernel that has no `teams` takes the whole device. See [`LoneLoop`] for the proof.
//!
//! OpenMP lets no iteration of a scan depend on another, except through its variables, so any thread can run any of them.

use std::collections::HashSet;

use llvm::{BlockExt, FunctionExt, Value};

use crate::analysis::{Pointers, is_marker, is_plain_variable, object_of, reachable};
use crate::diagnostics::{Reason, require};
use crate::gpu::architecture::is_old_device;
use crate::openmp::Runtime;
use crate::openmp::fragment::Fragment;
use crate::openmp::lone_loop::{LoneLoop, Parts};
use crate::openmp::requests::Offer;
use crate::openmp::runtime_use::is_provided;
use crate::openmp::scan::phases::Phases;
use crate::openmp::scan::serial::SerialScan;
use crate::openmp::scan::{Loops, Scan, Variable, Worksharing};
use crate::openmp::writes::WriteAnalysis;

/// As many as a multiprocessor has registers for. Any more would start only when the tiles have run out.
const TEAMS_FOR_MULTIPROCESSOR: u8 = 5;

pub fn offer<'c>(lone: &LoneLoop<'c>, scan: &Scan<'c>) -> Offer {
    let bit = |variable: &Variable<'c>| {
        let original = object_of(variable.buffer.total.original);
        // The launch's environment comes first.
        let position = original.as_parameter()?.1.checked_sub(1)?;
        // An initializer may read it in every iteration.
        let parameters = lone.region.code().parameters();
        let mut captures =
            parameters.into_iter().filter(|&it| lone.region.captured(it).map(object_of) == Some(original));
        let is_unread =
            captures.all(|it| Pointers::across_calls([it], FunctionExt::has_final_body).uses().next().is_none());
        1u16.checked_shl(position as u32).filter(|_| is_unread)
    };
    let totals = scan.variables.iter().filter_map(bit).fold(0, |all, one| all | one);
    Offer { teams_for_multiprocessor: TEAMS_FOR_MULTIPROCESSOR, totals, carries_state: false }
}

pub fn check<'c>(
    lone: &LoneLoop<'c>,
    (serial, scan, loops): (&SerialScan<'c>, &Scan<'c>, &Loops<'c>),
    relocatable: Result<(), Reason>,
) -> Result<(), String> {
    require(relocatable.is_ok(), "it takes the object path")?;
    require(!is_old_device(lone.region.call), "its lanes would wait for one another, which needs sm_70")?;
    let is_combined = scan.variables.iter().all(|variable| variable.buffer.capture.is_some());
    require(is_combined, "its 'for' is not combined with its 'parallel'")?;
    // Timing decides which team gets a tile, so such a result would not repeat.
    require(!carries_state(&loops.phases), "its iterations change a firstprivate variable")?;
    let between = |from: Value<'c>, to: Value<'c>| {
        Fragment::between(from, to).map(|code| code.instructions).ok_or("its loops were not recognised")
    };
    let whole = |found: &Worksharing<'c>| between(found.start, found.resume);
    let mut body: HashSet<_> = whole(&loops.first)?.into_iter().chain(loops.phases.instructions()).collect();

    let mut replaced: HashSet<_> = scan.guards.iter().copied().collect();
    let is_control = |call: &Value<'c>| !loops.phases.contains(*call) && is_provided(&call.callee_name());
    replaced.extend(body.iter().copied().filter(is_control));
    // The body's second copy goes, with the phase that is unreachable there.
    let live: HashSet<_> = reachable(&scan.function.get_basic_blocks()[..1], |_| false).into_iter().collect();
    let dead = scan.function.get_basic_blocks().into_iter().filter(|block| !live.contains(block));
    let second: Vec<_> = dead.flat_map(BlockExt::instructions).chain(whole(&loops.second)?).collect();
    replaced.extend(second.iter().copied().filter(|&at| !loops.phases.contains(at)));
    body.extend(second);
    let exit = serial.exit.instructions()[0];
    replaced.extend(between(serial.log2, exit)?);
    // These stay, and have each team wait only for its own threads.
    replaced.extend(Runtime::Barrier.calls_in(scan.function).into_iter().filter(|call| !body.contains(call)));
    for variable in &scan.variables {
        replaced.extend(variable.buffer.code());
        replaced.extend(variable.pointer.users().into_iter().flat_map(Value::users).filter(|at| at.may_write_memory()));
    }
    lone.check(&Parts { start: loops.first.start, body, replaced })
}

/// Whether the body may change a variable of the thread's that was given a value before the loop.
fn carries_state(phases: &Phases) -> bool {
    let writes = WriteAnalysis::default().of(&phases.instructions().collect::<Vec<_>>());
    phases.variables().into_iter().any(|variable| {
        let is_changed = writes.objects.contains(&variable) || (writes.unknown && !is_plain_variable(variable));
        let is_set_outside = variable.users().into_iter().any(|user| !phases.contains(user) && !is_marker(user));
        is_changed && is_set_outside && !phases.is_per_iteration(variable)
    })
}
