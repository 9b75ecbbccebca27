//! Estimates the registers that a function needs.

use std::collections::{HashMap, HashSet};

use llvm::{Block, BlockExt, Function, FunctionExt, Module, Op, Value};

/// The most 32-bit words that the results of instructions hold at once. Conditions have registers of their own.
pub fn most_live_words<'c>(module: &Module<'c>, function: Function<'c>) -> u64 {
    let words = |value: &Value<'c>| match value.ty() {
        Some(ty) if value.bits() != Some(1) => module.size_of(ty).div_ceil(4),
        _ => 0,
    };
    let mut at_ends = live_at_ends(function);
    let mut most = 0;
    for block in function.get_basic_block_iter() {
        let mut live = at_ends.remove(&block).unwrap_or_default();
        let mut total: u64 = live.iter().map(words).sum();
        for at in block.instructions().into_iter().rev().filter(|at| !at.is(Op::Phi)) {
            most = most.max(total);
            total -= live.take(&at).as_ref().map_or(0, words);
            let results =
                at.operands().into_iter().filter(|operand| operand.op().is_some() && operand.block().is_some());
            total += results.filter(|&result| live.insert(result)).map(|result| words(&result)).sum::<u64>();
        }
        most = most.max(total);
    }
    most
}

/// Walks back from each use of a result to its definition.
fn live_at_ends(function: Function) -> HashMap<Block, HashSet<Value>> {
    let mut pending = Vec::new();
    for user in function.instructions() {
        let block = user.block().expect("an instruction in a block");
        if user.is(Op::Phi) {
            pending.extend(user.incoming());
        } else {
            for operand in user.operands().into_iter().filter(|operand| operand.block().is_some_and(|it| it != block)) {
                pending.extend(block.predecessors().into_iter().map(|before| (operand, before)));
            }
        }
    }
    let mut live: HashMap<Block, HashSet<Value>> = HashMap::new();
    while let Some((value, block)) = pending.pop() {
        if value.block().is_some_and(|home| live.entry(block).or_default().insert(value) && home != block) {
            pending.extend(block.predecessors().into_iter().map(|before| (value, before)));
        }
    }
    live
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_lives_through_the_loop_before_its_use() {
        let text = "
            define double @f(ptr %p) {
              %late = load double, ptr %p
              br label %loop
            loop:
              %i = phi i32 [0, %0], [%next, %loop]
              %next = add i32 %i, 1
              %again = icmp ult i32 %i, 9
              br i1 %again, label %loop, label %end
            end:
              ret double %late
            }";
        llvm::with_parsed(text, |module| assert_eq!(most_live_words(module, module.function("f").unwrap()), 4));
    }
}
