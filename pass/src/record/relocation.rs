//! Proves that private copies are relocatable: their combiner gives the same result on copies of their bytes.
//!
//! Only the combiner ever sees a moved copy. It cannot tell if it touches nothing but its operands' own bytes, its
//! locals and globals, and lets no operand's address leak. A pointer that it reads from memory may lead back into the
//! original, or to memory that the original owns, so it must not be followed.

use llvm::{Function, FunctionExt, Op, Type, Value};

use crate::analysis::{CallGraph, Link, Pointers, as_store, is_marker, is_plain_variable, loaded_from};
use crate::diagnostics::{Reason, require};
use crate::openmp::Runtime;
use crate::openmp::private_copy::PrivateCopy;

const FOLLOWS: Reason = "the combiner follows a pointer that it reads from memory";
const OBSERVES: Reason = "the combiner keeps or compares the address of an operand";
const OPAQUE: Reason = "the combiner calls code that is not visible here";

/// Checks that no copy needs to be destroyed where it was constructed.
pub fn check_destructors(copies: &[PrivateCopy]) -> Result<(), Reason> {
    require(copies.iter().all(PrivateCopy::is_trivially_destroyed), "a variable has a destructor")
}

/// Checks a function that takes two lists of the operands' addresses.
pub fn check_combiner<'c>(combiner: Function<'c>) -> Result<(), Reason> {
    let graph = CallGraph::below([combiner], Link::Call, |edge| is_visible(edge.at));
    let code: Vec<_> = graph.functions().flat_map(FunctionExt::instructions).collect();
    let lists = Pointers::within(combiner.parameters(), &graph);
    let is_entry = |pointer: &Value<'c>| loaded_from(*pointer).is_some_and(|from| lists.must_point_into(from));
    let (entries, others): (Vec<_>, Vec<_>) = code.iter().copied().filter(|&at| has_new_origin(at)).partition(is_entry);
    let proof = Proof { operands: Pointers::within(entries, &graph), foreign: Pointers::within(others, &graph), lists };
    code.into_iter().try_for_each(|instruction| proof.check(instruction))
}

/// Whether the call's code is part of the proof.
fn is_visible(call: Value) -> bool {
    let is_plain = |callee: Function| callee.has_final_body() && !callee.get_type().is_var_arg();
    call.callee().is_some_and(is_plain) && !is_runtime_storage(call)
}

fn is_runtime_storage(call: Value) -> bool {
    matches!(Runtime::of(call), Some(Runtime::AllocShared | Runtime::FreeShared))
}

fn passes_pointers_on(instruction: Value) -> bool {
    matches!(instruction.op(), Some(Op::GetElementPtr | Op::AddrSpaceCast | Op::Phi | Op::Select | Op::Return))
        || is_visible(instruction)
}

/// Whether this is a pointer that is neither a local's address nor derived from another pointer of the code.
fn has_new_origin(instruction: Value) -> bool {
    instruction.is_pointer()
        && !instruction.is(Op::Alloca)
        && !is_runtime_storage(instruction)
        && !passes_pointers_on(instruction)
        && !loaded_from(instruction).is_some_and(is_plain_variable)
}

/// Where the code's pointers may point. The rest lead to its locals and to globals.
struct Proof<'c> {
    lists: Pointers<'c>,
    operands: Pointers<'c>,
    /// Those that come from memory, from integers or from unknown code.
    foreign: Pointers<'c>,
}

fn any_in<'c>(values: &[Value<'c>], pointers: &Pointers<'c>) -> bool {
    values.iter().any(|&value| pointers.may_point_into(value))
}

impl<'c> Proof<'c> {
    fn check(&self, instruction: Value<'c>) -> Result<(), Reason> {
        if is_marker(instruction) || is_runtime_storage(instruction) || passes_pointers_on(instruction) {
            return Ok(());
        }
        if let Some((value, to)) = as_store(instruction) {
            require(!self.foreign.may_point_into(to), FOLLOWS)?;
            let is_address = self.operands.may_point_into(value) || self.lists.may_point_into(value);
            return require(!is_address || is_plain_variable(to), OBSERVES);
        }
        let inputs = instruction.operands();
        let (has_operand, has_foreign) = (any_in(&inputs, &self.operands), any_in(&inputs, &self.foreign));
        match instruction.op() {
            Some(Op::Load) => require(!has_foreign, FOLLOWS),
            Some(Op::ICmp) => require(!has_operand || !has_foreign, OBSERVES),
            Some(Op::PtrToInt) => require(!has_operand || self.is_only_subtracted(instruction), OBSERVES),
            Some(Op::Call) if instruction.callee_name().starts_with("llvm.mem") => require(!has_foreign, FOLLOWS),
            Some(Op::Call | Op::Invoke) => {
                let is_intrinsic = instruction.callee_name().starts_with("llvm.");
                let gets_address = has_operand || has_foreign || any_in(&inputs, &self.lists);
                require(
                    !gets_address && (is_intrinsic || !instruction.arguments().iter().any(may_hold_pointer)),
                    OPAQUE,
                )
            }
            Some(Op::AtomicRMW | Op::AtomicCmpXchg) => {
                require(!has_foreign, FOLLOWS)?;
                require(!any_in(&inputs[1..], &self.operands), OBSERVES)
            }
            _ => require(!has_operand, OBSERVES),
        }
    }

    /// The distance between two addresses in an operand is the same in a copy.
    fn is_only_subtracted(&self, address: Value<'c>) -> bool {
        let is_address = |value: Value<'c>| value.is(Op::PtrToInt) && !any_in(&value.operands(), &self.foreign);
        address.users().into_iter().all(|user| user.is(Op::Sub) && user.operands().into_iter().all(is_address))
    }
}

/// A local, an aggregate or an integer of a pointer's width may hold a pointer.
fn may_hold_pointer(argument: &Value) -> bool {
    match argument.ty() {
        Some(Type::FloatType(_)) => false,
        Some(Type::IntType(integer)) => integer.get_bit_width() >= 64,
        _ => !argument.is_constant(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on a combiner that has its operands in `%out` and `%in`.
    fn verdict(body: &str) -> Result<(), Reason> {
        let text = format!(
            "@kept = global ptr null
             declare void @opaque(ptr)
             define ptr @field(ptr %this) {{ %at = getelementptr i8, ptr %this, i64 8  ret ptr %at }}
             define ptr @held(ptr %this) {{ %at = load ptr, ptr %this  ret ptr %at }}
             define void @elsewhere(ptr %p) {{ %q = call ptr @field(ptr %p)  store ptr %q, ptr @kept  ret void }}
             define void @combine(ptr %outs, ptr %ins) {{
               %out = load ptr, ptr %outs
               %in = load ptr, ptr %ins
               {body}
               ret void
             }}"
        );
        llvm::with_parsed(&text, |module| check_combiner(module.function("combine").unwrap()))
    }

    #[test]
    fn fields_may_be_read_and_pointers_copied() {
        assert_eq!(verdict("%at = call ptr @field(ptr %in)  %v = load i32, ptr %at  store i32 %v, ptr %out"), Ok(()));
        assert_eq!(verdict("%p = call ptr @held(ptr %in)  store ptr %p, ptr %out"), Ok(()));
    }

    #[test]
    fn a_pointer_from_memory_is_not_followed() {
        assert_eq!(verdict("%p = call ptr @held(ptr %in)  %v = load i32, ptr %p"), Err(FOLLOWS));
        let either = "%p = load ptr, ptr %in  %q = select i1 true, ptr %out, ptr %p  store i32 0, ptr %q";
        assert_eq!(verdict(either), Err(FOLLOWS));
    }

    #[test]
    fn an_address_does_not_leak() {
        assert_eq!(verdict("%at = call ptr @field(ptr %in)  store ptr %at, ptr %out"), Err(OBSERVES));
        assert_eq!(verdict("%p = load ptr, ptr %in  %same = icmp eq ptr %p, %in"), Err(OBSERVES));
        assert_eq!(verdict("call void @opaque(ptr %in)"), Err(OPAQUE));
    }
}
