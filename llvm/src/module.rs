//! The module that a pass works on, and the way it reports to the user.

use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::num::NonZeroU32;
use std::ops::Deref;

use inkwell::AddressSpace;
use inkwell::context::{Context, ContextRef};
use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use inkwell::llvm_sys::target::{LLVMABIAlignmentOfType, LLVMABISizeOfType, LLVMGetModuleDataLayout};
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::types::{AsTypeRef, IntType, PointerType};

use super::{Function, Op, Type, Value, bridge};

/// Mirrors `Severity` in bridge/diagnostics.cpp.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Diagnostic {
    Applied,
    Missed,
    Analysis,
    Warning,
    Error,
}

/// Lends a module that is parsed from IR text, for unit tests. Panics if the text is not valid.
pub fn with_parsed<T>(text: &str, body: impl FnOnce(&Module) -> T) -> T {
    let context = Context::create();
    let buffer = MemoryBuffer::create_from_memory_range_copy(format!("{text}\0").as_bytes(), "test");
    let owner = context.create_module_from_ir(buffer).unwrap_or_else(|error| panic!("{}", error.to_string()));
    // SAFETY: `owner` outlives the borrow, and nothing else uses it.
    body(&unsafe { Module::borrow(owner.as_mut_ptr()) })
}

impl<'c> Deref for Module<'c> {
    type Target = inkwell::module::Module<'c>;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

pub struct Module<'c> {
    /// LLVM owns the module, so it is never dropped here.
    inner: ManuallyDrop<inkwell::module::Module<'c>>,
    pub context: ContextRef<'c>,
    /// The addresses of the functions that the module had at first. Some may have been erased since.
    pub(super) first_functions: Vec<LLVMValueRef>,
}

impl<'c> Module<'c> {
    /// # Safety
    /// `module` must stay alive, and be used by nobody else, while the result exists.
    pub unsafe fn borrow(module: LLVMModuleRef) -> Self {
        // SAFETY: the caller's promise; `ManuallyDrop` keeps inkwell from disposing of the module.
        let inner = ManuallyDrop::new(unsafe { inkwell::module::Module::new(module) });
        let first_functions = inner.get_functions().map(|function| Value::from(function).raw()).collect();
        Self { context: inner.get_context(), inner, first_functions }
    }

    pub fn triple(&self) -> String {
        self.get_triple().as_str().to_string_lossy().into_owned()
    }

    pub fn is_nvptx(&self) -> bool {
        self.triple().starts_with("nvptx64")
    }

    pub fn function(&self, name: &str) -> Option<Function<'c>> {
        self.get_function(name)
    }

    /// The direct calls of the function with this name.
    pub fn calls_of(&self, name: &str) -> Vec<Value<'c>> {
        let users = self.function(name).map(|function| Value::from(function).users()).unwrap_or_default();
        users.into_iter().filter(|user| user.is(Op::Call) && user.calls(name)).collect()
    }

    pub fn pointer_type(&self) -> PointerType<'c> {
        self.context.ptr_type(AddressSpace::default())
    }

    pub fn int_type(&self, bits: u32) -> IntType<'c> {
        let bits = NonZeroU32::new(bits).expect("a width above 0");
        self.context.custom_width_int_type(bits).expect("a width that LLVM supports")
    }

    /// The generic address `offset` bytes into a global variable.
    pub fn constant_address(&self, global: Value<'c>, offset: u64) -> Value<'c> {
        let base = global.basic().into_pointer_value().const_address_space_cast(self.pointer_type());
        let offset = self.context.i64_type().const_int(offset, false);
        // SAFETY: inkwell cannot check that the indices fit the type; a single integer index fits a byte.
        unsafe { base.const_gep(self.context.i8_type(), &[offset]) }.into()
    }

    pub fn null(&self) -> Value<'c> {
        self.pointer_type().const_null().into()
    }

    pub fn i32(&self, value: u64) -> Value<'c> {
        self.context.i32_type().const_int(value, false).into()
    }

    pub fn i64(&self, value: u64) -> Value<'c> {
        self.context.i64_type().const_int(value, false).into()
    }

    /// The size of a sized type, with its padding.
    pub fn size_of(&self, ty: Type<'c>) -> u64 {
        // SAFETY: the layout belongs to the live module, and the type to its context.
        unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.as_mut_ptr()), ty.as_type_ref()) }
    }

    pub fn align_of(&self, ty: Type<'c>) -> u64 {
        // SAFETY: as in `size_of`.
        unsafe { LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.as_mut_ptr()), ty.as_type_ref()).into() }
    }

    /// Splits a pointer into a base and a constant byte offset, looking through casts.
    pub fn base_and_offset(&self, pointer: Value<'c>) -> (Value<'c>, i64) {
        let mut offset = 0;
        if !pointer.is_pointer() {
            return (pointer, offset);
        }
        // SAFETY: the value is a pointer, and the bridge returns it or one of its operands.
        let base = unsafe { Value::new(bridge::warpfoldStripOffsets(self.as_mut_ptr(), pointer.raw(), &mut offset)) };
        (base, offset)
    }

    /// Links one of the bitcode files that build.rs makes from `device/` and `host/`.
    pub fn link(&self, bitcode: &[u8]) {
        self.link_module(self.read_bitcode(bitcode));
    }

    /// Whether the user has asked for any remarks that are filed under this pass.
    pub fn shows_remarks_of(&self, pass: &CStr) -> bool {
        // SAFETY: the module is alive, and the bridge only reads the C string.
        unsafe { bridge::warpfoldShowsRemarksOf(self.as_mut_ptr(), pass.as_ptr()) }
    }

    /// Reports on an instruction, or on a function that has a body.
    pub fn diagnose(&self, kind: Diagnostic, pass: &'static CStr, id: &'static CStr, at: Value<'c>, text: &str) {
        assert!(at.block().is_some() || at.as_function().is_some_and(|f| f.count_basic_blocks() > 0));
        // SAFETY: `at` is of a kind that the bridge takes, and both names are static.
        unsafe { bridge::warpfoldDiagnose(kind, pass.as_ptr(), id.as_ptr(), at.raw(), text.as_ptr(), text.len()) }
    }

    /// Fails the compile with an error that has no source location.
    pub fn fail(&self, message: &str) {
        // SAFETY: the module is alive and the bridge reads `len` bytes.
        unsafe { bridge::warpfoldFail(self.as_mut_ptr(), message.as_ptr(), message.len()) }
    }
}
