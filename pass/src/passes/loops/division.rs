//! Divides with no 64-bit division. That is a call in relocatable code, and in a kernel with any call ptxas spends two more
//! instructions on each load and store.

use llvm::{Emitter, IntPredicate, Op, Value};

fn intrinsic<'c>(emit: &Emitter<'_, 'c>, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
    emit.call_named(&format!("llvm.{name}"), Some(emit.module.int_type(64).into()), arguments)
}

fn leading_zeros<'c>(emit: &Emitter<'_, 'c>, value: Value<'c>) -> Value<'c> {
    intrinsic(emit, "ctlz.i64", &[value, emit.module.int_type(1).const_zero().into()])
}

/// LLVM would see through a 128-bit product, and may then make a 128-bit division of it, which NVPTX lacks.
pub fn high_product<'c>(emit: &Emitter<'_, 'c>, left: Value<'c>, right: Value<'c>) -> Value<'c> {
    let name = if left.bits() == Some(32) { "llvm.nvvm.mulhi.ui" } else { "llvm.nvvm.mulhi.ull" };
    emit.call_named(name, left.ty(), &[left, right])
}

/// The operands must fit 32 bits.
fn divide_short<'c>(emit: &Emitter<'_, 'c>, total: Value<'c>, parts: Value<'c>) -> Value<'c> {
    let [short, long] = [32, 64].map(|bits| emit.module.int_type(bits).into());
    emit.resize(emit.binary(Op::UDiv, emit.resize(total, short), emit.resize(parts, short)), long)
}

/// At least 1 and at least `total / parts`. It is the least such number up to a total of 2^32, and close to it beyond.
pub fn divide_up<'c>(emit: &Emitter<'_, 'c>, total: Value<'c>, parts: Value<'c>) -> Value<'c> {
    let number = |value| emit.module.i64(value);
    let last = intrinsic(emit, "usub.sat.i64", &[total, number(1)]);
    let excess = intrinsic(emit, "usub.sat.i64", &[number(32), leading_zeros(emit, last)]);
    let parts = intrinsic(emit, "umin.i64", &[parts, number(u32::MAX.into())]);
    let quotient = divide_short(emit, emit.binary(Op::LShr, last, excess), parts);
    emit.binary(Op::Shl, emit.binary(Op::Add, quotient, number(1)), excess)
}

/// `u64::MAX / count`, for a count from 1 to `i64::MAX`. It has no branch, so LLVM can move it out of a loop.
pub fn reciprocal<'c>(emit: &Emitter<'_, 'c>, count: Value<'c>) -> Value<'c> {
    let (number, zeros) = (|value| emit.module.i64(value), leading_zeros(emit, count));
    let top = emit.binary(Op::LShr, emit.binary(Op::Shl, count, zeros), number(48));
    let guess = divide_short(emit, number(u32::MAX.into()), emit.binary(Op::Add, top, number(1)));
    let guess = emit.binary(Op::LShr, emit.binary(Op::Shl, guess, number(47)), emit.binary(Op::Sub, number(63), zeros));
    let remainder = |guess| emit.binary(Op::Sub, number(u64::MAX), emit.binary(Op::Mul, guess, count));
    // The guess is low, with 14 right bits. Each of Newton's steps doubles those, but for rounding.
    let close = (0..3).fold(guess, |guess, _| emit.binary(Op::Add, guess, high_product(emit, guess, remainder(guess))));
    let step_up = |guess| {
        let is_low = emit.compare(IntPredicate::UGE, remainder(guess), count);
        emit.binary(Op::Add, guess, emit.resize(is_low, emit.module.int_type(64).into()))
    };
    step_up(step_up(close))
}
