//! Warpfold: LLVM passes that make C++ on NVIDIA GPUs right and fast.
//!
//! The passes run at the start of the pipeline, where clang's lowering is still intact, at every optimisation level.
//! Try them with `opt -load-pass-plugin libwarpfold.so -passes=warpfold`.

#![deny(unsafe_code)]

pub mod device;
#[allow(unsafe_code)]
pub mod ir;
pub mod launch;
pub mod openmp;
pub mod options;
pub mod reduce;
pub mod remarks;

use ir::Unit;
use options::Switch;

/// The name that runs every pass.
const ALL_PASSES: &str = "warpfold";

/// A pass has the name of the switch that turns it off. `run` says whether it changed the module.
struct Pass {
    switch: Switch,
    run: fn(&Unit) -> bool,
}

/// The passes, in the order in which they run.
const PASSES: &[Pass] =
    &[Pass { switch: Switch::Reduce, run: reduce::run }, Pass { switch: Switch::Launch, run: launch::run }];

fn passes_named(name: &[u8]) -> impl Iterator<Item = &'static Pass> {
    PASSES.iter().filter(move |pass| name == ALL_PASSES.as_bytes() || name == pass.switch.name().to_bytes())
}

fn is_pass(name: &[u8]) -> bool {
    name == ALL_PASSES.as_bytes() || passes_named(name).next().is_some()
}

fn run_passes(name: &[u8], unit: &mut Unit) -> bool {
    let mut changed = false;
    for pass in passes_named(name).filter(|pass| pass.switch.is_on()) {
        unit.pass = pass.switch.name();
        changed |= (pass.run)(unit);
    }
    changed
}
