//! Statically scheduled loops: `for` and `distribute`.
//!
//! Between the runtime's `init` and `fini` calls clang emits the user's body, and control code that counts one
//! variable through the chunks that `init` describes. The body reads that variable and nothing else of the control.

use std::collections::HashSet;

use llvm::{Block, BlockExt, Function, FunctionExt, Op, Value};

use crate::analysis::{
    as_store, branch_condition, is_filler, is_marker, is_plain_variable, loaded_from, only, reachable,
};
use crate::diagnostics::{Reason, require};

const UNEXPECTED: Reason = "the loop does not have the form that clang gives it";

/// `kmp_sched_static_chunk`, `kmp_sched_static_nochunk` and `kmp_sched_distr_static_chunk`.
pub const STATIC_CHUNKED: i64 = 33;
pub const STATIC: i64 = 34;
const DISTRIBUTE_CHUNKED: i64 = 91;
/// The `monotonic` and `nonmonotonic` bits, which the GPU's runtime ignores.
pub const MODIFIERS: i64 = 3 << 29;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    For,
    Distribute,
}

pub struct StaticLoop<'c> {
    pub init: Value<'c>,
    pub fini: Value<'c>,
    schedule: i64,
    chunk: Value<'c>,
    pub signed: bool,
    /// The stack variables that `init` reads and writes.
    pub is_last: Value<'c>,
    pub lower: Value<'c>,
    pub upper: Value<'c>,
    pub stride: Value<'c>,
    /// The stack variable with the logical iteration number.
    pub counter: Value<'c>,
    /// The body's blocks, its entry first. They are left only by branching to `step`.
    pub body: Vec<Block<'c>>,
    pub step: Block<'c>,
}

impl Kind {
    pub fn is_started_by(self, call: Value) -> bool {
        call.callee_name().starts_with(match self {
            Self::For => "__kmpc_for_static_init_",
            Self::Distribute => "__kmpc_distribute_static_init_",
        })
    }

    /// The `init` calls of the function's loops of this kind.
    pub fn inits(self, function: Function) -> Vec<Value> {
        function.instructions().into_iter().filter(|&call| self.is_started_by(call)).collect()
    }
}

pub fn is_fini(instruction: Value) -> bool {
    instruction.calls("__kmpc_for_static_fini") || instruction.calls("__kmpc_distribute_static_fini")
}

fn reads(value: Value, variable: Value) -> bool {
    let narrow = if value.is(Op::SExt) || value.is(Op::ZExt) { value.operand(0) } else { Some(value) };
    narrow.and_then(loaded_from) == Some(variable)
}

fn loads(variable: Value) -> impl Iterator<Item = Value> {
    variable.users().into_iter().filter(|user| user.is(Op::Load))
}

impl<'c> StaticLoop<'c> {
    pub fn recognise(init: Value<'c>) -> Result<Self, Reason> {
        let found = Self::locate(init).ok_or(UNEXPECTED)?;
        found.check()?;
        Ok(found)
    }

    fn locate(init: Value<'c>) -> Option<Self> {
        let &[_, _, schedule, is_last, lower, upper, stride, increment, chunk] = &init.arguments()[..] else {
            return None;
        };
        let copies = loads(lower).flat_map(Value::users).filter_map(as_store).map(|store| store.1);
        let counter = only(copies.filter(|&to| to != lower).collect::<HashSet<_>>())?;
        let advances = |&store: &Value| {
            as_store(store).is_some_and(|(sum, _)| sum.is(Op::Add) && sum.operand(0).is_some_and(|x| reads(x, counter)))
        };
        let step = only(counter.users().into_iter().filter(advances))?.block()?;

        // Where clang nests a loop over one chunk in a loop over chunks, the body follows the second test.
        let tests = |&block: &Block| {
            let test = branch_condition(block).and_then(|condition| condition.when(Op::ICmp)?.operand(0));
            test.is_some_and(|left| reads(left, counter))
        };
        let has_fini = |block: Block<'c>| block.instructions().into_iter().any(is_fini);
        let mut entry =
            *reachable(&init.block()?.successors(), has_fini).into_iter().find(tests)?.successors().first()?;
        if let Some(inner) = only(entry.successors()).filter(tests) {
            entry = *inner.successors().first()?;
        }
        let body = reachable(&[entry], |block| block == step);
        let after = reachable(&[step], |block| block == entry || has_fini(block));
        let exits = after.iter().flat_map(|block| block.successors()).collect::<HashSet<_>>();
        let fini = only(exits.into_iter().flat_map(BlockExt::instructions).filter(|&call| is_fini(call)))?;

        let same_type = [lower, upper, stride, counter].iter().all(|v| v.allocated_type() == chunk.ty());
        (same_type && increment.as_int() == Some(1) && matches!(chunk.bits(), Some(32 | 64))).then_some(Self {
            init,
            fini,
            schedule: schedule.as_int()? & !MODIFIERS,
            chunk,
            signed: !init.callee_name().ends_with('u'),
            is_last,
            lower,
            upper,
            stride,
            counter,
            body,
            step,
        })
    }

    /// The instructions between `init` and `fini` that are not the body's.
    fn control(&self) -> Option<Vec<Value<'c>>> {
        let (first, last, entry) = (self.init.block()?, self.fini.block()?, *self.body.first()?);
        let mut starts = first.successors();
        starts.push(self.step);
        let blocks = reachable(&starts, |block| block == entry || block == last);
        let after_init = std::iter::successors(self.init.next(), |instruction| instruction.next());
        (!blocks.contains(&first))
            .then(|| after_init.chain(blocks.into_iter().flat_map(BlockExt::instructions)).collect())
    }

    /// Checks that the control code can be replaced: it has no effect but on the loop's own variables.
    fn check(&self) -> Result<(), Reason> {
        let control: HashSet<_> = self.control().ok_or(UNEXPECTED)?.into_iter().collect();
        let variables = [self.lower, self.upper, self.stride, self.counter];
        let harmless = |&instruction: &Value<'c>| match instruction.op() {
            Some(Op::Store) => instruction.operand(1).is_some_and(|to| variables.contains(&to)),
            Some(Op::Load | Op::Add | Op::ICmp | Op::Br | Op::Phi | Op::SExt | Op::ZExt | Op::Trunc) => true,
            _ => is_marker(instruction),
        };
        let contained = |instruction: &Value<'c>| instruction.users().iter().all(|user| control.contains(user));
        require(control.iter().all(|instruction| harmless(instruction) && contained(instruction)), UNEXPECTED)?;

        let body: HashSet<_> = self.body.iter().copied().collect();
        let in_body = |value: Value<'c>| value.block().is_some_and(|block| body.contains(&block));
        let entered_once =
            self.body[1..].iter().flat_map(|block| block.predecessors()).all(|from| body.contains(&from));
        let stays = |instruction: Value<'c>| {
            !instruction.is(Op::Return) && instruction != self.fini && instruction.users().into_iter().all(in_body)
        };
        let self_contained = self.body.iter().flat_map(|block| block.instructions()).all(stays);
        let starts_with_phi = |block: Block| block.instructions().first().is_some_and(|first| first.is(Op::Phi));
        let joins = [self.body[0], self.step, self.fini.block().ok_or(UNEXPECTED)?].into_iter().any(starts_with_phi);
        require(entered_once && self_contained && !joins, "the loop's body can leave the loop")?;

        let counter_is_local = is_plain_variable(self.counter)
            && self.counter.users().into_iter().all(|user| {
                is_marker(user) || is_filler(user) || control.contains(&user) || (user.is(Op::Load) && in_body(user))
            });
        require(counter_is_local, UNEXPECTED)
    }

    /// Whether consecutive iterations go to consecutive threads, which is the default on the GPU.
    pub fn is_round_robin(&self) -> bool {
        self.schedule == STATIC_CHUNKED && self.chunk.as_int() == Some(1)
    }

    /// Whether each thread gets one run of consecutive iterations, as `schedule(static)` asks.
    pub fn has_no_chunks(&self) -> bool {
        self.schedule == STATIC
    }

    /// Whether this is the default distribution of a combined construct: a chunk has one iteration for each thread.
    pub fn has_block_sized_chunks(&self) -> bool {
        let chunk = crate::analysis::source(self.chunk);
        self.schedule == DISTRIBUTE_CHUNKED && chunk.calls("__kmpc_get_hardware_num_threads_in_block")
    }

    /// Whether anything asks which thread ran the last iteration, as `lastprivate` does.
    pub fn needs_last_iteration(&self) -> bool {
        !loads(self.is_last).all(|flag| self.only_guards_dead_stores(flag))
    }

    /// After a `simd` loop clang gives the loop's variables their final values, even if nothing can read them.
    fn only_guards_dead_stores(&self, flag: Value<'c>) -> bool {
        let test = only(flag.users()).filter(|test| test.is(Op::ICmp));
        let Some(branch) = test.and_then(|test| only(test.users())?.when(Op::Br)?.block()) else { return false };
        let &[guarded, join] = &branch.successors()[..] else { return false };
        let read_in_body = |load: Value<'c>| load.block().is_some_and(|block| self.body.contains(&block));
        guarded.successors() == [join]
            && guarded.instructions().into_iter().all(|instruction| match as_store(instruction) {
                Some((_, to)) => is_plain_variable(to) && loads(to).all(read_in_body),
                None => !matches!(instruction.op(), Some(Op::Call | Op::AtomicRMW | Op::AtomicCmpXchg | Op::Fence)),
            })
    }
}
