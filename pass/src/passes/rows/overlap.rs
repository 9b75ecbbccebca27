//! `warpfold-rows-late`: has the loads of a batch issued before any of their values is needed.
//!
//! Among the many loops of such a kernel, ptxas tends to save registers by waiting for each load before it issues the
//! next. It moves nothing across a `pmevent`, and one with an empty mask does nothing.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use llvm::{Block, BlockExt, Emitter, InlineAssembly, Module, Op, Value};

use super::rewrite::NEXT_ROW;
use crate::analysis::referenced_globals;
use crate::marks::PREFIX;

/// More would take too many registers.
const LOADS: RangeInclusive<usize> = 4..=16;

pub fn run(module: &Module) -> bool {
    let name = format!("{PREFIX}{NEXT_ROW}");
    let Some(word) = module.variables().into_iter().find(|variable| variable.name().starts_with(&name)) else {
        return false;
    };
    let kernels = module.definitions().into_iter().filter(|&function| referenced_globals([function]).contains(&word));
    let batches: Vec<_> = kernels.flat_map(|kernel| kernel.get_basic_blocks()).filter(|&it| is_batch(it)).collect();
    batches.iter().for_each(|&block| load_first(module, block));
    !batches.is_empty()
}

/// A loop over batches, each of which LLVM has unrolled. With no write in it, its instructions can run in any order.
fn is_batch(block: Block) -> bool {
    let code = block.instructions();
    block.successors().contains(&block)
        && block.terminator().is_some_and(Value::keeps_loop_rolled)
        && LOADS.contains(&code.iter().filter(|at| at.is(Op::Load)).count())
        && code.iter().all(|&at| !at.may_write_memory() && !at.is_convergent_call())
}

fn load_first<'c>(module: &Module<'c>, block: Block<'c>) {
    let (mut needed, mut later) = (HashSet::new(), Vec::new());
    for at in block.instructions().into_iter().rev().skip(1).take_while(|at| !at.is(Op::Phi)) {
        if at.is(Op::Load) || needed.contains(&at) {
            needed.extend(at.operands());
        } else {
            later.push(at);
        }
    }
    let end = block.terminator().expect("a loop");
    let fence = InlineAssembly { code: "pmevent.mask 0;".into(), constraints: "~{memory}".into() };
    Emitter::before(module, end).call_assembly(module.context.void_type().fn_type(&[], false), fence, &[]);
    later.into_iter().rev().for_each(|at| at.move_before(end));
}
