//! Recognises a store that combines something into the value that was there, so that a race on it can name the clause.

use super::emit::operand;
use llvm::{Op, Value};
use std::collections::HashSet;

/// OpenMP's name for the operator, if the store is `*p = *p op ...`, perhaps with a loop in between.
pub fn operator(store: Value) -> Option<&'static str> {
    const MOST_STEPS: usize = 256;
    let pointer = operand(store, 1);
    let (mut pending, mut seen) = (vec![(operand(store, 0), None)], HashSet::new());
    while let Some((value, so_far)) = pending.pop().filter(|_| seen.len() < MOST_STEPS) {
        if !seen.insert((value, so_far)) {
            continue;
        }
        match value.op() {
            Some(Op::Load) if so_far.is_some() && is_alike(operand(value, 0), pointer, 6) => return so_far,
            Some(Op::Phi | Op::Select | Op::Freeze | Op::Trunc | Op::ZExt | Op::SExt | Op::FPExt | Op::FPTrunc) => {
                pending.extend(value.operands().into_iter().map(|source| (source, so_far)));
            }
            _ => {
                if let Some((name, positions)) =
                    combination(value).filter(|(name, _)| so_far.is_none_or(|it| it == *name))
                {
                    pending.extend(positions.iter().map(|&position| (operand(value, position), Some(name))));
                }
            }
        }
    }
    None
}

/// Unoptimised code works out an address again for each use.
fn is_alike<'c>(a: Value<'c>, b: Value<'c>, depth: u32) -> bool {
    let (a, b) = (a.strip_casts(), b.strip_casts());
    let is_step = |value: Value| value.block().is_some() && !value.is(Op::Alloca);
    a == b
        || depth > 0
            && is_step(a)
            && is_step(b)
            && a.same_operation(b)
            && a.operands().into_iter().zip(b.operands()).all(|(a, b)| is_alike(a, b, depth - 1))
}

/// The operator, and the operands that may hold the running value.
fn combination(value: Value) -> Option<(&'static str, &'static [usize])> {
    const EITHER: &[usize] = &[0, 1];
    Some(match value.op()? {
        Op::Add | Op::FAdd => ("+", EITHER),
        Op::Sub | Op::FSub => ("+", &[0]),
        Op::Mul | Op::FMul => ("*", EITHER),
        Op::And => ("&", EITHER),
        Op::Or => ("|", EITHER),
        Op::Xor => ("^", EITHER),
        Op::Call => match *value.callee_name().split('.').filter(|word| *word != "nvvm").collect::<Vec<_>>() {
            ["llvm", "fma", ..] if value.arguments().len() == 3 => ("+", &[2]),
            ["llvm", "smin" | "umin" | "minnum" | "minimum" | "fmin", ..] => ("min", EITHER),
            ["llvm", "smax" | "umax" | "maxnum" | "maximum" | "fmax", ..] => ("max", EITHER),
            _ => return None,
        },
        _ => return None,
    })
}
