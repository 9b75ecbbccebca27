//! warpfold-abi: fills the gaps in the device's C++ ABI that ordinary classes fall into.
//!
//! - [`repairs`] corrects a cast for classes with virtual bases, and names that debug info cannot hold.
//! - [`by_value`] passes objects of non-trivial classes by address.
//! - [`statics`] makes function-local statics compile, and safe when threads race.
//! - [`library`] supplies known run-time functions from `device/abi.cpp`, so that a real definition wins.
//! - [`type_info`] reports `dynamic_cast` and `typeid`, which cannot work on the device.
//!
//! Try it with `opt -load-pass-plugin libwarpfold.so -passes=warpfold-abi -pass-remarks=warpfold`.

mod by_value;
pub mod library;
pub mod linking;
mod repairs;
mod statics;
mod type_info;

use llvm::Module;

pub fn run(module: &Module) -> bool {
    // Each step runs whatever the others did, and the library comes last because they add calls.
    module.is_nvptx()
        && repairs::run(module)
            | by_value::run(module)
            | statics::guard(module)
            | type_info::mark(module)
            | library::supply(module, |_| true)
}

/// Runs once dead code has gone, so that only what the device may run is reported or stopped.
pub fn run_after_inlining(module: &Module) -> bool {
    module.is_nvptx()
        && statics::warn(module) | type_info::reject_dynamic_casts(module) | type_info::stop_at_typeid(module)
}
