//! Blocks and the edges between them. An erased block is empty, and in no function.

use std::iter::successors;

use inkwell::llvm_sys::core::{LLVMBasicBlockAsValue, LLVMGetNumSuccessors, LLVMGetSuccessor};

use crate::{Block, Value, bridge};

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
        // SAFETY: every block is a value, and none is freed during the borrow.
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
