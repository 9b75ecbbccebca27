//! The loops and final folds of a function in a host fallback. What is derived from them steers speed, never meaning.

use std::collections::{HashMap, HashSet};

use llvm::{Block, Function, Op, Value, loops};

use crate::analysis::{branch_condition, reachable};
use crate::openmp::host;

/// The trips of a loop whose bound is not a constant.
const UNKNOWN_TRIPS: u32 = 64;

pub struct ControlFlow<'c> {
    /// The blocks of each loop, by its header.
    loops: HashMap<Block<'c>, Vec<Block<'c>>>,
    in_loops: HashSet<Block<'c>>,
    /// The blocks that fold the result of a reduction that is in no loop into the original variables.
    final_folds: HashSet<Block<'c>>,
}

impl<'c> ControlFlow<'c> {
    pub fn of(function: Function<'c>) -> Self {
        let loops: HashMap<_, _> = loops(function).into_iter().map(|blocks| (blocks[0], blocks)).collect();
        let in_loops: HashSet<_> = loops.values().flatten().copied().collect();
        let run_once = function.get_basic_block_iter().filter(|block| !in_loops.contains(block));
        let final_folds = run_once.filter_map(host::fold_after).flatten().collect();
        Self { loops, in_loops, final_folds }
    }

    pub fn is_in_loop(&self, instruction: Value<'c>) -> bool {
        instruction.block().is_some_and(|block| self.in_loops.contains(&block))
    }

    pub fn is_in_final_fold(&self, instruction: Value<'c>) -> bool {
        instruction.block().is_some_and(|block| self.final_folds.contains(&block))
    }

    /// The blocks of the first loop that is entered after an instruction, header first.
    pub fn loop_after(&self, instruction: Value<'c>) -> Option<&[Block<'c>]> {
        let start = instruction.block()?;
        let mut later = reachable(&[start], |_| false).into_iter().filter_map(|block| self.loops.get(&block));
        later.find(|blocks| !blocks.contains(&start)).map(Vec::as_slice)
    }

    /// The product of the bounds of the loops around an instruction, apart from those with these headers.
    pub fn most_runs(&self, instruction: Value<'c>, excepted: &[Block<'c>]) -> Option<u32> {
        let block = instruction.block()?;
        let mut around =
            self.loops.iter().filter(|(header, blocks)| !excepted.contains(header) && blocks.contains(&block));
        around.try_fold(1u32, |runs, (&header, _)| runs.checked_mul(constant_bound(header)?))
    }

    /// An estimate of how often each block runs when the first runs once. They are a whole function, or a loop.
    pub fn frequencies(&self, blocks: &[Block<'c>]) -> HashMap<Block<'c>, u32> {
        let mut frequencies: HashMap<_, _> = blocks.iter().map(|&block| (block, 1u32)).collect();
        for inner in blocks[1..].iter().filter_map(|block| self.loops.get(block)) {
            let trips = constant_bound(inner[0]).unwrap_or(UNKNOWN_TRIPS);
            for &block in inner {
                frequencies.entry(block).and_modify(|frequency| *frequency = frequency.saturating_mul(trips));
            }
        }
        frequencies
    }
}

/// The constant that a loop's header compares its counter with.
///
/// ```text
/// %more = icmp slt i32 %i, 16
/// br i1 %more, label %body, label %done
/// ```
fn constant_bound(header: Block) -> Option<u32> {
    let bound = branch_condition(header)?.when(Op::ICmp)?.operand(1)?.as_int()?;
    u32::try_from(bound).ok().filter(|&bound| bound > 0)
}

#[cfg(test)]
mod tests {
    use llvm::BlockExt;

    use super::*;

    /// The blocks are in no helpful order.
    const IR: &str = "
        define void @f(i32 %i, i32 %n) {
        entry:
          br label %outer
        inner:
          %again = icmp slt i32 %i, 5
          br i1 %again, label %inner, label %outer
        done:
          ret void
        outer:
          %more = icmp slt i32 %i, %n
          br i1 %more, label %inner, label %done
        }";

    #[test]
    fn frequencies_multiply_through_nested_loops() {
        llvm::with_parsed(IR, |module| {
            let function = module.function("f").unwrap();
            let flow = ControlFlow::of(function);
            let blocks = function.get_basic_blocks();
            let [entry, inner, done, outer] = blocks[..] else { panic!("four blocks") };
            let expected = [(entry, 1), (done, 1), (outer, UNKNOWN_TRIPS), (inner, 5 * UNKNOWN_TRIPS)];
            assert_eq!(flow.frequencies(&blocks), expected.into());

            let first = flow.loop_after(entry.terminator().unwrap()).unwrap();
            assert_eq!(flow.frequencies(first), [(outer, 1), (inner, 5)].into());
        });
    }
}
