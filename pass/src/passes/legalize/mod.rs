//! `warpfold-legalize`: lowers what the NVPTX back end would stop on, in OpenMP and CUDA.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes=warpfold-legalize -pass-remarks=warpfold device.ll
//! ```

mod allocas;
mod debug_stack;
mod long_double;
mod orderings;
mod stack_room;
mod wide_conversions;

use llvm::{FunctionExt, Module};

pub fn run(module: &Module) -> bool {
    if !module.is_nvptx() {
        return false;
    }
    let code: Vec<_> = module.get_functions().flat_map(FunctionExt::instructions).collect();
    let mut changed = long_double::refuse(module, &code);
    for &instruction in &code {
        changed |= orderings::lower(module, instruction) || allocas::lower(module, instruction);
    }
    changed | wide_conversions::lower(module, &code) | stack_room::reserve(module) | debug_stack::request(module)
}
