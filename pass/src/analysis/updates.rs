//! Recognises a statement that applies an arithmetic or bitwise operator to a variable and does nothing else with it.
//!
//! ```text
//! %old = load %address
//! %new = add %old, %operand      ; perhaps in a wider type, or as the addend of llvm.fmuladd
//! store %new, %address
//! ```

use std::iter::successors;

use llvm::{Block, FunctionExt, Op, Value};

use super::{as_store, is_marker, loaded_from};

/// The depth to which calls within an expression are read.
const MAX_CALLS: u32 = 3;

pub struct Update<'c> {
    pub store: Value<'c>,
    pub op: Op,
    /// For a fused multiplication and addition, the first factor.
    pub operand: Value<'c>,
    /// The instructions from the stored value back to the load.
    pub chain: Vec<Value<'c>>,
}

/// The instructions of the block before this one, back to the last that may write memory.
pub fn quiet_before(instruction: Value) -> Vec<Value> {
    let earlier = successors(instruction.previous(), |at| at.previous());
    earlier.take_while(|&at| !at.is(Op::Phi) && (!at.may_write_memory() || is_marker(at))).collect()
}

/// The same, but past the temporaries and the calls of an expression that change nothing which its other parts can read.
pub fn undisturbed_before(instruction: Value) -> Vec<Value> {
    let fills_temporary =
        |store: Value| as_store(store).is_some_and(|(_, to)| is_read_once(to, store.block().expect("an instruction")));
    let earlier = successors(instruction.previous(), |at| at.previous());
    earlier.take_while(|&at| !at.is(Op::Phi) && (keeps_memory(at, MAX_CALLS) || fills_temporary(at))).collect()
}

/// Whether a stack variable is only assigned, and lent to calls like `std::max`, of which this block has one at most.
fn is_read_once<'c>(variable: Value<'c>, block: Block<'c>) -> bool {
    let mut readers = variable.users();
    readers.retain(|&user| !is_marker(user) && as_store(user).is_none_or(|(value, _)| value == variable));
    let borrows = |&call: &Value<'c>| {
        call.as_call().is_some()
            && keeps_memory(call, MAX_CALLS)
            && call.only_user().is_some_and(|user| user.is(Op::Load) && call.next() == Some(user))
    };
    variable.is(Op::Alloca)
        && readers.iter().all(borrows)
        && readers.iter().filter(|call| call.block() == Some(block)).count() <= 1
}

/// Whether an instruction writes nothing, or is a call that writes only its callees' own variables.
fn keeps_memory(instruction: Value, calls: u32) -> bool {
    let is_own = |at: Value| as_store(at).is_some_and(|(_, to)| to.is(Op::Alloca));
    let is_math = || {
        instruction.callee_name().starts_with("__nv_") && !instruction.arguments().into_iter().any(Value::is_pointer)
    };
    let callee = instruction.callee().filter(|callee| calls > 0 && callee.has_final_body());
    !instruction.may_write_memory()
        || is_marker(instruction)
        || is_math()
        || callee
            .is_some_and(|callee| callee.instructions().into_iter().all(|at| is_own(at) || keeps_memory(at, calls - 1)))
}

/// Whether two expressions compute the same value, if nothing is written while they are evaluated.
pub fn same_expression<'c>(a: Value<'c>, b: Value<'c>, quiet: &[Value<'c>]) -> bool {
    a == b
        || (quiet.contains(&a)
            && quiet.contains(&b)
            && a.same_operation(b)
            && a.operands().into_iter().zip(b.operands()).all(|(a, b)| same_expression(a, b, quiet)))
}

impl<'c> Update<'c> {
    pub fn recognise(store: Value<'c>) -> Option<Self> {
        let ((value, address), quiet) = (as_store(store)?, quiet_before(store));
        let inner = |value: Value<'c>, casts: &[Op]| value.operand(0).filter(|_| casts.iter().any(|&op| value.is(op)));
        // Arithmetic in a wider type gives the same low bits, or rounds once more.
        let mut chain = vec![value];
        chain.extend(inner(value, &[Op::Trunc, Op::FPTrunc]));
        let operation = *chain.last()?;
        // Where the variable and the other operand can be.
        let (op, places): (_, &[(usize, usize)]) = match operation.op()? {
            op @ (Op::Sub | Op::FSub) => (op, &[(0, 1)]),
            op @ (Op::Add | Op::FAdd | Op::Mul | Op::FMul | Op::And | Op::Or | Op::Xor) => (op, &[(0, 1), (1, 0)]),
            _ if operation.callee_name().starts_with("llvm.fmuladd.") => (Op::FAdd, &[(2, 0)]),
            _ => return None,
        };
        places.iter().find_map(|&(own, other)| {
            let mut chain = [&chain[..], &[operation.operand(own)?]].concat();
            chain.extend(inner(*chain.last()?, &[Op::SExt, Op::ZExt, Op::FPExt]));
            let load = *chain.last()?;
            let is_used_once = |link: &Value<'c>| {
                matches!(link.users()[..], [user] if user.operands().iter().filter(|&used| used == link).count() == 1)
            };
            let fits = chain.iter().all(|link| quiet.contains(link) && is_used_once(link))
                && load.ty() == value.ty()
                && same_expression(loaded_from(load)?, address, &quiet);
            fits.then_some(Self { store, op, operand: operation.operand(other)?, chain })
        })
    }

    /// Whether this does to a copy what a reduction with this operator does to combine two.
    pub fn applies(&self, operator: Op) -> bool {
        self.op == operator || matches!((self.op, operator), (Op::Sub, Op::Add) | (Op::FSub, Op::FAdd))
    }

    /// Its load and its store.
    pub fn accesses(&self) -> [Value<'c>; 2] {
        [*self.chain.last().expect("a load"), self.store]
    }
}
