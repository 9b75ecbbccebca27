//! `warpfold-rows`: fits the threads of each row to its length, at run time.
//!
//! A *row* is an iteration of a distributed loop, and its *shared loops* are the worksharing loops of its parallel
//! regions and its inner `loop` constructs. Each row becomes a team of its own: some lanes of a warp, a warp or the block.
//! OpenMP leaves the number and size of teams open unless a clause sets them, and the code cannot ask for either.
//!
//! All of a row's threads run its sequential code, each on its own copy of the team's variables, so a row needs neither
//! shared memory nor the runtime. [`proof`] shows that those copies stay alike.
//!
//! [`flatten`] makes a scratch function of the kernel, which runs some rows as one team. The kernel changes only if that passes the proof.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes=warpfold-rows -pass-remarks=warpfold device.ll
//! ```

mod control;
mod counting;
mod flatten;
mod length;
mod operators;
mod overlap;
mod profit;
mod proof;
mod rewrite;
mod zones;

use llvm::{FunctionExt, Module, Value};
pub use overlap::run as run_after_inlining;
use remarks::{LOOP_SHARED, ROWS_FITTED, ROWS_NOT_FITTED};

use self::flatten::Row;
use self::length::Lengths;
use self::proof::Ordering;
use self::zones::Zones;
use crate::analysis::{CallGraph, Link};
use crate::diagnostics::{Report, Switch, require};
use crate::gpu::{Bitcode, Library};
use crate::openmp::kernel::Kernel;
use crate::openmp::region::runs;
use crate::openmp::runtime::is_runtime;
use crate::openmp::{Constructs, Model, Runtime, inner_loop};

struct Plan<'c> {
    zones: Zones<'c>,
    ordering: Ordering<'c>,
    lengths: Lengths<'c>,
    /// The iterations that a lane should get.
    share: u64,
    /// The same for a thread of a block that has the row.
    block_share: u64,
}

pub fn run(module: &Module) -> bool {
    let model = Model::new(module, Constructs::Both);
    if !module.is_nvptx() {
        return false;
    }
    let is_due = model.is_served() && model.constructs.has_reductions();
    let candidates: Vec<_> = model.kernels().iter().filter(|_| is_due).filter_map(|&it| candidate(it)).collect();
    let mut fitted = Vec::new();
    for &(kernel, at) in &candidates {
        match plan(module, kernel) {
            Ok((row, plan)) => {
                let (remark, what) = match inner_loop::is_annotation(at) {
                    true => (LOOP_SHARED, "inner loop runs in parallel, in"),
                    false => (ROWS_FITTED, "each row gets"),
                };
                module.report(remark, at, &format!("{what} as many threads as its length can use"));
                fitted.push((kernel, row, plan));
            }
            Err(reason) => module.report(ROWS_NOT_FITTED, at, &format!("threads are not fitted to the rows: {reason}")),
        }
    }
    if !fitted.is_empty() {
        let library = Library::open(module, Bitcode::Reduce);
        fitted.iter().for_each(|(kernel, row, plan)| rewrite::apply(&library, *kernel, row, plan));
    }
    zones::remove_markers(module);
    let annotations = inner_loop::annotations(module);
    annotations.iter().copied().for_each(Value::erase);
    !candidates.is_empty() || !annotations.is_empty()
}

/// A kernel with a distributed loop, and the start of the first region or `loop` that a row could share.
fn candidate(kernel: Kernel) -> Option<(Kernel, Value)> {
    let graph = CallGraph::below([kernel.function], Link::Callback, |edge| runs(edge) && !is_runtime(&edge.to.name()));
    let code = || graph.functions().flat_map(FunctionExt::instructions);
    code().find(|&call| Runtime::DistributeInit.is_called_by(call))?;
    let is_shared = |&call: &Value| {
        (!kernel.spmd && Runtime::Parallel.is_called_by(call))
            || (Switch::ShareLoops.is_on() && inner_loop::is_annotation(call))
    };
    Some((kernel, code().find(is_shared)?))
}

/// Leaves nothing behind if it fails.
fn plan<'c>(module: &Module<'c>, kernel: Kernel<'c>) -> Result<(Row<'c>, Plan<'c>), String> {
    require(kernel.environment.is_some(), "this LLVM release is too old")?;
    require(kernel.leaves_teams_open(), "it has a num_teams clause")?;
    let row = Row::of(module, kernel)?;
    let examine = || -> Result<Plan<'c>, String> {
        let zones = Zones::of(row.function)?;
        let memory = proof::Memory::of(module, row.function)?;
        let ordering = proof::check(module, &zones, &memory)?;
        let lengths = Lengths::of(&zones, &memory)?;
        let share = match kernel.spmd {
            true => profit::share_in_threads(module, &zones, &memory)?,
            false => profit::share(module, &zones, &memory),
        };
        let block_share = if profit::is_heavy(&zones) { 1 } else { share };
        Ok(Plan { zones, ordering, lengths, share, block_share })
    };
    let plan = examine().inspect_err(|_| Value::from(row.function).erase())?;
    Ok((row, plan))
}
