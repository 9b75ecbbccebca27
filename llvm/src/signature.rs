//! What a call and a function must agree on.

use inkwell::llvm_sys::prelude::{LLVMAttributeRef, LLVMTypeRef};
use inkwell::types::AsTypeRef;

use crate::Value;

/// The function type, the calling convention, and which parameters pass in memory. It can be the key of a map.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    // LLVM keeps one object for each type and attribute, so their addresses are only compared.
    ty: LLVMTypeRef,
    convention: u32,
    in_memory: Vec<[Option<LLVMAttributeRef>; 2]>,
}

impl Value<'_> {
    /// The signature of a function or a call.
    pub fn signature(self) -> Option<Signature> {
        let (ty, convention) = match self.as_function() {
            Some(function) => (function.get_type(), function.get_call_conventions()),
            None => (self.called_type()?, self.as_call()?.get_call_convention()),
        };
        let attributes =
            |index| ["sret", "byval"].map(|name| Some(self.parameter_attribute(index, name)?.as_mut_ptr()));
        let in_memory = (0..ty.count_param_types() as usize).map(attributes).collect();
        Some(Signature { ty: ty.as_type_ref(), convention, in_memory })
    }
}
