//! Takes the steps of an accumulation away from their private copy.

use llvm::{Emitter, Module, Op, Value};

use crate::analysis::{Selection, Update, loaded_from};
use crate::openmp::accumulation::Step;

/// What a step contributed. Code that goes before `at` must now combine `value` with the element.
pub struct Contribution<'c> {
    pub at: Value<'c>,
    pub element: Value<'c>,
    pub value: Value<'c>,
}

/// Leaves no read or write of the element. The step finds `start` there, which for a selection must be the identity.
pub fn detach<'c>(module: &Module<'c>, step: &Step<'c>, start: Value<'c>) -> Contribution<'c> {
    let found = match step {
        Step::Update(update) => detach_update(update, start),
        Step::Selection(selection) => detach_selection(module, selection, start),
    };
    step.store().erase();
    found
}

fn detach_update<'c>(update: &Update<'c>, start: Value<'c>) -> Contribution<'c> {
    let [load, store] = update.accesses();
    load.replace_uses_with(start);
    load.erase();
    let operand = |index| store.operand(index).expect("a store");
    Contribution { at: store.next().expect("not a terminator"), element: operand(1), value: operand(0) }
}

fn detach_selection<'c>(module: &Module<'c>, selection: &Selection<'c>, identity: Value<'c>) -> Contribution<'c> {
    let (&store, reads) = selection.accesses.split_last().expect("a store");
    let (mut at, mut element) = (store.next().expect("not a terminator"), store.operand(1).expect("a store"));
    if let Some(guard) = selection.guard {
        (at, element) = (guard, loaded_from(reads[0]).expect("the load that the branch tests"));
        guard.set_operand(0, module.int_type(1).const_zero().into());
    }
    let mut value = selection.rival;
    if value.is_pointer() {
        value = Emitter::before(module, reads[0]).load(identity.basic().get_type(), value);
    }
    for &read in reads {
        read.replace_uses_with(if read.is(Op::Load) { identity } else { selection.rival });
        read.erase();
    }
    Contribution { at, element, value }
}
