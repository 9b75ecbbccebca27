//! Finds what one iteration of a loop may leave for a later one of the same thread.
//!
//! A static schedule tells the program which thread runs which iterations, and in what order. Clang emits the same code
//! for `schedule(static, 1)` as for no clause, so every loop is taken to rely on that, unless nothing is carried.

use std::collections::HashSet;

use llvm::{Block, BlockExt, Dominators, FunctionExt, Op, Value};

use crate::analysis::{is_marker, is_plain_variable, reachable, starts_afresh};
use crate::diagnostics::{Reason, require};
use crate::openmp::accumulation::Accumulation;
use crate::openmp::reduction::Reduction;
use crate::openmp::worksharing::StaticLoop;
use crate::openmp::writes::WriteAnalysis;

#[derive(Clone, Copy)]
pub struct Carried {
    /// In a private variable, or in the running value of a reduction variable.
    pub in_thread: bool,
    /// In other memory, such as an element that the schedule gives to one thread.
    pub in_memory: bool,
}

impl Carried {
    /// `expected` are the calls of the runtime that belong to the loop. Each iteration gets the `restarted` copies anew.
    pub fn find<'c>(
        work: &StaticLoop<'c>,
        reduction: Option<&Reduction<'c>>,
        expected: &[Value<'c>],
        restarted: &[Value<'c>],
        analysis: &mut WriteAnalysis<'c>,
    ) -> Self {
        let function = work.fini.function().expect("a call in a function");
        let body = Body { blocks: work.body.iter().copied().collect(), dominators: Dominators::new(function) };
        let mut code = function.instructions();
        code.retain(|&at| !expected.contains(&at) && !reduction.is_some_and(|reduction| belongs_to(reduction, at)));
        let (inside, outside): (Vec<_>, Vec<_>) = code.into_iter().partition(|&at| body.contains(at));
        let writes = analysis.of(&inside);
        let in_memory = writes.leave_function() || analysis.of(&outside).leave_function();

        let mut generated = vec![work.init.is_last, work.init.lower, work.init.upper, work.init.stride, work.counter];
        if let Some(reduction) = reduction {
            generated.extend(reduction.copies.iter().map(|copy| copy.address).chain([reduction.list]));
        }
        let is_unchanged = |variable: Value<'c>| {
            !writes.objects.contains(&variable) && (!writes.unknown || is_plain_variable(variable))
        };
        let carries_nothing = |&at: &Value<'c>| match at.op() {
            Some(Op::Alloca) => generated.contains(&at) || is_unchanged(at) || body.starts_afresh(at),
            // Any other call could give the thread memory of its own.
            _ => at.as_call().is_none() || is_marker(at) || at.callee_name().starts_with("llvm.mem"),
        };
        let later = reachable(&work.fini.block().map(BlockExt::successors).unwrap_or_default(), |_| false);
        let runs_once = !later.contains(&work.body[0]);
        // The result is then the same however the iterations are shared out.
        let accumulates = |reduction: &Reduction<'c>| {
            let mut kept = reduction.copies.iter().filter(|copy| !restarted.contains(&copy.address));
            kept.all(|copy| Accumulation::in_loop(reduction, copy, work).is_some())
        };
        let in_thread = !(runs_once && outside.iter().all(carries_nothing) && reduction.is_none_or(accumulates));
        Self { in_thread, in_memory }
    }

    pub fn check_nothing(self) -> Result<(), Reason> {
        require(!self.in_memory, "it writes memory that a later iteration of the same thread could read")?;
        require(
            !self.in_thread,
            "a private variable, or the running value of a reduction, may pass from one iteration to the next",
        )
    }
}

/// Whether this is clang's own code for the reduction: the initialisation of an array, or the fold.
pub fn belongs_to<'c>(reduction: &Reduction<'c>, instruction: Value<'c>) -> bool {
    let mut init_loops = reduction.copies.iter().filter_map(|copy| copy.init_loop);
    reduction.folds_in(instruction)
        || (instruction.is(Op::Store) && init_loops.any(|init| instruction.block() == Some(init.header())))
}

struct Body<'c> {
    blocks: HashSet<Block<'c>>,
    dominators: Dominators<'c>,
}

impl<'c> Body<'c> {
    fn contains(&self, instruction: Value<'c>) -> bool {
        instruction.block().is_some_and(|block| self.blocks.contains(&block))
    }

    fn starts_afresh(&self, variable: Value<'c>) -> bool {
        starts_afresh(variable, &self.dominators, |at| self.contains(at))
    }
}
