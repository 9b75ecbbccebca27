//! What single instructions are.

use llvm::{Op, Value};

use super::object_of;

pub fn is_lifetime_marker(instruction: Value) -> bool {
    instruction.callee_name().starts_with("llvm.lifetime.")
}

/// The function whose calls announce array sections of run-time length.
pub const SECTIONS_MARKER: &str = "__warpfold_sections";
/// Gives the device's counterpart of an address that may be the host's, and does nothing else.
pub const TRANSLATE: &str = "__warpfold_on_device";

/// A lifetime marker, a debug intrinsic or an annotation: it computes nothing.
pub fn is_marker(instruction: Value) -> bool {
    let name = instruction.callee_name();
    ["llvm.lifetime.", "llvm.dbg.", "llvm.var.annotation"].iter().any(|marker| name.starts_with(marker))
        || name == SECTIONS_MARKER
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

/// The value and address of a store.
pub fn as_store(instruction: Value) -> Option<(Value, Value)> {
    let store = instruction.when(Op::Store)?;
    store.operand(0).zip(store.operand(1))
}

/// An instruction that uses a value, directly or through constant expressions.
pub fn instruction_using(value: Value) -> Option<Value> {
    value.users().into_iter().find_map(|user| match user.block() {
        Some(_) => Some(user),
        None => user.op().and_then(|_| instruction_using(user)),
    })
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

/// The text with which a call annotates a variable. It ends in a zero.
pub fn annotation(call: Value) -> Option<Vec<u8>> {
    let found = || call.arguments().get(1)?.strip_casts().initializer()?.as_bytes();
    call.callee_name().starts_with("llvm.var.annotation").then(found).flatten()
}

pub fn annotates(call: Value, text: &[u8]) -> bool {
    annotation(call).as_deref() == Some(text)
}

/// Whether this is a call of inline assembly.
pub fn is_assembly(call: Value) -> bool {
    call.called_value().is_some_and(Value::is_inline_assembly)
}
