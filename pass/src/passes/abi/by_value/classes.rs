//! Tells the `byval` parameters of non-trivial classes from those of plain ones.

use std::collections::HashSet;

use llvm::{AttributeLoc, Function, FunctionExt, Module, Op, Value};

use crate::cxx::names;
use crate::diagnostics::Switch;
use crate::gpu::linking;

pub const BY_VALUE: &str = "byval";
/// Starts the name of the function in which frontend/by_value.h lists the classes.
const MARKER: &str = "__warpfold_by_value_classes_";
/// The same for those of them whose bytes can stand in for the object.
const RELOCATABLE: &str = "__warpfold_by_value_relocatable_";
/// On a function or a call that keeps clang's convention on purpose, so that a second run leaves it alone.
const SETTLED: &str = "warpfold-by-value";

/// Stands for a class. LLVM keeps one `byval` attribute for each type, so this is its address.
type ClassId = usize;

pub struct Classes<'c> {
    non_trivial: HashSet<ClassId>,
    relocatable: HashSet<ClassId>,
    pub markers: Vec<Value<'c>>,
    /// Whether the file's code is linked with no other.
    pub is_alone: bool,
}

impl<'c> Classes<'c> {
    pub fn find(module: &Module<'c>) -> Self {
        let find = |start| module.get_functions().map(Value::from).find(|function| function.name().starts_with(start));
        let markers @ [marker, _] = [MARKER, RELOCATABLE].map(find);
        let [mut non_trivial, relocatable]: [HashSet<_>; 2] =
            markers.map(|marker| marker.into_iter().flat_map(in_memory).map(|(_, class)| class).collect());
        // Without the front-end part, only the calls show it.
        for call in module.get_functions().flat_map(FunctionExt::instructions) {
            for (position, class) in in_memory(call) {
                if !non_trivial.contains(&class) && has_special_member_call(call.arguments()[position]) {
                    non_trivial.insert(class);
                }
            }
        }
        let is_alone = marker.is_some_and(|marker| marker.name().ends_with("_alone"));
        Self { non_trivial, relocatable, markers: markers.into_iter().flatten().collect(), is_alone }
    }

    /// Those of a function's parameters, or of a call's arguments, that have yet to be passed by address.
    pub fn positions_in(&self, of: Value) -> Vec<usize> {
        let objects = in_memory(of).into_iter().filter(|(_, class)| self.non_trivial.contains(class));
        objects.map(|(position, _)| position).filter(|_| !is_settled(of)).collect()
    }

    /// Those among them that must not be passed as bytes to or from another file.
    pub fn checked_in(&self, of: Value) -> Vec<usize> {
        let mut positions = self.positions_in(of);
        let harmless: Vec<_> = in_memory(of).into_iter().filter(|(_, it)| self.relocatable.contains(it)).collect();
        positions.retain(|position| harmless.iter().all(|(other, _)| other != position));
        if self.is_alone || !Switch::ByValueChecks.is_on() { Vec::new() } else { positions }
    }

    /// The functions that take such objects. A kernel's arguments come from the host, as bytes.
    pub fn functions(&self, module: &Module<'c>) -> impl Iterator<Item = Function<'c>> {
        let kernels = linking::kernels(module);
        module.get_functions().filter(move |it| !self.positions_in((*it).into()).is_empty() && !kernels.contains(it))
    }

    /// Whether any function takes or passes such an object.
    pub fn are_passed(&self, module: &Module) -> bool {
        let has_objects = |of| !self.positions_in(of).is_empty();
        !self.non_trivial.is_empty()
            && module.get_functions().any(|it| has_objects(it.into()) || it.instructions().into_iter().any(has_objects))
    }
}

/// The position and class of each `byval` argument of a call, or parameter of a function.
pub fn in_memory(of: Value) -> Vec<(usize, ClassId)> {
    let count = of.as_function().map_or_else(|| of.arguments().len(), |function| function.count_params() as usize);
    let class = |position| Some((position, of.parameter_attribute(position, BY_VALUE)?.as_mut_ptr().addr()));
    (0..count).filter_map(class).collect()
}

/// Clang calls a destructor, or a copy or move constructor, only if it is not trivial.
fn has_special_member_call(object: Value) -> bool {
    let is_special = |name: String| names::is_destructor(&name) || names::is_copy_constructor(&name);
    object.is(Op::Alloca)
        && object.users().into_iter().any(|user| user.operand(0) == Some(object) && is_special(user.callee_name()))
}

fn is_settled(of: Value) -> bool {
    match of.as_function() {
        Some(function) => function.has_attribute(SETTLED),
        None => of.as_call().is_some_and(|call| call.get_string_attribute(AttributeLoc::Function, SETTLED).is_some()),
    }
}

pub fn settle<'c>(module: &Module<'c>, function_or_call: Value<'c>) {
    let mark = module.context.create_string_attribute(SETTLED, "");
    match function_or_call.as_function() {
        Some(function) => function.add_attribute(AttributeLoc::Function, mark),
        None => function_or_call.as_call().expect("a call").add_attribute(AttributeLoc::Function, mark),
    }
}
