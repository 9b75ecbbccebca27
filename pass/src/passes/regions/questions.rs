//! Finds the calls by which code in a parallel region depends on the OpenMP runtime, and whether each has an answer.

use std::collections::{HashMap, HashSet};

use llvm::{Function, FunctionExt, Module, Value};

use super::{Reductions, leading_to};
use crate::diagnostics::Switch;
use crate::gpu::{PARTIAL_BARRIER, SEQUENTIAL_GUARD, TEAM_SIZE};
use crate::openmp::loops::{Kind, MODIFIERS, STATIC, STATIC_CHUNKED, is_fini};
use crate::openmp::region::{Region, RuntimeUse, is_runtime, is_stateless};
use crate::openmp::version;

/// Calls nested deeper than this have no answer, which bounds the recursion.
const DEEPEST_CALL: usize = 64;

/// What is known of the innermost team that runs a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Team {
    /// Only that there is one, so a further region is nested. The runtime keeps all other questions.
    Unknown,
    /// One thread, as in every nested region on the GPU.
    Alone,
    /// Every thread of the block.
    Block,
}

#[derive(Clone, Copy)]
pub enum Question<'c> {
    ThreadNumber,
    TeamSize,
    Barrier,
    LoopStart,
    /// A call that has no effect in a known team.
    Nothing,
    /// A reduction that `warpfold-reduce` has yet to replace.
    Reduction,
    /// The start of a nested region with this outlined function.
    Region(Function<'c>),
    /// A call of a function that has questions.
    Call(Function<'c>),
}

/// Each question with its place among the function's instructions, which is the same in a copy.
pub type Questions<'c> = Vec<(usize, Question<'c>)>;

/// Remembers each function's questions. The functions must not change while it is in use.
pub struct Survey<'m, 'c> {
    pub module: &'m Module<'c>,
    pub runtime: RuntimeUse<'c>,
    /// The functions that can lead to the start of a region.
    pub forking: HashSet<Function<'c>>,
    reductions: Reductions,
    found: HashMap<(Function<'c>, Team), Option<Questions<'c>>>,
    depth: usize,
}

impl<'m, 'c> Survey<'m, 'c> {
    pub fn new(module: &'m Module<'c>, reductions: Reductions) -> Self {
        let forking = leading_to(module.calls_of(version::START_PARALLEL).into_iter().filter_map(Value::function));
        Self { module, runtime: RuntimeUse::default(), forking, reductions, found: HashMap::new(), depth: 0 }
    }

    /// The questions of a function that [`Self::asks`] has accepted.
    pub fn questions(&self, function: Function<'c>, team: Team) -> &Questions<'c> {
        self.found[&(function, team)].as_ref().expect("an accepted function")
    }

    /// Whether the function has any questions, or `None` if one of them has no answer.
    pub fn asks(&mut self, function: Function<'c>, team: Team) -> Option<bool> {
        let key = (function, team);
        if !self.found.contains_key(&key) && self.depth < DEEPEST_CALL {
            // A recursive call finds this entry.
            self.found.insert(key, None);
            self.depth += 1;
            let questions = self.list(function, team);
            self.depth -= 1;
            self.found.insert(key, questions);
        }
        self.found.get(&key)?.as_ref().map(|questions| !questions.is_empty())
    }

    fn list(&mut self, function: Function<'c>, team: Team) -> Option<Questions<'c>> {
        let mut questions = Vec::new();
        for (at, call) in function.instructions().into_iter().enumerate().filter(|(_, i)| i.as_call().is_some()) {
            let question = match team {
                Team::Unknown => self.nested_region(call).or_else(|| self.forking_call(call)),
                _ => self.question(call, team)?,
            };
            questions.extend(question.map(|question| (at, question)));
        }
        Some(questions)
    }

    fn nested_region(&mut self, call: Value<'c>) -> Option<Question<'c>> {
        let region = Region::started_by(self.module, Some(call).filter(|call| call.calls(version::START_PARALLEL))?)?;
        self.asks(region.outlined, Team::Alone).map(|_| Question::Region(region.outlined))
    }

    fn forking_call(&mut self, call: Value<'c>) -> Option<Question<'c>> {
        let callee = call.callee().filter(|callee| self.forking.contains(callee) && callee.has_final_body())?;
        self.asks(callee, Team::Unknown)?.then_some(Question::Call(callee))
    }

    /// `None` if the call has no answer, and `Some(None)` if it needs none.
    fn question(&mut self, call: Value<'c>, team: Team) -> Option<Option<Question<'c>>> {
        let callee = call.callee()?;
        let (name, gives_int) = (callee.name(), call.bits() == Some(32));
        Some(match name.as_str() {
            "omp_get_thread_num" | "__kmpc_global_thread_num" if gives_int => Some(Question::ThreadNumber),
            "omp_get_num_threads" | TEAM_SIZE if gives_int => Some(Question::TeamSize),
            "__kmpc_barrier" if !call.is_used() => Some(Question::Barrier),
            "omp_get_team_num" => None,
            version::START_PARALLEL if Switch::DirectNested.is_on() => Some(self.nested_region(call)?),
            _ if is_loop_start(call) => Some(Question::LoopStart),
            _ if (is_fini(call) || name == PARTIAL_BARRIER) && !call.is_used() => Some(Question::Nothing),
            _ if name.starts_with(SEQUENTIAL_GUARD) => Some(Question::Nothing),
            _ if name == version::PARALLEL_REDUCE.name && gives_int && self.reductions == Reductions::ToBeReplaced => {
                Some(Question::Reduction)
            }
            _ if name.starts_with("llvm.") || is_stateless(&name) => None,
            _ if is_runtime(&name) || !callee.has_final_body() => return None,
            _ if !self.runtime.reaches_runtime(callee, &[]) => None,
            _ => self.asks(callee, team)?.then_some(Question::Call(callee)),
        })
    }
}

fn is_loop_start(call: Value) -> bool {
    let &[_, _, schedule, is_last, lower, upper, stride, increment, chunk] = &call.arguments()[..] else {
        return false;
    };
    Kind::For.is_started_by(call)
        && !call.is_used()
        && schedule.as_int().is_some_and(|kind| [STATIC, STATIC_CHUNKED].contains(&(kind & !MODIFIERS)))
        && increment.as_int() == Some(1)
        && is_last.is_pointer()
        && matches!(chunk.bits(), Some(32 | 64))
        && [lower, upper, stride].iter().all(|variable| variable.allocated_type() == chunk.ty())
}
