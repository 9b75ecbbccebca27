//! The text of `print<warpfold-kernels>`.
//!
//! ```text
//! kernel __omp_offloading_..._l2: SPMD
//!   calls __omp_offloading_..._l2_omp_outlined
//!     distribute loop: static in chunks
//!     parallel region __omp_offloading_..._l2_omp_outlined_omp_outlined: all threads
//!       for loop: static in chunks, feeds a reduction
//!       reduction within a team: double
//!     reduction across teams: double
//! ```

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use llvm::{Function, FunctionExt, Module, Type, Value};

use super::calls::{Schedule, StaticInit};
use super::model::Loop;
use super::private_copy::PrivateCopy;
use super::reduction::{Level, Reduction, reduce_calls};
use super::region::{Region, runs};
use super::runtime_use::is_provided;
use super::scan::Scan;
use super::scan::serial::SerialScan;
use super::{Model, Runtime};
use crate::analysis::{CallGraph, Link};
use crate::diagnostics::Reason;
use crate::marks::Mark;

struct Line<'c> {
    text: String,
    /// The function whose lines follow, one level deeper.
    opens: Option<Function<'c>>,
}

struct Printer<'a, 'c> {
    model: &'a Model<'a, 'c>,
    scans: HashMap<Value<'c>, SerialScan<'c>>,
    /// The functions that have a construct, or lead to one.
    relevant: CallGraph<'c>,
    text: String,
}

pub fn describe(model: &Model) -> String {
    let module = model.module;
    let scans: HashMap<_, _> = model.scans().into_iter().map(|scan| (scan.log2, scan)).collect();
    let starts = [Runtime::Parallel, Runtime::ForInit, Runtime::DistributeInit, Runtime::DispatchInit];
    let constructs = starts.into_iter().flat_map(|start| start.calls(module)).chain(reduce_calls(module));
    let holders = constructs.chain(scans.keys().copied()).filter_map(Value::function);
    let relevant = CallGraph::above(holders, Link::Callback, runs);
    let called: HashSet<_> = relevant.edges().map(|edge| edge.to).collect();
    let kernels: HashMap<_, _> = model.kernels().iter().map(|kernel| (kernel.function, kernel)).collect();
    // With debug info, a kernel's body is called by a wrapper.
    let is_wrapper = |function: Function| {
        function.instructions().iter().filter_map(|call| call.callee()).any(|callee| kernels.contains_key(&callee))
    };

    let mut printer = Printer { model, scans, relevant, text: String::new() };
    for function in module.get_functions().filter(|function| !is_provided(&function.name())) {
        let text = match kernels.get(&function) {
            Some(kernel) => {
                format!("kernel {}: {}", function.name(), if kernel.spmd { "SPMD" } else { "generic" })
            }
            None if printer.relevant.contains(function) && !called.contains(&function) && !is_wrapper(function) => {
                format!("function {}", function.name())
            }
            None => continue,
        };
        printer.print_tree(Line { text, opens: Some(function) });
    }
    printer.text
}

impl<'c> Printer<'_, 'c> {
    /// Each function is opened once in a tree.
    fn print_tree(&mut self, root: Line<'c>) {
        let mut opened = HashSet::new();
        let mut pending = vec![(0, root)];
        while let Some((depth, line)) = pending.pop() {
            self.text += &format!("{}{}\n", "  ".repeat(depth), line.text);
            if let Some(function) = line.opens.filter(|&function| opened.insert(function)) {
                pending.extend(self.lines_of(function).into_iter().rev().map(|line| (depth + 1, line)));
            }
        }
    }

    fn lines_of(&self, function: Function<'c>) -> Vec<Line<'c>> {
        let loops: HashMap<_, _> =
            self.model.loops_in(function).into_iter().map(|found| (found.start, found)).collect();
        let line = |call: Value<'c>| {
            let leaf = |text: String| Line { text, opens: None };
            if let Some(found) = loops.get(&call) {
                Some(leaf(describe_loop(found)))
            } else if let Some(found) = self.model.reduce_calls().get(&call) {
                Some(leaf(describe_reduction(call, found)))
            } else if let Some(serial) = self.scans.get(&call) {
                Some(leaf(describe_scan(self.model.module, serial)))
            } else if Runtime::Parallel.is_called_by(call) {
                Some(self.region_line(call))
            } else {
                let callee = call.callee().filter(|&callee| self.relevant.contains(callee))?;
                Some(Line { text: format!("calls {}", callee.name()), opens: Some(callee) })
            }
        };
        function.instructions().into_iter().filter_map(line).collect()
    }

    fn region_line(&self, call: Value<'c>) -> Line<'c> {
        let Some(region) = Region::started_by(self.model.module, call) else {
            return Line { text: "parallel region: not recognised".into(), opens: None };
        };
        let threads = if region.is_unconstrained() { "all threads" } else { "has an if or num_threads clause" };
        let fused = if Mark::Fused.is_on(region.code()) { ", fused" } else { "" };
        let text = format!("parallel region {}: {threads}{fused}", region.outlined.name());
        Line { text, opens: Some(region.code()) }
    }
}

fn describe_loop(found: &Loop) -> String {
    let kind = if Runtime::DistributeInit.is_called_by(found.start) { "distribute" } else { "for" };
    let schedule = match StaticInit::of(found.start).map(|init| init.schedule) {
        Some(Schedule::Static | Schedule::Distribute) => "static",
        Some(Schedule::StaticChunked | Schedule::DistributeChunked) => "static in chunks",
        Some(_) => "unknown schedule",
        None => "dispatched",
    };
    format!("{kind} loop: {schedule}{}", if found.reduction.is_some() { ", feeds a reduction" } else { "" })
}

fn describe_reduction(call: Value, found: &Result<Reduction, Reason>) -> String {
    let describe_copy = |copy: &PrivateCopy| {
        let name = match copy.element {
            Type::StructType(class) => class.get_name().map(|name| name.to_string_lossy().into_owned()),
            _ => None,
        };
        let name = name.unwrap_or_else(|| copy.element.print_to_string().to_string());
        if copy.init_loop.is_some() { format!("{name}[{}]", copy.count) } else { name }
    };
    let variables = match found {
        Ok(reduction) => reduction.copies.iter().map(describe_copy).join(", "),
        Err(reason) => format!("not recognised: {reason}"),
    };
    format!("{}: {variables}", Level::of(call).expect("a reduction").describe())
}

fn describe_scan<'c>(module: &Module<'c>, serial: &SerialScan<'c>) -> String {
    match Scan::recognise(module, serial) {
        Ok(Scan { loops: Some(loops), variables, .. }) => {
            let kind = if loops.phases.exclusive { "exclusive" } else { "inclusive" };
            format!("scan: {kind}, {} variable(s)", variables.len())
        }
        Ok(_) => "scan: no iterations".into(),
        Err(reason) => format!("scan: not recognised: {reason}"),
    }
}
