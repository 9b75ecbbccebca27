//! Registration through the `llvm-plugin` crate, for LLVM 16.
//!
//! The crate's releases stop at LLVM 18, and there its `llvm-sys` conflicts with inkwell's, so later releases register
//! through bridge/plugin.cpp. The crate gives all passes one name in `-print-after` and `-time-passes`.

use std::ffi::c_void;

use llvm_plugin::inkwell::module::Module;
use llvm_plugin::{
    LlvmModulePass, ModuleAnalysisManager, ModulePassManager, PassBuilder, PipelineParsing, PreservedAnalyses,
};

use super::entry::warpfoldRunPass;
use super::pipeline;
use crate::openmp::Constructs;

unsafe extern "C" {
    fn warpfoldRegisterLateStage(builder: *mut c_void);
}

struct Selected {
    pass: usize,
    constructs: Constructs,
}

impl LlvmModulePass for Selected {
    fn run_pass(&self, module: &mut Module, _: &ModuleAnalysisManager) -> PreservedAnalyses {
        // SAFETY: the crate lends this pass the module until it returns.
        let changed = unsafe { warpfoldRunPass(self.pass, self.constructs, module.as_mut_ptr()) };
        if changed { PreservedAnalyses::None } else { PreservedAnalyses::All }
    }
}

fn add_passes(name: &str, manager: &mut ModulePassManager) -> PipelineParsing {
    let (passes, constructs) = pipeline::select(name);
    for &pass in &passes {
        manager.add_pass(Selected { pass, constructs });
    }
    if passes.is_empty() { PipelineParsing::NotParsed } else { PipelineParsing::Parsed }
}

pub(super) unsafe extern "C" fn register(builder: *mut c_void) {
    // SAFETY: LLVM calls this with its live `PassBuilder`. The crate cannot build the pipeline that this stage runs.
    unsafe { warpfoldRegisterLateStage(builder) };
    // SAFETY: as above.
    let mut builder = unsafe { PassBuilder::from_raw(builder) };
    builder.add_module_pipeline_parsing_callback(add_passes);
    builder.add_pipeline_start_ep_callback(|manager, _| _ = add_passes("warpfold<early>", manager));
}
