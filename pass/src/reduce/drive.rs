//! Rewrites the control of a tuned loop. The user's body stays as it is.
//!
//! ```text
//! while (next + (size - 1) * stride < end)                    // for each size of batch: with no exit between
//!   for (k = 0; k < size; k++) BODY(next), next += stride;    // the iterations, their loads can all be in flight
//! while (next < end) BODY(next), next += stride;
//! ```
//!
//! Each thread runs its iterations in their original order. The count is kept in 64 bits, so it cannot overflow.

use inkwell::IntPredicate;

use super::tune::{Fusion, Tuning};
use crate::device::{block_size, team_count, team_id, thread_id};
use crate::ir::{Block, BlockExt, Emitter, FunctionExt, Op, Unit, Value, clone_blocks};
use crate::openmp::loops::StaticLoop;
use crate::openmp::region::FIRST_CAPTURE;

/// Smaller batches follow the largest, so that what is left over also takes few round trips to memory.
pub const BATCHES: [u64; 2] = [8, 3];

/// A thread's iterations.
struct Range<'c> {
    first: Value<'c>,
    end: Value<'c>,
    stride: Value<'c>,
}

pub fn apply<'c>(unit: &Unit<'c>, tuning: &Tuning<'c>) {
    let (work, fusion) = (&tuning.work, tuning.fused());
    if fusion.is_none() && !tuning.batch {
        return;
    }
    let emit = open_after(unit, work.init);
    let range = thread_range(&emit, work, fusion);
    let next = Emitter::at_entry(unit, emit.function()).alloca(unit.int_type(64), 8);
    emit.store(range.first, next);
    for size in BATCHES.into_iter().filter(|_| tuning.batch) {
        // Unrolling the loop over batches as well would cost registers and gain nothing.
        emit_loop(&emit, work, &clone_blocks(&work.body), &range, next, size).keep_loop_rolled();
    }
    let latch = emit_loop(&emit, work, &work.body, &range, next, 1);
    if tuning.batch {
        latch.keep_loop_rolled();
    }
    emit.branch(work.fini.block().expect("a call in a block"));
    emit.function().remove_unreachable_blocks();

    if let Some(fusion) = fusion {
        run_region_once(unit, fusion);
        if fusion.whole_block {
            work.init.erase();
            work.fini.erase();
        }
    }
}

/// Cuts off what follows an instruction, and emits there.
fn open_after<'u, 'c>(unit: &'u Unit<'c>, instruction: Value<'c>) -> Emitter<'u, 'c> {
    let block = instruction.block().expect("an instruction");
    instruction.next().expect("not a terminator").split_block();
    block.terminator().expect("the branch that splitting adds").erase();
    let emit = Emitter::at_end(unit, block);
    emit.locate_at(instruction);
    emit
}

fn thread_range<'c>(after_init: &Emitter<'_, 'c>, work: &StaticLoop<'c>, fusion: Option<&Fusion>) -> Range<'c> {
    let unit = after_init.unit;
    let (narrow, wide) = (work.counter.allocated_type().expect("a stack variable"), unit.int_type(64).into());
    let emit = Emitter::before(unit, work.init);
    let (lower, upper) = (emit.load(narrow, work.lower), emit.load(narrow, work.upper));
    let widen = |value| if work.signed { emit.sign_extend(value, wide) } else { emit.resize(value, wide) };
    let one = emit.resize(unit.i64(1), narrow);
    let mut first = widen(lower);
    // An unsigned loop with no iterations has the largest number as its bound.
    let end = match work.signed {
        true => emit.binary(Op::Add, widen(upper), unit.i64(1)),
        false => widen(emit.binary(Op::Add, upper, one)),
    };

    let emit = after_init;
    let (thread, threads) = match fusion {
        Some(fusion) if fusion.whole_block => (thread_id(emit), block_size(emit)),
        _ => (emit.binary(Op::Sub, emit.load(narrow, work.lower), lower), emit.load(narrow, work.stride)),
    };
    let mut stride = emit.resize(threads, wide);
    first = emit.binary(Op::Add, first, emit.resize(thread, wide));
    if fusion.is_some() {
        first = emit.binary(Op::Add, first, emit.binary(Op::Mul, emit.resize(team_id(emit), wide), stride));
        stride = emit.binary(Op::Mul, emit.resize(team_count(emit), wide), stride);
    }
    Range { first, end, stride }
}

/// Runs `body` for `size` iterations at a time while that many are left. Returns the branch that closes the loop.
fn emit_loop<'c>(
    emit: &Emitter<'_, 'c>,
    work: &StaticLoop<'c>,
    body: &[Block<'c>],
    range: &Range<'c>,
    next: Value<'c>,
    size: u64,
) -> Value<'c> {
    let (unit, narrow) = (emit.unit, work.counter.allocated_type().expect("a stack variable"));
    let strides = |count: Value<'c>| emit.binary(Op::Mul, range.stride, count);
    let limit = emit.binary(Op::Sub, range.end, strides(unit.i64(size - 1)));
    let (done, batch, test) = (emit.new_block(), emit.new_block(), emit.new_block());
    emit.branch(test);
    emit.continue_in(test);
    let first = emit.load(unit.int_type(64), next);
    emit.branch_if(emit.compare(IntPredicate::SLT, first, limit), batch, done);

    emit.continue_in(batch);
    let iteration = |index: Value<'c>| {
        emit.store(emit.resize(emit.binary(Op::Add, first, strides(index)), narrow), work.counter);
        emit.branch(body[0]);
        let step = emit.new_block();
        body.iter()
            .filter_map(|block| block.terminator())
            .for_each(|end| end.replace_operand(work.step.value(), step.value()));
        emit.continue_in(step);
    };
    // LLVM unrolls the loop within a batch if the optimised body is small enough for that to pay.
    if size == 1 {
        iteration(unit.i64(0))
    } else {
        emit.repeat(size, iteration)
    }
    emit.store(emit.binary(Op::Add, first, strides(unit.i64(size))), next);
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
        let emit = Emitter::before(unit, region.call);
        let variable = |value| {
            let address = Emitter::at_entry(unit, emit.function()).alloca(unit.int_type(32), 4);
            emit.store(value, address);
            address
        };
        let mut arguments = vec![variable(thread_id(&emit)), variable(unit.i32(0))];
        for (&capture, parameter) in region.captures().iter().zip(&region.outlined.parameters()[FIRST_CAPTURE..]) {
            arguments.push(if parameter.is_pointer() {
                capture
            } else {
                emit.cast(Op::PtrToInt, capture, unit.int_type(64))
            });
        }
        emit.call(region.outlined, &arguments);
        region.call.erase();
    }
}
