//! The GPU's code for the built-in operators.

use llvm::{AtomicRMWBinOp, Emitter, Module, Op, Type, Value};

use crate::analysis::{Extremum, Order};
use crate::diagnostics::{Reason, Switch, require};
use crate::openmp::accumulation::Operator;

pub const NO_ATOMIC: Reason = "its operator is not +, -, &, |, ^, min or max";

/// The atomic operation that applies an operator to an integer.
pub fn atomic_for<'c>(module: &Module<'c>, operator: Operator, element: Type<'c>) -> Result<AtomicRMWBinOp, Reason> {
    require(matches!(module.size_of(element), 4 | 8), "the GPU has no atomics for elements of its size")?;
    let selects = Switch::ShareExtrema.is_on();
    Ok(match operator {
        Operator::Arithmetic(Op::Add) => AtomicRMWBinOp::Add,
        Operator::Arithmetic(Op::Sub) => AtomicRMWBinOp::Sub,
        Operator::Arithmetic(Op::And) => AtomicRMWBinOp::And,
        Operator::Arithmetic(Op::Or) => AtomicRMWBinOp::Or,
        Operator::Arithmetic(Op::Xor) => AtomicRMWBinOp::Xor,
        Operator::Selecting(Extremum { greatest, order: Order::Signed }) if selects => {
            if greatest {
                AtomicRMWBinOp::Max
            } else {
                AtomicRMWBinOp::Min
            }
        }
        Operator::Selecting(Extremum { greatest, order: Order::Unsigned }) if selects => {
            if greatest {
                AtomicRMWBinOp::UMax
            } else {
                AtomicRMWBinOp::UMin
            }
        }
        _ => return Err(NO_ATOMIC),
    })
}

/// Combines two floating-point numbers. A minimum or maximum passes over a NaN.
pub fn combine<'c>(emit: &Emitter<'_, 'c>, operator: Operator, left: Value<'c>, right: Value<'c>) -> Value<'c> {
    match operator {
        Operator::Arithmetic(op) => emit.binary(op, left, right),
        Operator::Selecting(keeps) => {
            let name = if keeps.greatest { "llvm.maxnum" } else { "llvm.minnum" };
            emit.call(emit.module.intrinsic(name, &[left.basic().get_type()]), &[left, right])
        }
    }
}
