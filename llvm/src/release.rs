//! What depends on the LLVM release.

#[cfg(feature = "llvm16")]
pub const MAJOR: u32 = 16;
#[cfg(feature = "llvm18")]
pub const MAJOR: u32 = 18;
#[cfg(feature = "llvm19")]
pub const MAJOR: u32 = 19;
#[cfg(feature = "llvm20")]
pub const MAJOR: u32 = 20;
#[cfg(feature = "llvm21")]
pub const MAJOR: u32 = 21;
#[cfg(feature = "llvm22")]
pub const MAJOR: u32 = 22;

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
