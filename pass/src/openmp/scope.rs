//! Which code the plugin serves. The rest stays as clang made it.

use itertools::Itertools;
use llvm::{Function, FunctionExt, Module, Value};

use super::region::runs;
use super::runtime_state::can_query_runtime;
use super::runtime_use::is_provided;
use super::scan::marks_serialised;
use crate::analysis::{CallGraph, Link};
use crate::diagnostics::Switch;
use crate::marks::Mark;

/// The one limit on what is served: a kernel, a function, a loop or a launch must reduce or scan.
pub fn serves(reduces_or_scans: bool) -> bool {
    reduces_or_scans
}

/// The constructs that a run of the passes is for. bridge/plugin.cpp keeps it as a byte.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Constructs {
    Reductions,
    Scans,
    Both,
}

impl Constructs {
    pub fn has_reductions(self) -> bool {
        self != Self::Scans && Switch::Reduce.is_on()
    }

    pub fn has_scans(self) -> bool {
        self != Self::Reductions && Switch::Scan.is_on()
    }
}

/// The functions that reduce or scan, or that lead to one that does by calls, even indirect ones, and by starting regions.
pub struct Scope<'c> {
    reducing: CallGraph<'c>,
    scanning: CallGraph<'c>,
}

/// Whether a call is indirect, and could reach one of the `targets`.
pub fn could_call<'c>(call: Value<'c>, targets: &[Function<'c>]) -> bool {
    call.callee().is_none() && targets.iter().any(|target| Some(target.get_type()) == call.called_type())
}

/// The test of whether a function has such a call.
pub fn calls_any<'c>(targets: &[Function<'c>]) -> impl Fn(Function<'c>) -> bool {
    |function| function.instructions().into_iter().any(|call| could_call(call, targets))
}

/// Whether the program may call it through a pointer. Kernels are listed in tables, and the runtime starts outlined code.
pub fn is_address_taken(function: Function) -> bool {
    let name = function.name();
    let is_clangs = name.starts_with("__omp_offloading_") || name.contains("omp_outlined") || name.contains("omp_task");
    !is_clangs
        && !is_provided(&name)
        && Value::from(function).users().iter().any(|user| user.callee() != Some(function))
}

impl<'c> Scope<'c> {
    /// `reductions` are the calls of those that were recognised. Code that was not, such as optimised code, stays as it is.
    pub fn new(module: &Module<'c>, constructs: Constructs, reductions: Vec<Value<'c>>) -> Self {
        let is_usable = module.is_nvptx() && can_query_runtime(module);
        let leading_to = |wanted: bool, mark: Mark, calls: Vec<Value<'c>>| {
            let marked = module.get_functions().filter(|&function| mark.is_on(function));
            let holders = calls.into_iter().filter_map(Value::function).chain(marked);
            let direct = CallGraph::above(holders.take_while(|_| wanted && is_usable), Link::Callback, runs);
            let targets: Vec<_> = direct.functions().filter(|&function| is_address_taken(function)).collect();
            if targets.is_empty() {
                return direct;
            }
            let calls_one = |&function: &Function<'c>| !is_provided(&function.name()) && calls_any(&targets)(function);
            CallGraph::above(direct.functions().chain(module.get_functions().filter(calls_one)), Link::Callback, runs)
        };
        let annotators = module.get_functions().filter(|function| function.name().starts_with("llvm.var.annotation"));
        let serialised = annotators.flat_map(FunctionExt::direct_calls).filter(|&call| marks_serialised(call));
        // A scan counts once it has been replaced. One that is left keeps the runtime's barriers and regions.
        Self {
            reducing: leading_to(constructs.has_reductions(), Mark::Reduces, reductions),
            scanning: leading_to(constructs.has_scans(), Mark::Scans, serialised.collect()),
        }
    }

    pub fn serves(&self, function: Function<'c>) -> bool {
        serves(self.reduces(function) || self.scans(function))
    }

    /// The served functions that the program may call through a pointer.
    pub fn behind_pointers(&self) -> Vec<Function<'c>> {
        self.reducing.functions().chain(self.scanning.functions()).filter(|&it| is_address_taken(it)).unique().collect()
    }

    pub fn reduces(&self, function: Function<'c>) -> bool {
        self.reducing.contains(function)
    }

    pub fn scans(&self, function: Function<'c>) -> bool {
        self.scanning.contains(function)
    }
}
