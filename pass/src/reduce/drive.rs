//! Rewrites the control of a tuned loop. The user's body stays as it is.
//!
//! ```text
//! while (next + (size - 1) * stride < end)                    // for each size of batch: with no exit between
//!   for (k = 0; k < size; k++) BODY(next), next += stride;    // the iterations, their loads can all be in flight
//! while (next < end) BODY(next), next += stride;
//! ```
//!
//! Each thread runs its iterations in ascending order. The count is kept in 64 bits, so it cannot overflow.

use inkwell::IntPredicate;

use super::tune::{Fusion, Tuning};
use crate::device::{block_size, team_count, team_id, thread_id};
use crate::ir::{Block, BlockExt, Emitter, FunctionExt, Op, Unit, Value, clone_blocks};
use crate::openmp::loops::StaticLoop;
use crate::sequential::direct::call_region;

pub const BATCH: u64 = 8;
/// Smaller batches follow, so that what is left over also takes few round trips to memory.
const SMALL_BATCH: u64 = 3;
const WARP: u64 = 32;

/// A thread's iterations, were they dealt out one at a time.
struct Range<'c> {
    first: Value<'c>,
    end: Value<'c>,
    stride: Value<'c>,
    /// The thread's place among all that share the loop, and how many its team has.
    rank: Value<'c>,
    threads: Value<'c>,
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
        let limit = emit.binary(Op::Sub, self.end, emit.binary(Op::Mul, self.stride, emit.unit.i64(size - 1)));
        Batch { size, limit, offset: emit.unit.i64(0), gap: self.stride }
    }

    /// The same iterations, for all threads together, as a strided batch. A constant gap needs one address an array.
    fn tiled(&self, emit: &Emitter<'_, 'c>) -> Batch<'c> {
        let (unit, strided) = (emit.unit, self.strided(emit, BATCH + 1));
        let limit = emit.binary(Op::Add, strided.limit, emit.binary(Op::Add, self.rank, unit.i64(1)));
        let whole_warps =
            emit.compare(IntPredicate::EQ, emit.binary(Op::And, self.threads, unit.i64(WARP - 1)), unit.i64(0));
        let offset = emit.binary(Op::Mul, emit.binary(Op::And, self.rank, unit.i64(!(WARP - 1))), unit.i64(BATCH - 1));
        Batch { size: BATCH, limit: emit.select(whole_warps, limit, self.first), offset, gap: unit.i64(WARP) }
    }
}

pub fn apply<'c>(unit: &Unit<'c>, tuning: &Tuning<'c>) {
    let (work, fusion) = (&tuning.work, tuning.fused());
    if fusion.is_none() && !tuning.batch {
        return;
    }
    let emit = open_after(unit, work.init);
    let range = thread_range(&emit, tuning);
    let next = Emitter::at_entry(unit, emit.function()).alloca(unit.int_type(64), 8);
    emit.store(range.first, next);
    if tuning.batch {
        let large = if tuning.tile { range.tiled(&emit) } else { range.strided(&emit, BATCH) };
        for batch in [large, range.strided(&emit, SMALL_BATCH)] {
            // Unrolling the loop over batches as well would cost registers and gain nothing.
            emit_loop(&emit, work, &clone_blocks(&work.body), &range, next, &batch).keep_loop_rolled();
        }
    }
    let latch = emit_loop(&emit, work, &work.body, &range, next, &range.strided(&emit, 1));
    if tuning.batch {
        latch.keep_loop_rolled();
    }
    emit.branch(work.fini.block().expect("a call in a block"));
    emit.function().remove_unreachable_blocks();

    if tuning.whole_block() {
        work.init.erase();
        work.fini.erase();
    }
    if let Some(fusion) = fusion {
        run_region_once(unit, fusion);
    }
}

fn open_after<'u, 'c>(unit: &'u Unit<'c>, instruction: Value<'c>) -> Emitter<'u, 'c> {
    Emitter::open_before(unit, instruction.next().expect("not a terminator"))
}

fn thread_range<'c>(after_init: &Emitter<'_, 'c>, tuning: &Tuning<'c>) -> Range<'c> {
    let (unit, work) = (after_init.unit, &tuning.work);
    let (narrow, wide) = (work.counter.allocated_type().expect("a stack variable"), unit.int_type(64).into());
    let emit = Emitter::before(unit, work.init);
    let (lower, upper) = (emit.load(narrow, work.lower), emit.load(narrow, work.upper));
    let widen = |value| if work.signed { emit.sign_extend(value, wide) } else { emit.resize(value, wide) };
    let one = emit.resize(unit.i64(1), narrow);
    let start = widen(lower);
    // An unsigned loop with no iterations has the largest number as its bound.
    let end = match work.signed {
        true => emit.binary(Op::Add, widen(upper), unit.i64(1)),
        false => widen(emit.binary(Op::Add, upper, one)),
    };

    let emit = after_init;
    let (thread, threads) = match tuning.whole_block() {
        true => (thread_id(emit), block_size(emit)),
        false => (emit.binary(Op::Sub, emit.load(narrow, work.lower), lower), emit.load(narrow, work.stride)),
    };
    let threads = emit.resize(threads, wide);
    let (mut rank, mut stride) = (emit.resize(thread, wide), threads);
    if tuning.fused().is_some() {
        rank = emit.binary(Op::Add, rank, emit.binary(Op::Mul, emit.resize(team_id(emit), wide), threads));
        stride = emit.binary(Op::Mul, emit.resize(team_count(emit), wide), threads);
    }
    Range { first: emit.binary(Op::Add, start, rank), end, stride, rank, threads }
}

/// Runs batches of `body` for as long as they fit. Returns the branch that closes the loop.
fn emit_loop<'c>(
    emit: &Emitter<'_, 'c>,
    work: &StaticLoop<'c>,
    body: &[Block<'c>],
    range: &Range<'c>,
    next: Value<'c>,
    batch: &Batch<'c>,
) -> Value<'c> {
    let (unit, narrow) = (emit.unit, work.counter.allocated_type().expect("a stack variable"));
    let (done, run, test) = (emit.new_block(), emit.new_block(), emit.new_block());
    emit.branch(test);
    emit.continue_in(test);
    let current = emit.load(unit.int_type(64), next);
    emit.branch_if(emit.compare(IntPredicate::SLT, current, batch.limit), run, done);

    emit.continue_in(run);
    let first = emit.resize(emit.binary(Op::Add, current, batch.offset), narrow);
    let iteration = |index: Value<'c>| {
        let distance = emit.resize(emit.binary(Op::Mul, batch.gap, index), narrow);
        emit.store(emit.add_exactly(first, distance, work.signed), work.counter);
        emit.branch(body[0]);
        let step = emit.new_block();
        body.iter()
            .filter_map(|block| block.terminator())
            .for_each(|end| end.replace_operand(work.step.value(), step.value()));
        emit.continue_in(step);
    };
    // LLVM unrolls the loop within a batch if the optimised body is small enough for that to pay.
    if batch.size == 1 {
        iteration(unit.i64(0))
    } else {
        emit.repeat(batch.size, iteration)
    }
    emit.store(emit.binary(Op::Add, current, emit.binary(Op::Mul, range.stride, unit.i64(batch.size))), next);
    let latch = emit.branch(test);
    emit.continue_in(done);
    latch
}

/// Starts the region once, for the whole iteration space, where clang starts it for every chunk.
fn run_region_once<'c>(unit: &Unit<'c>, fusion: &Fusion<'c>) {
    let Fusion { distribute, region, .. } = fusion;
    let emit = open_after(unit, distribute.init);
    emit.branch(distribute.body[0]);
    let exit = distribute.fini.block().expect("a call in a block");
    for end in distribute.body.iter().filter_map(|block| block.terminator()) {
        end.replace_operand(distribute.step.value(), exit.value());
    }
    emit.function().remove_unreachable_blocks();
    distribute.init.erase();
    distribute.fini.erase();

    if fusion.direct {
        call_region(&Emitter::before(unit, region.call), region, &region.captures());
        region.call.erase();
    }
}
