//! One model of a device module: its kernels, their regions, their loops, and the reductions and scans in them.
//!
//! A pass gets a new model, plans from it and then rewrites. Each part is found when it is first asked for, and shows the
//! IR as it was then. `opt -passes='print<warpfold-kernels>'` prints it.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;
use llvm::{Dominators, Function, FunctionExt, Module, Value};

use super::kernel::Kernel;
use super::reduction::{Level, Reduction, reduce_calls};
use super::region::Region;
use super::runtime::is_runtime;
use super::runtime_use::is_provided;
use super::scan::serial::SerialScan;
use super::{Constructs, Runtime, scope};
use crate::analysis::{CallGraph, Link};
use crate::diagnostics::Reason;
use crate::marks::Role;

pub struct Model<'m, 'c> {
    pub module: &'m Module<'c>,
    pub constructs: Constructs,
    kernels: OnceCell<Vec<Kernel<'c>>>,
    owners: OnceCell<HashMap<Function<'c>, Kernel<'c>>>,
    reductions: OnceCell<IndexMap<Value<'c>, Result<Reduction<'c>, Reason>>>,
}

/// A `for` or `distribute` loop.
#[derive(Clone, Copy)]
pub struct Loop<'c> {
    /// The call that starts it.
    pub start: Value<'c>,
    /// The call of the reduction within a team that follows it, with no other loop between.
    pub reduction: Option<Value<'c>>,
}

impl<'m, 'c> Model<'m, 'c> {
    pub fn new(module: &'m Module<'c>, constructs: Constructs) -> Self {
        Self { module, constructs, kernels: OnceCell::new(), owners: OnceCell::new(), reductions: OnceCell::new() }
    }

    /// A model of the module as it is now.
    pub fn renewed(&self) -> Self {
        Self::new(self.module, self.constructs)
    }

    pub fn is_served(&self) -> bool {
        scope::is_served(self.module, self.constructs)
    }

    /// The program's functions, and those of the plugin's library that they run.
    pub fn user_code(&self) -> CallGraph<'c> {
        let own = self.module.get_functions().filter(|&function| is_users(function));
        CallGraph::below(own, Link::Callback, |edge| !is_runtime(&edge.to.name()))
    }

    /// The functions that hold any of these instructions, in the module's order. The runtime's own are left out.
    pub fn holders(&self, instructions: Vec<Value<'c>>) -> Vec<Function<'c>> {
        let holders: HashSet<_> = instructions.into_iter().filter_map(Value::function).collect();
        self.module.get_functions().filter(|it| holders.contains(it) && !is_runtime(&it.name())).collect()
    }

    pub fn kernels(&self) -> &[Kernel<'c>] {
        let inits = || Runtime::TargetInit.calls(self.module).into_iter();
        self.kernels.get_or_init(|| inits().filter_map(Kernel::initialised_by).collect())
    }

    /// The kernel that has this among its [own functions](Kernel::own_functions).
    pub fn kernel_of(&self, function: Function<'c>) -> Option<Kernel<'c>> {
        let owned_by = |&kernel: &Kernel<'c>| kernel.own_functions().into_iter().map(move |own| (own, kernel));
        self.owners.get_or_init(|| self.kernels().iter().flat_map(owned_by).collect()).get(&function).copied()
    }

    /// Every start of a parallel region.
    pub fn regions(&self) -> Vec<Region<'c>> {
        let starts = Runtime::Parallel.calls(self.module).into_iter();
        starts.filter_map(|call| Region::started_by(self.module, call)).collect()
    }

    /// The loops of a function, in the order of its blocks.
    pub fn loops_in(&self, function: Function<'c>) -> Vec<Loop<'c>> {
        let dominators = Dominators::new(function);
        let mut loops: Vec<Loop> = Vec::new();
        for call in function.instructions() {
            if starts_for_loop(call) || Runtime::DistributeInit.is_called_by(call) {
                loops.push(Loop { start: call, reduction: None });
            } else if Runtime::ParallelReduce.is_called_by(call)
                && let Some(last) = loops.last_mut().filter(|last| last.reduction.is_none())
                && starts_for_loop(last.start)
                && dominators.dominates(last.start, call)
            {
                last.reduction = Some(call);
            }
        }
        loops
    }

    /// Each call of the runtime's reductions in the module's order, with its reduction or why that was not recognised.
    pub fn reduce_calls(&self) -> &IndexMap<Value<'c>, Result<Reduction<'c>, Reason>> {
        self.reductions.get_or_init(|| {
            let calls = if self.constructs.has_reductions() { reduce_calls(self.module) } else { Vec::new() };
            let mut found = IndexMap::new();
            for function in self.holders(calls) {
                let dominators = Dominators::new(function);
                for call in function.instructions().into_iter().filter(|&call| Level::of(call).is_some()) {
                    found.insert(call, Reduction::recognise(self.module, &dominators, call));
                }
            }
            found
        })
    }

    pub fn reductions(&self) -> impl Iterator<Item = &Reduction<'c>> {
        self.reduce_calls().values().flatten()
    }

    /// Every scan. A region's function follows that of the code around it, so inner scans come first.
    pub fn scans(&self) -> Vec<SerialScan<'c>> {
        if !self.module.is_nvptx() || !self.constructs.has_scans() {
            return Vec::new();
        }
        let mut by_function = SerialScan::all(self.module).into_iter().into_group_map_by(|scan| scan.log2.function());
        let functions: Vec<_> = self.module.get_functions().collect();
        functions.into_iter().rev().filter_map(|function| by_function.remove(&Some(function))).flatten().collect()
    }
}

fn is_users(function: Function) -> bool {
    let name = function.name();
    function.get_first_basic_block().is_some() && !is_provided(&name) && !name.starts_with("__nv_")
}

fn starts_for_loop(call: Value) -> bool {
    matches!(Runtime::of(call), Some(Runtime::ForInit | Runtime::DispatchInit)) || Role::Dispatch.is_called_by(call)
}
