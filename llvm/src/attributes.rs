//! Attributes of functions and of calls, through one set of methods.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::llvm_sys::core::LLVMGetTypeAttributeValue;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex};

use crate::{Type, Value, bridge};

impl<'c> Value<'c> {
    /// An attribute of a function's parameter, or of a call's argument.
    pub fn parameter_attribute(self, index: usize, name: &str) -> Option<Attribute> {
        let (place, kind) = (AttributeLoc::Param(index as u32), Attribute::get_named_enum_kind_id(name));
        match self.as_function() {
            Some(function) => function.get_enum_attribute(place, kind),
            None => self.as_call()?.get_enum_attribute(place, kind),
        }
    }

    /// The alignment that is stated for a pointer parameter or argument.
    pub fn parameter_alignment(self, index: usize) -> Option<u64> {
        self.parameter_attribute(index, "align").map(Attribute::get_enum_value)
    }

    /// The size that is stated for the object of a pointer parameter or argument.
    pub fn dereferenceable_bytes(self, index: usize) -> Option<u64> {
        self.parameter_attribute(index, "dereferenceable").map(Attribute::get_enum_value)
    }

    /// The type of a parameter or argument that is passed by value through a pointer.
    pub fn by_value_type(self, index: usize) -> Option<Type<'c>> {
        let attribute = self.parameter_attribute(index, "byval")?;
        // SAFETY: `byval` holds a sized type, which `Type` covers, of this value's context.
        Some(unsafe { Type::new(LLVMGetTypeAttributeValue(attribute.as_mut_ptr())) })
    }

    /// Removes an attribute that LLVM knows by name.
    pub fn remove_attribute(self, place: AttributeLoc, name: &str) {
        let kind = Attribute::get_named_enum_kind_id(name);
        match self.as_function() {
            Some(function) => function.remove_enum_attribute(place, kind),
            None => self.as_call().expect("a function or a call").remove_enum_attribute(place, kind),
        }
    }

    pub fn clear_attributes(self, place: AttributeLoc) {
        self.clear(place, false);
    }

    /// Removes the attributes that are named by strings, such as `target-cpu`.
    pub fn clear_string_attributes(self, place: AttributeLoc) {
        self.clear(place, true);
    }

    fn clear(self, place: AttributeLoc, only_strings: bool) {
        assert!(self.as_function().is_some() || self.as_call().is_some());
        let index = match place {
            AttributeLoc::Return => LLVMAttributeReturnIndex,
            AttributeLoc::Param(position) => position + 1,
            AttributeLoc::Function => LLVMAttributeFunctionIndex,
        };
        // SAFETY: the kind is checked, and the bridge takes any index.
        unsafe { bridge::warpfoldClearAttributes(self.raw(), index, only_strings) }
    }
}
