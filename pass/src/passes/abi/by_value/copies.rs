//! Tells whether a function could notice that it has a copy of an object's bytes.

use indexmap::IndexSet;
use llvm::{Function, FunctionExt, Value};

use super::classes::Classes;
use crate::analysis::{Access, Pointers, Use};

/// One whose body is not in sight could.
pub fn could_notice(function: Function, classes: &Classes) -> bool {
    let notices = |position| Value::from(function).is_declaration() || could_notice_at(function, position);
    classes.checked_in(function.into()).into_iter().any(notices)
}

fn could_notice_at(function: Function, position: usize) -> bool {
    let object = Pointers::across_calls([function.parameters()[position]], |_| true);
    if !object.uses().all(|it| only_reads(it, &object)) {
        return true;
    }
    let reads: Vec<_> = loads(&object).collect();
    // A pointer in the object may lead back to the original, and a write to that would not show in the copy.
    let mut held: IndexSet<_> = reads.iter().copied().filter(|read| read.is_pointer()).collect();
    loop {
        let (reached, known) = (Pointers::across_calls(held.clone(), |_| true), held.len());
        held.extend(loads(&reached).filter(|read| read.is_pointer()));
        if held.len() == known {
            return reached.uses().any(|it| may_change(it, &reads));
        }
    }
}

fn only_reads<'c>(found: Use<'c>, object: &Pointers<'c>) -> bool {
    match found.access {
        // Another thread may change what is volatile or atomic.
        Access::Load => found.user.is_simple_access(),
        Access::Compare => found.user.operands().into_iter().all(|it| it.is_null() || object.must_point_into(it)),
        other => other == Access::Marker,
    }
}

fn loads<'c>(pointers: &Pointers<'c>) -> impl Iterator<Item = Value<'c>> {
    pointers.uses().filter(|it| it.access == Access::Load).map(|it| it.user)
}

fn may_change<'c>(found: Use<'c>, reads: &[Value<'c>]) -> bool {
    // C++ lets only bytes alias another type.
    let is_number = |value: Value| value.ty().is_some_and(|ty| ty.is_float_type() || ty.is_int_type());
    let is_bytes = |value: Value| value.bits() == Some(8) || !(value.is_pointer() || is_number(value));
    let is_read =
        |written: Value<'c>| reads.iter().any(|&read| read.ty() == written.ty() || is_bytes(read) || is_bytes(written));
    match found.access {
        Access::Load | Access::Marker | Access::Compare => false,
        Access::Store(value) => is_read(value),
        Access::Atomic => found.user.operand(1).is_none_or(is_read),
        _ => true,
    }
}
