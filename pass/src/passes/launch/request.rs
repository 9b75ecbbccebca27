//! Has a launch ask for the dynamic shared memory that its kernel can use as scratch.

use std::collections::HashMap;

use llvm::{Emitter, IntPredicate, Module};
use remarks::SCRATCH_REQUESTED;

use crate::contract::KERNEL_ARGS_DYNAMIC_SHARED;
use crate::diagnostics::Report;
use crate::openmp::launch::{self, Launch};

/// The bytes that the kernel wants.
pub fn plan<'c>(module: &Module<'c>, launch: &Launch<'c>, requests: &HashMap<String, u32>) -> Option<u32> {
    let &bytes = requests.get(&launch::kernel_name(launch.call)?)?;
    let text = format!("launch asks for at least {bytes} bytes of dynamic shared memory");
    module.report(SCRATCH_REQUESTED, launch::place(module, launch.call), &text);
    Some(bytes)
}

/// The kernel never touches what the program asks for, so the two can overlap.
pub fn apply<'c>(module: &Module<'c>, launch: &Launch<'c>, bytes: u32) {
    let (emit, wanted) = (Emitter::before(module, launch.call), module.i32(bytes.into()));
    let field = emit.offset(launch.arguments, KERNEL_ARGS_DYNAMIC_SHARED as u64);
    let own = emit.load(module.int_type(32), field);
    emit.store(emit.select(emit.compare(IntPredicate::UGT, own, wanted), own, wanted), field);
}
