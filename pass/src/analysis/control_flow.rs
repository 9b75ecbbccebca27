//! Walks over the blocks of a function.

use std::collections::HashSet;

use indexmap::IndexSet;
use itertools::Itertools;
use llvm::{Block, BlockExt, Function, Op, Value};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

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

/// The blocks that may run again in one call, in the function's order. Unlike a loop, a cycle may have several entries.
pub fn blocks_in_cycles(function: Function) -> Vec<Block> {
    let blocks: IndexSet<_> = function.get_basic_block_iter().collect();
    let number = |block: &Block| blocks.get_index_of(block).expect("a block of the function") as u32;
    let edges = blocks.iter().flat_map(|from| from.successors().into_iter().map(|to| (number(from), number(&to))));
    let graph = DiGraph::<(), ()>::from_edges(edges);
    let cycles =
        kosaraju_scc(&graph).into_iter().filter(|part| part.len() > 1 || graph.contains_edge(part[0], part[0]));
    cycles.flatten().sorted().map(|node| blocks[node.index()]).collect()
}

/// The condition of a block's conditional branch.
pub fn branch_condition(block: Block) -> Option<Value> {
    block.terminator().filter(|end| end.is(Op::Br) && block.successors().len() == 2)?.operand(0)
}
