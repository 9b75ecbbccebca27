//! Recognises a `loop` construct that one thread would run, by the annotations of frontend/inner_loops.h.
//!
//! ```text
//!        call @llvm.var.annotation(ptr %counter, "warpfold.loop")
//!        store 0, ptr %counter
//!        call @llvm.var.annotation(ptr %copy, "warpfold.loop.fadd")     ; for each private copy
//!        br label %test
//! test:  br (icmp slt (load %counter), COUNT), label %body, label %exit
//! step:  store (add (load %counter), 1), ptr %counter
//!        br label %test
//! exit:  ...                                                            ; the fold
//! ```

use std::iter::successors;

use llvm::{Block, BlockExt, Function, FunctionExt, IntPredicate, Module, Op, Value};

use crate::analysis::{
    annotation, as_store, branch_condition, is_filler, is_plain_variable, loaded_from, only, reachable, source,
};

const ANNOTATION: &str = "warpfold.loop";

/// A built-in reduction operator.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Operator {
    Add,
    Mul,
    And,
    Or,
    Xor,
    All,
    Any,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FMul,
    FMin,
    FMax,
}

pub struct InnerLoop<'c> {
    pub counter: Value<'c>,
    /// The comparison of the counter with the number of iterations, or in later releases with the last one.
    pub test: Value<'c>,
    /// The body's blocks, its entry first. They are left only by branching to `step`.
    pub body: Vec<Block<'c>>,
    pub step: Block<'c>,
    pub exit: Block<'c>,
    pub copies: Vec<(Value<'c>, Operator)>,
}

/// What follows the common start of such an annotation.
fn suffix(call: Value) -> Option<String> {
    let text = String::from_utf8(annotation(call)?).ok()?;
    Some(text.strip_prefix(ANNOTATION)?.trim_matches(['.', '\0']).into())
}

pub fn is_annotation(call: Value) -> bool {
    suffix(call).is_some()
}

/// The module's annotations of counters and copies.
pub fn annotations<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    let intrinsics = module.get_functions().filter(|function| function.name().starts_with("llvm.var.annotation"));
    intrinsics.flat_map(FunctionExt::direct_calls).filter(|&call| is_annotation(call)).collect()
}

impl<'c> InnerLoop<'c> {
    /// The loops of a function that are not within another.
    pub fn outermost_in(function: Function<'c>) -> Vec<Self> {
        let marks = function.instructions().into_iter().filter(|&call| suffix(call).is_some_and(|it| it.is_empty()));
        let mut all: Vec<_> = marks.filter_map(Self::recognise).collect();
        let within: Vec<_> = all.iter().flat_map(|found| found.body.clone()).collect();
        all.retain(|found| !within.contains(&found.step));
        all
    }

    fn recognise(mark: Value<'c>) -> Option<Self> {
        let (counter, before) = (mark.arguments()[0], mark.block()?);
        let header = only(before.successors())?;
        let test = branch_condition(header)?;
        let (&[entry, exit], step) =
            (&header.successors()[..], only(header.predecessors().into_iter().filter(|&from| from != before))?)
        else {
            return None;
        };
        let is_counter = |value: Option<Value>| value.and_then(loaded_from) == Some(counter);
        let is_expected = |store: Value<'c>| {
            as_store(store).is_none_or(|(value, _)| match store.block() == Some(step) {
                true => value.is(Op::Add) && is_counter(value.operand(0)) && value.operands()[1].as_int() == Some(1),
                false => store.block() == Some(before) && (source(value).as_int() == Some(0) || is_filler(store)),
            })
        };
        let writes = |block: Block| block.instructions().into_iter().filter(|at| at.may_write_memory()).count();
        let body = reachable(&[entry], |block| block == step);
        let in_body = |value: Value<'c>| value.block().is_some_and(|block| body.contains(&block));
        let stays = |at: Value<'c>| !at.is(Op::Return) && at.users().into_iter().all(in_body);
        let fits =
            matches!(test.predicate()?, IntPredicate::SLT | IntPredicate::ULT | IntPredicate::SLE | IntPredicate::ULE)
                && is_counter(test.operand(0))
                && matches!(test.operand(0)?.bits(), Some(32 | 64))
                && is_plain_variable(counter)
                && counter.users().into_iter().all(is_expected)
                && (writes(header), writes(step)) == (0, 1)
                && [header, entry, step, exit].iter().all(|block| !block.instructions()[0].is(Op::Phi))
                && body.iter().flat_map(|block| block.instructions()).all(stays);

        let copy = |call: Value<'c>| {
            let variable = call.arguments().first().copied().filter(|variable| variable.is(Op::Alloca))?;
            Some((variable, suffix(call)?.parse().ok()?))
        };
        let copies = successors(Some(mark), |at| at.next()).filter_map(copy).collect();
        fits.then_some(Self { counter, test, body, step, exit, copies })
    }
}
