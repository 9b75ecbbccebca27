//! What depends on the LLVM release.

use crate::Op;

/// The release that the crate's `llvmN` feature selects.
pub const MAJOR: u32 = match u32::from_str_radix(env!("WARPFOLD_LLVM_MAJOR"), 10) {
    Ok(major) => major,
    Err(_) => panic!("build.rs gives a number"),
};

// The facts below are open-ended, so somebody must check each against a new release.
const _: () = assert!(MAJOR <= 22, "check llvm/src/release.rs and llvm/src/plugin.rs against this release");

#[cfg(not(llvm_23_or_later))]
pub(crate) const BRANCHES: &[Op] = &[Op::Br];
#[cfg(llvm_23_or_later)]
pub(crate) const BRANCHES: &[Op] = &[Op::UncondBr, Op::CondBr];

/// Whether the NVPTX back end removes `<` and `>` from the names of local symbols.
pub const RENAMES_BRACKETS: bool = MAJOR >= 19;
/// Whether debug info follows the NVPTX back end's renaming of local symbols.
pub const RENAMES_IN_DEBUG_INFO: bool = MAJOR >= 22;
/// Whether the NVPTX back end can select an acquire load, given sm_70 or later.
pub const HAS_ACQUIRE_LOADS: bool = MAJOR >= 22;

/// The intrinsic behind `__syncthreads`, and whether it takes the barrier's number.
pub const BLOCK_BARRIER: (&str, bool) =
    if MAJOR >= 21 { ("llvm.nvvm.barrier.cta.sync.aligned.all", true) } else { ("llvm.nvvm.barrier0", false) };

/// Whether OpenMPOpt may move a constructor's `malloc` to the stack inside a loop, which NVPTX then cannot compile.
pub const HEAP_TO_STACK_BREAKS_LOOPS: bool = MAJOR < 20;

/// Whether a kernel's bounds are in `nvvm.annotations`, which the NVPTX back end caches by the kernel's address.
pub(crate) const CACHES_ANNOTATIONS: bool = MAJOR < 21;
