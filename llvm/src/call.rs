//! Calls and invokes: what they call, and inlining.

use inkwell::attributes::AttributeLoc;
use inkwell::llvm_sys::core::*;
use inkwell::types::FunctionType;

use crate::text::borrowed_text;
use crate::{Function, Module, Value, bridge};

/// Mirrors `Mark` in the plugin's bridge/reoptimize.h.
pub(crate) const REOPTIMIZE: &str = "warpfold-reoptimize";

pub struct InlineAssembly {
    pub code: String,
    pub constraints: String,
}

impl<'c> Value<'c> {
    /// What a call calls, direct or not.
    pub fn called_value(self) -> Option<Self> {
        self.as_call().and_then(|_| self.operand(self.operand_count() - 1))
    }

    /// The function that a call calls directly, with that function's own type.
    pub fn callee(self) -> Option<Function<'c>> {
        let called = self.called_value()?;
        let target = if called.of_kind(LLVMIsAGlobalAlias).is_some() { called.operand(0)? } else { called };
        target.as_function().filter(|function| Some(function.get_type()) == self.called_type())
    }

    pub fn called_type(self) -> Option<FunctionType<'c>> {
        // SAFETY: the kind is checked.
        self.as_call().map(|_| unsafe { FunctionType::new(LLVMGetCalledFunctionType(self.raw())) })
    }

    /// The name of the symbol that a call calls; empty for anything else.
    pub fn callee_name(self) -> String {
        self.called_value().filter(|called| called.is_constant()).map(Self::name).unwrap_or_default()
    }

    pub fn calls(self, name: &str) -> bool {
        self.callee_name() == name
    }

    /// The arguments of a call; empty for anything else.
    pub fn arguments(self) -> Vec<Self> {
        let count = self.as_call().map_or(0, |call| call.count_arguments() as usize);
        (0..count).filter_map(|index| self.operand(index)).collect()
    }

    pub fn is_convergent_call(self) -> bool {
        // SAFETY: the value is a call.
        self.as_call().is_some() && unsafe { bridge::warpfoldIsConvergent(self.raw()) }
    }

    pub fn is_must_tail_call(self) -> bool {
        // SAFETY: the value is a call.
        self.as_call().is_some() && unsafe { bridge::warpfoldIsMustTail(self.raw()) }
    }

    /// Removes `tail` from a call. Other values stay as they are, and so does `musttail`.
    pub fn clear_tail_marker(self) {
        // SAFETY: the bridge checks the kind.
        unsafe { bridge::warpfoldDropTail(self.raw(), false) }
    }

    /// The same, and keeps any pass from adding it again.
    pub fn forbid_tail_marker(self) {
        // SAFETY: the bridge checks the kind.
        unsafe { bridge::warpfoldDropTail(self.raw(), true) }
    }

    pub fn is_inline_assembly(self) -> bool {
        self.of_kind(LLVMIsAInlineAsm).is_some()
    }

    pub fn as_inline_assembly(self) -> Option<InlineAssembly> {
        let raw = self.of_kind(LLVMIsAInlineAsm)?;
        let mut length = 0;
        // SAFETY: the kind is checked, and each text has the length that is returned with it.
        unsafe {
            let code = borrowed_text(bridge::warpfoldAssemblyCode(raw, &mut length), length);
            let constraints = borrowed_text(bridge::warpfoldAssemblyConstraints(raw, &mut length), length);
            Some(InlineAssembly { code, constraints })
        }
    }

    /// Makes a call direct. The function must have the call's type.
    pub fn set_callee(self, function: Function<'c>) {
        assert!(self.called_type() == Some(function.get_type()));
        // SAFETY: the value is a call, and the types agree.
        unsafe { bridge::warpfoldSetCallee(self.raw(), Value::from(function).raw()) }
    }

    /// Changes only what a call calls, which may be any pointer.
    pub fn set_called_value(self, pointer: Self) {
        assert!(self.as_call().is_some() && pointer.is_pointer());
        self.set_operand(self.operand_count() - 1, pointer);
    }

    /// Whether [`Self::inline`] can be used. It cannot on an invoke or a `musttail` call.
    pub fn can_inline(self) -> bool {
        // SAFETY: the value is a call.
        self.as_call().is_some() && unsafe { bridge::warpfoldCanInline(self.raw()) }
    }

    /// Replaces a call, which is erased, by the callee's code.
    pub fn inline(self) {
        assert!(self.can_inline(), "cannot inline {self:?}");
        // SAFETY: the value is a plain call of a function with a body.
        let inlined = unsafe { bridge::warpfoldInline(self.raw()) };
        assert!(inlined, "LLVM refused to inline a call");
    }

    /// Asks for a call made after LLVM's inliner to be considered for inlining, and for its function to be simplified.
    pub fn mark_for_reoptimizing(self, module: &Module<'c>) {
        let mark = module.context.create_string_attribute(REOPTIMIZE, "");
        self.as_call().expect("a call").add_attribute(AttributeLoc::Function, mark);
    }
}
