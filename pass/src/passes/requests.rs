//! `warpfold-requests`: names the kernels whose launches should ask for dynamic shared memory.
//!
//! It runs on optimised code, where it can tell whether a request is sure to be granted. Without one, the kernel uses
//! global memory.

use llvm::{FunctionExt, Module};

use crate::gpu::{dynamic_share, storage};
use crate::openmp::requests;

pub fn run(module: &Module) -> bool {
    let mut changed = false;
    for kernel in module.definitions() {
        let bytes = dynamic_share::borrowed_by(kernel);
        if bytes > 0 && dynamic_share::has_room(module, kernel) {
            changed |= storage::define_marker(module, &requests::symbol(&kernel.name(), bytes));
        }
    }
    changed
}
