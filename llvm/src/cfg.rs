//! Blocks, functions and the control flow between them.

use std::ffi::c_void;
use std::iter::successors;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::llvm_sys::core::{LLVMBasicBlockAsValue, LLVMGetNumSuccessors, LLVMGetParam, LLVMGetSuccessor};
use inkwell::module::Linkage;
use inkwell::values::AsValueRef;

use super::{Block, Function, Module, Value, bridge};

pub trait BlockExt<'c>: Sized {
    fn value(self) -> Value<'c>;
    fn instructions(self) -> Vec<Value<'c>>;
    fn terminator(self) -> Option<Value<'c>>;
    /// For a conditional branch, the taken block comes first.
    fn successors(self) -> Vec<Self>;
    fn predecessors(self) -> Vec<Self>;
}

impl<'c> BlockExt<'c> for Block<'c> {
    fn value(self) -> Value<'c> {
        // SAFETY: every block is a value.
        unsafe { Value::new(LLVMBasicBlockAsValue(self.as_mut_ptr())) }
    }

    fn instructions(self) -> Vec<Value<'c>> {
        successors(self.get_first_instruction().map(Value::from), |instruction| instruction.next()).collect()
    }

    fn terminator(self) -> Option<Value<'c>> {
        self.get_terminator().map(Value::from)
    }

    fn successors(self) -> Vec<Self> {
        let Some(end) = self.terminator().map(Value::raw) else { return Vec::new() };
        // SAFETY: `end` is a terminator, and each index is below its successor count.
        unsafe { (0..LLVMGetNumSuccessors(end)).filter_map(|index| Block::new(LLVMGetSuccessor(end, index))).collect() }
    }

    fn predecessors(self) -> Vec<Self> {
        self.value().users().into_iter().filter_map(Value::block).collect()
    }
}

pub trait FunctionExt<'c>: Sized {
    fn name(self) -> String;
    fn parameters(self) -> Vec<Value<'c>>;
    fn instructions(self) -> Vec<Value<'c>>;
    fn direct_calls(self) -> Vec<Value<'c>>;
    /// Whether the body in this module is the one that runs: the linker cannot swap in different code.
    fn has_final_body(self) -> bool;
    /// Whether no other module can name the function.
    fn is_local(self) -> bool;
    fn has_attribute(self, name: &str) -> bool;
    /// Adds an attribute that LLVM knows by name and that takes no value, such as `noinline`.
    fn add_flag(self, name: &str);
    fn remove_flag(self, name: &str);
    /// A copy in the same module, under a new name.
    fn duplicate(self) -> Self;
    fn remove_unreachable_blocks(self);
    /// Replaces the bound on a kernel's block size, wherever clang recorded one. This handle may be left with no body.
    fn set_max_threads(self, module: &Module<'c>, threads: u32);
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
        // SAFETY: the bridge takes any function and returns another.
        unsafe { Function::new(bridge::warpfoldCloneFunction(self.as_value_ref())) }.expect("a cloned function")
    }

    fn set_max_threads(self, module: &Module<'c>, threads: u32) {
        let known = &module.first_functions;
        // SAFETY: the bridge takes any function, and only compares the addresses.
        unsafe { bridge::warpfoldSetMaxThreads(self.as_value_ref(), threads, known.as_ptr(), known.len()) }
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

/// Appends copies of the blocks to their function. The copies refer to one another as the originals do.
pub fn clone_blocks<'c>(blocks: &[Block<'c>]) -> Vec<Block<'c>> {
    assert!(blocks.iter().all(|block| block.get_parent().is_some()));
    let mut raw: Vec<_> = blocks.iter().map(Block::as_mut_ptr).collect();
    // SAFETY: each block is in a function, and the bridge overwrites each entry with a new block.
    unsafe {
        bridge::warpfoldCloneBlocks(raw.as_mut_ptr(), raw.len());
        raw.into_iter().filter_map(|block| Block::new(block)).collect()
    }
}

/// The dominator tree of a function. It is valid until the function's control flow changes.
pub struct Dominators(*mut c_void);

impl Dominators {
    pub fn new(function: Function) -> Self {
        assert!(function.get_first_basic_block().is_some());
        // SAFETY: the function has a body.
        Self(unsafe { bridge::warpfoldCreateDominators(function.as_value_ref()) })
    }

    /// Whether `definition` is always computed before `user`. Constants and arguments always are.
    pub fn dominates<'c>(&self, definition: Value<'c>, user: Value<'c>) -> bool {
        assert!(user.block().is_some());
        // SAFETY: the tree is alive and both values are instructions.
        definition.block().is_none() || unsafe { bridge::warpfoldDominates(self.0, definition.raw(), user.raw()) }
    }
}

impl Drop for Dominators {
    fn drop(&mut self) {
        // SAFETY: the tree came from `new` and is freed once.
        unsafe { bridge::warpfoldDisposeDominators(self.0) }
    }
}
