//! Rewrites the control of a planned loop. The user's body stays as it is.
//!
//! ```text
//! while (next + (size - 1) * stride < end)                    // for each size of batch: with no exit between
//!   for (k = 0; k < size; k++) BODY(next), next += stride;    // the iterations, their loads can all be in flight
//! while (next < end) BODY(next), next += stride;
//! ```
//!
//! Each thread runs its iterations in ascending order. The count cannot overflow: it has a bit to spare, or stops at the end.

use llvm::{Block, BlockExt, Emitter, FunctionExt, IntPredicate, Module, Op, Type, Value, clone_blocks};

use super::division::divide_up;
use super::fusion::Fusion;
use super::held::{self, Held};
use super::plan::{Distribution, LoopPlan};
use super::{collapse, sweep, wide};
use crate::contract::{SCHEDULE_STATIC_CHUNKED, WARP_SIZE};
use crate::gpu::{block_size, team_count, team_id, thread_id};
use crate::marks::Mark;
use crate::openmp::calls::StaticInit;
use crate::openmp::worksharing::StaticLoop;

pub const BATCH: u64 = 8;
/// Smaller batches follow, so that what is left over also takes few round trips to memory.
const SMALL_BATCH: u64 = 3;

const INT_RANGE: u64 = 1 << 31;

/// A thread's iterations, were they dealt out one at a time.
#[derive(Clone, Copy)]
pub struct Range<'c> {
    pub first: Value<'c>,
    pub end: Value<'c>,
    pub stride: Value<'c>,
    /// The thread's place among all that share the loop, and how many its team has.
    pub rank: Value<'c>,
    pub threads: Value<'c>,
}

/// While `next` is below `limit`, a batch runs `size` iterations from `next + offset`, `gap` apart.
struct Batch<'c> {
    size: u64,
    limit: Value<'c>,
    offset: Value<'c>,
    gap: Value<'c>,
}

impl<'c> Range<'c> {
    fn strided(&self, emit: &Emitter<'_, 'c>, size: u64) -> Batch<'c> {
        let limit = emit.binary(Op::Sub, self.end, emit.binary(Op::Mul, self.stride, emit.module.i64(size - 1)));
        Batch { size, limit, offset: emit.module.i64(0), gap: self.stride }
    }

    /// The same iterations, for all threads together, as a strided batch. A constant gap needs one address an array.
    fn tiled(&self, emit: &Emitter<'_, 'c>) -> Batch<'c> {
        let (module, strided) = (emit.module, self.strided(emit, BATCH + 1));
        let limit = emit.binary(Op::Add, strided.limit, emit.binary(Op::Add, self.rank, module.i64(1)));
        let whole_warps = emit.compare(
            IntPredicate::EQ,
            emit.binary(Op::And, self.threads, module.i64(WARP_SIZE - 1)),
            module.i64(0),
        );
        let offset =
            emit.binary(Op::Mul, emit.binary(Op::And, self.rank, module.i64(!(WARP_SIZE - 1))), module.i64(BATCH - 1));
        Batch { size: BATCH, limit: emit.select(whole_warps, limit, self.first), offset, gap: module.i64(WARP_SIZE) }
    }
}

pub fn apply<'c>(module: &Module<'c>, plan: &LoopPlan<'c>) {
    let (work, fusion) = (&plan.work, plan.fused());
    if work.has_no_chunks() {
        ask_for_default_schedule(module, work);
    }
    plan.flags.iter().flatten().for_each(|flag| flag.restart(module, work));
    let held = Held::new(module, work, &plan.bins);
    let emit = open_after(module, work.init.call);
    let ([start, loop_end], exit) = (bounds(module, work), work.fini.block().expect("a call in a block"));
    let mut range = thread_range(&emit, plan, [start, loop_end]);
    if let Some(Ok(narrow)) = &plan.narrow {
        range = wide::apply(&emit, work, narrow, range);
    }
    let next = Emitter::at_entry(module, emit.function()).alloca(count_type(module, plan), 8);
    emit.store(to_count(&emit, plan, next, range.first), next);
    let multiply = |body: &[Block<'c>], bits: u32| {
        for division in collapse::divisions(body, work.counter).into_iter().filter(|_| plan.reciprocals) {
            collapse::replace(module, division, bits);
        }
    };
    if plan.batches() {
        // Where the large batches of a nest stop at 2^31, they can find its indices with 32-bit arithmetic.
        let end = if plan.reciprocals { lesser(&emit, range.end, module.i64(INT_RANGE)) } else { range.end };
        let early = Range { end, ..range };
        let large = if plan.tiles() { early.tiled(&emit) } else { early.strided(&emit, BATCH) };
        for (batch, bits) in [(large, 32), (range.strided(&emit, SMALL_BATCH), 64)] {
            let body = clone_blocks(&work.body);
            multiply(&body, bits);
            // Unrolling the loop over batches as well would cost registers and gain nothing.
            emit_loop(&emit, (plan, &held), &body, &range, next, &batch).keep_loop_rolled();
        }
    } else if plan.has_short_version {
        // A thread may have only a few iterations, and those would not repay a long reciprocal.
        let (short, long, body) = (emit.new_block(), emit.new_block(), clone_blocks(&work.body));
        // If both are below 2^31, a step past the end still fits 32 bits. The thread's own end would not do: only where
        // all threads branch alike does ptxas keep the loop's constants in uniform registers.
        let bits = emit.binary(Op::Or, loop_end, range.stride);
        emit.branch_if(emit.compare(IntPredicate::ULT, bits, module.i64(INT_RANGE)), short, long);
        emit.continue_in(short);
        multiply(&body, 32);
        let (word, first) = (module.int_type(32).into(), emit.unsigned_min(range.first, range.end));
        let [first, limit, stride] = [first, range.end, range.stride].map(|it| emit.resize(it, word));
        let (next, each) = (Emitter::at_entry(module, emit.function()).alloca(word, 4), range.strided(&emit, 1));
        emit.store(first, next);
        emit_loop(&emit, (plan, &held), &body, &Range { stride, ..range }, next, &Batch { limit, ..each })
            .keep_loop_rolled();
        emit.branch(exit);
        emit.continue_in(long);
    }
    let latch = emit_loop(&emit, (plan, &held), &work.body, &range, next, &range.strided(&emit, 1));
    multiply(&work.body, 64);
    if plan.batches() || plan.reciprocals {
        latch.keep_loop_rolled();
    }
    emit.branch(exit);
    emit.function().remove_unreachable_blocks();

    if plan.whole_block() {
        work.init.call.erase();
        work.fini.erase();
    }
    if let Some(spread) = plan.spreads() {
        spread.finish(module);
    }
    if let Some(fusion) = fusion {
        run_region_once(module, fusion);
        let region = emit.function();
        Mark::Fused.set(region);
        if fusion.whole_block {
            Mark::WholeBlock.set(region);
        }
        if fusion.whole_block && plan.ignores_threads.is_ok() {
            Mark::NeedsNoRuntime.set(region);
        }
    }
}

/// The runtime's answer then gives the thread's number and the team's size.
fn ask_for_default_schedule<'c>(module: &Module<'c>, work: &StaticLoop<'c>) {
    let counter = work.counter.allocated_type().expect("a stack variable").into_int_type();
    work.init.call.set_operand(StaticInit::SCHEDULE, module.i32(SCHEDULE_STATIC_CHUNKED as u64));
    work.init.call.set_operand(StaticInit::CHUNK, counter.const_int(1, false).into());
}

fn open_after<'m, 'c>(module: &'m Module<'c>, instruction: Value<'c>) -> Emitter<'m, 'c> {
    Emitter::open_before(module, instruction.next().expect("not a terminator"))
}

/// The start and end of what the runtime is asked to share out, in 64 bits.
fn bounds<'c>(module: &Module<'c>, work: &StaticLoop<'c>) -> [Value<'c>; 2] {
    let (narrow, wide) = (work.counter.allocated_type().expect("a stack variable"), module.int_type(64).into());
    let emit = Emitter::before(module, work.init.call);
    let (lower, upper) = (emit.load(narrow, work.init.lower), emit.load(narrow, work.init.upper));
    let widen = |value| emit.int_cast(value, wide, work.init.signed);
    // An unsigned loop with no iterations has the largest number as its bound.
    let end = match work.init.signed {
        true => emit.binary(Op::Add, widen(upper), module.i64(1)),
        false => widen(emit.binary(Op::Add, upper, emit.resize(module.i64(1), narrow))),
    };
    [widen(lower), end]
}

fn thread_range<'c>(emit: &Emitter<'_, 'c>, plan: &LoopPlan<'c>, [start, end]: [Value<'c>; 2]) -> Range<'c> {
    let (module, work) = (emit.module, &plan.work);
    let (narrow, wide) = (work.counter.allocated_type().expect("a stack variable"), module.int_type(64).into());
    let (thread, threads) = if plan.whole_block() {
        (thread_id(emit), block_size(emit))
    } else {
        let thread = emit.binary(Op::Sub, emit.load(narrow, work.init.lower), emit.resize(start, narrow));
        (thread, emit.load(narrow, work.init.stride))
    };
    let threads = emit.resize(threads, wide);
    let thread = emit.resize(thread, wide);
    let add = |left, right| emit.binary(Op::Add, left, right);
    let multiply = |left, right| emit.binary(Op::Mul, left, right);
    let in_team = |start, end| Range { first: add(start, thread), end, stride: threads, rank: thread, threads };
    if let Some(spread) = plan.spreads() {
        let share = multiply(threads, module.i64(if plan.batches() { BATCH } else { 1 }));
        let teams = spread.working_teams(emit, emit.binary(Op::Sub, end, lesser(emit, start, end)), share);
        let (team, teams) = (emit.resize(team_id(emit), wide), emit.resize(teams, wide));
        let end = emit.select(emit.compare(IntPredicate::ULT, team, teams), end, start);
        let rank = add(thread, multiply(team, threads));
        return Range { first: add(start, rank), end, stride: multiply(teams, threads), rank, threads };
    }
    if plan.fused().is_none() {
        return in_team(start, end);
    }
    let (team, mut teams, mut end) = (team_id(emit), team_count(emit), end);
    if !plan.bins.is_empty() {
        teams = held::working_teams(emit);
        end = emit.select(emit.compare(IntPredicate::ULT, team, teams), end, start);
    }
    let (team, teams) = (emit.resize(team, wide), emit.resize(teams, wide));
    if plan.distribution == Distribution::GridStride {
        let rank = add(thread, multiply(team, threads));
        return Range { first: add(start, rank), end, stride: multiply(teams, threads), rank, threads };
    }
    let length = emit.binary(Op::Sub, end, lesser(emit, start, end));
    if plan.distribution == Distribution::Sweep {
        let share = sweep::share(emit, emit.resize(length, narrow), [team, teams], [thread, threads]);
        return Range { stride: share.stride, first: add(start, share.first), ..in_team(start, add(start, share.end)) };
    }

    // Chunks are multiples of the block, which unlike the team has the same size everywhere.
    let block = emit.resize(block_size(emit), wide);
    let chunk = multiply(block, divide_up(emit, length, multiply(teams, block)));
    let start = add(start, multiply(team, chunk));
    let end = lesser(emit, end, add(start, chunk));
    if plan.distribution == Distribution::ChunkForTeam {
        return in_team(start, end);
    }
    let run = divide_up(emit, chunk, threads);
    let first = add(start, multiply(thread, run));
    Range { first, end: lesser(emit, end, add(first, run)), stride: module.i64(1), rank: thread, threads }
}

/// An `int` loop counts in an `unsigned`. That has room for a step past the end, and saves registers and conversions.
fn count_type<'c>(module: &Module<'c>, plan: &LoopPlan<'c>) -> Type<'c> {
    let own = plan.work.counter.allocated_type().expect("a stack variable");
    if plan.work.init.signed || !plan.batches() { own } else { module.int_type(64).into() }
}

/// A position or a step in the type of the count. A 32-bit loop cannot tell a value beyond its range from that bound.
fn to_count<'c>(emit: &Emitter<'_, 'c>, plan: &LoopPlan<'c>, count: Value<'c>, value: Value<'c>) -> Value<'c> {
    let (module, ty) = (emit.module, count.allocated_type().expect("a stack variable"));
    if value.ty() == Some(ty) {
        return value;
    }
    let value = emit.select(emit.compare(IntPredicate::SLT, value, module.i64(0)), module.i64(0), value);
    emit.resize(lesser(emit, value, module.i64(if plan.work.init.signed { INT_RANGE } else { u32::MAX.into() })), ty)
}

fn lesser<'c>(emit: &Emitter<'_, 'c>, a: Value<'c>, b: Value<'c>) -> Value<'c> {
    emit.select(emit.compare(IntPredicate::SLT, a, b), a, b)
}

/// Runs batches of `body` for as long as they fit. Returns the branch that closes the loop.
fn emit_loop<'c>(
    emit: &Emitter<'_, 'c>,
    (plan, held): (&LoopPlan<'c>, &Held<'c>),
    body: &[Block<'c>],
    range: &Range<'c>,
    next: Value<'c>,
    batch: &Batch<'c>,
) -> Value<'c> {
    let work = &plan.work;
    let (module, narrow) = (emit.module, work.counter.allocated_type().expect("a stack variable"));
    let (done, run, test) = (emit.new_block(), emit.new_block(), emit.new_block());
    let (count, limit) = (next.allocated_type().expect("a stack variable"), to_count(emit, plan, next, batch.limit));
    // A batch runs only if all its strides but the last stay inside the loop.
    let step =
        emit.binary(Op::Mul, to_count(emit, plan, next, range.stride), emit.resize(module.i64(batch.size), count));
    emit.branch(test);
    emit.continue_in(test);
    let current = emit.load(count, next);
    let below = if current.bits() == Some(64) { IntPredicate::SLT } else { IntPredicate::ULT };
    emit.branch_if(emit.compare(below, current, limit), run, done);

    emit.continue_in(run);
    let first = emit.resize(emit.binary(Op::Add, current, emit.resize(batch.offset, count)), narrow);
    let iteration = |index: Value<'c>| {
        let distance = emit.resize(emit.binary(Op::Mul, batch.gap, index), narrow);
        run_iteration(emit, work, body, emit.add_exactly(first, distance, work.init.signed));
        held.end_iteration(emit, index);
    };
    // LLVM unrolls the loop within a batch if the optimised body is small enough for that to pay.
    if batch.size == 1 {
        iteration(module.i64(0));
    } else {
        emit.repeat(batch.size, iteration);
    }
    held.end_batch(emit, batch.size);
    let step = if current.bits() == Some(32) && !work.init.signed {
        let rest = emit.binary(Op::Sub, limit, current);
        emit.select(emit.compare(IntPredicate::ULT, step, rest), step, rest)
    } else {
        step
    };
    emit.store(emit.binary(Op::Add, current, step), next);
    let latch = emit.branch(test);
    emit.continue_in(done);
    latch
}

/// Goes through `body`, which is the loop's or a copy of that, with this value of the counter.
pub fn run_iteration<'c>(emit: &Emitter<'_, 'c>, work: &StaticLoop<'c>, body: &[Block<'c>], counter: Value<'c>) {
    emit.store(counter, work.counter);
    emit.branch(body[0]);
    let step = emit.new_block();
    for end in body.iter().filter_map(|block| block.terminator()) {
        end.replace_operand(work.step.value(), step.value());
    }
    emit.continue_in(step);
}

/// Starts the region once, for the whole iteration space, where clang starts it for every chunk.
fn run_region_once<'c>(module: &Module<'c>, fusion: &Fusion<'c>) {
    let distribute = &fusion.distribute;
    let emit = open_after(module, distribute.init.call);
    emit.branch(distribute.body[0]);
    let exit = distribute.fini.block().expect("a call in a block");
    for end in distribute.body.iter().filter_map(|block| block.terminator()) {
        end.replace_operand(distribute.step.value(), exit.value());
    }
    emit.function().remove_unreachable_blocks();
    distribute.init.call.erase();
    distribute.fini.erase();
}
