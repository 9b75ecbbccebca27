//! Passes objects of non-trivial classes by address, as the C++ ABI demands.
//!
//! For NVPTX, clang marks every class parameter `byval`. The callee then works on a copy of the argument's bytes while
//! the caller destroys the original, so an owner that the callee moves from is freed twice. Other files may call a
//! function in clang's way, so only direct calls change, and they go to a definition that is local to the module.

use std::collections::{HashMap, HashSet};

use llvm::{Attribute, AttributeLoc, Function, FunctionExt, Linkage, Module, Op, Structor, Value, demangle, structor};
use remarks::{PASSED_AS_BYTES, PASSED_BY_ADDRESS};

use crate::diagnostics::{Report, Switch};

/// The attribute, which also identifies the class.
fn by_value(of: Value, index: usize) -> Option<Attribute> {
    of.parameter_attribute(index, "byval")
}

/// clang calls a destructor, or a copy or move constructor, only if it is not trivial.
fn shows_non_trivial(argument: Value) -> bool {
    let is_special = |call: Value| match structor(&call.callee_name()) {
        Some(Structor::Destructor) => true,
        Some(Structor::Constructor) => {
            let name = demangle(&call.callee_name());
            let class = name.strip_suffix(" const&)").or(name.strip_suffix("&&)")).and_then(|it| it.rsplit_once('('));
            class.is_some_and(|(_, class)| name.starts_with(&format!("{class}::")))
        }
        None => false,
    };
    argument.is(Op::Alloca) && argument.users().into_iter().any(|it| it.operand(0) == Some(argument) && is_special(it))
}

pub fn run(module: &Module) -> bool {
    if !Switch::ByAddress.is_on() {
        return false;
    }
    let (mut classes, mut calls) = (Vec::new(), Vec::new());
    for call in module.get_functions().flat_map(FunctionExt::instructions) {
        for (index, argument) in call.arguments().into_iter().enumerate() {
            let Some(class) = by_value(call, index) else { continue };
            calls.push(call);
            if !classes.contains(&class) && shows_non_trivial(argument) {
                classes.push(class);
            }
        }
    }
    calls.dedup();

    let is_openmp = module.get_flag("openmp-device").is_some();
    let (mut callees, mut seen, mut recursive) = (Vec::new(), HashSet::new(), HashMap::new());
    for call in calls.into_iter().filter(|&call| !positions(call, call.arguments().len(), &classes).is_empty()) {
        let reason = match call.callee().filter(|callee| callee.has_final_body()) {
            None => "the callee may be in another file",
            // LLVM's OpenMP optimiser confuses a local of a recursive function with the same local one level up.
            Some(callee) if is_openmp && *recursive.entry(callee).or_insert_with(|| is_recursive(callee)) => {
                "the callee is recursive"
            }
            Some(callee) => {
                module.report(
                    PASSED_BY_ADDRESS,
                    call,
                    "an object of a non-trivial class is passed by address, not as bytes",
                );
                callees.extend(seen.insert(callee).then_some(callee));
                continue;
            }
        };
        module.report(PASSED_AS_BYTES, call, &format!("an object of a non-trivial class is passed as bytes: {reason}"));
    }
    // All copies are made first, so that the calls in them are redirected too.
    let locals: Vec<_> = callees.iter().map(|&callee| local_definition(callee)).collect();
    let kind = Attribute::get_named_enum_kind_id("byval");
    for (&callee, local) in callees.iter().zip(locals) {
        let calls = callee.direct_calls();
        for index in positions(callee.into(), callee.count_params() as usize, &classes) {
            local.remove_enum_attribute(index, kind);
            calls.iter().filter_map(|call| call.as_call()).for_each(|call| call.remove_enum_attribute(index, kind));
        }
        calls.into_iter().for_each(|call| call.set_callee(local));
    }
    !callees.is_empty()
}

fn positions(of: Value, count: usize, classes: &[Attribute]) -> Vec<AttributeLoc> {
    let matching = (0..count).filter(|&index| by_value(of, index).is_some_and(|class| classes.contains(&class)));
    matching.map(|index| AttributeLoc::Param(index as u32)).collect()
}

fn is_recursive(function: Function) -> bool {
    let (mut pending, mut callers) = (vec![function], HashSet::new());
    while let Some(callee) = pending.pop() {
        pending.extend(callee.direct_calls().into_iter().filter_map(Value::function).filter(|&it| callers.insert(it)));
    }
    callers.contains(&function)
}

/// The function itself if nothing but direct calls needs it, and otherwise a copy.
fn local_definition(function: Function) -> Function {
    let is_only_called = |user: Value| user.callee() == Some(function) && !user.arguments().contains(&function.into());
    let mut local = function;
    if !matches!(function.get_linkage(), Linkage::Internal | Linkage::Private | Linkage::LinkOnceODR)
        || !Value::from(function).users().into_iter().all(is_only_called)
    {
        local = function.duplicate();
        Value::from(local).rename(&format!("{}.by_address", function.name()));
    }
    Value::from(local).make_internal();
    local
}
