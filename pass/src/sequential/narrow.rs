//! Runs the parallel regions of a generic kernel in one thread if its block is smaller than a warp.
//!
//! The runtime takes a warp off the block for the main thread. With a constant `thread_limit` below 32, clang caps the
//! whole block at that limit, so the team's size wraps around and its regions hang or skip iterations.

use crate::device::{Hooks, Library};
use crate::ir::{Emitter, Function, FunctionExt, version};
use crate::openmp::kernel::Kernel;

const WARP_SIZE: i64 = 32;
/// The position of the `num_threads` argument.
const THREADS: usize = 3;

pub fn apply<'c>(library: &Library<'_, 'c>, sequential: &[Function<'c>]) {
    let limit = |function| Kernel::running(function).and_then(Kernel::max_threads);
    let narrow = sequential.iter().filter(|&&function| limit(function).is_some_and(|most| most < WARP_SIZE));
    let mut clamp = None;
    for call in narrow.flat_map(|function| function.instructions()).filter(|call| call.calls(version::START_PARALLEL)) {
        let define = || library.instantiate("narrow_threads", &Hooks::from([("is_spmd", library.is_spmd())]));
        let threads =
            Emitter::before(library.unit, call).call(*clamp.get_or_insert_with(define), &[call.arguments()[THREADS]]);
        call.set_operand(THREADS, threads);
    }
}
