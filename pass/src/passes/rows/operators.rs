//! How the private copies of a row's reduction are combined.

use llvm::{Emitter, FloatPredicate, Function, IntPredicate, Module, Op, TypeExt, Value};

use crate::gpu::define_helper;
use crate::openmp::inner_loop::{InnerLoop, Operator};
use crate::openmp::private_copy::{Construction, PrivateCopy};
use crate::openmp::reduction::Reduction;

pub struct Combiner<'c> {
    /// Only their layout is still of use.
    pub copies: Vec<PrivateCopy<'c>>,
    source: Source<'c>,
}

enum Source<'c> {
    Clang(Function<'c>),
    /// Clang emits no combiner for a loop that one thread runs.
    BuiltIn(Vec<Operator>),
}

impl<'c> Combiner<'c> {
    pub fn of_reduction(reduction: &Reduction<'c>) -> Self {
        Self { copies: reduction.copies.clone(), source: Source::Clang(reduction.reducer) }
    }

    pub fn of_loop(module: &Module<'c>, inner: &InnerLoop<'c>) -> Self {
        let number = |&(address, _): &(Value<'c>, Operator)| {
            let element = address.allocated_type().expect("a stack variable");
            let align = module.align_of(element);
            PrivateCopy {
                address,
                element,
                count: 1,
                size: module.size_of(element),
                align,
                known_align: align.min(address.alignment().unwrap_or(1)),
                promised_align: 1,
                construction: Construction::Number,
                init_loop: None,
                destructor: None,
            }
        };
        let operators = inner.copies.iter().map(|&(_, operator)| operator).collect();
        Self { copies: inner.copies.iter().map(number).collect(), source: Source::BuiltIn(operators) }
    }

    /// It combines each variable of its second list into that of its first.
    pub fn define(&self, module: &Module<'c>) -> Function<'c> {
        let operators = match &self.source {
            Source::Clang(reducer) => return *reducer,
            Source::BuiltIn(operators) => operators,
        };
        define_helper(module, "combine", None, &[module.pointer_type().into(); 2], |emit, lists| {
            for (at, (copy, &operator)) in self.copies.iter().zip(operators).enumerate() {
                let [into, from] = [0, 1].map(|list| emit.load_pointer(emit.offset(lists[list], 8 * at as u64)));
                let [a, b] = [into, from].map(|address| emit.load(copy.element, address).aligned(copy.known_align));
                emit.store(apply(emit, operator, a, b), into).aligned(copy.known_align);
            }
            None
        })
    }
}

fn apply<'c>(emit: &Emitter<'_, 'c>, operator: Operator, a: Value<'c>, b: Value<'c>) -> Value<'c> {
    let ty = a.basic().get_type();
    let logical = |op| {
        let [a, b] = [a, b].map(|value| emit.compare(IntPredicate::NE, value, ty.zero()));
        emit.resize(emit.binary(op, a, b), ty)
    };
    let first_if = |test| emit.select(test, a, b);
    match operator {
        Operator::Add => emit.binary(Op::Add, a, b),
        Operator::Mul => emit.binary(Op::Mul, a, b),
        Operator::And => emit.binary(Op::And, a, b),
        Operator::Or => emit.binary(Op::Or, a, b),
        Operator::Xor => emit.binary(Op::Xor, a, b),
        Operator::FAdd => emit.binary(Op::FAdd, a, b),
        Operator::FMul => emit.binary(Op::FMul, a, b),
        Operator::All => logical(Op::And),
        Operator::Any => logical(Op::Or),
        Operator::SMin => first_if(emit.compare(IntPredicate::SLT, a, b)),
        Operator::SMax => first_if(emit.compare(IntPredicate::SGT, a, b)),
        Operator::UMin => first_if(emit.compare(IntPredicate::ULT, a, b)),
        Operator::UMax => first_if(emit.compare(IntPredicate::UGT, a, b)),
        Operator::FMin => first_if(emit.compare_floats(FloatPredicate::OLT, a, b)),
        Operator::FMax => first_if(emit.compare_floats(FloatPredicate::OGT, a, b)),
    }
}
