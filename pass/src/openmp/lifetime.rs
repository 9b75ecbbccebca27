//! Finds where the life of a private copy begins. Nothing need mark that: a plain class has no code to construct it.

use llvm::{Block, BlockExt, Dominators, Op, Value};

use super::Runtime;
use crate::analysis::{is_lifetime_marker, is_marker, reachable};

/// Whether an instruction is about a variable's storage and not its value.
pub fn manages_storage(instruction: Value) -> bool {
    is_marker(instruction) || Runtime::FreeShared.is_called_by(instruction)
}

fn starts_lifetime(instruction: Value) -> bool {
    is_lifetime_marker(instruction) && instruction.callee_name().contains(".start")
}

/// The last instruction that runs before every use of the copy, and once each time that `reduction` does.
pub fn start_of_life<'c>(dominators: &Dominators, private: Value<'c>, reduction: Value<'c>) -> Value<'c> {
    let home = reduction.block().expect("a call in a block");
    let mut uses = private.users();
    uses.retain(|&user| user.function() == home.get_parent() && (starts_lifetime(user) || !manages_storage(user)));

    let end = |block: Block<'c>| block.terminator().expect("a complete block");
    let precedes = |block: Block<'c>, at: Value<'c>| at.block() == Some(block) || dominators.dominates(end(block), at);
    let mut candidates = home.get_parent().expect("a block in a function").get_basic_blocks();
    candidates.retain(|&block| precedes(block, reduction) && uses.iter().all(|&user| precedes(block, user)));
    candidates.sort_by(|&a, &b| precedes(a, end(b)).cmp(&precedes(b, end(a))));
    let repeats = |block: Block<'c>| reachable(&block.successors(), |next| next == home).contains(&block);
    let block = candidates.into_iter().find(|&block| !repeats(block)).expect("the entry block");

    match block.instructions().into_iter().find(|at| uses.contains(at) && !at.is(Op::Phi)) {
        Some(marker) if starts_lifetime(marker) => marker.next().expect("not a terminator"),
        first => first.unwrap_or(end(block)),
    }
}

/// The instruction before which all of these copies can be given their places.
pub fn start_of_lives<'c>(privates: impl Iterator<Item = Value<'c>>, reduction: Value<'c>) -> Value<'c> {
    let dominators = Dominators::new(reduction.function().expect("a call in a function"));
    let starts = privates.map(|private| start_of_life(&dominators, private, reduction));
    starts.reduce(|a, b| if dominators.dominates(b, a) { b } else { a }).unwrap_or(reduction)
}
