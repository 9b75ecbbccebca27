//! The temporary array that clang makes for each variable, and the assignment of its last element to the original.
//!
//! For `for`, each thread allocates its own. For `parallel for`, the code around the region does and passes it in.

use std::collections::HashSet;

use llvm::{Block, BlockExt, Module, Op, Value};

use crate::analysis::{is_marker, only, reachable, source};
use crate::openmp::Runtime;
use crate::openmp::fragment::Fragment;
use crate::openmp::region::{FIRST_CAPTURE, Region};

pub struct Buffer<'c> {
    /// An alloca or a call of `__kmpc_alloc_shared`.
    pub allocation: Value<'c>,
    /// The store that hands the buffer to a parallel region.
    pub capture: Option<Value<'c>>,
    pub total: Assignment<'c>,
    /// The loops that construct and destroy the elements: the branch into each, and the block after it.
    pub loops: Vec<(Value<'c>, Block<'c>)>,
    /// The calls that clear or free the buffer, and its markers.
    pub calls: Vec<Value<'c>>,
}

/// `original = buffer[last]`.
pub struct Assignment<'c> {
    pub code: Fragment<'c>,
    pub from: Value<'c>,
    pub original: Value<'c>,
    /// The addresses within the original that the code uses, with their offsets.
    pub targets: Vec<(Value<'c>, u64)>,
}

impl<'c> Assignment<'c> {
    /// The code after `from` that depends on it, also by way of temporaries.
    fn reading(module: &Module<'c>, from: Value<'c>) -> Option<Self> {
        let rest = Fragment::between(from.next()?, from.block()?.terminator()?)?;
        let (mut dependent, mut last) = (HashSet::from([from]), None);
        for &instruction in &rest.instructions {
            if instruction.operands().iter().any(|operand| dependent.contains(operand)) {
                dependent.extend(instruction.operands().into_iter().filter(|&operand| rest.is_temporary(operand)));
                dependent.insert(instruction);
                last = Some(instruction);
            }
        }
        let code = Fragment::between(from.next()?, last?.next()?)?;
        let inputs: Vec<_> = code.inputs().into_iter().filter(|&input| input != from).collect();
        let original = *inputs.iter().min_by_key(|&&input| module.base_and_offset(input).1)?;
        let (object, start) = module.base_and_offset(original);
        let target = |input: Value<'c>| {
            let (base, offset) = module.base_and_offset(input);
            (base == object && input.is_pointer()).then_some((input, (offset - start) as u64))
        };
        let targets = inputs.into_iter().map(target).collect::<Option<_>>()?;
        Some(Self { code, from, original, targets })
    }
}

/// The branch into and the block after the loop whose cursor is this phi, which starts at `start`.
fn loop_over<'c>(cursor: Value<'c>, start: Value<'c>) -> Option<(Value<'c>, Block<'c>)> {
    let &[(first, before), (_, latch)] = &cursor.incoming()[..] else { return None };
    let after = only(latch.successors().into_iter().filter(|&block| Some(block) != cursor.block()))?;
    (first == start && !after.instructions().first()?.is(Op::Phi)).then_some((before.terminator()?, after))
}

impl<'c> Buffer<'c> {
    /// `pointer` is the buffer as the scan's own function sees it, and `elements` are that function's uses of it.
    pub fn behind(module: &Module<'c>, pointer: Value<'c>, elements: &[Value<'c>]) -> Option<Self> {
        let (allocation, capture) = match source(pointer).as_parameter() {
            Some((function, position)) => {
                let store = *Region::around(module, function)?.stores.get(position.checked_sub(FIRST_CAPTURE)?)?;
                (store.operand(0)?, Some(store))
            }
            None => (pointer, None),
        };
        if !allocation.is(Op::Alloca) && !Runtime::AllocShared.is_called_by(allocation) {
            return None;
        }

        let (mut totals, mut loops, mut calls) = (Vec::new(), Vec::new(), Vec::new());
        for user in allocation.users().into_iter().filter(|user| !elements.contains(user) && Some(*user) != capture) {
            let is_bound = || user.users().iter().all(|next| next.is(Op::Phi) || next.is(Op::ICmp));
            match user.op()? {
                Op::GetElementPtr if is_bound() => {
                    for cursor in user.users().into_iter().filter(|next| next.is(Op::Phi)) {
                        loops.push(loop_over(cursor, user)?);
                    }
                }
                Op::GetElementPtr => totals.push(Assignment::reading(module, user)?),
                Op::Phi => loops.push(loop_over(user, allocation)?),
                Op::ICmp => {}
                _ if is_marker(user) || Runtime::FreeShared.is_called_by(user) => calls.push(user),
                _ if user.callee_name().starts_with("llvm.memset.") => calls.push(user),
                _ => return None,
            }
        }
        Some(Self { allocation, capture, total: only(totals)?, loops, calls })
    }

    /// The instructions that are there only for the buffer, outside the scan's loops.
    pub fn code(&self) -> Vec<Value<'c>> {
        let blocks = self.loops.iter().flat_map(|&(entry, after)| {
            reachable(&entry.block().map(BlockExt::successors).unwrap_or_default(), |block| block == after)
        });
        let entries = self.loops.iter().map(|&(entry, _)| entry);
        let single = entries.chain(self.capture).chain([self.allocation]).chain(self.calls.iter().copied());
        blocks
            .flat_map(BlockExt::instructions)
            .chain(single)
            .chain(self.total.code.instructions.iter().copied())
            .collect()
    }

    /// The instructions to repeat before `at`, in order, so that the original's address is known there.
    pub fn address_steps(&self, is_known: impl Fn(Value<'c>) -> bool) -> Option<Vec<Value<'c>>> {
        fn visit<'c>(value: Value<'c>, is_known: &impl Fn(Value<'c>) -> bool, steps: &mut Vec<Value<'c>>) -> bool {
            use Op::*;
            if is_known(value) || steps.contains(&value) {
                return true;
            }
            let pure = matches!(
                value.op(),
                Some(Load | GetElementPtr | AddrSpaceCast | SExt | ZExt | Trunc | Add | Sub | Mul)
            );
            let known = pure && value.operands().into_iter().all(|operand| visit(operand, is_known, steps));
            steps.push(value);
            known
        }
        let mut steps = Vec::new();
        visit(self.total.original, &is_known, &mut steps).then_some(steps)
    }
}
