//! Finds the loads of a batch that only its stores to a private object hold back.

use std::collections::HashSet;

use indexmap::IndexSet;
use itertools::Itertools;
use llvm::{Block, BlockExt, Dominators, Function, FunctionExt, Op, TypeExt, Value};

use crate::analysis::{Access, Pointers, as_store, is_marker, loaded_from, only};
use crate::diagnostics::{Reason, require};
use crate::gpu::overlap::{early_code, innermost_loops};

const MOST_INSTRUCTIONS: usize = 1000;
/// More would take too many registers.
const MOST_LOADS: usize = 24;

pub struct Plan<'c> {
    /// The header comes first.
    pub blocks: Vec<Block<'c>>,
    /// The branch into the loop.
    pub entry: Value<'c>,
    /// The pointers on which all the loop's stores are based, and those of the early loads.
    pub objects: IndexSet<Value<'c>>,
    pub inputs: IndexSet<Value<'c>>,
    /// Those loads and the code for their addresses, each after its operands.
    pub early: Vec<Value<'c>>,
}

/// The pointers that may lead to a private object. This only chooses what to test, and the proof does not rest on it.
struct Private<'c> {
    stack: Pointers<'c>,
    /// Those that are read from there.
    held: Pointers<'c>,
}

impl<'c> Private<'c> {
    fn new(function: Function<'c>) -> Self {
        let stack =
            Pointers::across_calls(function.instructions().into_iter().filter(|at| at.is(Op::Alloca)), |_| false);
        let members = stack.uses().filter(|it| it.access == Access::Load && it.user.is_pointer()).map(|it| it.user);
        Self { held: Pointers::across_calls(members, |_| false), stack }
    }

    fn has(&self, pointer: Value<'c>) -> bool {
        self.stack.may_point_into(pointer) || self.held.may_point_into(pointer)
    }
}

/// The header of each innermost loop over batches that stores to what may be a private object, and such a store.
pub fn candidates<'c>(function: Function<'c>) -> Vec<(Block<'c>, Value<'c>)> {
    let is_rolled = |block: &Block| block.terminator().is_some_and(Value::keeps_loop_rolled);
    if !function.get_basic_blocks().iter().any(is_rolled) {
        return Vec::new();
    }
    let private = Private::new(function);
    let candidate = |blocks: &Vec<Block<'c>>| {
        let code = || blocks.iter().flat_map(|block| block.instructions());
        let has_inputs = || code().filter_map(loaded_from).filter(|&from| !private.has(from)).count() > 2;
        let waits = |at: Value| at.callee_name().starts_with("llvm.") && at.is_convergent_call();
        (blocks.iter().any(is_rolled) && has_inputs() && !code().any(waits)).then_some(())?;
        // LLVM itself knows that a stack variable is no input.
        let is_doubtful = |(_, to)| private.has(to) && !private.stack.must_point_into(to);
        Some((blocks[0], code().find(|&at| as_store(at).is_some_and(is_doubtful))?))
    };
    innermost_loops(function).iter().filter_map(candidate).collect()
}

impl<'c> Plan<'c> {
    /// The loop must have no other within it.
    pub fn new(blocks: Vec<Block<'c>>) -> Result<Self, Reason> {
        let code: IndexSet<_> = blocks.iter().flat_map(|block| block.instructions()).collect();
        require(code.len() <= MOST_INSTRUCTIONS, "the loop is too large to copy")?;
        require(code.iter().all(|&at| is_plain(at)), "it calls a function, or has an atomic or volatile access")?;
        let (entry, latch) = ends_of(&blocks).ok_or("an iteration may leave the loop")?;

        let is_fixed = |base: &Value<'c>| !code.contains(base) && is_generic(*base);
        let objects = bases_of(code.iter().filter_map(|&at| as_store(at)).map(|store| store.1).collect(), &code);
        require(objects.iter().all(is_fixed), "it stores through a pointer that may change, or to shared memory")?;
        let is_outside = |object: &Value| object.is_constant() || object.as_parameter().is_some();
        require(!objects.iter().any(is_outside), "it also stores to other memory")?;

        let function = entry.function().expect("a branch in a function");
        let (dominators, private) = (Dominators::new(function), Private::new(function));
        let input_of = |load: Value<'c>| {
            only(bases_of(vec![loaded_from(load)?], &code)).filter(|base| is_fixed(base) && !private.has(*base))
        };
        let is_input = |&at: &Value<'c>| input_of(at).is_some() && dominators.dominates(at, latch);
        let loads = code.iter().copied().filter(is_input).take(MOST_LOADS).collect_vec();
        let passes_writes = |at: Value<'c>| if at.is(Op::Load) { loads.contains(&at) } else { at.as_call().is_none() };
        let early = early_code(&dominators, &blocks, latch, passes_writes);
        let inputs = early.iter().copied().filter_map(input_of).collect_vec();
        require(inputs.len() > 1, "its loads depend on a condition or on the object")?;
        Ok(Self { blocks, entry, objects, inputs: inputs.into_iter().collect(), early })
    }
}

/// Whether an instruction only computes, branches, loads or stores, and lets the next one run.
fn is_plain(at: Value) -> bool {
    match at.op() {
        Some(Op::Load | Op::Store) => at.is_simple_access(),
        Some(Op::Call) => {
            is_marker(at)
                || (at.callee_name().starts_with("llvm.") && !at.may_write_memory() && !at.is_convergent_call())
        }
        Some(Op::Alloca | Op::Invoke | Op::CallBr | Op::IndirectBr) => false,
        _ => !at.may_write_memory(),
    }
}

/// The one branch into a loop, and the one that repeats it, if no other leaves it.
fn ends_of<'c>(blocks: &[Block<'c>]) -> Option<(Value<'c>, Value<'c>)> {
    let (latches, entries): (Vec<_>, Vec<_>) = blocks[0].predecessors().into_iter().partition(|it| blocks.contains(it));
    let (entry, latch) = (only(entries)?.terminator().filter(|end| end.is_branch())?, only(latches)?);
    let stays = |block: &Block<'c>| *block == latch || block.successors().iter().all(|next| blocks.contains(next));
    Some((entry, latch.terminator()?)).filter(|_| blocks.iter().all(stays))
}

/// What the pointers are based on, through address arithmetic and through the choices that a loop's `code` makes.
fn bases_of<'c>(mut pending: Vec<Value<'c>>, code: &IndexSet<Value<'c>>) -> IndexSet<Value<'c>> {
    let (mut bases, mut seen) = (IndexSet::new(), HashSet::new());
    while let Some(pointer) = pending.pop() {
        match pointer.op() {
            _ if !seen.insert(pointer) => {}
            Some(Op::GetElementPtr) => pending.extend(pointer.operand(0)),
            Some(Op::Phi) if code.contains(&pointer) => pending.extend(pointer.operands()),
            Some(Op::Select) if code.contains(&pointer) => pending.extend(&pointer.operands()[1..]),
            _ => _ = bases.insert(pointer),
        }
    }
    bases
}

fn is_generic(pointer: Value) -> bool {
    pointer.ty().and_then(TypeExt::address_space) == Some(Default::default())
}
