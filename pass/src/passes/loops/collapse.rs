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

use llvm::{Block, BlockExt, Emitter, FunctionExt, IntPredicate, Module, Op, Value};

use super::division::{high_product, reciprocal};
use crate::analysis::{SECTIONS_MARKER, is_marker, loaded_from};
use crate::openmp::Runtime;
use crate::openmp::runtime_use::user_callees;

/// A body of more instructions than this before optimisation, with all that it calls, hides the cost of its indices.
const MAX_COPIED_BODY: usize = 2000;

/// Whether a second copy of the body pays, in which the indices take 32-bit arithmetic.
pub fn is_worth_copying(body: &[Block]) -> bool {
    let code: Vec<_> = body.iter().flat_map(|block| block.instructions()).collect();
    let callees = user_callees(code.iter().filter_map(|call| call.callee()));
    let called = callees.functions().flat_map(FunctionExt::instructions);
    !code.iter().any(|&call| call.calls(SECTIONS_MARKER) || Runtime::Parallel.is_called_by(call))
        && code.into_iter().chain(called).filter(|&at| !is_marker(at)).nth(MAX_COPIED_BODY).is_none()
}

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

/// Multiplies by the reciprocal instead, which LLVM computes once before the loop. The counter must fit a signed number of
/// this many bits, which are 32 or 64.
pub fn replace<'c>(module: &Module<'c>, division: Value<'c>, bits: u32) {
    let &[rest, count] = &division.operands()[..] else { unreachable!("a division") };
    let emit = Emitter::before(module, division);
    let [long, single] = [64, bits].map(|bits| module.int_type(bits).into());
    let most = module.i64(u64::MAX >> (64 - bits));
    let count = emit.resize(emit.call_named("llvm.umin.i64", Some(long), &[count, most]), single);
    // A division can leave its loop only if the divisor is certainly not 0.
    let count =
        emit.call_named(&format!("llvm.umax.i{bits}"), Some(single), &[count, emit.resize(module.i64(1), single)]);
    let rest = emit.resize(rest, single);
    let inverse =
        if bits == 64 { reciprocal(&emit, count) } else { emit.binary(Op::UDiv, emit.resize(most, single), count) };
    let estimate = high_product(&emit, rest, inverse);
    // The reciprocal is at most 1 below 2^bits / count, so the estimate is short by at most 1.
    let remainder = emit.binary(Op::Sub, rest, emit.binary(Op::Mul, estimate, count));
    let is_short = emit.resize(emit.compare(IntPredicate::UGE, remainder, count), single);
    division.replace_uses_with(emit.resize(emit.binary(Op::Add, estimate, is_short), long));
    division.erase();
}
