//! Moves the indirect calls that are kept for unknown classes out of their loop.
//!
//! Such a call may write anywhere, so while it is in the loop, even untaken, everything is reloaded on each iteration.
//! The loop is therefore copied. The original keeps only the direct calls; on meeting an unknown class it jumps to the
//! same place in the copy, which keeps only the indirect ones and runs the remaining iterations.
//!
//! Where the object is the same on each iteration, the first one is also peeled off. Its test then covers the others.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use llvm::{Block, BlockExt, Demoted, Emitter, Function, Module, Op, Value, clone_blocks, loops};
use remarks::{LOOP_NOT_VERSIONED, LOOP_VERSIONED};

use super::dispatch::Fallback;
use super::synchronisation::Synchronisation;
use super::targets::Dispatch;
use crate::diagnostics::{Reason, Report, require};

/// In a larger loop the reloads matter less than the size of a copy.
const MOST_INSTRUCTIONS: usize = 1000;
/// The test is a noticeable part of an iteration only in a short loop.
const MOST_PEELED_INSTRUCTIONS: usize = 100;
/// How far an object's address is traced.
const MOST_DEPTH: u32 = 6;

pub struct VersionedLoop<'c> {
    header: Block<'c>,
    /// The positions of the loop's calls among the function's dispatches.
    pub calls: Vec<usize>,
    peel: bool,
}

/// Disjoint loops, each the innermost around some call that keeps a fallback. Reports on each such loop.
pub fn choose<'c>(
    module: &Module<'c>,
    function: Function<'c>,
    dispatches: &[Dispatch<'c>],
    synchronisation: &Synchronisation<'_, 'c>,
) -> Vec<VersionedLoop<'c>> {
    let with_fallback = dispatches.iter().enumerate().filter(|(_, dispatch)| !dispatch.is_exhaustive);
    let positions: HashMap<_, _> = with_fallback.map(|(position, dispatch)| (dispatch.site.call, position)).collect();
    let all = loops(function);
    // Inner loops come later, so each block ends up with the header of its innermost loop.
    let headers: HashMap<_, _> = all.iter().flat_map(|blocks| blocks.iter().map(|&block| (block, blocks[0]))).collect();
    let wanted: HashSet<_> = positions.keys().filter_map(|call| headers.get(&call.block()?)).collect();

    let mut chosen = Vec::new();
    let mut copied = HashSet::new();
    for blocks in &all {
        let header = blocks[0];
        if !wanted.contains(&header) || copied.contains(&header) {
            continue;
        }
        let body: IndexSet<_> = blocks.iter().flat_map(|block| block.instructions()).collect();
        let calls: Vec<_> = body.iter().filter_map(|instruction| positions.get(instruction).copied()).collect();
        let at = dispatches[calls[0]].site.call;
        let synchronises = |it: Value<'c>| !positions.contains_key(&it) && synchronisation.may_happen_at(it);
        if let Err(reason) = check_copyable(blocks, &body, synchronises) {
            module.report(LOOP_NOT_VERSIONED, at, &format!("the indirect call stays in its loop: {reason}"));
            continue;
        }
        module.report(
            LOOP_VERSIONED,
            at,
            "the loop makes no indirect call; an unknown class continues in a copy of it",
        );
        let has_same_object = |&call: &usize| is_invariant(dispatches[call].site.object(), &body, MOST_DEPTH);
        let peel = body.len() <= MOST_PEELED_INSTRUCTIONS && calls.iter().any(has_same_object);
        copied.extend(blocks.iter().copied());
        chosen.push(VersionedLoop { header, calls, peel });
    }
    chosen
}

fn check_copyable<'c>(
    blocks: &[Block<'c>],
    body: &IndexSet<Value<'c>>,
    synchronises: impl Fn(Value<'c>) -> bool,
) -> Result<(), Reason> {
    require(body.len() <= MOST_INSTRUCTIONS, "the loop is too large to copy")?;
    let ends_plainly = |block: &Block| block.terminator().is_some_and(|end| end.is_branch() || end.is(Op::Switch));
    require(blocks.iter().all(ends_plainly), "the loop has a computed goto or handles exceptions")?;
    require(
        !body.iter().copied().any(synchronises),
        "the loop may synchronise threads, in a barrier, a shuffle, inline assembly or a call that is not visible",
    )?;
    // Values pass between the copies through the stack, which a token cannot.
    require(
        body.iter().all(|it| it.ty().is_some() || !it.is_used()),
        "the loop uses an intrinsic that cannot be copied",
    )
}

pub fn apply<'c>(module: &Module<'c>, function: Function<'c>, chosen: &VersionedLoop<'c>, fallbacks: &[Fallback<'c>]) {
    let header = chosen.header;
    let blocks = loops(function).into_iter().find(|blocks| blocks[0] == header).expect("the chosen loop");
    let demoted = Demoted::around(&blocks);
    let copies: HashMap<_, _> = blocks.iter().copied().zip(clone_blocks(&blocks)).collect();
    for &Fallback { branch, block } in fallbacks {
        let copy = branch.block().and_then(|test| copies[&test].terminator()).expect("a copied branch");
        Emitter::before(module, copy).branch(copies[&block]);
        copy.erase();
        branch.replace_operand(block.value(), copies[&block].value());
    }
    if chosen.peel {
        peel(&blocks);
    }
    demoted.promote(function);
}

/// Puts a copy of the first iteration before a loop whose values are on the stack.
fn peel(blocks: &[Block]) {
    let header = blocks[0];
    let inside: HashSet<_> = blocks.iter().collect();
    let entries: Vec<_> = header.predecessors().into_iter().filter(|block| !inside.contains(block)).collect();
    let first = clone_blocks(blocks);
    for end in first.iter().filter_map(|block| block.terminator()) {
        end.replace_operand(first[0].value(), header.value());
    }
    for end in entries.into_iter().filter_map(BlockExt::terminator) {
        end.replace_operand(header.value(), first[0].value());
    }
}

/// Whether a value is the same on each iteration, provided that the memory it is read from does not change.
fn is_invariant(value: Value, inside: &IndexSet<Value>, depth: u32) -> bool {
    !inside.contains(&value)
        || (depth > 0
            && !value.is(Op::Phi)
            && value.as_call().is_none()
            && value.operands().into_iter().all(|operand| is_invariant(operand, inside, depth - 1)))
}
