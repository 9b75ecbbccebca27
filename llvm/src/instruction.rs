//! Reads, changes and moves instructions. Calls have their own file.

use inkwell::IntPredicate;
use inkwell::llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic;
use inkwell::llvm_sys::core::*;

use crate::{Block, Function, Op, Type, Value, bridge, release};

impl<'c> Value<'c> {
    pub fn block(self) -> Option<Block<'c>> {
        self.as_instruction()?.get_parent()
    }

    /// The function that holds an instruction.
    pub fn function(self) -> Option<Function<'c>> {
        self.block()?.get_parent()
    }

    #[allow(clippy::disallowed_methods, reason = "an erased value is no instruction")]
    pub fn next(self) -> Option<Self> {
        self.as_instruction()?.get_next_instruction().map(Self::from)
    }

    #[allow(clippy::disallowed_methods, reason = "an erased value is no instruction")]
    pub fn previous(self) -> Option<Self> {
        self.as_instruction()?.get_previous_instruction().map(Self::from)
    }

    /// Whether this is a `br`, with or without a condition. Releases differ in its opcodes.
    pub fn is_branch(self) -> bool {
        self.op().is_some_and(|op| release::BRANCHES.contains(&op))
    }

    /// The condition of a two-way `br`.
    pub fn branch_condition(self) -> Option<Self> {
        // SAFETY: the value is a branch, and only a conditional one has more operands than its target.
        (self.is_branch() && self.operand_count() > 1).then(|| unsafe { Self::new(LLVMGetCondition(self.raw())) })
    }

    /// Whether two instructions, neither volatile, would do the same if they had the same operands.
    pub fn same_operation(self, other: Self) -> bool {
        // SAFETY: both are checked to be instructions.
        self.block().is_some()
            && other.block().is_some()
            && unsafe { bridge::warpfoldSameOperation(self.raw(), other.raw()) }
    }

    pub fn predicate(self) -> Option<IntPredicate> {
        self.as_instruction()?.get_icmp_predicate()
    }

    /// The incoming values of a phi, each with its block; empty for anything else.
    pub fn incoming(self) -> Vec<(Self, Block<'c>)> {
        let values = self.when(Op::Phi).map(Self::operands).unwrap_or_default();
        // SAFETY: the value is a phi, which has a block for each operand.
        let block = |index: usize| unsafe { Block::new(LLVMGetIncomingBlock(self.raw(), index as u32)) };
        values.into_iter().enumerate().filter_map(|(index, value)| Some((value, block(index)?))).collect()
    }

    pub fn allocated_type(self) -> Option<Type<'c>> {
        self.as_instruction()?.get_allocated_type().ok()
    }

    /// The type that a `getelementptr`, instruction or constant, steps over first.
    pub fn indexed_type(self) -> Option<Type<'c>> {
        // SAFETY: the opcode is checked, and such an instruction steps over a sized type, which `Type` covers.
        self.when(Op::GetElementPtr).map(|_| unsafe { Type::new(LLVMGetGEPSourceElementType(self.raw())) })
    }

    fn has_alignment(self) -> bool {
        matches!(self.op(), Some(Op::Alloca | Op::Load | Op::Store | Op::AtomicRMW | Op::AtomicCmpXchg))
    }

    /// The alignment of an alloca, a load, a store or an atomic update.
    pub fn alignment(self) -> Option<u64> {
        // SAFETY: the opcode is checked.
        self.has_alignment().then(|| unsafe { LLVMGetAlignment(self.raw()) }.into())
    }

    /// Sets what [`Self::alignment`] reads.
    pub fn aligned(self, align: u64) -> Self {
        let bytes = u32::try_from(align).ok().filter(|bytes| bytes.is_power_of_two() && self.has_alignment());
        let bytes = bytes.unwrap_or_else(|| panic!("cannot align {self:?} to {align}"));
        // SAFETY: the opcode and the alignment are checked.
        unsafe { LLVMSetAlignment(self.raw(), bytes) };
        self
    }

    /// Whether this is a load or a store that is neither volatile nor atomic.
    pub fn is_simple_access(self) -> bool {
        // SAFETY: the opcode is checked first.
        matches!(self.op(), Some(Op::Load | Op::Store))
            && unsafe { LLVMGetVolatile(self.raw()) == 0 && LLVMGetOrdering(self.raw()) == LLVMAtomicOrderingNotAtomic }
    }

    /// Whether this is a fence, or any atomic access.
    pub fn is_atomic(self) -> bool {
        match self.op() {
            // SAFETY: the opcode is checked first.
            Some(Op::Load | Op::Store) => unsafe { LLVMGetOrdering(self.raw()) != LLVMAtomicOrderingNotAtomic },
            op => matches!(op, Some(Op::Fence | Op::AtomicRMW | Op::AtomicCmpXchg)),
        }
    }

    pub fn make_volatile(self) {
        self.as_instruction().expect("an instruction").set_volatile(true).expect("an access to memory");
    }

    /// Does nothing to a value that cannot have the flags.
    pub fn clear_fast_math(self) {
        if let Some(raw) = self.of_kind(LLVMIsAInstruction) {
            // SAFETY: the kind is checked.
            unsafe { bridge::warpfoldClearFastMath(raw) }
        }
    }

    pub fn may_write_memory(self) -> bool {
        // SAFETY: the value is an instruction.
        self.block().is_some() && unsafe { bridge::warpfoldMayWrite(self.raw()) }
    }

    pub fn set_operand(self, index: usize, value: Self) {
        assert!(self.as_instruction().is_some() && index < self.operand_count());
        // SAFETY: the value is an instruction with that many operands.
        unsafe { LLVMSetOperand(self.raw(), index as u32, value.raw()) }
    }

    /// Replaces each operand of an instruction that is `old`.
    pub fn replace_operand(self, old: Self, new: Self) {
        for index in (0..self.operand_count()).filter(|&index| self.operand(index) == Some(old)) {
            self.set_operand(index, new);
        }
    }

    /// Erases an `atomicrmw` or `cmpxchg`, and puts a plain load and store in its place.
    pub fn lower_atomic(self) {
        assert!(self.block().is_some() && (self.is(Op::AtomicRMW) || self.is(Op::AtomicCmpXchg)));
        // SAFETY: the kind is checked.
        unsafe { bridge::warpfoldLowerAtomic(self.raw()) }
    }

    pub fn move_before(self, other: Self) {
        assert!(self.block().is_some() && other.block().is_some() && self != other);
        // SAFETY: both are instructions in blocks.
        unsafe { bridge::warpfoldMoveBefore(self.raw(), other.raw()) }
    }

    /// Moves this instruction and the rest of its block to a new block, which the old one then branches to.
    pub fn split_block(self) -> Block<'c> {
        assert!(self.block().is_some() && !self.is(Op::Phi));
        // SAFETY: the value is an instruction in a block.
        unsafe { Block::new(bridge::warpfoldSplitBlock(self.raw())) }.expect("a new block")
    }

    /// The ordering of an access to memory, and for a `cmpxchg` that on success.
    pub fn ordering(self) -> Option<inkwell::AtomicOrdering> {
        // SAFETY: the opcode is checked first.
        unsafe {
            match self.op()? {
                Op::Load | Op::Store | Op::AtomicRMW => Some(LLVMGetOrdering(self.raw()).into()),
                Op::AtomicCmpXchg => Some(LLVMGetCmpXchgSuccessOrdering(self.raw()).into()),
                _ => None,
            }
        }
    }
}
