//! Metadata and debug info. A metadata node or string is held as a [`Value`].

use std::ffi::{CStr, CString};
use std::ptr::null_mut;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;

use crate::text::borrowed_text;
use crate::{Block, Module, Value, bridge};

impl<'c> Value<'c> {
    /// The operands of a metadata node, of which some may be null; empty for anything else.
    pub fn metadata_operands(self) -> Vec<Option<Self>> {
        let Some(node) = self.of_kind(LLVMIsAMDNode) else { return Vec::new() };
        // SAFETY: the kind is checked, and the buffer has room for every operand.
        unsafe {
            let mut operands = vec![null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            operands.into_iter().map(|operand| Self::optional(operand)).collect()
        }
    }

    pub fn metadata_operand(self, index: usize) -> Option<Self> {
        *self.metadata_operands().get(index)?
    }

    /// The text of a metadata string.
    pub fn metadata_text(self) -> Option<String> {
        let (raw, mut length) = (self.of_kind(LLVMIsAMDString)?, 0);
        // SAFETY: the kind is checked, and the text has the returned length.
        Some(unsafe { borrowed_text(LLVMGetMDString(raw, &mut length), length as usize) })
    }

    /// Whether an instruction has metadata of this kind, such as `annotation`.
    pub fn has_metadata(self, kind: &str) -> bool {
        let kind = |block: Block| block.get_context().get_kind_id(kind);
        self.as_instruction().zip(self.block()).is_some_and(|(at, block)| at.get_metadata(kind(block)).is_some())
    }

    /// Attaches a metadata node to an instruction.
    pub fn set_metadata(self, kind: &str, node: Self) {
        let kind = self.block().expect("an instruction").get_context().get_kind_id(kind);
        let node = node.of_kind(LLVMIsAMDNode).expect("a metadata node");
        // SAFETY: both kinds are checked.
        unsafe { LLVMSetMetadata(self.raw(), kind, node) }
    }

    /// Removes all of an instruction's metadata but its source location.
    pub fn clear_metadata(self) {
        assert!(self.block().is_some());
        // SAFETY: the value is an instruction.
        unsafe { bridge::warpfoldClearMetadata(self.raw()) }
    }

    /// Whether an instruction has a source location.
    pub fn has_location(self) -> bool {
        // SAFETY: the value is an instruction.
        self.block().is_some() && !unsafe { LLVMInstructionGetDebugLoc(self.raw()) }.is_null()
    }

    /// The file and line of an instruction.
    pub fn source_line(self) -> Option<(String, u32)> {
        let (raw, mut length) = (self.of_kind(LLVMIsAInstruction)?, 0);
        // SAFETY: the kind is checked, and the name has the returned length.
        unsafe {
            let line = LLVMGetDebugLocLine(raw);
            (line != 0).then(|| (borrowed_text(LLVMGetDebugLocFilename(raw, &mut length), length as usize), line))
        }
    }

    /// Whether a global variable is described in the debug info.
    pub fn has_debug_variable(self, module: &Module<'c>) -> bool {
        let (Some(global), debug) = (self.of_kind(LLVMIsAGlobalVariable), module.context.get_kind_id("dbg")) else {
            return false;
        };
        let mut count = 0;
        // SAFETY: the kind is checked, each index is below the count, and the copy is freed once.
        unsafe {
            let entries = LLVMGlobalCopyAllMetadata(global, &mut count);
            let found = (0..count as u32).any(|index| LLVMValueMetadataEntriesGetKind(entries, index) == debug);
            LLVMDisposeValueMetadataEntries(entries);
            found
        }
    }

    /// Whether an instruction's type tag says that it accesses a vtable pointer; `None` if it has no tag.
    pub fn accesses_vtable_pointer(self) -> Option<bool> {
        // SAFETY: the value is an instruction.
        let answer = self.block().map(|_| unsafe { bridge::warpfoldAccessesVtablePointer(self.raw()) })?;
        (answer >= 0).then_some(answer > 0)
    }

    /// Tells LLVM and ptxas not to unroll the loop that this branch closes.
    pub fn keep_loop_rolled(self) {
        self.hint_loop(c"llvm.loop.unroll.disable");
    }

    /// Tells LLVM to unroll all of the loop that this branch closes, which must have a constant length.
    pub fn unroll_loop(self) {
        self.hint_loop(c"llvm.loop.unroll.full");
    }

    fn hint_loop(self, hint: &CStr) {
        assert!(self.is_branch());
        // SAFETY: the value is an instruction, and the hint ends in a zero.
        unsafe { bridge::warpfoldHintLoop(self.raw(), hint.as_ptr()) }
    }

    /// Whether this branch closes a loop that is not to be unrolled.
    pub fn keeps_loop_rolled(self) -> bool {
        let kind = |block: Block| block.get_context().get_kind_id("llvm.loop");
        let node = self.as_instruction().zip(self.block()).and_then(|(at, block)| at.get_metadata(kind(block)));
        let hints = node.map(|node| Self::from(node).metadata_operands()).unwrap_or_default();
        let name = |hint: Self| hint.metadata_operand(0)?.metadata_text();
        hints.into_iter().flatten().filter_map(name).any(|name| name == "llvm.loop.unroll.disable")
    }
}

impl<'c> Module<'c> {
    /// The nodes of a list such as `nvvm.annotations`.
    pub fn named_metadata(&self, name: &str) -> Vec<Value<'c>> {
        self.get_global_metadata(name).into_iter().map(Value::from).collect()
    }

    pub fn add_named_metadata(&self, name: &str, node: Value<'c>) {
        let (name, node) = (CString::new(name).expect("a name"), node.of_kind(LLVMIsAMDNode).expect("a node"));
        // SAFETY: the kind is checked.
        unsafe { LLVMAddNamedMetadataOperand(self.as_mut_ptr(), name.as_ptr(), node) }
    }

    pub fn metadata_string(&self, text: &str) -> Value<'c> {
        self.context.metadata_string(text).into()
    }

    /// A node of constants and other metadata.
    pub fn metadata_node(&self, operands: &[Value<'c>]) -> Value<'c> {
        let is_metadata = |value: &Value| value.of_kind(LLVMIsAMDNode).or(value.of_kind(LLVMIsAMDString)).is_some();
        assert!(operands.iter().all(|value| value.is_constant() || is_metadata(value)));
        // SAFETY: each operand is of a kind that a node can hold, and the array has the length that is passed.
        unsafe {
            let mut operands: Vec<_> = operands.iter().map(|value| LLVMValueAsMetadata(value.raw())).collect();
            let node = LLVMMDNodeInContext2(self.context.raw(), operands.as_mut_ptr(), operands.len());
            Value::new(LLVMMetadataAsValue(self.context.raw(), node))
        }
    }
}
