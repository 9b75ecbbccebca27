//! Takes values out of SSA form, and brings them back.

use std::collections::HashSet;

use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::values::AsValueRef;

use crate::{Block, BlockExt, Function, Op, Value, bridge};

/// Values that are kept on the stack while control flow is rearranged.
#[derive(Default)]
pub struct Demoted(Vec<LLVMValueRef>);

impl Demoted {
    /// Demotes every value that crosses an edge in or out of a loop's blocks, so that edges can be redirected.
    pub fn around(blocks: &[Block]) -> Self {
        let mut seen = HashSet::new();
        let loop_and_exits = blocks.iter().flat_map(|&block| [block].into_iter().chain(block.successors()));
        let code = loop_and_exits.filter(|&block| seen.insert(block)).flat_map(BlockExt::instructions);
        let phis: Vec<_> = code.filter(|it| it.is(Op::Phi)).collect();
        let crosses = |it: &Value| it.users().iter().any(|user| user.block() != it.block() || user.is(Op::Phi));
        let crossing: Vec<_> = blocks.iter().flat_map(|block| block.instructions()).filter(crosses).collect();

        let mut demoted = Self::default();
        crossing.into_iter().for_each(|instruction| demoted.uses_of(instruction));
        phis.into_iter().for_each(|phi| demoted.phi(phi));
        demoted
    }

    /// Makes each user of an instruction load it from the stack.
    pub fn uses_of(&mut self, instruction: Value) {
        assert!(instruction.block().is_some() && instruction.is_used() && instruction.ty().is_some());
        // SAFETY: the value is a used instruction of a type that can be stored, so it gets a slot.
        self.0.push(unsafe { bridge::warpfoldDemoteUses(instruction.raw()) });
    }

    /// Replaces a phi, which is erased, with stores in the predecessors and a load.
    pub fn phi(&mut self, phi: Value) {
        assert!(phi.is(Op::Phi));
        // SAFETY: the value is a phi. An unused one is erased and gives null.
        let slot = unsafe { bridge::warpfoldDemotePhi(phi.raw()) };
        self.0.extend((!slot.is_null()).then_some(slot));
    }

    /// Brings this function's values back to SSA form, and erases their slots, loads and stores.
    pub fn promote(self, function: Function) {
        assert!(function.get_first_basic_block().is_some());
        // SAFETY: the function has a body, and the bridge follows only those addresses that it finds in its entry.
        unsafe { bridge::warpfoldPromote(function.as_value_ref(), self.0.as_ptr(), self.0.len()) }
    }
}
