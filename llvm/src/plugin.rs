//! What LLVM asks of a library that it loads as a pass plugin.

use std::ffi::{CStr, c_char, c_void};

pub use inkwell::llvm_sys::prelude::{LLVMModuleRef as RawModule, LLVMValueRef as RawValue};

/// The major release of the LLVM that loaded this library, or 0 if it is too old to say. LLVM's loader does not compare
/// releases, and their classes differ.
pub fn host_release() -> u32 {
    crate::bridge::warpfoldHostRelease()
}

/// Mirrors `llvm::PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    #[cfg(llvm_22_or_later)]
    before_code_generation: *const c_void,
}

impl PluginInfo {
    /// `register` gets LLVM's `PassBuilder`.
    pub fn new(api_version: u32, name: &'static CStr, register: unsafe extern "C" fn(*mut c_void)) -> Self {
        Self {
            api_version,
            name: name.as_ptr(),
            version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
            register,
            #[cfg(llvm_22_or_later)]
            before_code_generation: std::ptr::null(),
        }
    }
}
