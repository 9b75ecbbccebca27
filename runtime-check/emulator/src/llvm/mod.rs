//! The parts of LLVM's C API that the emulator uses.
//!
//! [`Value`] and [`Type`] are plain handles. They are used only while the [`Context`] that made them lives, an erased
//! value is not used again, and an accessor named for one kind of value is called only on that kind.

/// Calls into LLVM.
macro_rules! ffi {
    ($($call:tt)*) => {
        // SAFETY: the handles are live and of the kind that the function expects (see the module's documentation), and
        // each pointer and length comes from a Rust value that outlives the call.
        unsafe { $($call)* }
    };
}

mod builder;
mod jit;
mod module;
mod value;

pub use builder::Builder;
pub use jit::{Code, Target};
pub use llvm_sys::{
    LLVMAtomicRMWBinOp as Rmw, LLVMIntPredicate as Compare, LLVMOpcode as Opcode, LLVMTypeKind as TypeKind,
};
pub use module::{Context, Module};
pub use value::{Type, Value};

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

fn text(start: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(ffi!(std::slice::from_raw_parts(start.cast(), length))).into_owned()
}

/// Copies and frees a string that LLVM allocated.
fn take_message(message: *mut c_char) -> String {
    let copy = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(llvm_sys::core::LLVMDisposeMessage(message));
    copy
}

fn check(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    let message = ffi!(LLVMGetErrorMessage(error));
    let copy = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(LLVMDisposeErrorMessage(message));
    Err(copy)
}

unsafe extern "C" {
    fn __cxa_demangle(name: *const c_char, buffer: *mut c_char, length: *mut usize, status: *mut c_int) -> *mut c_char;
    fn warpfold_emulator_register_capture(pass_builder: *mut c_void);
}

pub fn demangle(name: &str) -> String {
    if !name.starts_with("_Z") {
        return name.to_owned();
    }
    let readable = ffi!(__cxa_demangle(c_string(name).as_ptr(), null_mut(), null_mut(), &mut 0));
    // `LLVMDisposeMessage` is `free`.
    if readable.is_null() { name.to_owned() } else { take_message(readable) }
}

/// `llvm::PassPluginLibraryInfo`.
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
}

/// The release of the LLVM that the running program was linked with, which may not be the one that this library was.
fn host_llvm_major() -> Option<u32> {
    type GetVersion = Option<extern "C" fn(&mut u32, &mut u32, &mut u32)>;
    let symbol = ffi!(libc::dlsym(libc::dlopen(std::ptr::null(), libc::RTLD_LAZY), c"LLVMGetVersion".as_ptr()));
    let mut major = 0;
    ffi!(std::mem::transmute::<*mut c_void, GetVersion>(symbol))?(&mut major, &mut 0, &mut 0);
    Some(major)
}

#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    let usable = host_llvm_major() == Some(19);
    if !usable {
        eprintln!(
            "warpfold-emulator: programs for the emulator must be built by a clang 19 that links libLLVM dynamically"
        );
    }
    PluginInfo {
        // LLVM refuses a plugin whose version it does not know.
        api_version: usable.into(),
        name: c"warpfold-emulator".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: warpfold_emulator_register_capture,
    }
}
