//! Reads and makes constants.

use inkwell::llvm_sys::core::*;

use crate::{Module, Value, bridge};

impl<'c> Value<'c> {
    pub fn is_constant(self) -> bool {
        self.of_kind(LLVMIsAConstant).is_some()
    }

    /// Whether this is zero, a null pointer or an all-zero aggregate.
    pub fn is_null(self) -> bool {
        // SAFETY: `LLVMIsNull` takes any value.
        self.live().is_some_and(|raw| unsafe { LLVMIsNull(raw) } != 0)
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        self.of_kind(LLVMIsAUndefValue).is_some()
    }

    /// The sign-extended value of an integer constant of at most 64 bits.
    pub fn as_int(self) -> Option<i64> {
        let raw = self.of_kind(LLVMIsAConstantInt).filter(|_| self.bits().is_some_and(|bits| bits <= 64))?;
        // SAFETY: kind and width are checked.
        Some(unsafe { LLVMConstIntGetSExtValue(raw) })
    }

    /// The nearest `f64` to a floating-point constant. `poison` and expressions have none.
    pub fn as_float(self) -> Option<f64> {
        let (raw, mut is_rounded) = (self.of_kind(LLVMIsAConstantFP)?, 0);
        // SAFETY: the kind is checked.
        Some(unsafe { LLVMConstRealGetDouble(raw, &mut is_rounded) })
    }

    /// The contents of a constant array of bytes.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        let (raw, mut length) = (self.of_kind(LLVMIsAConstantDataSequential)?, 0);
        // SAFETY: the kinds are checked, and the data has the length that is returned with it.
        unsafe {
            let start = (LLVMIsConstantString(raw) != 0).then(|| LLVMGetAsString(raw, &mut length))?;
            Some(std::slice::from_raw_parts(start.cast::<u8>(), length).to_vec())
        }
    }

    pub fn is_block_address(self) -> bool {
        self.of_kind(LLVMIsABlockAddress).is_some()
    }

    /// A constant array or structure of this one's type.
    pub fn with_elements(self, elements: &[Self]) -> Self {
        let same_types = (0..).map_while(|at| self.element(at)).map(Self::ty).eq(elements.iter().map(|it| it.ty()));
        assert!(same_types && elements.iter().all(|it| it.is_constant()));
        let mut raw: Vec<_> = elements.iter().map(|it| it.raw()).collect();
        // SAFETY: the elements are constants of the types that the aggregate has.
        unsafe { Self::new(bridge::warpfoldAggregateLike(self.raw(), raw.as_mut_ptr(), raw.len())) }
    }

    /// An element of a constant structure, array or vector.
    pub fn element(self, index: u32) -> Option<Self> {
        let aggregate = self.ty().is_some_and(|ty| ty.is_struct_type() || ty.is_array_type() || ty.is_vector_type());
        let raw = self.of_kind(LLVMIsAConstant).filter(|_| aggregate)?;
        // SAFETY: the kind is checked, and an index out of range gives null.
        unsafe { Self::optional(LLVMGetAggregateElement(raw, index)) }
    }
}

impl<'c> Module<'c> {
    pub fn null(&self) -> Value<'c> {
        self.pointer_type().const_null().into()
    }

    pub fn i32(&self, value: u64) -> Value<'c> {
        self.context.i32_type().const_int(value, false).into()
    }

    pub fn i64(&self, value: u64) -> Value<'c> {
        self.context.i64_type().const_int(value, false).into()
    }

    /// The generic address `offset` bytes into a global variable.
    pub fn constant_address(&self, global: Value<'c>, offset: u64) -> Value<'c> {
        let base = global.basic().into_pointer_value().const_cast(self.pointer_type());
        let offset = self.context.i64_type().const_int(offset, false);
        // SAFETY: inkwell cannot check that the indices fit the type; a single integer index fits a byte.
        unsafe { base.const_gep(self.context.i8_type(), &[offset]) }.into()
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
}
