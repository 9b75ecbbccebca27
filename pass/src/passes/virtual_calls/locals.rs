//! Follows pointers back through the local variables of unoptimised code, keeping their offsets.
//!
//! Unlike [`crate::analysis::source`], this also knows the locals that OpenMP takes from its runtime.

use std::collections::HashSet;

use llvm::{Module, Op, Value};

use crate::analysis::{as_store, is_marker, loaded_from, only, stored_values};
use crate::openmp::Runtime;

/// Whether this is the storage of a local. OpenMP takes it from the runtime where other threads might see it.
pub fn is_local(value: Value) -> bool {
    value.is(Op::Alloca) || Runtime::AllocShared.is_called_by(value)
}

/// Whether a call only marks the start or end of a local's life.
pub fn marks_lifetime(call: Value) -> bool {
    is_marker(call) || Runtime::FreeShared.is_called_by(call)
}

/// Whether this is a local that is only loaded and stored as a pointer, so nothing else can change it.
pub fn is_pointer_variable(variable: Value) -> bool {
    let is_plain_use = |user: Value| match as_store(user) {
        Some((value, _)) => value != variable && value.is_pointer(),
        None => (user.is(Op::Load) && user.is_pointer()) || marks_lifetime(user),
    };
    is_local(variable) && variable.users().into_iter().all(is_plain_use)
}

/// A place in an object.
#[derive(Clone, Copy, PartialEq)]
pub struct Origin<'c> {
    pub base: Value<'c>,
    pub offset: i64,
}

impl<'c> Origin<'c> {
    /// Where a pointer must point unless it is null.
    pub fn of(module: &Module<'c>, pointer: Value<'c>) -> Self {
        let (mut base, mut offset) = module.base_and_offset(pointer);
        // A variable can be initialised with itself.
        let mut seen = HashSet::new();
        while let Some(source) = only_source(base).filter(|_| seen.insert(base)) {
            let (inner, further) = module.base_and_offset(source);
            base = inner;
            offset = offset.wrapping_add(further);
        }
        Self { base, offset }
    }
}

fn only_source(pointer: Value) -> Option<Value> {
    match loaded_from(pointer) {
        Some(variable) => is_pointer_variable(variable).then(|| only(stored_values(variable)))?,
        // A conversion to a base class keeps null as it is.
        None => only(pointer.when(Op::Phi)?.operands().into_iter().filter(|source| !source.is_null())),
    }
}
