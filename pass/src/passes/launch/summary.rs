//! What a target region does and how much work it is, judged from its host fallback and all that it calls.

use std::collections::HashMap;

use llvm::{Block, BlockExt, Function, FunctionExt, Op, Value};

use super::control_flow::ControlFlow;
use super::externals::{self, UNKNOWN_CALL};
use crate::analysis::{CallGraph, Link, as_store, loaded_from};
use crate::openmp::{Runtime, host};

/// The work of a floating-point division.
const DIVISION: u32 = 16;

/// Facts about a function and all that it calls.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub reduces: bool,
    /// The calls that start a parallel region.
    pub parallel_regions: u32,
    pub nests_regions: bool,
    /// It recurses, allocates or calls code that is not visible.
    pub may_use_heap: bool,
    /// It may ask for the number or count of a team or a thread.
    pub reads_shape: bool,
    /// An estimate of the operations that one call executes.
    work: u32,
}

impl Summary {
    /// Stands for a callee that leads back to its caller.
    const RECURSIVE: Self = Self {
        reduces: false,
        parallel_regions: 0,
        nests_regions: false,
        may_use_heap: true,
        reads_shape: false,
        work: UNKNOWN_CALL,
    };

    /// `callee` is that of the function that the call runs, if it is visible.
    fn add_call(&mut self, call: Value, callee: Option<Self>) {
        let inner = callee.unwrap_or_else(|| Self { may_use_heap: !externals::is_harmless(call), ..Self::default() });
        let starts_region = Runtime::ForkCall.is_called_by(call);
        self.reduces |= inner.reduces || Runtime::HostReduce.is_called_by(call);
        self.parallel_regions =
            self.parallel_regions.saturating_add(inner.parallel_regions).saturating_add(starts_region.into());
        self.nests_regions |= inner.nests_regions || (starts_region && inner.parallel_regions > 0);
        self.may_use_heap |= inner.may_use_heap;
        self.reads_shape |= inner.reads_shape || host::concerns_shape(call);
    }
}

/// Covers some host fallbacks, and every function with a body that they run.
#[derive(Default)]
pub struct Summaries<'c> {
    summaries: HashMap<Function<'c>, Summary>,
    flows: HashMap<Function<'c>, ControlFlow<'c>>,
}

impl<'c> Summaries<'c> {
    pub fn below(fallbacks: impl IntoIterator<Item = Function<'c>>) -> Self {
        let graph = CallGraph::below(fallbacks, Link::Callback, |edge| host::function_run_by(edge.at) == Some(edge.to));
        let flows = graph.functions().map(|function| (function, ControlFlow::of(function))).collect();
        let mut all = Self { summaries: HashMap::new(), flows };
        for cycle in graph.bottom_up() {
            // Functions that call one another share a summary.
            let mut summary = Summary::default();
            for &function in &cycle {
                for call in function.instructions().into_iter().filter(|it| it.as_call().is_some()) {
                    summary.add_call(call, all.of_callee(call));
                }
                summary.work = summary.work.saturating_add(all.work(function, &function.get_basic_blocks()));
            }
            all.summaries.extend(cycle.into_iter().map(|function| (function, summary)));
        }
        all
    }

    pub fn of(&self, function: Function<'c>) -> Summary {
        self.summaries[&function]
    }

    pub fn control_flow(&self, function: Function<'c>) -> &ControlFlow<'c> {
        &self.flows[&function]
    }

    fn of_callee(&self, call: Value<'c>) -> Option<Summary> {
        // Only a callee in the cycle that is being summarised has no summary yet.
        host::function_run_by(call).map(|callee| self.summaries.get(&callee).copied().unwrap_or(Summary::RECURSIVE))
    }

    /// An estimate of the operations in one run through all of a function's blocks, or in one trip of a loop.
    pub fn work(&self, function: Function<'c>, blocks: &[Block<'c>]) -> u32 {
        let mut total = 0u32;
        for (block, frequency) in self.control_flow(function).frequencies(blocks) {
            for instruction in block.instructions() {
                total = total.saturating_add(self.cost(instruction).saturating_mul(frequency));
            }
        }
        total
    }

    fn cost(&self, instruction: Value<'c>) -> u32 {
        let accessed = loaded_from(instruction).or(as_store(instruction).map(|(_, address)| address));
        match instruction.op() {
            // These vanish once the code is optimised.
            _ if accessed.is_some_and(|address| address.is(Op::Alloca)) || instruction.is_branch() => 0,
            Some(Op::Alloca | Op::Phi | Op::Return | Op::GetElementPtr | Op::SExt | Op::ZExt) => 0,
            Some(Op::FDiv | Op::FRem) => DIVISION,
            Some(Op::Call | Op::Invoke) => match self.of_callee(instruction) {
                Some(callee) => callee.work,
                None => externals::work(&instruction.callee_name()),
            },
            _ => 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summarise(text: &str) -> Summary {
        llvm::with_parsed(text, |module| {
            let root = module.function("f0").unwrap();
            Summaries::below([root]).of(root)
        })
    }

    #[test]
    fn facts_pass_up_a_chain_of_any_depth() {
        let link = |at: usize| format!("define void @f{at}() {{ call void @f{}()  ret void }}\n", at + 1);
        let end = "declare i32 @omp_get_team_num()  define void @f5000() { call i32 @omp_get_team_num()  ret void }";
        let summary = summarise(&((0..5000).map(link).collect::<String>() + end));
        assert_eq!((summary.reads_shape, summary.may_use_heap, summary.work), (true, false, UNKNOWN_CALL));
    }

    #[test]
    fn a_cycle_shares_its_facts_and_may_use_the_heap() {
        let summary = summarise(
            "declare i32 @__kmpc_reduce()
             define void @f0() { call void @f1()  ret void }
             define void @f1() { call void @f0()  call i32 @__kmpc_reduce()  ret void }",
        );
        assert!(summary.reduces && summary.may_use_heap);
    }
}
