//! Moves the indirect calls that are kept for unknown classes out of their loop.
//!
//! Such a call may write anywhere, so while it is in the loop, even untaken, everything is reloaded on each iteration.
//! The loop is therefore copied. The original keeps only the direct calls; on meeting an unknown class it jumps to the
//! same place in the copy, which keeps only the indirect ones and runs the remaining iterations.
//!
//! Where the object is the same on each iteration, the first one is also peeled off. Its test then covers the others.

use std::collections::{HashMap, HashSet};

use llvm::{Block, BlockExt, Demoted, Emitter, Function, Module, Op, Value, clone_blocks, loops};

use super::dispatch::Fallback;
use super::plan::{Plan, Planner};

/// In a larger loop the reloads matter less than the size of a copy.
const MOST_INSTRUCTIONS: usize = 1000;
/// The test is a noticeable part of an iteration only in a short loop.
const MOST_PEELED_INSTRUCTIONS: usize = 100;
/// How far an object's address is traced.
const MOST_DEPTH: u32 = 6;

pub struct Chosen<'c> {
    pub header: Block<'c>,
    /// The positions of the loop's calls among the plans.
    pub plans: Vec<usize>,
    peel: bool,
}

/// Disjoint loops, each the innermost around some call.
pub fn choose<'c>(function: Function<'c>, plans: &[Plan<'c>], planner: &mut Planner<'_, 'c>) -> Vec<Chosen<'c>> {
    let all = loops(function);
    let innermost: HashMap<_, _> =
        all.iter().flat_map(|blocks| blocks.iter().map(|&block| (block, blocks[0]))).collect();
    let open = plans.iter().enumerate().filter(|(_, plan)| !plan.closed);
    let calls: HashMap<_, _> = open.map(|(index, plan)| (plan.site.call, index)).collect();
    let wanted: HashSet<_> = calls.keys().filter_map(|call| innermost.get(&call.block()?)).collect();

    let (mut chosen, mut taken) = (Vec::new(), HashSet::new());
    for blocks in all.iter().filter(|blocks| wanted.contains(&blocks[0])) {
        let body: Vec<_> = blocks.iter().flat_map(|block| block.instructions()).collect();
        let is_plain = |block: &Block| block.terminator().is_some_and(|end| end.is(Op::Br) || end.is(Op::Switch));
        // Threads in different copies of a loop would not meet at a barrier or a shuffle in it.
        let mut can_copy = |it: &Value<'c>| {
            (calls.contains_key(it) || !planner.may_synchronise(*it)) && (it.ty().is_some() || !it.is_used())
        };
        if !taken.contains(&blocks[0])
            && body.len() <= MOST_INSTRUCTIONS
            && blocks.iter().all(is_plain)
            && body.iter().all(&mut can_copy)
        {
            taken.extend(blocks.iter().copied());
            let within: Vec<_> = body.iter().filter_map(|it| calls.get(it).copied()).collect();
            let inside = HashSet::from_iter(body);
            let repeats = |&index: &usize| is_invariant(plans[index].site.object(), &inside, MOST_DEPTH);
            let peel = inside.len() <= MOST_PEELED_INSTRUCTIONS && within.iter().any(repeats);
            chosen.push(Chosen { header: blocks[0], plans: within, peel });
        }
    }
    chosen
}

pub fn version<'c>(module: &Module<'c>, function: Function<'c>, chosen: &Chosen<'c>, fallbacks: &[Fallback<'c>]) {
    let header = chosen.header;
    let blocks = loops(function).into_iter().find(|blocks| blocks[0] == header).expect("the chosen loop");
    let demoted = demote(&blocks);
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
    let (header, inside) = (blocks[0], HashSet::<_>::from_iter(blocks));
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
fn is_invariant(value: Value, inside: &HashSet<Value>, depth: u32) -> bool {
    !inside.contains(&value)
        || (depth > 0
            && !value.is(Op::Phi)
            && value.as_call().is_none()
            && value.operands().into_iter().all(|operand| is_invariant(operand, inside, depth - 1)))
}

/// Puts every value that crosses an edge in or out of the loop's blocks on the stack, so that edges can be redirected.
fn demote(blocks: &[Block]) -> Demoted {
    let mut demoted = Demoted::default();
    let mut seen = HashSet::new();
    let touched = blocks.iter().flat_map(|&block| [block].into_iter().chain(block.successors()));
    let touched: Vec<_> = touched.filter(|&block| seen.insert(block)).collect();
    let phis: Vec<_> = touched.iter().flat_map(|block| block.instructions()).filter(|it| it.is(Op::Phi)).collect();

    let crosses = |it: &Value| it.users().iter().any(|user| user.block() != it.block() || user.is(Op::Phi));
    let crossing: Vec<_> = blocks.iter().flat_map(|block| block.instructions()).filter(crosses).collect();
    crossing.into_iter().for_each(|instruction| demoted.uses_of(instruction));
    phis.into_iter().for_each(|phi| demoted.phi(phi));
    demoted
}
