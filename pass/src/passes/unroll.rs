//! `warpfold-unroll`: has LLVM unroll longer loops of constant length than it does by itself.
//!
//! Its limit suits a CPU. On a GPU an array that a loop indexes stays in slow local memory, and a branch costs more. An LTO
//! link optimises twice, and so unrolls some of these loops by chance.

use std::collections::HashMap;

use llvm::{Block, BlockExt, Function, FunctionExt, Module, Op, Value};
use remarks::LOOP_UNROLLED;

use crate::analysis::is_marker;
use crate::diagnostics::Report;
use crate::openmp::runtime::is_device_compile;

/// Once unrolled, with the loops within it.
const MAX_INSTRUCTIONS: u64 = 1500;

pub fn run(module: &Module) -> bool {
    let mut functions = if module.is_nvptx() && is_device_compile(module) { module.definitions() } else { Vec::new() };
    functions.retain(|it| !it.has_attribute("optnone") && !it.has_attribute("optsize"));
    functions.into_iter().filter(|&function| unroll_within(module, function)).count() > 0
}

fn unroll_within<'c>(module: &Module<'c>, function: Function<'c>) -> bool {
    let loops: HashMap<Block, Vec<Block>> =
        llvm::loops(function).into_iter().map(|blocks| (blocks[0], blocks)).collect();
    if loops.is_empty() {
        return false;
    }
    // How many copies of each block the loops that are chosen so far make.
    let mut copies: HashMap<Block, u64> = HashMap::new();
    llvm::unroll_loops(function, |header, trips| {
        let blocks = &loops[&header];
        let size = |block: &Block<'c>| Some(instructions_of(*block)? * copies.get(block).unwrap_or(&1));
        let total = blocks.iter().map(size).sum::<Option<u64>>().map(|each| each.saturating_mul(trips));
        let is_chosen = total.is_some_and(|total| total <= MAX_INSTRUCTIONS);
        if is_chosen {
            blocks.iter().for_each(|&block| *copies.entry(block).or_insert(1) *= trips);
            let end = header.terminator().expect("a complete block");
            module.report(LOOP_UNROLLED, end, &format!("loop of {trips} iterations is to be unrolled in full"));
        }
        is_chosen
    });
    if !copies.is_empty() {
        function.mark_for_reoptimizing();
    }
    !copies.is_empty()
}

/// `None` if the block waits for other threads, beside which a loop's own cost is small.
fn instructions_of(block: Block) -> Option<u64> {
    let code: Vec<_> = block.instructions().into_iter().filter(|&at| !is_marker(at) && !at.is(Op::Phi)).collect();
    let waits = |at: &Value| at.is(Op::Call) && at.callee_name().starts_with("llvm.") && at.is_convergent_call();
    (!code.iter().any(waits)).then_some(code.len() as u64)
}
