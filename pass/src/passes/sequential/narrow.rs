//! Gives a generic kernel a block of more than one warp.
//!
//! The runtime takes a warp off the block for the main thread. With a constant `thread_limit` of 32 or less, clang caps
//! the whole block at that limit, so the team's size wraps around and the main thread's shared stack overflows. The
//! host still passes the user's limit at each launch, so the team keeps to it.

use llvm::Module;

use crate::openmp::kernel::Kernel;

const WARP_SIZE: u32 = 32;

pub fn apply<'c>(module: &Module<'c>, kernel: Kernel<'c>) {
    if kernel.max_threads().is_some_and(|most| most <= WARP_SIZE.into()) {
        kernel.set_max_threads(module, 2 * WARP_SIZE);
    }
}
