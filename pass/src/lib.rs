//! Warpfold: LLVM passes that make C++ on NVIDIA GPUs right and fast.
//!
//! The passes run at the start of the pipeline, where clang's lowering is still intact, at every optimisation level.
//! Try them with `opt -load-pass-plugin libwarpfold.so -passes=warpfold`.

#![deny(unsafe_code)]

mod abi;
pub mod device;
#[allow(unsafe_code)]
pub mod ir;
pub mod launch;
pub mod openmp;
pub mod options;
pub mod reduce;
pub mod regions;
pub mod remarks;
mod scan;
pub mod sequential;
mod virtual_calls;

use ir::Unit;
use options::Switch;

/// The name that runs every pass.
const ALL_PASSES: &str = "warpfold";
/// The names under which bridge/plugin.cpp joins a compiler's pipeline. Any other name runs both halves of a pass.
const EARLY_STAGE: &str = "warpfold<early>";
const LATE_STAGE: &str = "warpfold<late>";

/// A pass has the name of the switch that turns it off. `run` says whether it changed the module.
struct Pass {
    switch: Switch,
    run: fn(&Unit) -> bool,
}

/// The passes, in the order in which they run.
const PASSES: &[Pass] = &[
    // First, because it repairs IR that is invalid as clang emits it.
    Pass { switch: Switch::Abi, run: abi::run },
    // Before any pass that removes unreachable blocks.
    Pass { switch: Switch::Scan, run: scan::run },
    Pass { switch: Switch::Virtual, run: virtual_calls::run },
    Pass { switch: Switch::Reduce, run: reduce::run },
    Pass { switch: Switch::Launch, run: launch::run },
];

/// The second halves of passes, which a compiler runs after LLVM's inliner.
const LATE_PASSES: &[Pass] = &[
    Pass { switch: Switch::Abi, run: abi::run_after_inlining },
    Pass { switch: Switch::Virtual, run: virtual_calls::run_after_inlining },
];

fn passes_named(name: &[u8]) -> impl Iterator<Item = &'static Pass> {
    let selected = move |stage: &str, pass: &Pass| {
        [ALL_PASSES.as_bytes(), stage.as_bytes(), pass.switch.name().to_bytes()].contains(&name)
    };
    let early = PASSES.iter().filter(move |pass| selected(EARLY_STAGE, pass));
    early.chain(LATE_PASSES.iter().filter(move |pass| selected(LATE_STAGE, pass)))
}

fn is_pass(name: &[u8]) -> bool {
    name == ALL_PASSES.as_bytes() || passes_named(name).next().is_some()
}

fn run_passes(name: &[u8], unit: &mut Unit) -> bool {
    let mut changed = false;
    for pass in passes_named(name).filter(|pass| pass.switch.is_on()) {
        unit.pass = pass.switch.name();
        // Clang emits invalid IR for some programs, which is no fault of the pass.
        let verify = ir::verifies_each() && unit.module.verify().is_ok();
        changed |= (pass.run)(unit);
        if verify && let Err(report) = unit.module.verify() {
            panic!("it left invalid IR: {}", report.to_string_lossy().trim_end());
        }
    }
    changed
}
