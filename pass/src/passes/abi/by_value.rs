//! Passes objects of non-trivial classes by address, as the C++ ABI demands. Clang 16, 19 and 22 all need it.
//!
//! For NVPTX, clang marks every class parameter `byval`. The callee then works on a copy of the argument's bytes while
//! the caller destroys the original, so an owner that the callee moves from is freed twice:
//!
//! ```text
//! %argument = alloca %struct.Owner
//! call void @take(ptr byval(%struct.Owner) %argument)
//! call void @_ZN5OwnerD1Ev(ptr %argument)
//! ```
//!
//! Other files may call a function in clang's way, so only direct calls change, and they go to a definition that is
//! local to the module.

use std::collections::HashSet;

use indexmap::IndexSet;
use llvm::{Attribute, AttributeLoc, Function, FunctionExt, Linkage, Module, Op, Value};
use remarks::{PASSED_AS_BYTES, PASSED_BY_ADDRESS};

use crate::analysis::{CallGraph, Link};
use crate::cxx::names;
use crate::diagnostics::Report;
use crate::openmp::runtime;

const BY_VALUE: &str = "byval";

pub fn repair(module: &Module) -> bool {
    let mut calls: Vec<_> = module.get_functions().flat_map(FunctionExt::instructions).collect();
    calls.retain(|&call| !by_value_classes(call).is_empty());
    let classes = NonTrivialClasses::find(&calls);
    calls.retain(|&call| !classes.positions_in(call).is_empty());
    let callees = plan(module, &calls);

    // All copies are made first, so that the calls in them are redirected too.
    let locals: Vec<_> = callees.iter().map(|&callee| local_definition(callee)).collect();
    for (&callee, local) in callees.iter().zip(locals) {
        pass_by_address(callee, local, &classes.positions_in(callee.into()));
    }
    !callees.is_empty()
}

/// Stands for a class. LLVM keeps one `byval` attribute for each type, so this is its address.
type ClassId = usize;

/// The position and class of each `byval` argument of a call, or parameter of a function.
fn by_value_classes(of: Value) -> Vec<(usize, ClassId)> {
    let count = of.as_function().map_or_else(|| of.arguments().len(), |function| function.count_params() as usize);
    let class = |position| Some((position, of.parameter_attribute(position, BY_VALUE)?.as_mut_ptr().addr()));
    (0..count).filter_map(class).collect()
}

struct NonTrivialClasses(HashSet<ClassId>);

impl NonTrivialClasses {
    fn find(calls: &[Value]) -> Self {
        let mut classes = HashSet::new();
        for &call in calls {
            for (position, class) in by_value_classes(call) {
                if !classes.contains(&class) && has_special_member_call(call.arguments()[position]) {
                    classes.insert(class);
                }
            }
        }
        Self(classes)
    }

    fn positions_in(&self, call_or_function: Value) -> Vec<usize> {
        let objects = by_value_classes(call_or_function).into_iter();
        objects.filter_map(|(position, class)| self.0.contains(&class).then_some(position)).collect()
    }
}

/// Clang calls a destructor, or a copy or move constructor, only if it is not trivial.
fn has_special_member_call(object: Value) -> bool {
    let is_special = |name: String| names::is_destructor(&name) || names::is_copy_constructor(&name);
    object.is(Op::Alloca)
        && object.users().into_iter().any(|user| user.operand(0) == Some(object) && is_special(user.callee_name()))
}

/// The callees whose convention can change. Reports on each call.
fn plan<'c>(module: &Module<'c>, calls: &[Value<'c>]) -> IndexSet<Function<'c>> {
    // OpenMPOpt confuses a local of a recursive function with the same local one level up.
    let exposed = calls.iter().filter_map(|call| call.callee()).filter(|_| runtime::is_device_compile(module));
    let recursive = CallGraph::above(exposed, Link::Call, |_| true).recursive();
    let mut callees = IndexSet::new();
    for &call in calls {
        let reason = match call.callee() {
            None => "the call is virtual or indirect",
            Some(callee) if !callee.has_final_body() => "the callee may be in another file",
            Some(callee) if recursive.contains(&callee) => "the callee is recursive",
            Some(callee) => {
                let message = "an object of a non-trivial class is passed by address, not as bytes";
                module.report(PASSED_BY_ADDRESS, call, message);
                callees.insert(callee);
                continue;
            }
        };
        module.report(PASSED_AS_BYTES, call, &format!("an object of a non-trivial class is passed as bytes: {reason}"));
    }
    callees
}

/// The function itself if nothing but direct calls needs it, and otherwise a copy.
fn local_definition(function: Function) -> Function {
    let only_calls = |user: Value| user.callee() == Some(function) && !user.arguments().contains(&function.into());
    let can_change = (function.is_local() || function.get_linkage() == Linkage::LinkOnceODR)
        && Value::from(function).users().into_iter().all(only_calls);
    let local = if can_change { function } else { function.duplicate() };
    if !can_change {
        Value::from(local).rename(&format!("{}.by_address", function.name()));
    }
    Value::from(local).make_internal();
    local
}

fn pass_by_address<'c>(callee: Function<'c>, local: Function<'c>, positions: &[usize]) {
    let kind = Attribute::get_named_enum_kind_id(BY_VALUE);
    let parameters = || positions.iter().map(|&position| AttributeLoc::Param(position as u32));
    for parameter in parameters() {
        local.remove_enum_attribute(parameter, kind);
    }
    for call in callee.direct_calls() {
        for parameter in parameters() {
            call.as_call().expect("a call").remove_enum_attribute(parameter, kind);
        }
        call.set_callee(local);
    }
}
