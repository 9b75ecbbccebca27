//! The body of the first loop, cut in two at the `scan` directive.
//!
//! Clang emits the whole body in both loops and leaves the phase that a loop skips unreachable, so the first loop has
//! everything. Its blocks lie in this order, where `store` fills the buffers and `next` ends the iteration:
//!
//! ```text
//! inclusive:  start -> dispatch;  input ... store -> next;  exit -> next;  dispatch -> input;  scan ... -> exit
//! exclusive:  start -> dispatch;  scan ... -> next;  store -> next;  dispatch -> input;  input ... -> store
//! ```

use itertools::Itertools;
use llvm::{Block, BlockExt, Op, Value};

use crate::analysis::{
    Access, Pointers, Use, as_store, is_lifetime_marker, is_marker, is_plain_variable, loaded_from, only, reachable,
};
use crate::diagnostics::{Reason, require};
use crate::openmp::Runtime;
use crate::openmp::fragment::Fragment;

pub struct Phases<'c> {
    pub exclusive: bool,
    /// The stack variable with the logical iteration number.
    pub counter: Value<'c>,
    /// The start of an iteration and its input phase, entry first. They lead to `cut`, or else to `step`.
    pub input: Vec<Block<'c>>,
    /// The first instruction of the stores to the buffers.
    pub cut: Value<'c>,
    /// The block that an iteration passes once its private copies exist.
    pub dispatch: Block<'c>,
    /// The scan phase and the end of an iteration, entry first. They lead to `step`.
    pub scan: Vec<Block<'c>>,
    pub step: Block<'c>,
}

fn is_jump(block: Block) -> bool {
    block.instructions().len() == 1 && block.successors().len() == 1
}

fn is_in<'c>(instruction: Value<'c>, blocks: &[Block<'c>]) -> bool {
    instruction.block().is_some_and(|block| blocks.contains(&block))
}

impl<'c> Phases<'c> {
    /// `cut` is the address of the first buffer's element.
    pub fn around(cut: Value<'c>) -> Result<Self, Reason> {
        let phases = Self::locate(cut).ok_or("the two phases around the scan directive were not found")?;
        let is_call = |instruction: &Value| instruction.as_call().is_some() && !is_marker(*instruction);
        require(!phases.step.instructions().iter().any(is_call), "the loop has an 'ordered' clause")?;
        let leaves = |instruction: Value| instruction.is(Op::Return) || Runtime::ForFini.is_called_by(instruction);
        require(!phases.instructions().any(leaves), "the loop can be cancelled")?;

        // Each phase is copied on its own, and only the scan phase can be handed values.
        let whole = |blocks: &[Block<'c>]| {
            let mut incoming = blocks.iter().flat_map(|block| block.instructions()).flat_map(Value::incoming);
            incoming.all(|(_, from)| blocks.contains(&from))
        };
        let forward = phases.crossing(&phases.input, &phases.scan);
        let simple = forward.iter().flat_map(|value| value.users()).all(|user| !user.is(Op::Phi));
        let backward = phases.crossing(&phases.scan, &phases.input);
        require(
            whole(&phases.input) && whole(&phases.scan) && simple && backward.is_empty(),
            "control or a value passes between the phases other than through the directive",
        )?;
        Ok(phases)
    }

    fn locate(cut: Value<'c>) -> Option<Self> {
        let index = cut.operand(1)?;
        let counter = loaded_from(index.when(Op::ZExt).map_or(Some(index), |wide| wide.operand(0))?)?;
        let store = cut.block()?;
        let advances = |block: &Block| block.instructions().into_iter().filter_map(as_store).any(|s| s.1 == counter);
        let step = reachable(&[store], |_| false).into_iter().find(advances)?;
        let entry = *only(step.successors())?.successors().first()?;

        let following = store.get_next_basic_block().filter(|&block| is_jump(block))?;
        let exclusive = following.successors() != store.successors();
        let dispatch = if exclusive { following } else { following.get_next_basic_block()? };
        let (before, after) =
            (only(dispatch.predecessors())?.get_next_basic_block()?, dispatch.get_next_basic_block()?);
        let (input_phase, scan_phase) = if exclusive { (after, before) } else { (before, after) };

        let mut input = reachable(&[entry], |block| block == step || block == store);
        input.push(store);
        let scan = reachable(&[scan_phase], |block| block == step);
        let fits = is_jump(dispatch)
            && dispatch.successors() == [input_phase]
            && store.successors().len() == 1
            && input.contains(&dispatch)
            && !reachable(&[entry], |block| block == dispatch).contains(&step)
            && scan_phase.predecessors().is_empty()
            && !scan.contains(&store)
            && is_plain_variable(counter);
        fits.then_some(Self { exclusive, counter, input, cut, dispatch, scan, step })
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value<'c>> {
        self.input.iter().chain(&self.scan).flat_map(|block| block.instructions())
    }

    /// Whether an iteration can end before the directive, by `continue`.
    pub fn can_end_early(&self) -> bool {
        self.input.iter().any(|block| block.successors().contains(&self.step))
    }

    /// The block that ends every iteration, where `continue` goes.
    pub fn end(&self) -> Block<'c> {
        self.cut.block().and_then(|store| only(store.successors())).expect("a jump after the stores")
    }

    /// The block that constructs the private copies.
    pub fn construction(&self) -> Block<'c> {
        only(self.dispatch.predecessors()).expect("one way to the dispatch")
    }

    /// The blocks that use the private copies: all but those before the dispatch.
    pub fn after_construction(&self) -> Vec<Block<'c>> {
        let before = reachable(&self.input[..1], |block| block == self.dispatch);
        let input = self.input.iter().filter(|block| !before.contains(block) && !self.scan.contains(block));
        input.chain(&self.scan).copied().collect()
    }

    /// The values that only `from` computes and that `to` uses.
    pub fn crossing(&self, from: &[Block<'c>], to: &[Block<'c>]) -> Vec<Value<'c>> {
        let own = from.iter().filter(|block| !to.contains(block)).flat_map(|block| block.instructions());
        own.filter(|value| value.users().into_iter().any(|user| is_in(user, to))).collect()
    }

    /// The thread's own variables that the body names.
    pub fn variables(&self) -> Vec<Value<'c>> {
        let is_variable = |&value: &Value| value.is(Op::Alloca) || Runtime::AllocShared.is_called_by(value);

        self.instructions().flat_map(Value::operands).filter(is_variable).unique().collect()
    }

    pub fn contains(&self, instruction: Value<'c>) -> bool {
        is_in(instruction, &self.input) || is_in(instruction, &self.scan)
    }

    /// Whether no iteration sees what another left in this variable, and nothing reads it afterwards.
    pub fn is_per_iteration(&self, variable: Value<'c>) -> bool {
        let overwrites = |user: Value<'c>| {
            as_store(user).is_some_and(|(value, to)| to == variable && value.ty() == variable.allocated_type())
        };
        let uses = |instruction: &Value<'c>| instruction.operands().contains(&variable);
        let starts_anew = self.input[0].instructions().into_iter().find(uses).is_some_and(overwrites)
            || variable.users().into_iter().any(|user| is_lifetime_marker(user) && self.contains(user));
        let unread =
            variable.users().into_iter().all(|user| self.contains(user) || is_marker(user) || overwrites(user));
        variable.is(Op::Alloca) && !self.contains(variable) && starts_anew && unread
    }

    /// The first instructions of an iteration, as far as they only derive the loop's variables from the counter.
    pub fn preamble(&self, privates: &[Value<'c>]) -> Option<Fragment<'c>> {
        let writes = |variable: Value<'c>| {
            variable.users().into_iter().filter(|&user| user.is(Op::Store) && self.contains(user)).count()
        };
        let is_repeatable = |&instruction: &Value<'c>| match (as_store(instruction), loaded_from(instruction)) {
            (Some((_, to)), _) => {
                is_plain_variable(to) && writes(to) == 1 && !privates.contains(&to) && self.is_per_iteration(to)
            }
            (_, Some(from)) => is_plain_variable(from) && writes(from) == 0,
            _ => {
                use Op::*;
                matches!(instruction.op(), Some(Add | Sub | Mul | SExt | ZExt | Trunc | GetElementPtr))
            }
        };
        let code = self.input[0].instructions();
        Fragment::between(*code.first()?, code.into_iter().find(|instruction| !is_repeatable(instruction))?)
    }

    /// Whether both phases may reach this variable, and one of them may write it.
    pub fn may_link_phases(&self, variable: Value<'c>) -> bool {
        let users: Vec<_> = variable.users().into_iter().filter(|&user| self.contains(user)).collect();
        let is_named_in = |blocks| users.iter().any(|&user| is_in(user, blocks));
        // The loop's variable can be a reference into its iterator.
        users.iter().any(|user| !user.is(Op::Load))
            && is_named_in(&self.input)
            && (is_named_in(&self.scan) || !(is_plain_variable(variable) || self.stays_in_input(variable)))
    }

    /// Whether the input phase keeps a variable's address to itself, as it does that of an argument's temporary.
    fn stays_in_input(&self, variable: Value<'c>) -> bool {
        Pointers::derived_from(variable).uses().all(|Use { user, access, .. }| {
            let is_contained = match access {
                Access::Argument(at) => user.callee_name().starts_with("llvm.mem") || user.by_value_type(at).is_some(),
                _ => matches!(access, Access::Load | Access::Store(_) | Access::Marker),
            };
            is_contained && is_in(user, &self.input) && !is_in(user, &self.scan)
        })
    }

    /// A read in the input phase of a variable that only the scan phase writes, which runs later.
    pub fn premature_read(&self) -> Option<Value<'c>> {
        self.variables().into_iter().filter(|&variable| is_plain_variable(variable)).find_map(|variable| {
            let users = variable.users();
            let stores: Vec<_> = users.iter().filter(|user| user.is(Op::Store)).collect();
            let late = !stores.is_empty() && stores.iter().all(|&&s| is_in(s, &self.scan) && !is_in(s, &self.input));
            users.iter().copied().find(|&user| late && user.is(Op::Load) && is_in(user, &self.input))
        })
    }
}
