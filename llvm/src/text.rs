//! Strings that LLVM hands out.

use std::ffi::{CStr, c_char};

use inkwell::llvm_sys::core::LLVMDisposeMessage;

/// # Safety
/// Unless `length` is 0, `start` must point to that many bytes.
pub unsafe fn borrowed_text(start: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into_owned()
}

/// Copies and frees a message.
///
/// # Safety
/// `message` must be a C string from `malloc` that nothing else frees.
pub unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: the caller's promise; the string is copied before it is freed.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}
