//! The code with which clang initialises an iteration's private copy, to be repeated for the scan's running totals.

use llvm::{BlockExt, Emitter, Module, Value};

use super::phases::Phases;
use crate::analysis::{as_store, is_marker};
use crate::diagnostics::{Reason, require};
use crate::openmp::derived_pointers;
use crate::passes::reduce::item::{Construction, Item, is_initializer};
use crate::passes::reduce::lifetime::remove_fillers;

pub struct Initialisation<'c> {
    private: Value<'c>,
    /// The stores and calls that write the copy, in order.
    steps: Vec<Value<'c>>,
}

impl<'c> Initialisation<'c> {
    pub fn of(phases: &Phases<'c>, item: &Item<'c>) -> Self {
        let pointers = derived_pointers(item.private);
        let writes = |&step: &Value<'c>| match as_store(step) {
            Some((_, to)) => pointers.contains(&to),
            None => !is_marker(step) && step.arguments().iter().any(|argument| pointers.contains(argument)),
        };
        Self { private: item.private, steps: phases.construction().instructions().into_iter().filter(writes).collect() }
    }

    /// Checks that the steps need nothing from the code around them but the two addresses.
    pub fn check_repeatable(&self, module: &Module<'c>) -> Result<(), Reason> {
        let is_known =
            |&operand: &Value<'c>| operand.is_constant() || module.base_and_offset(operand).0 == self.private;
        let is_repeatable = |&step: &Value<'c>| match is_initializer(step) {
            true => step.operand(0).as_ref().is_some_and(is_known),
            false => step.operands().iter().all(is_known),
        };
        require(
            self.steps.iter().all(is_repeatable),
            "a private copy is constructed from a value that is not a constant",
        )
    }

    pub fn replay(&self, emit: &Emitter<'_, 'c>, object: Value<'c>, original: Value<'c>) {
        for &step in &self.steps {
            let place = |operand: Value<'c>, start: Value<'c>| {
                let (base, offset) = emit.module.base_and_offset(operand);
                if base == self.private { emit.offset(start, offset as u64) } else { operand }
            };
            let mut operands: Vec<_> = step.operands().into_iter().map(|operand| place(operand, object)).collect();
            // A reduction that is declared for a base class gets that base of both objects.
            if is_initializer(step) {
                operands[1] = place(step.arguments()[0], original);
            }
            let copy = emit.replay(step);
            operands.into_iter().enumerate().for_each(|(index, operand)| copy.set_operand(index, operand));
        }
    }
}

/// With no `initializer` clause, a private copy starts like a static variable. Clang leaves undefined what no default
/// constructor sets.
pub fn zero_classes<'c>(module: &Module<'c>, phases: &Phases<'c>, items: &[Item<'c>]) {
    for item in items.iter().filter(|item| item.construction == Construction::Default) {
        remove_fillers(item.private);
        let first = Initialisation::of(phases, item).steps.first().copied().or(phases.construction().terminator());
        Emitter::before(module, first.expect("a jump")).zero_bytes(item.private, item.size, item.known_align);
    }
}
