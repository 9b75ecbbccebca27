//! Reports `dynamic_cast` in a file that was compiled without the front-end part.
//!
//! Clang emits no type information for the device and puts a null pointer wherever it would be, so the IR does not even
//! say which class a cast is to. A cast that would fail the link is an error.
//!
//! ```text
//! %derived = call ptr @__dynamic_cast(ptr %base, ptr null, ptr null, i64 0)
//! ```

use llvm::{AttributeLoc, Emitter, FunctionExt, Module, Value};
use remarks::{DYNAMIC_CAST, DYNAMIC_CAST_UNREACHED, Remark};

use crate::cxx::names;
use crate::diagnostics::{Report, source_names};
use crate::gpu::linking;

/// Holds the name of the function that a cast was written in, which inlining would lose.
const WRITTEN_IN: &str = "warpfold-written-in";
/// The linker's error names it, if a cast that was left turns out to be needed.
const UNDEFINED: &str = "__warpfold_dynamic_cast_needs_fplugin";

fn casts_without_types<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    let mut casts = module.calls_of(names::DYNAMIC_CAST);
    casts.retain(|cast| cast.callee().is_some_and(|callee| callee.get_first_basic_block().is_none()));
    casts.retain(|cast| matches!(cast.arguments()[..], [_object, _from, to, ..] if to.is_null()));
    casts
}

fn written_in(cast: Value) -> Option<String> {
    let mark = cast.as_call()?.get_string_attribute(AttributeLoc::Function, WRITTEN_IN)?;
    Some(mark.get_string_value().to_string_lossy().into_owned())
}

/// Notes on each cast the function that holds it. Says whether the module changed.
pub fn record_functions(module: &Module) -> bool {
    let mut casts = casts_without_types(module);
    casts.retain(|&cast| written_in(cast).is_none());
    for cast in &casts {
        let mark = module.context.create_string_attribute(WRITTEN_IN, &cast.function().expect("a call").name());
        cast.as_call().expect("a call").add_attribute(AttributeLoc::Function, mark);
    }
    !casts.is_empty()
}

/// Says whether the module changed.
pub fn report(module: &Module) -> bool {
    let casts = casts_without_types(module);
    if casts.is_empty() {
        return false;
    }
    let reached = linking::reached_from_kernels(module);
    for cast in casts {
        let function = cast.function().expect("a call");
        let fails_link = reached.contains(function) && !linking::is_for_lto(module);
        let remark = if fails_link { DYNAMIC_CAST } else { DYNAMIC_CAST_UNREACHED };
        let name = written_in(cast).unwrap_or_else(|| function.name());
        let message = format!(
            "dynamic_cast in {} needs -fplugin beside -fpass-plugin, to get type information for the device",
            source_names::describe(&name)
        );
        if cast.has_location() {
            module.report(remark, cast, &message);
        } else {
            let message = format!("{message}; -gline-tables-only shows the cast's own line");
            report_at_function(module, remark, &name, &message);
        }
        let callee = cast.called_type().expect("a call");
        cast.set_callee(module.function(UNDEFINED).unwrap_or_else(|| module.add_function(UNDEFINED, callee, None)));
    }
    true
}

/// Without debug info clang finds a function's line by its name, so one that was inlined away is brought back briefly.
fn report_at_function(module: &Module, remark: Remark, name: &str, message: &str) {
    if let Some(function) = module.function(name).filter(|function| function.get_first_basic_block().is_some()) {
        return module.report(remark, function.into(), message);
    }
    let stand_in = module.add_function(name, module.context.void_type().fn_type(&[], false), None);
    Emitter::at_end(module, module.context.append_basic_block(stand_in, "")).ret(None);
    module.report(remark, stand_in.into(), message);
    Value::from(stand_in).erase();
}
