//! Contexts and modules.

use super::{Target, Type, Value, c_string, check, take_message};
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMDiagnosticSeverity, core::*, prelude::*, target::*};
use std::{cell::RefCell, ffi::c_void, iter::successors, mem::ManuallyDrop, ptr::null_mut};

pub struct Context {
    pub(super) raw: LLVMContextRef,
    /// Without a handler LLVM ends the process on an error.
    errors: Box<RefCell<Vec<String>>>,
}

extern "C" fn record_error(info: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    if ffi!(LLVMGetDiagInfoSeverity(info)) == LLVMDiagnosticSeverity::LLVMDSError {
        let errors = ffi!(&*errors.cast::<RefCell<Vec<String>>>());
        errors.borrow_mut().push(take_message(ffi!(LLVMGetDiagInfoDescription(info))));
    }
}

impl Context {
    pub fn new() -> Context {
        let context = Context { raw: ffi!(LLVMContextCreate()), errors: Box::default() };
        let errors = std::ptr::from_ref(&*context.errors).cast_mut().cast();
        ffi!(LLVMContextSetDiagnosticHandler(context.raw, Some(record_error), errors));
        context
    }

    /// Reads bitcode or text.
    pub fn parse(&self, bytes: &[u8]) -> Result<Module<'_>, String> {
        let buffer =
            ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"ir".as_ptr()));
        let (mut raw, mut message) = (null_mut(), null_mut());
        match ffi!(llvm_sys::ir_reader::LLVMParseIRInContext(self.raw, buffer, &mut raw, &mut message)) {
            0 => Ok(Module { raw, context: self }),
            _ => Err(take_message(message)),
        }
    }

    pub(super) fn take_errors(&self) -> Result<(), String> {
        let errors = self.errors.take();
        if errors.is_empty() { Ok(()) } else { Err(errors.join("; ")) }
    }

    pub fn int(&self, bits: u32) -> Type {
        Type(ffi!(LLVMIntTypeInContext(self.raw, bits)))
    }

    /// The IEEE type with 16, 32 or 64 bits.
    pub fn real(&self, bits: u32) -> Type {
        Type(match bits {
            16 => ffi!(LLVMHalfTypeInContext(self.raw)),
            32 => ffi!(LLVMFloatTypeInContext(self.raw)),
            _ => ffi!(LLVMDoubleTypeInContext(self.raw)),
        })
    }

    pub fn pointer(&self) -> Type {
        Type(ffi!(LLVMPointerTypeInContext(self.raw, 0)))
    }

    pub fn pointer_into(&self, address_space: u32) -> Type {
        Type(ffi!(LLVMPointerTypeInContext(self.raw, address_space)))
    }

    pub fn void(&self) -> Type {
        Type(ffi!(LLVMVoidTypeInContext(self.raw)))
    }

    pub fn metadata_kind(&self, name: &str) -> u32 {
        ffi!(LLVMGetMDKindIDInContext(self.raw, name.as_ptr().cast(), name.len() as u32))
    }

    pub fn metadata_string(&self, text: &str) -> Value {
        let string = ffi!(LLVMMDStringInContext2(self.raw, text.as_ptr().cast(), text.len()));
        Value(ffi!(LLVMMetadataAsValue(self.raw, string)))
    }

    pub fn metadata_node(&self, operands: &[Value]) -> Value {
        let mut operands: Vec<_> = operands.iter().map(|value| ffi!(LLVMValueAsMetadata(value.0))).collect();
        let node = ffi!(LLVMMDNodeInContext2(self.raw, operands.as_mut_ptr(), operands.len()));
        Value(ffi!(LLVMMetadataAsValue(self.raw, node)))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        ffi!(LLVMContextDispose(self.raw));
    }
}

pub struct Module<'c> {
    pub(super) raw: LLVMModuleRef,
    pub context: &'c Context,
}

impl<'c> Module<'c> {
    fn list(&self, first: LLVMValueRef, next: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> Vec<Value> {
        successors(Value::new(first), |value| Value::new(ffi!(next(value.0)))).collect()
    }

    pub fn functions(&self) -> Vec<Value> {
        self.list(ffi!(LLVMGetFirstFunction(self.raw)), LLVMGetNextFunction)
    }

    pub fn definitions(&self) -> Vec<Value> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    pub fn variables(&self) -> Vec<Value> {
        self.list(ffi!(LLVMGetFirstGlobal(self.raw)), LLVMGetNextGlobal)
    }

    pub fn aliases(&self) -> Vec<Value> {
        self.list(ffi!(LLVMGetFirstGlobalAlias(self.raw)), LLVMGetNextGlobalAlias)
    }

    pub fn function(&self, name: &str) -> Option<Value> {
        Value::new(ffi!(LLVMGetNamedFunction(self.raw, c_string(name).as_ptr())))
    }

    pub fn add_function(&self, name: &str, ty: Type) -> Value {
        Value(ffi!(LLVMAddFunction(self.raw, c_string(name).as_ptr(), ty.0)))
    }

    pub fn intrinsic(&self, name: &str, overloads: &[Type]) -> Value {
        let id = ffi!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert_ne!(id, 0, "{name} is not an intrinsic");
        Value(ffi!(LLVMGetIntrinsicDeclaration(self.raw, id, overloads.as_ptr().cast_mut().cast(), overloads.len())))
    }

    pub fn named_metadata(&self, name: &str) -> Vec<Value> {
        let name = c_string(name);
        let mut nodes = vec![null_mut(); ffi!(LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr())) as usize];
        ffi!(LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr()));
        nodes.into_iter().map(Value).collect()
    }

    pub fn triple(&self) -> String {
        ffi!(std::ffi::CStr::from_ptr(LLVMGetTarget(self.raw))).to_string_lossy().into_owned()
    }

    /// Takes the triple and data layout of `target`, and drops assembly written for the old one.
    pub fn retarget(&self, target: &Target) {
        let triple = take_message(ffi!(llvm_sys::target_machine::LLVMGetTargetMachineTriple(target.raw)));
        let layout = ffi!(llvm_sys::target_machine::LLVMCreateTargetDataLayout(target.raw));
        ffi!({
            LLVMSetTarget(self.raw, c_string(&triple).as_ptr());
            LLVMSetModuleDataLayout(self.raw, layout);
            LLVMDisposeTargetData(layout);
            LLVMSetModuleInlineAsm2(self.raw, c"".as_ptr(), 0);
        });
    }

    /// The distance between two elements of an array of `ty`.
    pub fn size_of(&self, ty: Type) -> u64 {
        ffi!(LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw), ty.0))
    }

    /// The bytes that a load or store of `ty` touches.
    pub fn store_size_of(&self, ty: Type) -> u64 {
        ffi!(LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.raw), ty.0))
    }

    pub fn align_of(&self, ty: Type) -> u64 {
        ffi!(LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.raw), ty.0)).into()
    }

    pub fn offset_of(&self, structure: Type, field: u32) -> u64 {
        ffi!(LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.raw), structure.0, field))
    }

    pub fn link(&self, other: Module<'c>) -> Result<(), String> {
        ffi!(llvm_sys::linker::LLVMLinkModules2(self.raw, ManuallyDrop::new(other).raw));
        self.context.take_errors()
    }

    pub fn run_passes(&self, pipeline: &str, target: &Target) -> Result<(), String> {
        let options = ffi!(LLVMCreatePassBuilderOptions());
        let error = ffi!(LLVMRunPasses(self.raw, c_string(pipeline).as_ptr(), target.raw, options));
        ffi!(LLVMDisposePassBuilderOptions(options));
        check(error)
    }

    pub fn strip_debug_info(&self) {
        ffi!(llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.raw));
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = null_mut();
        let broken = ffi!(LLVMVerifyModule(self.raw, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message));
        let message = take_message(message);
        if broken == 0 { Ok(()) } else { Err(message) }
    }

    pub fn bitcode(&self) -> Vec<u8> {
        let buffer = ffi!(llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.raw));
        let bytes =
            ffi!(std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer))).to_vec();
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        bytes
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        ffi!(LLVMDisposeModule(self.raw));
    }
}
