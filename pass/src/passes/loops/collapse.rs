//! Finds the indices of a `collapse` nest without dividing.
//!
//! Clang counts the nest in one 64-bit variable and divides that in every iteration. The GPU has no such instruction,
//! and the branches of the routine that stands in for it keep the loads of a batch from overlapping.
//!
//! ```text
//! %outer = sdiv i64 (load %counter), %inner_count
//! %inner = sub i64 (load %counter), (mul %outer, %inner_count)
//! ```

use std::iter::successors;

use llvm::{Block, BlockExt, Emitter, IntPredicate, Module, Op, Value};

use crate::analysis::loaded_from;

/// Clang's divisions by a trip count that is not a constant. Only its own code can read the counter.
pub fn divisions<'c>(body: &[Block<'c>], counter: Value<'c>) -> Vec<Value<'c>> {
    // The counter, less what the outer indices account for, is never negative.
    let is_rest = |value: Value<'c>| {
        let first = successors(Some(value), |value| value.when(Op::Sub)?.operand(0)).last();
        first.and_then(loaded_from) == Some(counter)
    };
    let divides_rest = |division: &Value<'c>| {
        matches!(division.op(), Some(Op::SDiv | Op::UDiv))
            && division.bits() == Some(64)
            && division.operand(0).is_some_and(is_rest)
            && division.operand(1).is_some_and(|count| !count.is_constant())
    };
    body[0].instructions().into_iter().filter(divides_rest).collect()
}

/// The counter must fit a signed number of this many bits, which are 32 or 64.
pub fn replace<'c>(module: &Module<'c>, division: Value<'c>, bits: u32) {
    division.replace_uses_with(multiplied(module, division, bits));
    division.erase();
}

/// Keeps the division for a loop whose counter needs more than 32 bits. A thread may have only a few iterations, and
/// those would not repay a long reciprocal.
pub fn replace_if_short<'c>(module: &Module<'c>, division: Value<'c>, is_short: Value<'c>) {
    let short = multiplied(module, division, 32);
    let emit = Emitter::open_before(module, division);
    let (before, slow, after) = (emit.block(), emit.new_block(), division.block().expect("an instruction"));
    emit.branch_if(is_short, after, slow);
    emit.continue_in(slow);
    let long = emit.replay(division);
    emit.branch(after);
    let ty = division.ty().expect("a quotient");
    division.replace_uses_with(Emitter::before(module, division).phi(ty, &[(short, before), (long, slow)]));
    division.erase();
}

/// Multiplies by the reciprocal instead, which LLVM computes once before the loop.
fn multiplied<'c>(module: &Module<'c>, division: Value<'c>, bits: u32) -> Value<'c> {
    let &[rest, count] = &division.operands()[..] else { unreachable!("a division") };
    let emit = Emitter::before(module, division);
    let [long, single] = [64, bits].map(|bits| module.int_type(bits).into());
    let most = module.i64(u64::MAX >> (64 - bits));
    let count = emit.resize(emit.call_named("llvm.umin.i64", Some(long), &[count, most]), single);
    // A division can leave its loop only if the divisor is certainly not 0.
    let count =
        emit.call_named(&format!("llvm.umax.i{bits}"), Some(single), &[count, emit.resize(module.i64(1), single)]);
    let (rest, reciprocal) = (emit.resize(rest, single), emit.binary(Op::UDiv, emit.resize(most, single), count));
    let estimate = if bits == 64 {
        // LLVM would see through a 128-bit product, and may then redo the division in 128 bits, which NVPTX lacks.
        emit.call_named("llvm.nvvm.mulhi.ull", Some(long), &[rest, reciprocal])
    } else {
        let product = emit.binary(Op::Mul, emit.resize(rest, long), emit.resize(reciprocal, long));
        emit.resize(emit.binary(Op::LShr, product, module.i64(bits.into())), single)
    };
    // The reciprocal is at most 1 below 2^bits / count, so the estimate is short by at most 1.
    let remainder = emit.binary(Op::Sub, rest, emit.binary(Op::Mul, estimate, count));
    let is_short = emit.resize(emit.compare(IntPredicate::UGE, remainder, count), single);
    emit.resize(emit.binary(Op::Add, estimate, is_short), long)
}
