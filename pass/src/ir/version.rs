//! Everything on the Rust side that depends on the LLVM release.

use std::ffi::{c_char, c_void};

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

#[cfg(not(feature = "llvm16"))]
use super::bridge::warpfoldRegister as register;
#[cfg(feature = "llvm16")]
use through_llvm_plugin::register;

/// Whether the NVPTX back end removes `<` and `>` from the names of local symbols.
pub const RENAMES_BRACKETS: bool = MAJOR >= 19;
/// Whether debug info follows the NVPTX back end's renaming of local symbols.
pub const RENAMES_IN_DEBUG_INFO: bool = MAJOR >= 22;
/// Whether the NVPTX back end can select an acquire load, given sm_70 or later.
pub const HAS_ACQUIRE_LOADS: bool = MAJOR >= 22;

/// Mirrors `llvm::PassPluginLibraryInfo`.
#[repr(C)]
pub(super) struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    #[cfg(feature = "llvm22")]
    before_code_generation: *const c_void,
}

impl PluginInfo {
    pub(super) fn new(api_version: u32) -> Self {
        Self {
            api_version,
            name: c"Warpfold".as_ptr(),
            version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
            register,
            #[cfg(feature = "llvm22")]
            before_code_generation: std::ptr::null(),
        }
    }
}

/// Registration through the `llvm-plugin` crate. Its releases stop at LLVM 18, and there its `llvm-sys` conflicts with
/// inkwell's, so later releases register through the bridge.
#[cfg(feature = "llvm16")]
mod through_llvm_plugin {
    use std::ffi::c_void;

    use llvm_plugin::inkwell::module::Module;
    use llvm_plugin::{LlvmModulePass, ModuleAnalysisManager, PassBuilder, PipelineParsing, PreservedAnalyses};

    use crate::ir::entry::warpfoldRunPass;

    struct Named(String);

    impl LlvmModulePass for Named {
        fn run_pass(&self, module: &mut Module, _: &ModuleAnalysisManager) -> PreservedAnalyses {
            // SAFETY: the name is alive, and the crate lends this pass the module until it returns.
            let changed = unsafe { warpfoldRunPass(self.0.as_ptr(), self.0.len(), module.as_mut_ptr()) };
            if changed { PreservedAnalyses::None } else { PreservedAnalyses::All }
        }
    }

    pub(super) unsafe extern "C" fn register(builder: *mut c_void) {
        unsafe extern "C" {
            fn warpfoldRegisterLateStage(builder: *mut c_void);
        }
        // SAFETY: LLVM calls this with its live `PassBuilder`. The crate cannot build the pipeline that this stage runs.
        unsafe { warpfoldRegisterLateStage(builder) };
        // SAFETY: as above.
        let mut builder = unsafe { PassBuilder::from_raw(builder) };
        builder.add_module_pipeline_parsing_callback(|name, passes| {
            if !crate::is_pass(name.as_bytes()) {
                return PipelineParsing::NotParsed;
            }
            passes.add_pass(Named(name.into()));
            PipelineParsing::Parsed
        });
        builder.add_pipeline_start_ep_callback(|passes, _| passes.add_pass(Named(crate::EARLY_STAGE.into())));
    }
}
/// The intrinsic behind `__syncthreads`, and whether it takes the barrier's number.
pub const BLOCK_BARRIER: (&str, bool) =
    if MAJOR >= 21 { ("llvm.nvvm.barrier.cta.sync.aligned.all", true) } else { ("llvm.nvvm.barrier0", false) };

/// The size and field offsets of the OpenMP device runtime's `TeamState`.
pub struct RuntimeState {
    pub team_bytes: u64,
    pub level: u64,
    pub team_size: u64,
    pub has_thread_states: u64,
}

pub const RUNTIME_STATE: RuntimeState = match MAJOR {
    16 => RuntimeState { team_bytes: 40, level: 4, team_size: 24, has_thread_states: 28 },
    _ => RuntimeState { team_bytes: 48, level: 4, team_size: 28, has_thread_states: 32 },
};

/// Whether OpenMPOpt may move a constructor's `malloc` to the stack inside a loop, which NVPTX then cannot compile.
pub const HEAP_TO_STACK_BREAKS_LOOPS: bool = MAJOR < 20;

/// Whether libomptarget can allocate pinned memory before its first launch on the calling thread.
pub const ALLOCATES_PINNED_MEMORY: bool = MAJOR >= 18;

/// Whether kernels have a `_kernel_environment` constant, through which they ask for a reduction buffer.
pub const HAS_KERNEL_ENVIRONMENT: bool = MAJOR >= 18;

/// The runtime function that starts a parallel region.
pub const START_PARALLEL: &str = if MAJOR >= 22 { "__kmpc_parallel_60" } else { "__kmpc_parallel_51" };

/// A reduction entry point of the device runtime: its parameter count and the positions of those that matter.
pub struct ReduceCall {
    pub name: &'static str,
    pub parameters: usize,
    pub list: usize,
    /// The first of the callbacks, which run to the end of the parameters.
    pub shuffle: usize,
    /// The buffer that is allocated for each launch. Old releases pass a static one, which launches would race for.
    pub buffer: Option<usize>,
}

pub const PARALLEL_REDUCE: ReduceCall = {
    let name = "__kmpc_nvptx_parallel_reduce_nowait_v2";
    match MAJOR {
        ..18 => ReduceCall { name, parameters: 7, list: 4, shuffle: 5, buffer: None },
        _ => ReduceCall { name, parameters: 5, list: 2, shuffle: 3, buffer: None },
    }
};

pub const TEAMS_REDUCE: ReduceCall = ReduceCall {
    name: "__kmpc_nvptx_teams_reduce_nowait_v2",
    parameters: 11,
    list: 4,
    shuffle: 5,
    buffer: if HAS_KERNEL_ENVIRONMENT { Some(1) } else { None },
};
