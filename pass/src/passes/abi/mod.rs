//! warpfold-abi: fills the gaps in the device's C++ ABI that ordinary classes fall into.
//!
//! Each file finds one fault in the whole module, and then repairs or reports it:
//! - [`vtt_cast`] corrects a cast for classes with virtual bases.
//! - [`symbol_names`] renames local symbols that would stop ptxas.
//! - [`statics`] makes function-local statics compile, and safe when threads race.
//! - [`by_value`] passes objects of non-trivial classes by address.
//! - [`critical`] gives OpenMP's critical sections a lock.
//! - [`shared_counts`] makes the reference counts of `std::shared_ptr` atomic and ordered.
//! - [`type_information`] supplies what `dynamic_cast` and `typeid` need, as the front-end part has described it.
//! - [`dynamic_cast`] and [`typeid`] deal with the two operators where that part is not loaded.
//!
//! [`abi_library`] then supplies the run-time functions that the module lacks.
//!
//! Try it with `opt -load-pass-plugin libwarpfold.so -passes=warpfold-abi -pass-remarks=warpfold`.

mod by_value;
mod critical;
mod descriptors;
mod dynamic_cast;
mod shared_counts;
mod statics;
mod symbol_names;
mod type_information;
mod typeid;
mod vtt_cast;

use llvm::Module;

use crate::diagnostics::Switch;
use crate::gpu::abi_library;

pub fn run(module: &Module) -> bool {
    if !module.is_nvptx() {
        return false;
    }
    let mut changed = Switch::RepairVttCast.is_on() && vtt_cast::repair(module);
    changed |= Switch::RepairSymbolNames.is_on() && symbol_names::repair(module);
    changed |= type_information::supply(module);
    // Before functions are copied, since only a guard with one check can get a lock.
    changed |= statics::repair(module);
    changed |= dynamic_cast::record_functions(module);
    changed |= Switch::RepairTypeid.is_on() && !type_information::is_supplied(module) && typeid::repair(module);
    changed |= Switch::RepairLibrary.is_on() && shared_counts::repair(module);
    changed |= Switch::RepairLibrary.is_on() && critical::redirect(module);
    changed |= Switch::RepairLibrary.is_on() && abi_library::supply(module, |_| true);
    // It asks which functions need a symbol from another file.
    changed |= Switch::ByAddress.is_on() && by_value::repair(module);
    changed
}

/// Runs once dead code has gone, so that only what the device may run is reported or stopped.
pub fn run_after_inlining(module: &Module) -> bool {
    if !module.is_nvptx() {
        return false;
    }
    let changed = statics::warn_of_deadlocks(module) | by_value::finish(module);
    changed | dynamic_cast::report(module) | typeid::trap_at_placeholders(module)
}
