//! A stretch of clang's code, such as one combiner or one assignment, that can be copied into a helper function.

use std::iter::successors;

use itertools::Itertools;
use llvm::{BlockExt, Op, Value};

use crate::analysis::{is_marker, reachable};

/// The instructions from a first one up to, but without, an `end` that every path leads to.
pub struct Fragment<'c> {
    pub instructions: Vec<Value<'c>>,
    pub end: Value<'c>,
}

/// An instruction and the rest of its block.
pub fn rest_of_block(first: Value) -> impl Iterator<Item = Value> {
    successors(Some(first), |instruction| instruction.next())
}

impl<'c> Fragment<'c> {
    pub fn between(first: Value<'c>, end: Value<'c>) -> Option<Self> {
        let (head, tail) = (first.block()?, end.block()?);
        let mut instructions: Vec<_> = rest_of_block(first).take_while(|&next| next != end).collect();
        if head != tail {
            let middle = reachable(&head.successors(), |block| block == tail);
            if middle.contains(&head) {
                return None;
            }
            instructions.extend(middle.into_iter().flat_map(BlockExt::instructions));
            instructions.extend(tail.instructions().into_iter().take_while(|&next| next != end));
        }
        let returns = instructions.iter().any(|instruction| instruction.is(Op::Return));
        (!returns).then_some(Self { instructions, end })
    }

    /// Whether this is a stack variable that only the fragment uses.
    pub fn is_temporary(&self, value: Value<'c>) -> bool {
        value.is(Op::Alloca) && value.users().into_iter().all(|user| self.instructions.contains(&user))
    }

    /// What the fragment takes from the code around it, which includes the addresses of global variables.
    pub fn inputs(&self) -> Vec<Value<'c>> {
        let is_input = |value: &Value<'c>| {
            let is_code = value.as_function().is_some() || value.as_block().is_some();
            let is_literal = value.is_constant() && (!value.is_pointer() || value.is_null());
            !is_code && !is_literal && !self.instructions.contains(value) && !self.is_temporary(*value)
        };
        let operands = |instruction: &Value<'c>| match instruction.as_call() {
            _ if is_marker(*instruction) => Vec::new(),
            Some(_) => instruction.arguments(),
            None => instruction.operands(),
        };

        self.instructions.iter().flat_map(operands).filter(is_input).unique().collect()
    }
}
