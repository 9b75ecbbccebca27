//! Reports `dynamic_cast` and `typeid`.
//!
//! clang emits no type information for the device and puts a null pointer wherever it would be, so the IR does not even
//! say which class a cast is to. A `dynamic_cast` that a kernel can reach is an error. `typeid` turns up in library code
//! that is reachable but never runs, such as `std::any`'s, so using its result stops the program at run time.

use std::collections::HashSet;

use inkwell::attributes::AttributeLoc;

use super::library;
use crate::ir::{Emitter, Function, FunctionExt, Unit, Value, demangle};
use crate::remarks::{DYNAMIC_CAST, DYNAMIC_CAST_UNREACHED, TYPEID_TRAPS};

/// Holds the name of the function that a cast was written in, which inlining would lose.
const WRITTEN_IN: &str = "warpfold-written-in";
const STOP: &str = "__warpfold_stop";
const PTX_KERNEL_CONVENTION: u32 = 71;

fn casts_without_types<'c>(unit: &Unit<'c>) -> Vec<Value<'c>> {
    let mut casts = unit.calls_of("__dynamic_cast");
    casts.retain(|cast| cast.callee().is_some_and(|callee| callee.count_basic_blocks() == 0));
    casts.retain(|cast| cast.arguments().get(2).is_some_and(|to| to.is_null()));
    casts
}

fn written_in(cast: Value) -> Option<String> {
    let mark = cast.as_call()?.get_string_attribute(AttributeLoc::Function, WRITTEN_IN)?;
    Some(mark.get_string_value().to_string_lossy().into_owned())
}

pub fn mark(unit: &Unit) -> bool {
    let mut changed = false;
    for cast in casts_without_types(unit).into_iter().filter(|&cast| written_in(cast).is_none()) {
        let (Some(call), Some(function)) = (cast.as_call(), cast.function()) else { continue };
        call.add_attribute(AttributeLoc::Function, unit.context.create_string_attribute(WRITTEN_IN, &function.name()));
        changed = true;
    }
    changed | stop_at_typeid(unit)
}

fn stop_at_typeid(unit: &Unit) -> bool {
    let is_member = |function: Function| function.name().starts_with("_ZNKSt9type_info");
    let members: Vec<_> = unit.module.get_functions().filter(|&function| is_member(function)).collect();
    if members.is_empty() || unit.module.get_globals().any(|global| global.get_name().to_bytes().starts_with(b"_ZTI")) {
        return false;
    }
    let mut uses: Vec<_> = members.into_iter().flat_map(|member| unit.calls_of(&member.name())).collect();
    uses.retain(|call| !call.function().is_some_and(is_member) && !call.previous().is_some_and(|it| it.calls(STOP)));
    for &call in &uses {
        let place = demangle(&call.function().map(FunctionExt::name).unwrap_or_default());
        let message = [library::text(unit, "typeid is not available in device code: "), library::text(unit, &place)];
        Emitter::before(unit, call).call_named(STOP, None, &message);
        unit.report(TYPEID_TRAPS, call, "device code has no type information, so this use of typeid prints and traps");
    }
    !uses.is_empty()
}

fn kernels<'c>(unit: &Unit<'c>) -> HashSet<Value<'c>> {
    let annotated = unit.module.get_global_metadata("nvvm.annotations").into_iter();
    let annotated = annotated.filter_map(|node| Value::from(node).metadata_operand(0));
    let by_convention = unit.module.get_functions().filter(|f| f.get_call_conventions() == PTX_KERNEL_CONVENTION);
    annotated.chain(by_convention.map(Value::from)).filter(|value| value.as_function().is_some()).collect()
}

/// Whether a chain of calls and references, vtables included, leads from a kernel to the instruction.
fn is_reached<'c>(instruction: Value<'c>, kernels: &HashSet<Value<'c>>) -> bool {
    let (mut pending, mut seen) = (vec![instruction], HashSet::new());
    while let Some(value) = pending.pop() {
        let holder = value.function().map_or(value, Value::from);
        if kernels.contains(&holder) {
            return true;
        }
        if seen.insert(holder) {
            pending.extend(holder.users());
        }
    }
    false
}

/// Changes nothing, and so returns false.
pub fn reject_dynamic_casts(unit: &Unit) -> bool {
    let casts = casts_without_types(unit);
    if casts.is_empty() {
        return false;
    }
    let kernels = kernels(unit);
    for cast in casts {
        let place = demangle(&written_in(cast).or(cast.function().map(FunctionExt::name)).unwrap_or_default());
        let hint = if cast.has_location() { "" } else { " (-gline-tables-only shows the cast's own line)" };
        let message = format!(
            "dynamic_cast in '{place}' cannot work in device code, which has no type information; \
             use a virtual method or static_cast{hint}"
        );
        unit.report(if is_reached(cast, &kernels) { DYNAMIC_CAST } else { DYNAMIC_CAST_UNREACHED }, cast, &message);
    }
    false
}
