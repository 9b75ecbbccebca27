//! `warpfold-scan`: team-wide prefix scans that are right and parallel.
//!
//! Clang lowers `reduction(inscan)` to two loops around a buffer that one thread scans. That loses the variable's first
//! value and swaps the operands, and for a lone `for` each thread has a buffer of its own. This pass runs both phases
//! in one loop, a tile at a time, with no buffer. It needs the blocks that clang leaves unreachable, so it runs early.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes='warpfold<scan>' -pass-remarks=warpfold device.ll
//! ```

mod construction;
mod helpers;
mod kokkos;
mod plan;
mod rewrite;
mod spread;
mod stage;
mod tiles;

use indexmap::IndexSet;
use remarks::SCAN_LEFT;

use self::plan::{Plan, Tiling};
use crate::diagnostics::{Report, Switch};
use crate::gpu::{Bitcode, Library, convergence};
use crate::openmp::Model;

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let scans = model.scans();
    let wants_stubs = module.is_nvptx() && Switch::KokkosTeamScan.is_on();
    let stubs = if wants_stubs { kokkos::find(module) } else { Vec::new() };
    if scans.is_empty() && stubs.is_empty() {
        return false;
    }
    let library = Library::open(module, Bitcode::Scan);
    convergence::mark_region_start(module);
    for stub in &stubs {
        stub.supply(&library);
    }
    // One at a time, because a scan's phases hold the buffers of the scans inside them, which must be gone by then.
    let (mut cut, mut refused, mut spread) = (IndexSet::new(), IndexSet::new(), Vec::new());
    for serial in &scans {
        match Plan::new(model, serial) {
            Ok(plan) => {
                plan.report(module);
                cut.extend(plan.scan.variables.iter().filter_map(|variable| variable.buffer.allocation.function()));
                cut.insert(plan.scan.function);
                spread.extend(plan.tiling.as_ref().and_then(Tiling::spreads).map(|it| it.lone.kernel));
                rewrite::apply(&library, &plan);
            }
            Err(reason) => {
                let text = format!("cannot make this scan right: {reason}; change that, or scan in a simd loop");
                module.report(SCAN_LEFT, serial.log2, &text);
                refused.extend(serial.log2.function());
            }
        }
    }
    for function in cut {
        rewrite::tidy(module, function);
    }
    refused.into_iter().for_each(|function| rewrite::discard(module, function));
    spread.into_iter().for_each(|kernel| stage::widen(module, kernel));
    true
}
