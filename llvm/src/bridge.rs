//! Declarations of the C++ bridge in `bridge/`.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use inkwell::llvm_sys::core::LLVMDisposeMessage;
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMModuleRef, LLVMValueRef};

use crate::Diagnostic;

unsafe extern "C" {
    pub fn warpfoldShowsRemarksOf(module: LLVMModuleRef, pass: *const c_char) -> bool;
    pub fn warpfoldDiagnose(
        kind: Diagnostic,
        pass: *const c_char,
        id: *const c_char,
        at: LLVMValueRef,
        text: *const u8,
        length: usize,
    );
    pub fn warpfoldFail(module: LLVMModuleRef, text: *const u8, length: usize);

    pub fn warpfoldCloneFunction(function: LLVMValueRef) -> LLVMValueRef;
    pub fn warpfoldCloneBlocks(blocks: *mut LLVMBasicBlockRef, count: usize);
    pub fn warpfoldSplitBlock(at: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn warpfoldRemoveUnreachableBlocks(function: LLVMValueRef);
    pub fn warpfoldStripOffsets(module: LLVMModuleRef, pointer: LLVMValueRef, offset: &mut i64) -> LLVMValueRef;
    pub fn warpfoldSameOperation(a: LLVMValueRef, b: LLVMValueRef) -> bool;
    pub fn warpfoldRestoreDominance(function: LLVMValueRef);
    pub fn warpfoldSetMaxThreads(kernel: LLVMValueRef, threads: u32, known: *const LLVMValueRef, count: usize);
    pub fn warpfoldKeepLoopRolled(latch: LLVMValueRef);
    pub fn warpfoldCreateDominators(function: LLVMValueRef) -> *mut c_void;
    pub fn warpfoldDisposeDominators(tree: *mut c_void);
    pub fn warpfoldDominates(tree: *mut c_void, definition: LLVMValueRef, user: LLVMValueRef) -> bool;
    fn warpfoldStructorKind(name: *const c_char) -> c_int;
    fn warpfoldFunctionName(name: *const c_char, scope: &mut *mut c_char, parameters: &mut *mut c_char) -> bool;
    fn warpfoldDemangle(name: *const u8, length: usize) -> *mut c_char;
}

/// The source form of a symbol's name, or the name itself if it is not mangled.
pub fn demangle(name: &str) -> String {
    // SAFETY: the bridge reads `length` bytes and returns a C string, which is copied before it is freed.
    unsafe {
        let raw = warpfoldDemangle(name.as_ptr(), name.len());
        let text = CStr::from_ptr(raw).to_string_lossy().into_owned();
        LLVMDisposeMessage(raw);
        text
    }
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
    match unsafe { warpfoldStructorKind(name.as_ptr()) } {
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
    // SAFETY: the bridge reads the C string. If it succeeds it gives two others, each copied before it is freed.
    unsafe {
        warpfoldFunctionName(name.as_ptr(), &mut scope, &mut parameters).then(|| {
            let [scope, parameters] = [scope, parameters].map(|raw| {
                let text = CStr::from_ptr(raw).to_string_lossy().into_owned();
                LLVMDisposeMessage(raw);
                text
            });
            FunctionName { scope, parameters }
        })
    }
}
