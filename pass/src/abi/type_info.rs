//! Reports `dynamic_cast` and `typeid`.
//!
//! clang emits no type information for the device and puts a null pointer wherever it would be, so the IR does not even
//! say which class a cast is to. A `dynamic_cast` that a kernel can reach is an error. `typeid` turns up in library code
//! that is reachable but never runs, such as `std::any`'s, so using its result stops the program at run time.

use std::collections::HashSet;

use inkwell::attributes::AttributeLoc;

use super::library;
use crate::ir::{Emitter, Function, FunctionExt, Unit, Value, demangle};
use crate::remarks::{DYNAMIC_CAST, DYNAMIC_CAST_UNREACHED, Remark, TYPEID_TRAPS};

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
        let place = place(&call.function().map(FunctionExt::name).unwrap_or_default());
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
        let name = written_in(cast).or(cast.function().map(FunctionExt::name)).unwrap_or_default();
        let remark = if is_reached(cast, &kernels) { DYNAMIC_CAST } else { DYNAMIC_CAST_UNREACHED };
        let message = format!(
            "dynamic_cast in {} cannot work in device code, which has no type information; \
             use a virtual method or static_cast",
            place(&name)
        );
        if cast.has_location() {
            unit.report(remark, cast, &message);
        } else {
            report_at_function(
                unit,
                remark,
                &name,
                &format!("{message} (-gline-tables-only shows the cast's own line)"),
            );
        }
    }
    false
}

/// Without debug info clang finds a function's line by its name, so one that was inlined away is brought back briefly.
fn report_at_function(unit: &Unit, remark: Remark, name: &str, message: &str) {
    if let Some(function) = unit.function(name).filter(|function| function.count_basic_blocks() > 0) {
        return unit.report(remark, function.into(), message);
    }
    let stand_in = unit.module.add_function(name, unit.context.void_type().fn_type(&[], false), None);
    Emitter::at_end(unit, unit.context.append_basic_block(stand_in, "")).ret(None);
    unit.report(remark, stand_in.into(), message);
    Value::from(stand_in).erase();
}

/// A function as its author knows it. A target region is named `__omp_offloading_<device>_<file>_<function>_l<line>`.
fn place(name: &str) -> String {
    let region = || {
        let (function, rest) = name.strip_prefix("__omp_offloading_")?.splitn(3, '_').nth(2)?.rsplit_once("_l")?;
        let line: u32 = rest.split('_').next()?.parse().ok()?;
        Some(format!("the target region at line {line} of '{}'", demangle(function)))
    };
    region().unwrap_or_else(|| format!("'{}'", demangle(name)))
}
