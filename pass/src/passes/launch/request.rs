//! Has a launch ask for the dynamic shared memory that its kernel can use as scratch.

use llvm::{Emitter, IntPredicate, Module};
use remarks::SCRATCH_REQUESTED;

use crate::contract::KERNEL_ARGS_DYNAMIC_SHARED;
use crate::diagnostics::Report;
use crate::openmp::launch::{self, Launch};
use crate::openmp::{Runtime, requests};

/// The launches with the bytes that each kernel wants.
pub fn plan<'c>(module: &Module<'c>, objects: &[Vec<u8>]) -> Vec<(Launch<'c>, u32)> {
    let requests = requests::read(objects);
    let wanted = |call| {
        let &bytes = requests.get(&launch::kernel_name(call)?)?;
        let launch = Launch::read(module, call).ok()?;
        let at = launch::host_fallback(module, call).map_or(call, Into::into);
        module.report(
            SCRATCH_REQUESTED,
            at,
            &format!("launch asks for at least {bytes} bytes of dynamic shared memory"),
        );
        Some((launch, bytes))
    };
    Runtime::TargetKernel.calls(module).into_iter().filter_map(wanted).collect()
}

/// The kernel never touches what the program asks for, so the two can overlap.
pub fn apply<'c>(module: &Module<'c>, launch: &Launch<'c>, bytes: u32) {
    let (emit, wanted) = (Emitter::before(module, launch.call), module.i32(bytes.into()));
    let field = emit.offset(launch.arguments, KERNEL_ARGS_DYNAMIC_SHARED as u64);
    let own = emit.load(module.int_type(32), field);
    emit.store(emit.select(emit.compare(IntPredicate::UGT, own, wanted), own, wanted), field);
}
