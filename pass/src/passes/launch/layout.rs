//! Calls and loops in a host fallback, as clang emits it.
//!
//! clang lays a loop's blocks out in one run, from the header to the block that branches back, which is all that is
//! relied on here. What is derived from it steers speed alone, never meaning.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use llvm::{Block, BlockExt, Function, FunctionExt, Op, Value};

pub const FORK_TEAMS: &str = "__kmpc_fork_teams";
pub const FORK_PARALLEL: &str = "__kmpc_fork_call";

/// A fork passes its arguments from the fourth on to the outlined function's parameters from the third on.
const OUTLINED: usize = 2;

pub fn is_fork(call: Value) -> bool {
    call.calls(FORK_TEAMS) || call.calls(FORK_PARALLEL)
}

pub fn is_reduce(call: Value) -> bool {
    call.calls("__kmpc_reduce_nowait") || call.calls("__kmpc_reduce")
}

/// The function of this module that a call runs, directly or by a fork.
pub fn target(call: Value) -> Option<Function> {
    let function = if is_fork(call) { call.operand(OUTLINED)?.as_function() } else { call.callee() };
    function.filter(|function| function.has_final_body())
}

/// The parameters of the call's target that receive `argument`; `None` if the target is unknown.
pub fn receivers<'c>(call: Value<'c>, argument: Value<'c>) -> Option<Vec<Value<'c>>> {
    let parameters = target(call)?.parameters();
    let shift = usize::from(is_fork(call));
    let positions = call.arguments().into_iter().enumerate().filter(|&(_, value)| value == argument);
    positions.map(|(index, _)| parameters.get(index.checked_sub(shift)?).copied()).collect()
}

/// A function's blocks in order, and its loops as ranges of them.
pub struct Layout<'c> {
    pub blocks: Vec<Block<'c>>,
    pub loops: Vec<RangeInclusive<usize>>,
    /// For each reduction that is not in a loop, the blocks that fold its result into the original variables.
    pub folds: Vec<Range<usize>>,
    positions: HashMap<Block<'c>, usize>,
}

impl<'c> Layout<'c> {
    pub fn new(function: Function<'c>) -> Self {
        let blocks = function.get_basic_blocks();
        let positions: HashMap<_, _> = blocks.iter().enumerate().map(|(index, &block)| (block, index)).collect();
        let mut loops = Vec::new();
        for (latch, block) in blocks.iter().enumerate() {
            let headers = block.successors().into_iter().map(|successor| positions[&successor]);
            loops.extend(headers.filter(|&header| header <= latch).map(|header| header..=latch));
        }
        // A reduction ends in a switch on the runtime's answer, whose default case follows the others.
        let fold = |(index, block): (usize, &Block<'c>)| {
            block.terminator()?.when(Op::Switch)?.operand(0).filter(|&answer| is_reduce(answer))?;
            let once = !loops.iter().any(|range| range.contains(&index));
            once.then(|| index + 1..positions[&block.successors()[0]])
        };
        let folds = blocks.iter().enumerate().filter_map(fold).collect();
        Self { blocks, loops, folds, positions }
    }

    pub fn position(&self, instruction: Value<'c>) -> usize {
        self.positions[&instruction.block().expect("an instruction")]
    }

    pub fn is_in_loop(&self, instruction: Value<'c>) -> bool {
        let position = self.position(instruction);
        self.loops.iter().any(|range| range.contains(&position))
    }
}
