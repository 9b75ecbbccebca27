//! Walks over the blocks of a function.

use std::collections::HashSet;

use llvm::{Block, BlockExt, Op, Value};

/// The blocks that can be reached from `starts` without entering one that `stop` accepts, in the order found.
pub fn reachable<'c>(starts: &[Block<'c>], stop: impl Fn(Block<'c>) -> bool) -> Vec<Block<'c>> {
    let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), starts.to_vec());
    while let Some(block) = pending.pop() {
        if !stop(block) && seen.insert(block) {
            found.push(block);
            pending.extend(block.successors().into_iter().rev());
        }
    }
    found
}

/// The condition of a block's conditional branch.
pub fn branch_condition(block: Block) -> Option<Value> {
    block.terminator().filter(|end| end.is(Op::Br) && block.successors().len() == 2)?.operand(0)
}
