//! The code with which clang initialises an iteration's private copy, to be repeated for the scan's running totals.

use llvm::{BlockExt, Emitter, Module, Value};

use crate::analysis::{Pointers, as_store, is_marker};
use crate::diagnostics::{Reason, Switch, require};
use crate::openmp::private_copy::{Construction, PrivateCopy, is_initializer};
use crate::openmp::scan::Loops;
use crate::openmp::scan::phases::Phases;
use crate::record::storage_edits;

pub struct Initialisation<'c> {
    private: Value<'c>,
    /// The stores and calls that write the copy, in order.
    steps: Vec<Value<'c>>,
}

impl<'c> Initialisation<'c> {
    pub fn of(phases: &Phases<'c>, copy: &PrivateCopy<'c>) -> Self {
        let pointers = Pointers::derived_from(copy.address);
        let writes = |&step: &Value<'c>| match as_store(step) {
            Some((_, to)) => pointers.may_point_into(to),
            None => !is_marker(step) && step.arguments().iter().any(|&argument| pointers.may_point_into(argument)),
        };
        Self { private: copy.address, steps: phases.construction().instructions().into_iter().filter(writes).collect() }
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
pub fn zero_classes<'c>(module: &Module<'c>, loops: &Loops<'c>, copies: &[PrivateCopy<'c>]) {
    let phases = &loops.phases;
    for copy in copies.iter().filter(|copy| copy.construction == Construction::Default && Switch::RepairZeroing.is_on())
    {
        storage_edits::zero(module, copy, loops.first.start, || {
            let first_step = Initialisation::of(phases, copy).steps.first().copied();
            first_step.or(phases.construction().terminator()).expect("a jump")
        });
    }
}
