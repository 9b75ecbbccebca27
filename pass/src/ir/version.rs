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
        // SAFETY: LLVM calls this with its live `PassBuilder`.
        let mut builder = unsafe { PassBuilder::from_raw(builder) };
        builder.add_module_pipeline_parsing_callback(|name, passes| {
            if !crate::is_pass(name.as_bytes()) {
                return PipelineParsing::NotParsed;
            }
            passes.add_pass(Named(name.into()));
            PipelineParsing::Parsed
        });
        builder.add_pipeline_start_ep_callback(|passes, _| passes.add_pass(Named(crate::ALL_PASSES.into())));
    }
}
