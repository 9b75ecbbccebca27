//! Declarations of the C++ bridge in `bridge/`.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use inkwell::llvm_sys::core::LLVMDisposeMessage;
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMModuleRef, LLVMValueRef};

use crate::options::Switch;
use crate::remarks::Severity;

unsafe extern "C" {
    pub safe fn warpfoldPluginApiVersion() -> u32;
    #[cfg(not(feature = "llvm16"))]
    pub fn warpfoldRegister(builder: *mut c_void);
    fn warpfoldSwitchIsOn(index: usize) -> bool;
    safe fn warpfoldVerifiesEach() -> bool;
    safe fn warpfoldSharedMemoryAllowance() -> u32;
    pub fn warpfoldDiagnose(
        kind: Severity,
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
    fn warpfoldDemangle(name: *const u8, length: usize) -> *mut c_char;
}

pub fn switch_is_on(switch: Switch) -> bool {
    // SAFETY: the bridge holds one option for each variant of `Switch`, in the same order.
    unsafe { warpfoldSwitchIsOn(switch as usize) }
}

/// The value of `-warpfold-verify-each`.
pub fn verifies_each() -> bool {
    warpfoldVerifiesEach()
}

/// The value of `-warpfold-shared-memory`, in bytes.
pub fn shared_memory_allowance() -> u64 {
    warpfoldSharedMemoryAllowance().into()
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
