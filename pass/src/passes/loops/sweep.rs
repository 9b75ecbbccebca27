//! Finds a thread's iterations under [`Distribution::Sweep`](super::plan::Distribution).
//!
//! A thread may have one short iteration, which this must not outweigh. So it has no division, and keeps to the width of
//! the loop's counter.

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
    let own = length.ty().expect("a number");
    let narrow = |value| emit.resize(value, own);
    let widen = |value| emit.resize(value, emit.module.int_type(64).into());
    let number = |value| narrow(emit.module.i64(value));
    let is_below = |left, right| emit.compare(IntPredicate::ULT, left, right);
    let lesser = |left, right| emit.select(is_below(left, right), left, right);

    let grid = narrow(lesser(emit.binary(Op::Mul, teams, threads), widen(number(u64::MAX))));
    let mut rest = emit.binary(Op::Sub, length, number(1));
    let is_short = is_below(emit.binary(Op::LShr, rest, number(MOST_ROUNDS_LOG)), grid);
    // Long division, for the few bits that the quotient then has.
    let mut rounds = number(1);
    for bit in (0..MOST_ROUNDS_LOG).rev() {
        let is_clear = is_below(emit.binary(Op::LShr, rest, number(bit)), grid);
        rest = emit.select(is_clear, rest, emit.binary(Op::Sub, rest, emit.binary(Op::Shl, grid, number(bit))));
        rounds = emit.binary(Op::Add, rounds, emit.select(is_clear, number(0), number(1 << bit)));
    }
    let chunk = emit.binary(Op::Mul, emit.select(is_short, rounds, number(1)), narrow(threads));
    let first = narrow(lesser(emit.binary(Op::Add, emit.binary(Op::Mul, team, widen(chunk)), thread), widen(length)));
    let left = emit.binary(Op::Sub, length, first);
    let end = emit.select(is_short, emit.binary(Op::Add, first, lesser(left, chunk)), length);
    Share { first: widen(first), end: widen(end), stride: widen(emit.select(is_short, narrow(threads), grid)) }
}
