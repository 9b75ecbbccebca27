//! Follows values back through the stack variables that clang keeps everything in before optimisation.

use std::collections::HashSet;

use itertools::Itertools;
use llvm::{Dominators, Op, TypeExt, Value};

use super::{as_store, is_filler, is_lifetime_marker, is_marker, loaded_from, only};

/// The values that are stored at exactly this address.
pub fn stored_values(address: Value) -> Vec<Value> {
    let stores = address.users().into_iter().filter(|&user| !is_filler(user)).filter_map(as_store);
    stores.filter(|store| store.1 == address).map(|store| store.0).collect()
}

/// Whether this is a stack variable that is only loaded and stored as a whole, so nothing else can change it.
pub fn is_plain_variable(address: Value) -> bool {
    let plain = |user: Value| user.is(Op::Load) || as_store(user).is_some_and(|s| s.0 != address) || is_marker(user);
    address.is(Op::Alloca) && address.users().into_iter().all(plain) && !keeps_older_bytes(address)
}

/// Whether a load can see parts of two stores. Clang passes a small value in a wider variable, so types need not match.
fn keeps_older_bytes(variable: Value) -> bool {
    let width =
        |value: &Value| value.ty().and_then(|ty| if ty.is_pointer_type() { Some(64) } else { ty.scalar_bits() });
    let stored = stored_values(variable);
    let loads = variable.users().into_iter().filter(|user| user.is(Op::Load));
    let accesses: Vec<_> = loads.chain(stored.iter().copied()).collect();
    if stored.len() < 2 || accesses.iter().map(|value| value.ty()).all_equal() {
        return false;
    }
    let widest_load = accesses[..accesses.len() - stored.len()].iter().map(width).max().flatten();
    accesses.iter().any(|value| width(value).is_none()) || stored.iter().any(|value| width(value) < widest_load)
}

/// Whether this is a stack variable that is only ever assigned, like that of an unused parameter.
pub fn is_unread(address: Value) -> bool {
    is_plain_variable(address) && !address.users().iter().any(|user| user.is(Op::Load))
}

/// Whether a stack variable is declared in a loop's body, or is only read there after the same iteration has set it.
pub fn starts_afresh<'c>(
    variable: Value<'c>,
    dominators: &Dominators<'c>,
    in_body: impl Fn(Value<'c>) -> bool,
) -> bool {
    let users = variable.users();
    let is_set = |load: Value<'c>| {
        users.iter().any(|&store| store.is(Op::Store) && in_body(store) && dominators.dominates(store, load))
    };
    users.iter().any(|&user| is_lifetime_marker(user) && in_body(user))
        || (is_plain_variable(variable)
            && users.iter().filter(|user| user.is(Op::Load)).all(|&load| in_body(load) && is_set(load)))
}

/// Looks through casts, and through loads of plain variables that are assigned once.
pub fn source(mut value: Value) -> Value {
    // A variable can be initialised with itself.
    let mut seen = HashSet::new();
    while seen.insert(value) {
        let inner = match value.op() {
            Some(Op::Trunc | Op::ZExt | Op::SExt | Op::IntToPtr | Op::PtrToInt | Op::AddrSpaceCast) => value.operand(0),
            _ => loaded_from(value).filter(|&from| is_plain_variable(from)).and_then(|from| only(stored_values(from))),
        };
        value = inner.unwrap_or(value);
    }
    value
}

/// The object that a pointer points into, as far as [`source`] and address arithmetic show it.
pub fn object_of(pointer: Value) -> Value {
    let mut seen = HashSet::new();
    let mut value = source(pointer);
    while let Some(base) = value.when(Op::GetElementPtr).and_then(|gep| gep.operand(0)).filter(|_| seen.insert(value)) {
        value = source(base);
    }
    value
}
