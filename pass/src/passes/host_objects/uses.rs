//! Finds the addresses that may be the host's. Translating any other changes nothing, so one too many only costs time.
//!
//! With optimisation, clang tags each load of a vtable pointer. Otherwise its use shows it:
//!
//! ```text
//! %vtable = load ptr, ptr %object
//! %method = load ptr, ptr %vtable                      ; or at an offset, which a member pointer may give
//! call void %method(ptr %object)
//!
//! %entry  = getelementptr i8, ptr %vtable, i64 -24     ; a virtual base's offset, that to the top, or the type
//! %offset = load i64, ptr %entry
//! %base   = getelementptr i8, ptr %object, i64 %offset
//! ```

use indexmap::IndexSet;
use llvm::{FunctionExt, Module, Op, Value};

use crate::analysis::loaded_from;
use crate::cxx::translated;
use crate::gpu::abi_library::{KNOWN_TYPE, VTABLE_OF};
use crate::openmp::outside_calls::is_indirect;
use crate::openmp::runtime::is_runtime;

fn programs_code<'c>(module: &Module<'c>) -> impl Iterator<Item = Value<'c>> {
    module.definitions().into_iter().filter(|it| !is_runtime(&it.name())).flat_map(FunctionExt::instructions)
}

/// The loads of vtable pointers that are not marked yet.
pub fn vtable_pointers<'c>(module: &Module<'c>) -> IndexSet<Value<'c>> {
    let library = module.function(VTABLE_OF);
    let is_vtable_pointer = |&load: &Value<'c>| {
        loaded_from(load).is_some_and(|object| {
            load.ty() == module.null().ty()
                && load
                    .accesses_vtable_pointer()
                    .unwrap_or_else(|| load.function() == library || is_used_as_vtable(load, object))
                && load.users().into_iter().any(|user| translated(user).is_none())
        })
    };
    programs_code(module).filter(is_vtable_pointer).collect()
}

fn is_used_as_vtable<'c>(table: Value<'c>, object: Value<'c>) -> bool {
    let is_step_from = |step: Value<'c>, base: Value<'c>| step.is(Op::GetElementPtr) && step.operand(0) == Some(base);
    let calls = |callee: Value<'c>| {
        let passes_object = |call: &Value<'c>| call.arguments().iter().take(2).any(|&argument| argument == object);
        callee.users().iter().any(|call| call.called_value() == Some(callee) && passes_object(call))
    };
    let is_method = |entry: Value<'c>| calls(entry) || entry.users().into_iter().any(|it| it.is(Op::Phi) && calls(it));
    let is_offset = |address: Value<'c>, entry: Value<'c>| {
        address != table
            && address.operand(1).and_then(Value::as_int).is_some_and(|index| index < 0)
            && entry.users().into_iter().any(|user| is_step_from(user, object) || user.calls(KNOWN_TYPE))
    };
    let addresses = table.users().into_iter().filter(|&step| is_step_from(step, table)).chain([table]);
    let mut reads = addresses.flat_map(|address| address.users().into_iter().map(move |user| (address, user)));
    reads.any(|(address, entry)| entry.is(Op::Load) && (is_method(entry) || is_offset(address, entry)))
}

/// The indirect calls that take their target from none of these vtables.
pub fn other_indirect_calls<'c>(module: &Module<'c>, vtables: &IndexSet<Value<'c>>) -> Vec<Value<'c>> {
    let may_be_hosts = |target: Value<'c>| {
        let table = loaded_from(target).map(|slot| module.base_and_offset(slot).0);
        !target.is_constant()
            && translated(target).is_none()
            && table.is_none_or(|table| !vtables.contains(&table) && translated(table).is_none())
    };
    programs_code(module).filter(|&call| is_indirect(call) && call.called_value().is_some_and(may_be_hosts)).collect()
}
