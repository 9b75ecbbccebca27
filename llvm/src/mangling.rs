//! Reads mangled C++ names.

use std::ffi::CString;

use crate::bridge;
use crate::text::take_message;

/// The source form of a symbol's name, or the name itself if it is not mangled.
pub fn demangle(name: &str) -> String {
    // SAFETY: the bridge reads `length` bytes and returns a C string that is ours to free.
    unsafe { take_message(bridge::warpfoldDemangle(name.as_ptr(), name.len())) }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Structor {
    Constructor,
    Destructor,
}

/// Whether a symbol is a C++ constructor or destructor.
pub fn structor(name: &str) -> Option<Structor> {
    let name = CString::new(name).ok()?;
    // SAFETY: the bridge only reads the C string.
    match unsafe { bridge::warpfoldStructorKind(name.as_ptr()) } {
        1 => Some(Structor::Constructor),
        2 => Some(Structor::Destructor),
        _ => None,
    }
}

/// Parts of the source form of a function's name.
pub struct FunctionName {
    /// The namespaces and classes around it: `ns::Class`.
    pub scope: String,
    /// With their brackets: `(int, char)`.
    pub parameters: String,
}

/// `None` unless the symbol is the mangled name of a function. That of a thunk is not, nor one with a suffix.
pub fn function_name(name: &str) -> Option<FunctionName> {
    let name = CString::new(name).ok()?;
    let (mut scope, mut parameters) = (std::ptr::null_mut(), std::ptr::null_mut());
    // SAFETY: the bridge reads the C string. If it succeeds it gives two others that are ours to free.
    unsafe {
        bridge::warpfoldFunctionName(name.as_ptr(), &mut scope, &mut parameters)
            .then(|| FunctionName { scope: take_message(scope), parameters: take_message(parameters) })
    }
}
