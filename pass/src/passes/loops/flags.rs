//! Starts each iteration of a `&&` or `||` reduction from the identity, so that `ok = ok && test(x[i])` need not wait for
//! the iteration before it to learn whether it loads `x[i]`.
//!
//! Nothing is speculated. With no `dist_schedule` the chunks are the compiler's choice, and each runs a parallel loop with
//! private copies of its own. Clang's chunks have one iteration for each thread of the block, so there too every iteration
//! finds the identity. This must hold for all private variables or none, so no other may be carried.

use llvm::{Block, BlockExt, Emitter, FloatPredicate, IntPredicate, Module, Op, Value};

use crate::analysis::{as_store, branch_condition, is_filler, is_marker, loaded_from, only};
use crate::diagnostics::Switch;
use crate::openmp::private_copy::{Construction, PrivateCopy};
use crate::openmp::reduction::Reduction;
use crate::openmp::worksharing::StaticLoop;

/// A private copy that clang folds like this:
///
/// ```text
/// %both = phi i1 [ false, %original_is_false ], [ (icmp ne (load %copy), 0), %else ]      ; true for ||
/// ```
pub struct Flag<'c> {
    pub address: Value<'c>,
    identity: Value<'c>,
    op: Op,
}

impl<'c> Flag<'c> {
    pub fn all_in(reduction: &Reduction<'c>, work: &StaticLoop<'c>) -> Vec<Self> {
        let copies = reduction.copies.iter().filter(|_| Switch::RestartFlags.is_on());
        copies.filter_map(|copy| Self::recognise(reduction, copy, work)).collect()
    }

    fn recognise(reduction: &Reduction<'c>, copy: &PrivateCopy<'c>, work: &StaticLoop<'c>) -> Option<Self> {
        let tests_copy = |test: Value<'c>| {
            matches!(test.op(), Some(Op::Trunc | Op::ICmp | Op::FCmp))
                && test.operand(0).and_then(loaded_from) == Some(copy.address)
        };
        let decided =
            reduction.fold_code().filter(|phi| phi.bits() == Some(1)).find_map(|phi| match phi.incoming()[..] {
                [(decided, _), (test, _)] if decided.is_constant() && tests_copy(test) => Some(decided),
                _ => None,
            })?;
        let outside = copy.address.users().into_iter().filter(|&user| !work.contains(user) && !is_filler(user));
        let (identity, _) = only(outside.filter_map(as_store).filter(|&(_, to)| to == copy.address))?;
        let fits = copy.construction == Construction::Number
            && copy.address.is(Op::Alloca)
            && identity.is_constant()
            && identity.ty() == Some(copy.element)
            && identity.is_null() != decided.is_null();
        fits.then_some(Self { address: copy.address, identity, op: if decided.is_null() { Op::And } else { Op::Or } })
    }

    /// The value of a test of the flag, if that still holds its identity.
    fn decides(&self, test: Value<'c>) -> Option<bool> {
        let is_truth = test.is(Op::Trunc)
            || (test.predicate() == Some(IntPredicate::NE) && test.operand(1).is_some_and(Value::is_null));
        (is_truth && test.operand(0).and_then(loaded_from) == Some(self.address)).then_some(self.op == Op::And)
    }

    /// Changes the body, and so must come before that is copied.
    pub fn restart(&self, module: &Module<'c>, work: &StaticLoop<'c>) {
        let (ty, word) = (self.identity.basic().get_type(), module.int_type(32));
        let emit = Emitter::before(module, work.init.call);
        let so_far = Emitter::at_entry(module, emit.function()).alloca(word, 4);
        emit.store(module.i32((self.op == Op::And).into()), so_far);
        let with_copy = || {
            let truth = emit.resize(is_true(&emit, emit.load(ty, self.address)), word.into());
            emit.binary(self.op, emit.load(word, so_far), truth)
        };

        emit.continue_before(work.body[0].instructions()[0]);
        emit.store(with_copy(), so_far);
        emit.store(self.identity, self.address);

        emit.continue_before(work.fini);
        let all = with_copy();
        let all = if ty.is_float_type() { emit.cast(Op::UIToFP, all, ty) } else { emit.resize(all, ty) };
        emit.store(all, self.address);
    }
}

/// The blocks with which every iteration starts, once these flags are restarted.
pub fn first_blocks<'c>(flags: &[Flag<'c>], work: &StaticLoop<'c>) -> Vec<Block<'c>> {
    let mut fresh: Vec<_> = flags.iter().collect();
    let (mut blocks, mut next) = (Vec::new(), Some(work.body[0]));
    while let Some(block) = next.filter(|block| *block != work.step && !blocks.contains(block)) {
        blocks.push(block);
        for write in block.instructions().into_iter().filter(|&at| at.may_write_memory() && !is_marker(at)) {
            fresh.retain(|flag| as_store(write).is_some_and(|(_, to)| to.is(Op::Alloca) && to != flag.address));
        }
        next = match branch_condition(block) {
            Some(test) => {
                fresh.iter().find_map(|flag| flag.decides(test)).map(|holds| block.successors()[usize::from(!holds)])
            }
            None => only(block.successors()),
        };
    }
    blocks
}

fn is_true<'c>(emit: &Emitter<'_, 'c>, number: Value<'c>) -> Value<'c> {
    let ty = number.basic().get_type();
    if !ty.is_float_type() {
        return emit.compare(IntPredicate::NE, number, ty.const_zero().into());
    }
    emit.compare_floats(FloatPredicate::UNE, number, ty.const_zero().into())
}
