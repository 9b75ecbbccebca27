//! Everything on the Rust side that depends on the LLVM release.

use std::ffi::{c_char, c_void};

#[cfg(feature = "llvm16")]
pub const MAJOR: u32 = 16;
#[cfg(feature = "llvm19")]
pub const MAJOR: u32 = 19;
#[cfg(feature = "llvm22")]
pub const MAJOR: u32 = 22;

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
    pub(super) fn new(api_version: u32, register: unsafe extern "C" fn(*mut c_void)) -> Self {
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
