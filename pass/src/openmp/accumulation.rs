//! Recognises a private copy of numbers whose value goes nowhere but into its own next one, by the reduction's operator.
//!
//! Nothing can then tell which copy a step went to, or whether it went to a new one that was combined with the others.

use std::collections::HashSet;

use llvm::{Op, Value};

use super::private_copy::{Construction, PrivateCopy};
use super::reduction::Reduction;
use super::worksharing::StaticLoop;
use crate::analysis::{Extremum, Pointers, Selection, Update, as_store, loaded_from};

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Arithmetic(Op),
    Selecting(Extremum),
}

impl Operator {
    /// The built-in operator by which clang folds a copy into the original.
    pub fn of<'c>(reduction: &Reduction<'c>, copy: &PrivateCopy<'c>) -> Option<Self> {
        let pointers = Pointers::derived_from(copy.address);
        let is_copy = |value: Value<'c>| {
            let narrow = if value.is(Op::SExt) || value.is(Op::ZExt) { value.operand(0) } else { Some(value) };
            narrow.and_then(loaded_from).is_some_and(|from| pointers.must_point_into(from))
        };
        reduction.fold_code().filter(|_| copy.construction == Construction::Number).find_map(|store| {
            let arithmetic = Update::recognise(store).filter(|update| is_copy(update.operand));
            let selecting = || Selection::recognise(store).filter(|selection| is_copy(selection.rival));
            arithmetic.map(|found| Self::Arithmetic(found.op)).or_else(|| Some(Self::Selecting(selecting()?.keeps)))
        })
    }
}

/// A statement that applies the operator to one element.
pub enum Step<'c> {
    Update(Update<'c>),
    Selection(Selection<'c>),
}

impl<'c> Step<'c> {
    fn recognise(store: Value<'c>, operator: Operator, pointers: &Pointers<'c>) -> Option<Self> {
        match operator {
            Operator::Arithmetic(op) => Update::recognise(store).filter(|update| update.applies(op)).map(Self::Update),
            Operator::Selecting(keeps) => Selection::recognise(store)
                .filter(|found| found.keeps == keeps && !pointers.may_point_into(found.rival))
                .map(Self::Selection),
        }
    }

    /// Its reads of the element, and last its store.
    fn accesses(&self) -> Vec<Value<'c>> {
        match self {
            Self::Update(update) => update.accesses().to_vec(),
            Self::Selection(selection) => selection.accesses.clone(),
        }
    }

    pub fn store(&self) -> Value<'c> {
        *self.accesses().last().expect("a store")
    }
}

pub struct Accumulation<'c> {
    pub operator: Operator,
    pub steps: Vec<Step<'c>>,
    /// Whether every step is certain to go to the copy, and not perhaps to another variable.
    pub is_certain: bool,
}

impl<'c> Accumulation<'c> {
    /// `starts` accepts the stores of a constant that give the copy its first value.
    pub fn find(reduction: &Reduction<'c>, copy: &PrivateCopy<'c>, starts: impl Fn(Value<'c>) -> bool) -> Option<Self> {
        let (operator, pointers) = (Operator::of(reduction, copy)?, Pointers::derived_from(copy.address));
        let stored =
            |store: Value<'c>| as_store(store).map(|(value, _)| value).filter(|it| it.ty() == Some(copy.element));
        let mut accesses = reduction.accesses(copy, &pointers);
        accesses.retain(|&access| !(stored(access).is_some_and(Value::is_constant) && starts(access)));
        let stores = accesses.iter().filter(|&&store| stored(store).is_some());
        let steps: Vec<_> = stores.filter_map(|&store| Step::recognise(store, operator, &pointers)).collect();
        let explained: HashSet<_> = steps.iter().flat_map(Step::accesses).collect();
        let is_certain =
            steps.iter().all(|step| step.store().operand(1).is_some_and(|to| pointers.must_point_into(to)));
        accesses.iter().all(|access| explained.contains(access)).then_some(Self { operator, steps, is_certain })
    }

    /// The same for the body of a loop.
    pub fn in_loop(reduction: &Reduction<'c>, copy: &PrivateCopy<'c>, work: &StaticLoop<'c>) -> Option<Self> {
        Self::find(reduction, copy, |store| !work.contains(store))
            .filter(|found| found.steps.iter().all(|step| work.contains(step.store())))
    }
}
