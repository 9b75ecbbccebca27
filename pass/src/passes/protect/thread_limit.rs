//! Gives a generic kernel a block of more than one warp. Releases from 18 on need this.
//!
//! The runtime takes a warp off the block for the main thread. With a constant `thread_limit` of 32 or less, clang caps
//! the whole block at that limit, so the team's size wraps around and the main thread's shared stack overflows. The
//! host still passes the user's limit at each launch, so the team keeps to it.

use llvm::Module;
use remarks::THREAD_LIMIT_RAISED;

use crate::contract::WARP_SIZE;
use crate::diagnostics::{Report, Switch};
use crate::gpu::configuration;
use crate::openmp::kernel::Kernel;

pub fn raise<'c>(module: &Module<'c>, kernel: Kernel<'c>) {
    if Switch::RepairThreadLimit.is_on() && kernel.max_threads().is_some_and(|most| most as u64 <= WARP_SIZE) {
        let text =
            "kernel's block gets a second warp, as the runtime keeps one for the main thread; thread_limit still holds";
        module.report(THREAD_LIMIT_RAISED, kernel.init, text);
        configuration::set_max_threads(module, kernel, 2 * WARP_SIZE as u32);
    }
}
