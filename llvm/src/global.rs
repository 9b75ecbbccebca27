//! What functions, global variables and aliases have in common, and global variables themselves.

use inkwell::GlobalVisibility;
use inkwell::llvm_sys::comdat::LLVMSetComdat;
use inkwell::llvm_sys::core::*;
use inkwell::module::Linkage;
use inkwell::values::{GlobalValue, UnnamedAddress};

use crate::{Function, Module, Type, Value, bridge};

impl<'c> Module<'c> {
    /// A global variable that is defined as another is. If that is a structure, its fields pass through `change`.
    pub fn copy_variable(&self, original: Value<'c>, name: &str, change: impl Fn(Value<'c>) -> Value<'c>) -> Value<'c> {
        let (old, value) = original.as_global_variable().zip(original.initializer()).expect("a defined variable");
        let ty = value.basic().get_type();
        let new = self.add_global(ty, Some(old.as_pointer_value().get_type().get_address_space()), name);
        match ty {
            Type::StructType(ty) => {
                let field = |at: u32| change(value.element(at).expect("a field")).basic();
                new.set_initializer(&ty.const_named_struct(&(0..ty.count_fields()).map(field).collect::<Vec<_>>()));
            }
            _ => new.set_initializer(&value.basic()),
        }
        new.set_linkage(old.get_linkage());
        new.set_visibility(old.get_visibility());
        new.set_constant(old.is_constant());
        new.set_alignment(old.get_alignment());
        // SAFETY: both are global variables, and LLVM copies the name.
        unsafe {
            LLVMSetSection(
                Value::from(new).raw(),
                LLVMGetSection(original.raw()).as_ref().map_or(c"".as_ptr(), |name| name),
            )
        };
        new.into()
    }
}

impl<'c> Value<'c> {
    /// A function, a global variable or an alias.
    pub fn as_symbol(self) -> Option<GlobalValue<'c>> {
        // SAFETY: the kind is checked.
        self.of_kind(LLVMIsAGlobalValue).map(|raw| unsafe { GlobalValue::new(raw) })
    }

    /// Whether this is a symbol that the module does not define.
    pub fn is_declaration(self) -> bool {
        self.as_symbol().is_some_and(GlobalValue::is_declaration)
    }

    /// Whether this is a symbol that may stay undefined, with a null address.
    pub fn is_weak_declaration(self) -> bool {
        self.as_symbol().is_some_and(|symbol| symbol.get_linkage() == Linkage::ExternalWeak)
    }

    /// The type of what a global variable holds.
    pub fn variable_type(self) -> Option<Type<'c>> {
        self.as_global_variable()?.get_value_type().try_into().ok()
    }

    pub fn initializer(self) -> Option<Self> {
        // SAFETY: the kind is checked; a declaration gives null.
        self.of_kind(LLVMIsAGlobalVariable).and_then(|raw| unsafe { Self::optional(LLVMGetInitializer(raw)) })
    }

    /// Makes a defined function local to the module, outside any group that the linker merges.
    pub fn make_internal(self) {
        self.as_function().expect("a function").set_linkage(Linkage::Internal);
        // SAFETY: the value is a function, and null means no comdat.
        unsafe { LLVMSetComdat(self.raw(), std::ptr::null_mut()) }
    }

    /// Gives a definition this linkage, and no visibility, section or comdat that would change its meaning.
    pub fn make_plain_symbol(self, linkage: Linkage) {
        let symbol = self.as_symbol().expect("a symbol");
        symbol.set_visibility(GlobalVisibility::Default);
        symbol.set_linkage(linkage);
        symbol.set_unnamed_address(UnnamedAddress::None);
        if let Some(object) = self.of_kind(LLVMIsAGlobalObject) {
            // SAFETY: the kind is checked; an empty name means no section, and null no comdat.
            unsafe {
                LLVMSetSection(object, c"".as_ptr());
                LLVMSetComdat(object, std::ptr::null_mut());
            }
        }
    }

    /// Has libomptarget pair a host variable with the device's variable of this name.
    pub fn add_offload_entry(self, name: &str) {
        assert!(self.as_global_variable().is_some());
        // SAFETY: the value is a global variable, and LLVM copies the name.
        unsafe { bridge::warpfoldAddOffloadEntry(self.raw(), name.as_ptr(), name.len()) }
    }

    /// Keeps a sanitizer from padding a global variable.
    pub fn exempt_from_sanitizers(self) {
        assert!(self.as_global_variable().is_some());
        // SAFETY: the value is a global variable.
        unsafe { bridge::warpfoldExemptFromSanitizers(self.raw()) }
    }

    /// Declares a function that is called just as this one is.
    pub fn declare_like(self, name: &str) -> Function<'c> {
        assert!(self.as_function().is_some());
        // SAFETY: the value is a function, and so is the result.
        let declared = unsafe { Self::new(bridge::warpfoldDeclareLike(self.raw())) };
        declared.rename(name);
        declared.as_function().expect("a function")
    }

    /// Has a direct call pass its arguments as its callee declares them.
    pub fn take_callees_attributes(self) {
        assert!(self.callee().is_some());
        // SAFETY: the value is a direct call.
        unsafe { bridge::warpfoldTakeCalleesAttributes(self.raw()) }
    }

    /// Lists a global variable in `llvm.compiler.used`, so that no pass takes itself to know all accesses to it.
    /// The list is written once, when the module is given back.
    pub fn mark_used(self) {
        assert!(self.as_global_variable().is_some());
        // SAFETY: the value is a global variable.
        unsafe { bridge::warpfoldMarkUsed(self.raw()) }
    }
}
