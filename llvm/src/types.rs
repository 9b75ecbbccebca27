//! Types: their parts, their sizes and their simplest constants.

use std::num::NonZeroU32;

use inkwell::AddressSpace;
use inkwell::llvm_sys::LLVMTypeKind;
use inkwell::llvm_sys::core::{LLVMConstAllOnes, LLVMGetTypeKind};
use inkwell::types::{AsTypeRef, BasicType, IntType, PointerType};

use crate::{Module, Type, Value};

pub trait TypeExt<'c>: Sized {
    /// The width of an integer type, or of a floating-point type of at most 64 bits.
    fn scalar_bits(self) -> Option<u32>;
    fn address_space(self) -> Option<AddressSpace>;
    /// Field `index` of a structure, or the element of an array or a vector.
    fn element(self, index: u32) -> Option<Self>;
    /// An integer or a pointer with these bits.
    fn constant(self, bits: u64) -> Value<'c>;
    fn zero(self) -> Value<'c>;
    /// An integer, or a vector of them, with every bit set.
    fn ones(self) -> Value<'c>;
}

impl<'c> TypeExt<'c> for Type<'c> {
    fn scalar_bits(self) -> Option<u32> {
        // SAFETY: any type has a kind.
        match unsafe { LLVMGetTypeKind(self.as_type_ref()) } {
            LLVMTypeKind::LLVMIntegerTypeKind => Some(self.into_int_type().get_bit_width()),
            LLVMTypeKind::LLVMHalfTypeKind | LLVMTypeKind::LLVMBFloatTypeKind => Some(16),
            LLVMTypeKind::LLVMFloatTypeKind => Some(32),
            LLVMTypeKind::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    fn address_space(self) -> Option<AddressSpace> {
        self.is_pointer_type().then(|| self.into_pointer_type().get_address_space())
    }

    fn element(self, index: u32) -> Option<Self> {
        match self {
            Type::StructType(structure) => structure.get_field_type_at_index(index),
            Type::ArrayType(array) => Some(array.get_element_type()),
            Type::VectorType(vector) => Some(vector.get_element_type()),
            _ => None,
        }
    }

    fn constant(self, bits: u64) -> Value<'c> {
        match self {
            Type::PointerType(ty) => ty.get_context().i64_type().const_int(bits, false).const_to_pointer(ty).into(),
            _ => self.into_int_type().const_int(bits, false).into(),
        }
    }

    fn zero(self) -> Value<'c> {
        self.const_zero().into()
    }

    fn ones(self) -> Value<'c> {
        assert!(holds_integers(self));
        // SAFETY: the type is checked, and its constant is of the same context.
        unsafe { Value::new(LLVMConstAllOnes(self.as_type_ref())) }
    }
}

/// Whether a type is an integer or a vector of them.
pub fn holds_integers(ty: Type) -> bool {
    match ty {
        Type::VectorType(vector) => vector.get_element_type().is_int_type(),
        _ => ty.is_int_type(),
    }
}

impl<'c> Module<'c> {
    pub fn pointer_type(&self) -> PointerType<'c> {
        self.context.ptr_type(AddressSpace::default())
    }

    pub fn int_type(&self, bits: u32) -> IntType<'c> {
        let bits = NonZeroU32::new(bits).expect("a width above 0");
        self.context.custom_width_int_type(bits).expect("a width that LLVM supports")
    }

    /// The size of a type with its padding: the distance between two elements of an array.
    pub fn size_of(&self, ty: Type<'c>) -> u64 {
        assert!(ty.is_sized());
        self.layout.get_abi_size(&ty)
    }

    /// The bytes that a load or a store of a type touches.
    pub fn store_size_of(&self, ty: Type<'c>) -> u64 {
        assert!(ty.is_sized());
        self.layout.get_store_size(&ty)
    }

    pub fn align_of(&self, ty: Type<'c>) -> u64 {
        assert!(ty.is_sized());
        self.layout.get_abi_alignment(&ty).into()
    }

    /// The offset of a field of a structure.
    pub fn offset_of(&self, structure: Type<'c>, field: u32) -> Option<u64> {
        let Type::StructType(structure) = structure else { return None };
        self.layout.offset_of_element(&structure, field)
    }
}
