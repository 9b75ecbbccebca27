//! Reports `dynamic_cast` and `typeid`.
//!
//! clang emits no type information for the device and puts a null pointer wherever it would be, so the IR does not even
//! say which class a cast is to. A `dynamic_cast` that would fail the link is an error. `typeid` turns up in library
//! code that is reachable but never runs, such as `std::any`'s, so using its result stops the program at run time.

use llvm::{AttributeLoc, Emitter, Function, FunctionExt, Module, Value, demangle};
use remarks::{DYNAMIC_CAST, DYNAMIC_CAST_UNREACHED, Remark, TYPEID_TRAPS};

use super::{library, linking};
use crate::diagnostics::Report;

/// Holds the name of the function that a cast was written in, which inlining would lose.
const WRITTEN_IN: &str = "warpfold-written-in";
const STOP: &str = "__warpfold_stop";
/// Starts the name of a function that stands for an answer of `std::type_info`, until it is known whether that is used.
const ANSWER: &str = "__warpfold_typeid";
/// `memory` with no value is `memory(none)`.
const HARMLESS: [&str; 2] = ["memory", "willreturn"];

fn casts_without_types<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    let mut casts = module.calls_of("__dynamic_cast");
    casts.retain(|cast| cast.callee().is_some_and(|callee| callee.count_basic_blocks() == 0));
    casts.retain(|cast| cast.arguments().get(2).is_some_and(|to| to.is_null()));
    casts
}

fn written_in(cast: Value) -> Option<String> {
    let mark = cast.as_call()?.get_string_attribute(AttributeLoc::Function, WRITTEN_IN)?;
    Some(mark.get_string_value().to_string_lossy().into_owned())
}

pub fn mark(module: &Module) -> bool {
    let mut changed = false;
    for cast in casts_without_types(module).into_iter().filter(|&cast| written_in(cast).is_none()) {
        let (Some(call), Some(function)) = (cast.as_call(), cast.function()) else { continue };
        call.add_attribute(
            AttributeLoc::Function,
            module.context.create_string_attribute(WRITTEN_IN, &function.name()),
        );
        changed = true;
    }
    changed | mark_typeid(module)
}

fn mark_typeid(module: &Module) -> bool {
    let is_member = |function: Function| function.name().starts_with("_ZNKSt9type_info");
    let members: Vec<_> = module.get_functions().filter(|&function| is_member(function)).collect();
    if members.is_empty() || module.get_globals().any(|global| global.get_name().to_bytes().starts_with(b"_ZTI")) {
        return false;
    }
    let mut uses: Vec<_> = members.into_iter().flat_map(|member| module.calls_of(&member.name())).collect();
    uses.retain(|call| !call.function().is_some_and(is_member) && call.ty().is_some());
    for &call in &uses {
        let place = library::text(module, &place(&call.function().map(FunctionExt::name).unwrap_or_default()));
        let answer =
            Emitter::before(module, call).call_named(&format!("{ANSWER}{}", call.callee_name()), call.ty(), &[place]);
        // It accesses no memory, so the optimiser removes it where nothing depends on it.
        for flag in HARMLESS.into_iter().chain(["nounwind"]) {
            answer.callee().expect("a direct call").add_flag(flag);
        }
        call.replace_uses_with(answer);
        call.erase();
    }
    !uses.is_empty()
}

/// Turns each answer that the optimiser has kept into a stop.
pub fn stop_at_typeid(module: &Module) -> bool {
    let answers: Vec<_> = module.get_functions().filter(|function| function.name().starts_with(ANSWER)).collect();
    for call in answers.iter().flat_map(|answer| answer.direct_calls()) {
        module.report(
            TYPEID_TRAPS,
            call,
            "device code has no type information, so this use of typeid prints and traps",
        );
        let what = library::text(module, "typeid is not available in device code: ");
        Emitter::before(module, call).call_named(STOP, None, &[what, call.arguments()[0]]);
        // LLVM may have concluded that the callers have no effect.
        for caller in linking::referrers(call).into_iter().filter_map(Value::as_function) {
            HARMLESS.into_iter().for_each(|flag| caller.remove_flag(flag));
        }
        call.replace_uses_with(call.ty().expect("an answer").const_zero().into());
        call.erase();
    }
    answers.iter().for_each(|&answer| Value::from(answer).erase());
    !answers.is_empty() | library::supply(module, |name| name == STOP)
}

/// Changes nothing, and so returns false.
pub fn reject_dynamic_casts(module: &Module) -> bool {
    let casts = casts_without_types(module);
    if casts.is_empty() {
        return false;
    }
    let kernels = linking::kernels(module);
    for cast in casts {
        let name = written_in(cast).or(cast.function().map(FunctionExt::name)).unwrap_or_default();
        let fails = !linking::optimises_again(module) && !linking::referrers(cast).is_disjoint(&kernels);
        let remark = if fails { DYNAMIC_CAST } else { DYNAMIC_CAST_UNREACHED };
        let message = format!(
            "dynamic_cast in {} cannot work in device code, which has no type information; \
             use a virtual method or static_cast",
            place(&name)
        );
        if cast.has_location() {
            module.report(remark, cast, &message);
        } else {
            report_at_function(
                module,
                remark,
                &name,
                &format!("{message} (-gline-tables-only shows the cast's own line)"),
            );
        }
    }
    false
}

/// Without debug info clang finds a function's line by its name, so one that was inlined away is brought back briefly.
fn report_at_function(module: &Module, remark: Remark, name: &str, message: &str) {
    if let Some(function) = module.function(name).filter(|function| function.count_basic_blocks() > 0) {
        return module.report(remark, function.into(), message);
    }
    let stand_in = module.add_function(name, module.context.void_type().fn_type(&[], false), None);
    Emitter::at_end(module, module.context.append_basic_block(stand_in, "")).ret(None);
    module.report(remark, stand_in.into(), message);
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
