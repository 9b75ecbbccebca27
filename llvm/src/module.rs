//! A module that is borrowed for reading and changing. Handles to its values last as long as the borrow.

use std::iter::successors;
use std::mem::ManuallyDrop;
use std::ops::Deref;

use inkwell::context::ContextRef;
use inkwell::intrinsics::Intrinsic;
use inkwell::llvm_sys::core::{LLVMGetFirstGlobalAlias, LLVMGetNextGlobalAlias};
use inkwell::llvm_sys::prelude::LLVMModuleRef;
use inkwell::targets::TargetData;

use crate::{Function, Op, Type, Value, bridge};

/// Dropping this gives the module back, and frees what was erased from it.
pub struct Module<'c> {
    /// The lender owns the module, so it is never dropped here.
    inner: ManuallyDrop<inkwell::module::Module<'c>>,
    pub context: ContextRef<'c>,
    pub(crate) layout: TargetData,
}

impl<'c> Deref for Module<'c> {
    type Target = inkwell::module::Module<'c>;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: `borrow` began this on the same thread, and its caller has promised that no handle is left.
        unsafe { bridge::warpfoldEndBorrow(self.as_mut_ptr(), crate::release::CACHES_ANNOTATIONS && self.is_nvptx()) }
    }
}

impl<'c> Module<'c> {
    /// Panics if a module of the same context is borrowed already.
    ///
    /// # Safety
    /// `module` must stay alive, and be used by nobody else, while the result exists. No handle may be used after the
    /// result is dropped; passing it only to a function that takes any `&Module` ensures that.
    pub unsafe fn borrow(module: LLVMModuleRef) -> Self {
        // SAFETY: the caller's promise; `ManuallyDrop` keeps inkwell from disposing of the module.
        let inner = ManuallyDrop::new(unsafe { inkwell::module::Module::new(module) });
        let layout = TargetData::create(&inner.get_data_layout().as_str().to_string_lossy());
        // SAFETY: the module is alive, and `drop` ends what this begins.
        let began = unsafe { bridge::warpfoldBeginBorrow(module) };
        assert!(began, "another module of this context is borrowed");
        Self { context: inner.get_context(), inner, layout }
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

    /// The functions that have a body.
    pub fn definitions(&self) -> Vec<Function<'c>> {
        self.get_functions().filter(|function| function.get_first_basic_block().is_some()).collect()
    }

    pub fn variables(&self) -> Vec<Value<'c>> {
        self.get_globals().map(Value::from).collect()
    }

    pub fn aliases(&self) -> Vec<Value<'c>> {
        // SAFETY: the module is alive, and each step is from one of its aliases.
        unsafe {
            let first = Value::optional(LLVMGetFirstGlobalAlias(self.as_mut_ptr()));
            successors(first, |alias| Value::optional(LLVMGetNextGlobalAlias(alias.raw()))).collect()
        }
    }

    /// Declares an overloaded intrinsic, such as `llvm.fma`, for these types.
    pub fn intrinsic(&self, name: &str, overloads: &[Type<'c>]) -> Function<'c> {
        let declared = Intrinsic::find(name).and_then(|intrinsic| intrinsic.get_declaration(self, overloads));
        declared.unwrap_or_else(|| panic!("{name} is not an intrinsic"))
    }
}
