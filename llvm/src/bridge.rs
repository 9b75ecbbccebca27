//! Declares the C++ bridge. `bridge/NAME.cpp` has what `src/NAME.rs` needs and LLVM's C API lacks.
//!
//! No function here frees an instruction, a block or a global that Rust could have a handle to: see bridge/borrow.h.

use std::ffi::{c_char, c_int, c_void};

use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMModuleRef, LLVMValueRef};

use crate::Diagnostic;

type LoopVisitor = unsafe extern "C" fn(*mut c_void, usize, LLVMBasicBlockRef);

unsafe extern "C" {
    // analysis.cpp
    pub fn warpfoldCreateDominators(function: LLVMValueRef) -> *mut c_void;
    pub fn warpfoldDisposeDominators(tree: *mut c_void);
    pub fn warpfoldDominates(tree: *mut c_void, definition: LLVMValueRef, user: LLVMValueRef) -> bool;
    pub fn warpfoldUnrollLoops(
        function: LLVMValueRef,
        state: *mut c_void,
        choose: unsafe extern "C" fn(*mut c_void, LLVMBasicBlockRef, u32) -> bool,
    );
    pub fn warpfoldVisitLoops(function: LLVMValueRef, state: *mut c_void, visit: LoopVisitor);

    // attributes.cpp
    pub fn warpfoldClearAttributes(holder: LLVMValueRef, index: u32, only_strings: bool);

    // block.cpp
    pub fn warpfoldCloneBlocks(blocks: *mut LLVMBasicBlockRef, count: usize);

    // borrow.cpp, for module.rs and value.rs
    pub fn warpfoldBeginBorrow(module: LLVMModuleRef) -> bool;
    pub fn warpfoldEndBorrow(module: LLVMModuleRef, keep_function_addresses: bool);
    pub fn warpfoldKeepWhileBorrowed(library: LLVMModuleRef);
    pub fn warpfoldWatch(value: LLVMValueRef) -> *const bool;
    pub fn warpfoldErase(value: LLVMValueRef);
    pub fn warpfoldIsErased(value: LLVMValueRef) -> bool;
    pub fn warpfoldMarkUsed(global: LLVMValueRef);

    // call.cpp
    pub fn warpfoldIsConvergent(call: LLVMValueRef) -> bool;
    pub fn warpfoldDropTail(value: LLVMValueRef, for_good: bool);
    pub fn warpfoldIsMustTail(call: LLVMValueRef) -> bool;
    pub fn warpfoldAssemblyCode(assembly: LLVMValueRef, length: &mut usize) -> *const c_char;
    pub fn warpfoldAssemblyConstraints(assembly: LLVMValueRef, length: &mut usize) -> *const c_char;
    pub fn warpfoldSetCallee(call: LLVMValueRef, callee: LLVMValueRef);
    pub fn warpfoldCanInline(call: LLVMValueRef) -> bool;
    pub fn warpfoldInline(call: LLVMValueRef) -> bool;

    // constant.cpp
    pub fn warpfoldAggregateLike(old: LLVMValueRef, elements: *mut LLVMValueRef, count: usize) -> LLVMValueRef;
    pub fn warpfoldStripOffsets(module: LLVMModuleRef, pointer: LLVMValueRef, offset: &mut i64) -> LLVMValueRef;

    // diagnostics.cpp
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

    // function.cpp
    pub fn warpfoldCloneFunction(function: LLVMValueRef) -> LLVMValueRef;
    pub fn warpfoldCloneInRegisters(function: LLVMValueRef) -> LLVMValueRef;
    pub fn warpfoldRemoveUnreachableBlocks(function: LLVMValueRef);
    pub fn warpfoldRestoreDominance(function: LLVMValueRef);
    pub fn warpfoldSetMaxThreads(kernel: LLVMValueRef, threads: u32, annotations_are_cached: bool);
    pub fn warpfoldReserveAddress(kernel: LLVMValueRef);
    pub fn warpfoldReleaseAddresses(module: LLVMModuleRef) -> bool;
    pub fn warpfoldSetMaxRegisters(kernel: LLVMValueRef, registers: u32, annotations_are_cached: bool) -> bool;
    pub fn warpfoldHideMaxThreads(kernel: LLVMValueRef, threads: u32, annotations_are_cached: bool) -> bool;

    // global.cpp
    pub fn warpfoldAddOffloadEntry(variable: LLVMValueRef, name: *const u8, length: usize);
    pub fn warpfoldExemptFromSanitizers(variable: LLVMValueRef);
    pub fn warpfoldDeclareLike(function: LLVMValueRef) -> LLVMValueRef;
    pub fn warpfoldTakeCalleesAttributes(call: LLVMValueRef);

    // instruction.cpp
    pub fn warpfoldSameOperation(a: LLVMValueRef, b: LLVMValueRef) -> bool;
    pub fn warpfoldMayWrite(instruction: LLVMValueRef) -> bool;
    pub fn warpfoldClearFastMath(instruction: LLVMValueRef);
    pub fn warpfoldLowerAtomic(instruction: LLVMValueRef);
    pub fn warpfoldMoveBefore(instruction: LLVMValueRef, other: LLVMValueRef);
    pub fn warpfoldSplitBlock(at: LLVMValueRef) -> LLVMBasicBlockRef;

    // link.cpp
    pub fn warpfoldLinkInto(into: LLVMModuleRef, library: LLVMModuleRef) -> bool;

    // mangling.cpp
    pub fn warpfoldDemangle(name: *const u8, length: usize) -> *mut c_char;
    pub fn warpfoldFunctionName(name: *const c_char, scope: &mut *mut c_char, parameters: &mut *mut c_char) -> bool;
    pub fn warpfoldStructorKind(name: *const c_char) -> c_int;

    // metadata.cpp
    pub fn warpfoldClearMetadata(instruction: LLVMValueRef);
    pub fn warpfoldAccessesVtablePointer(instruction: LLVMValueRef) -> c_int;
    pub fn warpfoldHintLoop(latch: LLVMValueRef, hint: *const c_char);

    // plugin.cpp
    pub safe fn warpfoldHostRelease() -> u32;

    // ssa.cpp
    pub fn warpfoldDemoteUses(instruction: LLVMValueRef) -> LLVMValueRef;
    pub fn warpfoldDemotePhi(phi: LLVMValueRef) -> LLVMValueRef;
    pub fn warpfoldPromote(function: LLVMValueRef, slots: *const LLVMValueRef, count: usize);
}
