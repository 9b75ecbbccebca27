//! Follows values through the stack variables that clang keeps everything in before optimisation.

use std::collections::HashSet;

use super::only;
use crate::ir::{Block, BlockExt, Op, Unit, Value};

pub fn is_lifetime_marker(instruction: Value) -> bool {
    instruction.callee_name().starts_with("llvm.lifetime.")
}

/// A lifetime marker or debug intrinsic: it computes nothing.
pub fn is_marker(instruction: Value) -> bool {
    is_lifetime_marker(instruction) || instruction.callee_name().starts_with("llvm.dbg.")
}

/// A write by which `-ftrivial-auto-var-init` fills a new variable. A valid program never reads it.
pub fn is_filler(instruction: Value) -> bool {
    (instruction.is(Op::Store) || instruction.callee_name().starts_with("llvm.mem"))
        && instruction.has_metadata("annotation")
}

/// The address that a load reads.
pub fn loaded_from(value: Value) -> Option<Value> {
    value.when(Op::Load)?.operand(0)
}

/// The constant size of a variable that clang has the runtime allocate, so that other threads can reach it.
pub fn allocated_size(call: Value) -> Option<u64> {
    Some(call.arguments().first().filter(|_| call.calls("__kmpc_alloc_shared"))?.as_int()? as u64)
}

/// The value and address of a store.
pub fn as_store(instruction: Value) -> Option<(Value, Value)> {
    let store = instruction.when(Op::Store)?;
    store.operand(0).zip(store.operand(1))
}

/// The values that are stored at exactly this address.
pub fn stored_values(address: Value) -> Vec<Value> {
    let stores = address.users().into_iter().filter(|&user| !is_filler(user)).filter_map(as_store);
    stores.filter(|store| store.1 == address).map(|store| store.0).collect()
}

/// Whether this is a stack variable that is only loaded and stored as a whole, so nothing else can change it.
pub fn is_plain_variable(address: Value) -> bool {
    let plain = |user: Value| user.is(Op::Load) || as_store(user).is_some_and(|s| s.0 != address) || is_marker(user);
    address.is(Op::Alloca) && address.users().into_iter().all(plain)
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

/// Whether the address is that of an array element with a computed index, outside the function's stack.
fn is_element(address: Value) -> bool {
    address.is(Op::GetElementPtr)
        && !address.operands()[1..].iter().all(|index| index.is_constant())
        && !object_of(address).is(Op::Alloca)
}

pub fn loads_element(instruction: Value) -> bool {
    loaded_from(instruction).is_some_and(is_element)
}

pub fn stores_element(instruction: Value) -> bool {
    as_store(instruction).is_some_and(|(_, address)| is_element(address))
}

/// A pointer and all that are computed from it, also by way of plain variables that are assigned once.
pub fn derived_pointers(pointer: Value) -> Vec<Value> {
    let (mut found, mut seen) = (vec![pointer], HashSet::from([pointer]));
    let mut next = 0;
    while let Some(&current) = found.get(next) {
        next += 1;
        for user in current.users() {
            let derived = match (user.op(), as_store(user)) {
                (Some(Op::GetElementPtr | Op::Phi | Op::AddrSpaceCast), _) => vec![user],
                (_, Some((value, to))) if value == current && is_plain_variable(to) && stored_values(to).len() == 1 => {
                    to.users().into_iter().filter(|user| user.is(Op::Load)).collect()
                }
                _ => Vec::new(),
            };
            found.extend(derived.into_iter().filter(|&value| seen.insert(value)));
        }
    }
    found
}

/// The stores that fill a stack array of pointers, in the order of its entries. `reader` is the array's only other user.
pub fn array_stores<'c>(unit: &Unit<'c>, array: Value<'c>, reader: Value<'c>) -> Option<Vec<Value<'c>>> {
    let ty = array.allocated_type().filter(|ty| ty.is_array_type())?.into_array_type();
    let mut stores = vec![None; ty.len() as usize];
    for address in derived_pointers(array) {
        for user in address.users() {
            if user == reader || user.is(Op::GetElementPtr) || is_marker(user) {
                continue;
            }
            let (value, _) = as_store(user).filter(|&(value, to)| to == address && value.is_pointer())?;
            let (base, offset) = unit.base_and_offset(address);
            let entry = stores.get_mut(usize::try_from(offset / 8).ok()?)?;
            if base != array || value == array || offset % 8 != 0 || entry.replace(user).is_some() {
                return None;
            }
        }
    }
    stores.into_iter().collect()
}

/// The blocks that can be reached from `starts` without entering one that `stop` accepts, in the order found.
pub fn reachable<'c>(starts: &[Block<'c>], stop: impl Fn(Block<'c>) -> bool) -> Vec<Block<'c>> {
    let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), starts.to_vec());
    while let Some(block) = pending.pop() {
        if !stop(block) && seen.insert(block) {
            found.push(block);
            pending.extend(block.successors().into_iter().rev());
        }
    }
    found
}

/// The condition of a block's conditional branch.
pub fn branch_condition(block: Block) -> Option<Value> {
    block.terminator().filter(|end| end.is(Op::Br) && block.successors().len() == 2)?.operand(0)
}
