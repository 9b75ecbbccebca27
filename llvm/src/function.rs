//! Functions. An erased one is a declaration that no longer belongs to the module.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::llvm_sys::core::LLVMGetParam;
use inkwell::module::Linkage;
use inkwell::values::AsValueRef;

use crate::{BlockExt, Function, Module, Value, bridge, release};

pub trait FunctionExt<'c>: Sized {
    fn name(self) -> String;
    fn parameters(self) -> Vec<Value<'c>>;
    fn instructions(self) -> Vec<Value<'c>>;
    fn first_instruction(self) -> Option<Value<'c>>;
    fn direct_calls(self) -> Vec<Value<'c>>;
    /// Whether the body in this module is the one that runs: the linker cannot swap in different code.
    fn has_final_body(self) -> bool;
    /// Whether no other module can name the function.
    #[allow(clippy::wrong_self_convention, reason = "a function handle is `Copy`")]
    fn is_local(self) -> bool;
    fn has_attribute(self, name: &str) -> bool;
    /// Adds an attribute that LLVM knows by name and that takes no value, such as `noinline`.
    fn add_flag(self, name: &str);
    fn remove_flag(self, name: &str);
    /// A copy in the same module, under a new name.
    fn duplicate(self) -> Self;
    /// Such a copy, with the same blocks, in which LLVM's SROA has made values of all the stack variables that it can.
    fn duplicate_in_registers(self) -> Self;
    /// Also erases the phis that are left with one value.
    fn remove_unreachable_blocks(self);
    /// Replaces the bound on a kernel's block size, wherever clang recorded one.
    ///
    /// Some releases need the kernel moved to a new function of the same name. This handle is erased then.
    fn set_max_threads(self, module: &Module<'c>, threads: u32);
    /// Keeps that bound from the back end, and gives whether it did: only if it is `threads` everywhere, and the kernel asks
    /// for no number of resident blocks. This handle may be erased too.
    fn hide_max_threads(self, module: &Module<'c>, threads: u32) -> bool;
    /// For a kernel that may later get `set_max_registers`. It must be called before LLVM's passes have freed a function,
    /// and [`Module::release_addresses`] afterwards.
    fn reserve_address(self);
    /// Tells the back end how many registers a kernel may take, unless it has any bound already. If this gives `true`, the
    /// handle may be stale.
    fn set_max_registers(self, module: &Module<'c>, registers: u32) -> bool;
    /// Has a compiler's pipeline simplify the function once more, after the late passes.
    fn mark_for_reoptimizing(self);
    /// Passes a value through the stack wherever a use of it can be reached without its definition.
    fn restore_dominance(self);
}

impl<'c> FunctionExt<'c> for Function<'c> {
    fn name(self) -> String {
        Value::from(self).name()
    }

    fn parameters(self) -> Vec<Value<'c>> {
        // SAFETY: each index is below the parameter count.
        (0..self.count_params()).map(|index| unsafe { Value::new(LLVMGetParam(self.as_value_ref(), index)) }).collect()
    }

    fn instructions(self) -> Vec<Value<'c>> {
        self.get_basic_block_iter().flat_map(BlockExt::instructions).collect()
    }

    fn first_instruction(self) -> Option<Value<'c>> {
        self.get_first_basic_block()?.get_first_instruction().map(Value::from)
    }

    fn direct_calls(self) -> Vec<Value<'c>> {
        Value::from(self).users().into_iter().filter(|user| user.callee() == Some(self)).collect()
    }

    fn has_final_body(self) -> bool {
        self.get_first_basic_block().is_some() && !matches!(self.get_linkage(), Linkage::WeakAny | Linkage::LinkOnceAny)
    }

    fn is_local(self) -> bool {
        matches!(self.get_linkage(), Linkage::Internal | Linkage::Private)
    }

    fn has_attribute(self, name: &str) -> bool {
        match Attribute::get_named_enum_kind_id(name) {
            0 => self.get_string_attribute(AttributeLoc::Function, name).is_some(),
            kind => self.get_enum_attribute(AttributeLoc::Function, kind).is_some(),
        }
    }

    fn add_flag(self, name: &str) {
        let kind = Attribute::get_named_enum_kind_id(name);
        self.add_attribute(AttributeLoc::Function, self.get_type().get_context().create_enum_attribute(kind, 0));
    }

    fn remove_flag(self, name: &str) {
        self.remove_enum_attribute(AttributeLoc::Function, Attribute::get_named_enum_kind_id(name));
    }

    fn duplicate(self) -> Self {
        // SAFETY: the bridge takes any function that is not erased, and returns another.
        unsafe { Function::new(bridge::warpfoldCloneFunction(Value::from(self).raw())) }.expect("a cloned function")
    }

    fn duplicate_in_registers(self) -> Self {
        // SAFETY: the bridge takes any function that is not erased, and returns another.
        unsafe { Function::new(bridge::warpfoldCloneInRegisters(Value::from(self).raw())) }.expect("a cloned function")
    }

    fn set_max_threads(self, _: &Module<'c>, threads: u32) {
        // SAFETY: the bridge takes any function that is not erased.
        unsafe { bridge::warpfoldSetMaxThreads(Value::from(self).raw(), threads, release::CACHES_ANNOTATIONS) }
    }

    fn hide_max_threads(self, _: &Module<'c>, threads: u32) -> bool {
        // SAFETY: the bridge takes any function that is not erased.
        unsafe { bridge::warpfoldHideMaxThreads(Value::from(self).raw(), threads, release::CACHES_ANNOTATIONS) }
    }

    fn reserve_address(self) {
        if release::CACHES_ANNOTATIONS {
            // SAFETY: the bridge takes any function that is not erased.
            unsafe { bridge::warpfoldReserveAddress(Value::from(self).raw()) }
        }
    }

    fn set_max_registers(self, _: &Module<'c>, registers: u32) -> bool {
        // SAFETY: the bridge takes any function that is not erased.
        unsafe { bridge::warpfoldSetMaxRegisters(Value::from(self).raw(), registers, release::CACHES_ANNOTATIONS) }
    }

    fn mark_for_reoptimizing(self) {
        let mark = self.get_type().get_context().create_string_attribute(crate::call::REOPTIMIZE, "");
        self.add_attribute(AttributeLoc::Function, mark);
    }

    fn restore_dominance(self) {
        assert!(self.get_first_basic_block().is_some());
        // SAFETY: the function has a body.
        unsafe { bridge::warpfoldRestoreDominance(self.as_value_ref()) }
    }

    fn remove_unreachable_blocks(self) {
        assert!(self.get_first_basic_block().is_some());
        // SAFETY: the function has a body.
        unsafe { bridge::warpfoldRemoveUnreachableBlocks(self.as_value_ref()) }
    }
}

impl Module<'_> {
    /// Removes what is left of [`FunctionExt::reserve_address`], and says whether there was any.
    pub fn release_addresses(&self) -> bool {
        // SAFETY: the module is borrowed, so the bridge frees no function.
        unsafe { bridge::warpfoldReleaseAddresses(self.as_mut_ptr()) }
    }
}
