//! Lets clang load this library as a pass plugin. The pass itself is in `capture.cpp`.

use llvm::plugin::{PluginInfo, host_release};
use llvm::release::MAJOR;
use std::ffi::c_void;

unsafe extern "C" {
    fn warpfold_emulator_register_capture(pass_builder: *mut c_void);
}

#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    let usable = host_release() == MAJOR;
    if !usable {
        eprintln!(
            "warpfold-emulator: programs for the emulator must be built by a clang {MAJOR} that links libLLVM dynamically"
        );
    }
    // The plugin interface has version 1, and LLVM refuses a plugin with any other.
    PluginInfo::new(usable.into(), c"warpfold-emulator", warpfold_emulator_register_capture)
}
