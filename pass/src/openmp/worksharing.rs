//! Statically scheduled loops: `for` and `distribute`.
//!
//! Between the runtime's `init` and `fini` calls clang emits the user's body, and control code that counts one
//! variable through the chunks that `init` describes. The body reads that variable and nothing else of the control.
//!
//! ```text
//!        call @__kmpc_for_static_init_4(..., ptr %is_last, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 CHUNK)
//!        store (load %lower), ptr %counter
//! test:  br (icmp sle (load %counter), BOUND), label %body, label %exit
//! body:  ...
//! step:  store (add (load %counter), STRIDE), ptr %counter
//!        br label %test
//! exit:  call @__kmpc_for_static_fini(...)
//! ```

use std::collections::HashSet;
use std::iter::successors;

use itertools::Itertools;
use llvm::{Block, BlockExt, Op, Value};

use super::Runtime;
use super::calls::{Schedule, StaticInit};
use crate::analysis::{
    as_store, branch_condition, is_filler, is_marker, is_plain_variable, loaded_from, only, reachable, source,
};
use crate::diagnostics::{Reason, require};

pub struct StaticLoop<'c> {
    pub init: StaticInit<'c>,
    pub fini: Value<'c>,
    /// The stack variable with the logical iteration number.
    pub counter: Value<'c>,
    /// The body's blocks, its entry first. They are left only by branching to `step`.
    pub body: Vec<Block<'c>>,
    pub step: Block<'c>,
}

pub fn is_fini(instruction: Value) -> bool {
    matches!(Runtime::of(instruction), Some(Runtime::ForFini | Runtime::DistributeFini))
}

fn reads(value: Value, variable: Value) -> bool {
    let narrow = if value.is(Op::SExt) || value.is(Op::ZExt) { value.operand(0) } else { Some(value) };
    narrow.and_then(loaded_from) == Some(variable)
}

fn loads(variable: Value) -> impl Iterator<Item = Value> {
    variable.users().into_iter().filter(|user| user.is(Op::Load))
}

/// [`StaticLoop::needs_last_iteration`], also for a loop that is not recognised.
pub fn asks_for_last_iteration(init: StaticInit) -> bool {
    StaticLoop::recognise(init.call).map_or(loads(init.is_last).count() > 0, |found| found.needs_last_iteration())
}

fn has_fini(block: Block) -> bool {
    block.instructions().into_iter().any(is_fini)
}

/// The variable that starts at the chunk's lower bound, and the block that advances it.
fn find_counter(init: StaticInit) -> Option<(Value, Block)> {
    let copies = loads(init.lower).flat_map(Value::users).filter_map(as_store).map(|(_, to)| to);
    let counter = only(copies.filter(|&to| to != init.lower).unique())?;
    let advances = |&store: &Value| {
        as_store(store).is_some_and(|(sum, _)| sum.is(Op::Add) && sum.operand(0).is_some_and(|x| reads(x, counter)))
    };
    let step = only(counter.users().into_iter().filter(advances))?.block()?;
    (counter.allocated_type() == init.chunk.ty()).then_some((counter, step))
}

/// Where clang nests a loop over one chunk in a loop over chunks, the body follows the second test of the counter.
fn find_body<'c>(start: Value<'c>, counter: Value<'c>) -> Option<Block<'c>> {
    let tests_counter = |&block: &Block| {
        let left = branch_condition(block).and_then(|condition| condition.when(Op::ICmp)?.operand(0));
        left.is_some_and(|left| reads(left, counter))
    };
    let outer = reachable(&start.block()?.successors(), has_fini).into_iter().find(tests_counter)?;
    let entry = *outer.successors().first()?;
    match only(entry.successors()).filter(tests_counter) {
        Some(inner) => inner.successors().first().copied(),
        None => Some(entry),
    }
}

impl<'c> StaticLoop<'c> {
    pub fn recognise(start: Value<'c>) -> Result<Self, Reason> {
        let init = StaticInit::of(start).ok_or("its schedule is not static")?;
        require(init.is_normalised(), "its bounds are not in stack variables; it may have been optimised already")?;
        let (counter, step) =
            find_counter(init).ok_or("its counter was not found; it may have been optimised already")?;
        let entry = find_body(start, counter).ok_or("the test of its counter was not found")?;
        let after = reachable(&[step], |block| block == entry || has_fini(block));
        let exits = after.iter().flat_map(|block| block.successors()).unique();
        let fini = only(exits.flat_map(BlockExt::instructions).filter(|&call| is_fini(call)));
        let fini = fini.ok_or("it does not end in one place")?;
        let found = Self { init, fini, counter, body: reachable(&[entry], |block| block == step), step };
        found.check()?;
        Ok(found)
    }

    /// The instructions between `init` and `fini` that are not the body's.
    fn control(&self) -> Option<Vec<Value<'c>>> {
        let (first, last, entry) = (self.init.call.block()?, self.fini.block()?, *self.body.first()?);
        let mut starts = first.successors();
        starts.push(self.step);
        let blocks = reachable(&starts, |block| block == entry || block == last);
        let after_init = successors(self.init.call.next(), |instruction| instruction.next());
        (!blocks.contains(&first))
            .then(|| after_init.chain(blocks.into_iter().flat_map(BlockExt::instructions)).collect())
    }

    /// Checks that the control code can be replaced: it has no effect but on the loop's own variables.
    fn check(&self) -> Result<(), Reason> {
        let control: HashSet<_> = self.control().ok_or("it is started again without ending")?.into_iter().collect();
        let variables = [self.init.lower, self.init.upper, self.init.stride, self.counter];
        let harmless = |&instruction: &Value<'c>| match instruction.op() {
            Some(Op::Store) => instruction.operand(1).is_some_and(|to| variables.contains(&to)),
            Some(Op::Load | Op::Add | Op::ICmp | Op::Phi | Op::SExt | Op::ZExt | Op::Trunc) => true,
            _ => instruction.is_branch() || is_marker(instruction),
        };
        let contained = |instruction: &Value<'c>| instruction.users().iter().all(|user| control.contains(user));
        require(
            control.iter().all(|instruction| harmless(instruction) && contained(instruction)),
            "other code runs between its iterations, as for an ordered or linear clause",
        )?;

        let body: HashSet<_> = self.body.iter().copied().collect();
        let in_body = |value: Value<'c>| value.block().is_some_and(|block| body.contains(&block));
        let entered_once =
            self.body[1..].iter().flat_map(|block| block.predecessors()).all(|from| body.contains(&from));
        let stays = |instruction: Value<'c>| {
            !instruction.is(Op::Return) && instruction != self.fini && instruction.users().into_iter().all(in_body)
        };
        let self_contained = self.body.iter().flat_map(|block| block.instructions()).all(stays);
        let starts_with_phi = |block: Block| block.instructions().first().is_some_and(|first| first.is(Op::Phi));
        let joins =
            [self.body[0], self.step, self.fini.block().expect("a call in a block")].into_iter().any(starts_with_phi);
        require(entered_once && self_contained && !joins, "the loop's body can leave the loop")?;

        let counter_is_local = is_plain_variable(self.counter)
            && self.counter.users().into_iter().all(|user| {
                is_marker(user) || is_filler(user) || control.contains(&user) || (user.is(Op::Load) && in_body(user))
            });
        require(counter_is_local, "its counter is used outside its body")
    }

    /// Whether an instruction is part of the body.
    pub fn contains(&self, instruction: Value<'c>) -> bool {
        instruction.block().is_some_and(|block| self.body.contains(&block))
    }

    /// The instructions of the body.
    pub fn code(&self) -> impl Iterator<Item = Value<'c>> {
        self.body.iter().flat_map(|block| block.instructions())
    }

    /// Whether one iteration can run a block of the body several times.
    pub fn repeats(&self, block: Block<'c>) -> bool {
        reachable(&block.successors(), |next| next == self.step).contains(&block)
    }

    /// Whether consecutive iterations go to consecutive threads, which is the default on the GPU.
    pub fn is_round_robin(&self) -> bool {
        self.init.schedule == Schedule::StaticChunked && self.init.chunk.as_int() == Some(1)
    }

    /// Whether each thread gets one run of consecutive iterations, as `schedule(static)` asks.
    pub fn has_no_chunks(&self) -> bool {
        self.init.schedule == Schedule::Static
    }

    /// Whether this is the default distribution of a combined construct: a chunk has one iteration for each thread.
    pub fn has_block_sized_chunks(&self) -> bool {
        let chunk = source(self.init.chunk);
        self.init.schedule == Schedule::DistributeChunked && Runtime::BlockSize.is_called_by(chunk)
    }

    /// Whether anything asks which thread ran the last iteration, as `lastprivate` does.
    pub fn needs_last_iteration(&self) -> bool {
        !loads(self.init.is_last).all(|flag| self.only_guards_dead_stores(flag))
    }

    /// After a `simd` loop clang gives the loop's variables their final values, even if nothing can read them.
    fn only_guards_dead_stores(&self, flag: Value<'c>) -> bool {
        let test = only(flag.users()).filter(|test| test.is(Op::ICmp));
        let Some(branch) = test.and_then(|test| test.only_user().filter(|user| user.is_branch())?.block()) else {
            return false;
        };
        let &[guarded, join] = &branch.successors()[..] else { return false };
        let read_in_body = |load: Value<'c>| load.block().is_some_and(|block| self.body.contains(&block));
        guarded.successors() == [join]
            && guarded.instructions().into_iter().all(|instruction| match as_store(instruction) {
                Some((_, to)) => is_plain_variable(to) && loads(to).all(read_in_body),
                None => !matches!(instruction.op(), Some(Op::Call | Op::AtomicRMW | Op::AtomicCmpXchg | Op::Fence)),
            })
    }
}
