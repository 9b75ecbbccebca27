//! Finds how a row's length can be computed before the row runs. The answer only chooses the row's threads.

use std::collections::HashSet;

use indexmap::IndexSet;
use llvm::{BlockExt, Dominators, Op, Value};

use super::proof::Memory;
use super::zones::{Marker, Zones, leads_to_next_row, may_follow};
use crate::analysis::{only, reachable};
use crate::diagnostics::{Reason, require};

const MAX_INSTRUCTIONS: usize = 200;

pub struct Lengths<'c> {
    /// The number of iterations of each shared loop that is known by then.
    pub counts: Vec<Value<'c>>,
    /// The instructions that compute those from the parameters, each after its operands. Any row can run them early.
    pub code: IndexSet<Value<'c>>,
    /// Whether they do not depend on the row's number.
    pub are_even: bool,
}

impl<'c> Lengths<'c> {
    pub fn of(zones: &Zones<'c>, memory: &Memory<'c>) -> Result<Self, Reason> {
        const UNKNOWN: Reason = "the length of an inner loop is not known when its row starts";
        let mut counts: Vec<_> = zones.loops.iter().map(|zone| zone.start.arguments()[0]).collect();
        let mut code = IndexSet::new();
        let mut pending: Vec<_> = counts.iter().copied().filter(|count| count.block().is_some()).collect();
        while let Some(&at) = pending.last() {
            require(can_run_early(zones, at) && code.len() + pending.len() <= MAX_INSTRUCTIONS, UNKNOWN)?;
            match inputs(at).into_iter().find(|operand| operand.block().is_some() && !code.contains(operand)) {
                Some(operand) => pending.push(operand),
                None => code.extend(pending.pop()),
            }
        }
        // What the row reads after a write may differ from what is there now, and must not lead to an address or a divisor.
        let mut inexact = HashSet::new();
        for &at in &code {
            let from_inexact = inputs(at).iter().any(|operand| inexact.contains(operand));
            require(!from_inexact || !may_fault(at), UNKNOWN)?;
            if from_inexact || (at.is(Op::Load) && memory.beyond_stack().any(|it| it.writes && may_follow(it.at, at))) {
                inexact.insert(at);
            }
        }
        // Nor may it choose the threads, or the order of a sum would depend on what was in memory before.
        counts.retain(|count| !inexact.contains(count));
        code.retain(|at| !inexact.contains(at));
        require(!counts.is_empty(), UNKNOWN)?;
        let mut used = code.iter().flat_map(|&at| inputs(at)).chain(counts.iter().copied());
        let are_even = !used.any(|value| value == zones.row_number());
        Ok(Self { counts, code, are_even })
    }
}

/// For what passes from one of a team's rows to the next, its value in the first.
pub fn in_first_row(phi: Value) -> Option<Value> {
    let (later, first): (Vec<_>, Vec<_>) = phi.incoming().into_iter().partition(|&(_, from)| leads_to_next_row(from));
    only(later).and(only(first)).map(|(value, _)| value)
}

fn inputs(at: Value) -> Vec<Value> {
    in_first_row(at).map_or_else(|| at.operands(), |first| vec![first])
}

fn can_run_early<'c>(zones: &Zones<'c>, at: Value<'c>) -> bool {
    use Op::*;
    match at.op() {
        Some(Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | ICmp | Select | GetElementPtr) => true,
        Some(Trunc | ZExt | SExt | IntToPtr | PtrToInt | AddrSpaceCast | BitCast) => true,
        Some(Load | SDiv | UDiv | SRem | URem) => !may_fault(at) || always_runs(zones, at),
        _ => in_first_row(at).is_some(),
    }
}

fn may_fault(at: Value) -> bool {
    let divides = matches!(at.op(), Some(Op::SDiv | Op::UDiv | Op::SRem | Op::URem));
    at.is(Op::Load) || (divides && at.operands()[1].as_int().is_none_or(|by| by <= 0))
}

/// Whether no row ends or traps without running the instruction.
fn always_runs<'c>(zones: &Zones<'c>, at: Value<'c>) -> bool {
    let start = Marker::Chunk.calls_in(zones.function).pop().unwrap_or(zones.row.start);
    let without = reachable(&[start.block().expect("a call")], |block| at.block() == Some(block));
    let ends = |block: &llvm::Block| block.successors().is_empty() && !block.instructions()[0].is(Op::Unreachable);
    Dominators::new(zones.function).dominates(at, start) || !without.iter().any(ends)
}
