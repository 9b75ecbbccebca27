//! Finds shared memory in which the tiles of a scan across teams can wait. See `stepOnStage` in device/chain.h.

use llvm::{Function, Module};

use super::plan::{MAX_BATCH, Spread};
use crate::contract::STAGED_THREADS;
use crate::gpu::dynamic_share::{borrowed_by, launched};
use crate::gpu::{Binding, Hook, Hooks, Library, configuration};
use crate::openmp::kernel::Kernel;
use crate::record::Record;

/// Binds the stage's hooks. Gives the entry point of the step across teams, and its batch.
pub fn bind<'c>(
    library: &Library<'_, 'c>,
    hooks: &mut Hooks<'c>,
    function: Function<'c>,
    record: &Record<'_, 'c>,
    spread: &Spread<'c>,
) -> (&'static str, u64) {
    let (module, kernel) = (library.module, spread.lone.kernel);
    let bytes = u64::from(STAGED_THREADS) * (spread.batch + 1) * record.size.max(1);
    let pays = spread.batch >= MAX_BATCH && has_default_bound(kernel);
    let stage = pays.then(|| library.borrow(function, (bytes, record.align), None)).flatten();
    hooks.extend([
        (Hook::Stage, Binding::Constant(stage.map_or(module.null(), |it| it.address))),
        (Hook::StageEnd, Binding::Constant(module.i32(stage.map_or(0, |it| it.end)))),
        (Hook::LaunchBytes, Binding::Function(library.dynamic_bytes())),
    ]);
    (if stage.is_some() { "chain_stage" } else { "chain_step" }, spread.batch)
}

/// Larger tiles wait less often. The kernel's handles are stale afterwards.
pub fn widen<'c>(module: &Module<'c>, kernel: Kernel<'c>) {
    if has_default_bound(kernel) && launched(kernel).is_some_and(|it| borrowed_by(it) > 0) {
        configuration::prefer_threads(module, kernel, STAGED_THREADS);
    }
}

/// Whether it has the bound that clang gives where the construct sets none.
fn has_default_bound(kernel: Kernel) -> bool {
    kernel.max_threads() == Some(128)
}
