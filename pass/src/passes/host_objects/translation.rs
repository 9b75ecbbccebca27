//! Marks the addresses that may be the host's, and later looks up those that LLVM has not found to be the device's.
//!
//! A lookup would hide a device-built object's class from LLVM. `bridge/device_addresses.h` removes a mark instead.

use indexmap::IndexSet;
use llvm::{Attribute, AttributeLoc, Emitter, Function, FunctionExt, Linkage, Module, Op, Value};

use crate::analysis::TRANSLATE;
use crate::gpu::{counterparts, storage};
use crate::openmp::counterparts::MAY_TRANSLATE;
use crate::openmp::outside_calls::is_in_other_file;

const LOOKUP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/counterparts.bc"));

pub fn mark<'c>(module: &Module<'c>, vtable_pointers: &IndexSet<Value<'c>>, calls: &[Value<'c>]) -> bool {
    let translate = |emit: Emitter<'_, 'c>, address: Value<'c>| {
        let call = emit.call(marker(module), &[address]);
        // The inliner then decides as it would without it.
        let free = module.context.create_string_attribute("call-inline-cost", "0");
        call.as_call().expect("a call").add_attribute(AttributeLoc::Function, free);
        call
    };
    for &load in vtable_pointers {
        let users = load.users();
        let on_device = translate(Emitter::before(module, load.next().expect("an instruction after a load")), load);
        users.into_iter().for_each(|user| user.replace_operand(load, on_device));
    }
    for &call in calls {
        call.set_called_value(translate(Emitter::before(module, call), call.called_value().expect("a call")));
    }
    vtable_pointers.len() + calls.len() > 0
}

/// It gives its argument, should the late pass not run. LLVM cannot rely on that, since another file may replace it.
fn marker<'c>(module: &Module<'c>) -> Function<'c> {
    module.function(TRANSLATE).unwrap_or_else(|| {
        let (context, pointer) = (module.context, module.pointer_type());
        let marker =
            module.add_function(TRANSLATE, pointer.fn_type(&[pointer.into()], false), Some(Linkage::LinkOnceAny));
        Emitter::at_end(module, context.append_basic_block(marker, "")).ret(Some(marker.parameters()[0]));
        for flag in ["noinline", "nounwind", "willreturn", "nosync", "nofree", "nocallback"] {
            marker.add_flag(flag);
        }
        let no_memory = context.create_enum_attribute(Attribute::get_named_enum_kind_id("memory"), 0);
        let no_openmp = context.create_string_attribute("llvm.assume", "omp_no_openmp,ompx_spmd_amenable");
        [no_memory, no_openmp]
            .into_iter()
            .for_each(|attribute| marker.add_attribute(AttributeLoc::Function, attribute));
        marker
    })
}

pub fn look_up(module: &Module) -> bool {
    let had_marks = module.function(TRANSLATE).is_some();
    module.calls_of(TRANSLATE).into_iter().for_each(erase_if_idle);
    let marks = module.calls_of(TRANSLATE);
    if !marks.is_empty() {
        counterparts::define_directory(module);
        module.link(LOOKUP);
        let lookup = module.function("__warpfold_find_counterpart").expect("the library's function");
        for &mark in &marks {
            mark.clear_attributes(AttributeLoc::Function);
            mark.set_callee(lookup);
            mark.inline();
        }
        Value::from(lookup).erase();
    }
    module.function(TRANSLATE).map(Value::from).into_iter().for_each(Value::erase);
    let calls_out = module.get_functions().any(|it| is_in_other_file(it) && Value::from(it).is_used());
    ((calls_out || !marks.is_empty()) && storage::define_marker(module, MAY_TRANSLATE)) || had_marks
}

/// A dispatch leaves these behind, and LLVM could not remove their lookups, which may trap.
fn erase_if_idle(value: Value) {
    value.users().into_iter().filter(|user| user.is(Op::GetElementPtr)).for_each(erase_if_idle);
    if !value.is_used() {
        value.erase();
    }
}
