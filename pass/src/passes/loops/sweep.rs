//! Finds a thread's iterations under [`Distribution::Sweep`](super::plan::Distribution).
//!
//! A thread may have one short iteration, which this must not outweigh. So it has no division, and keeps to 32 bits
//! where it can.

use llvm::{Emitter, IntPredicate, Op, Value};

/// Up to 2 to this power iterations for each thread, a team has one chunk. With more, the teams' work could be unequal.
const MOST_ROUNDS_LOG: u64 = 3;

/// Counted from the loop's start, in 64 bits.
pub struct Share<'c> {
    pub first: Value<'c>,
    pub end: Value<'c>,
    pub stride: Value<'c>,
}

/// `length` is unsigned, and has the counter's type. The others have 64 bits.
pub fn share<'c>(
    emit: &Emitter<'_, 'c>,
    length: Value<'c>,
    [team, teams]: [Value<'c>; 2],
    [thread, threads]: [Value<'c>; 2],
) -> Share<'c> {
    let (module, own) = (emit.module, length.ty().expect("a number"));
    let [word, wide] = [32, 64].map(|bits| module.int_type(bits).into());
    let is_below = |left, right| emit.compare(IntPredicate::ULT, left, right);
    let (all, grid) = (emit.resize(length, wide), emit.binary(Op::Mul, teams, threads));
    let within = |position| emit.resize(emit.unsigned_min(position, all), own);
    let start = |chunk| emit.binary(Op::Add, emit.binary(Op::Mul, team, chunk), thread);

    // With one round, the two ways are the same.
    let across_grid = [within(start(threads)), length, within(grid)];
    let most = emit.unsigned_min(emit.binary(Op::Shl, grid, module.i64(MOST_ROUNDS_LOG)), module.i64(u32::MAX.into()));
    let has_chunks = emit.binary(Op::And, is_below(grid, all), emit.compare(IntPredicate::ULE, all, most));
    let (tested, chunked, joined) = (emit.block(), emit.new_block(), emit.new_block());
    emit.branch_if(has_chunks, chunked, joined);

    emit.continue_in(chunked);
    let rounds = rounds(emit, emit.resize(length, word), emit.resize(grid, word));
    let chunk = emit.resize(emit.binary(Op::Mul, rounds, emit.resize(threads, word)), wide);
    let first = start(chunk);
    let in_chunk = [within(first), within(emit.binary(Op::Add, first, chunk)), emit.resize(threads, own)];
    emit.branch(joined);

    emit.continue_in(joined);
    let either = [0, 1, 2].map(|at| emit.phi(own, &[(across_grid[at], tested), (in_chunk[at], chunked)]));
    let [first, end, stride] = either.map(|value| emit.resize(value, wide));
    Share { first, end, stride }
}

/// `length / grid` rounded up, by long division for the few bits that the quotient has.
fn rounds<'c>(emit: &Emitter<'_, 'c>, length: Value<'c>, grid: Value<'c>) -> Value<'c> {
    let number = |value| emit.module.i32(value);
    let (mut rest, mut rounds) = (emit.binary(Op::Sub, length, number(1)), number(1));
    for bit in (0..MOST_ROUNDS_LOG).rev() {
        let is_clear = emit.compare(IntPredicate::ULT, emit.binary(Op::LShr, rest, number(bit)), grid);
        rest = emit.select(is_clear, rest, emit.binary(Op::Sub, rest, emit.binary(Op::Shl, grid, number(bit))));
        rounds = emit.binary(Op::Add, rounds, emit.select(is_clear, number(0), number(1 << bit)));
    }
    rounds
}
