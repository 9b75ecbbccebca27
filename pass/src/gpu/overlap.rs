//! Has the loads of a batch issued before any of their values is needed.
//!
//! In a kernel with no bound on its block size, ptxas tends to save registers by waiting for some loads before it issues
//! the next. It moves nothing across a `pmevent`, and one with an empty mask does nothing.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use llvm::{Block, BlockExt, Dominators, Emitter, Function, InlineAssembly, Module, Op, Value};

use crate::analysis::only;

/// More would take too many registers.
const LOADS: RangeInclusive<usize> = 3..=16;

/// For an optimised kernel. Gives whether it has a batch.
pub fn load_first<'c>(module: &Module<'c>, kernel: Function<'c>) -> bool {
    let dominators = Dominators::new(kernel);
    let batches: Vec<_> = innermost_loops(kernel).iter().filter_map(|it| Batch::of(&dominators, it)).collect();
    for batch in &batches {
        let fence = InlineAssembly { code: "pmevent.mask 0;".into(), constraints: "~{memory}".into() };
        let ty = module.context.void_type().fn_type(&[], false);
        let fence = Emitter::before(module, batch.start).call_assembly(ty, fence, &[]);
        batch.loading.iter().for_each(|at| at.move_before(fence));
    }
    !batches.is_empty()
}

/// Each with its header first.
pub fn innermost_loops(function: Function) -> Vec<Vec<Block>> {
    let mut loops = llvm::loops(function);
    let headers: HashSet<_> = loops.iter().map(|blocks| blocks[0]).collect();
    loops.retain(|blocks| !blocks[1..].iter().any(|block| headers.contains(block)));
    loops
}

/// A trip of a loop over batches, each of which LLVM has unrolled.
struct Batch<'c> {
    start: Value<'c>,
    /// Its [`early_code`].
    loading: Vec<Value<'c>>,
}

impl<'c> Batch<'c> {
    /// The loop must write nothing.
    fn of(dominators: &Dominators<'c>, blocks: &[Block<'c>]) -> Option<Self> {
        let is_end = |block: &&Block<'c>| block.successors().iter().any(|to| *to == blocks[0] || !blocks.contains(to));
        let end = only(blocks.iter().filter(is_end))?.terminator().filter(|end| end.keeps_loop_rolled())?;
        let code: Vec<_> = blocks.iter().flat_map(|block| block.instructions()).collect();
        code.iter().all(|&at| !at.may_write_memory() && !at.is_convergent_call()).then_some(())?;

        let start = *code.iter().find(|at| !at.is(Op::Phi))?;
        let loading = early_code(dominators, blocks, end, |_| true);
        LOADS.contains(&loading.iter().filter(|at| at.is(Op::Load)).count()).then_some(Self { start, loading })
    }
}

/// The loads that can run at the top of an innermost loop, and what computes their addresses, each after its operands.
///
/// The loop must be left only at its `end`. So what every trip runs can run as soon as it has its operands, if it
/// `passes_writes`.
pub fn early_code<'c>(
    dominators: &Dominators<'c>,
    blocks: &[Block<'c>],
    end: Value<'c>,
    passes_writes: impl Fn(Value<'c>) -> bool,
) -> Vec<Value<'c>> {
    let code = || blocks.iter().flat_map(|block| block.instructions()).skip_while(|at| at.is(Op::Phi));
    let (mut late, mut early): (HashSet<_>, _) = (code().collect(), Vec::new());
    for at in code().filter(|&at| !at.is(Op::Phi) && at != end && dominators.dominates(at, end) && passes_writes(at)) {
        if at.operands().iter().all(|operand| !late.contains(operand)) {
            late.remove(&at);
            early.push(at);
        }
    }
    let mut needed = HashSet::new();
    for &at in early.iter().rev() {
        if at.is(Op::Load) || needed.contains(&at) {
            needed.extend(at.operands().into_iter().chain([at]));
        }
    }
    early.retain(|at| needed.contains(at));
    early
}
