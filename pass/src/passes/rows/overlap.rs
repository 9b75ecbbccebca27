//! `warpfold-rows-late`: has the loads of a row's batch issued together.

use llvm::{Function, FunctionExt, Module};

use crate::gpu::overlap;
use crate::openmp::requests::FittedRows;

pub fn run(module: &Module) -> bool {
    let fits_rows = |kernel: &Function| {
        [false, true]
            .into_iter()
            .any(|are_light| module.get_global(&FittedRows { are_light }.symbol(&kernel.name())).is_some())
    };
    module.definitions().into_iter().filter(fits_rows).filter(|&kernel| overlap::load_first(module, kernel)).count() > 0
}
