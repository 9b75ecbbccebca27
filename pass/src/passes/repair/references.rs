//! Makes room for the whole object in the private copy of a reference, or of a member that a method names. Releases 16
//! to 22 need this.
//!
//! Clang asks the runtime for the size of the reference. The object's size is found where the code states it:
//!
//! ```text
//! %copy = call ptr @__kmpc_alloc_shared(i64 8)              ; private(row) or lastprivate(row), for `Row &row`
//! store ptr %copy, ptr %reference
//! ...
//! define void @region(ptr %id, ptr %bound_id, ptr dereferenceable(320) %row)
//! ```
//!
//! A larger allocation changes nothing else, so a wrong guess costs only memory.

use indexmap::IndexSet;
use llvm::{FunctionExt, Module, Op, Value};
use remarks::REFERENCE_COPY_ENLARGED;

use crate::analysis::{Access, Pointers, Use, as_store, is_plain_variable};
use crate::diagnostics::Report;
use crate::openmp::region::{FIRST_CAPTURE, Region};
use crate::openmp::runtime::allocated_size;
use crate::openmp::{Model, Runtime};

const REFERENCE_BYTES: u64 = 8;

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let holders = model.holders(Runtime::AllocShared.calls(module));
    let copies = holders.into_iter().flat_map(|function| Runtime::AllocShared.calls_in(function));
    let short: Vec<_> = copies
        .filter(|&copy| has_reference(copy))
        .filter_map(|copy| Some((copy, larger_size(module, copy)?)))
        .collect();
    for &(copy, size) in &short {
        let text = format!("private copy of a reference gets the {size} bytes of its object, where clang asks for 8");
        module.report(REFERENCE_COPY_ENLARGED, copy, &text);
        copy.set_operand(0, module.i64(size));
        for release in copy.users().into_iter().filter(|&user| Runtime::FreeShared.is_called_by(user)) {
            release.set_operand(1, module.i64(size));
        }
    }
    !short.is_empty()
}

fn has_reference(copy: Value) -> bool {
    let mut stores = copy.users().into_iter().filter_map(as_store);
    allocated_size(copy) == Some(REFERENCE_BYTES) && stores.any(|(value, at)| value == copy && is_plain_variable(at))
}

/// The largest size that the code states for the object, if that is more than a reference has.
fn larger_size<'c>(module: &Module<'c>, copy: Value<'c>) -> Option<u64> {
    let mut roots = IndexSet::from([copy]);
    let mut largest = REFERENCE_BYTES;
    let mut next = 0;
    while let Some(&root) = roots.get_index(next) {
        let pointers = Pointers::across_calls([root], |_| true);
        let is_start = |pointer| pointers.offset_of(module, pointer) == Some(0);
        let of_types = pointers.all().filter_map(|pointer| size_by_type(module, pointer));
        let of_uses = pointers.uses().filter_map(|used| Some((used.pointer, size_by_use(module, used)?)));
        for (pointer, size) in of_types.chain(of_uses) {
            if size > largest && is_start(pointer) {
                largest = size;
            }
        }
        for used in pointers.uses() {
            roots.extend(readers(module, used).into_iter().filter(|_| is_start(used.pointer)));
        }
        next += 1;
    }
    (largest > REFERENCE_BYTES).then_some(largest)
}

/// Where a stored pointer comes back: in a region that captures it, or from a variable that the runtime allocates.
fn readers<'c>(module: &Module<'c>, used: Use<'c>) -> Vec<Value<'c>> {
    let (Access::StoredAt(place), Some(function)) = (used.access, used.user.function()) else { return Vec::new() };
    if Runtime::AllocShared.is_called_by(place) {
        return place.users().into_iter().filter(|user| user.is(Op::Load)).collect();
    }
    let parameter = |region: Region<'c>| {
        let position = region.stores.iter().position(|&store| store == used.user)?;
        region.outlined.parameters().get(FIRST_CAPTURE + position).copied()
    };
    Region::all_in(module, function).into_iter().flatten().filter_map(parameter).collect()
}

/// A parameter states the size of its own object, and the address of a member or element that of the object around it.
fn size_by_type<'c>(module: &Module<'c>, pointer: Value<'c>) -> Option<(Value<'c>, u64)> {
    match pointer.as_parameter() {
        Some((function, position)) => Some((pointer, Value::from(function).dereferenceable_bytes(position)?)),
        None => Some((pointer.when(Op::GetElementPtr)?.operand(0)?, module.size_of(pointer.indexed_type()?))),
    }
}

fn size_by_use<'c>(module: &Module<'c>, used: Use<'c>) -> Option<u64> {
    match used.access {
        Access::Load => Some(module.size_of(used.user.ty()?)),
        Access::Store(value) => Some(module.size_of(value.ty()?)),
        Access::Argument(_) if used.user.callee_name().starts_with("llvm.mem") => {
            used.user.arguments().get(2)?.as_int()?.try_into().ok()
        }
        Access::Argument(position) => used.user.dereferenceable_bytes(position),
        _ => None,
    }
}
