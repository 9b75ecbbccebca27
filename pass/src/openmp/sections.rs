//! Recognises the array sections of run-time length that the front end has announced (frontend/sections.h).
//!
//! ```text
//! %zero = call i64 (...) @__warpfold_sections(i64 FLAGS, ptr %first, ptr %last, ...)    ; the corners of each original
//! call void @llvm.var.annotation(ptr %copy, ptr @"warpfold.section", ...)        ; for each, a copy of one element
//! ```

use std::collections::HashMap;

use itertools::Itertools;
use llvm::{BasicType, Dominators, Function, FunctionExt, Module, Op, Value};

use super::fragment::{Fragment, rest_of_block};
use super::private_copy::{ArrayLoop, PrivateCopy};
use super::reduction::Level;
use super::runtime_use::is_provided;
use crate::analysis::{CallGraph, Link, SECTIONS_MARKER, annotates, as_store, object_of};
use crate::diagnostics::{Reason, require};

const ANNOTATION: &[u8] = b"warpfold.section\0";
const OTHER_FORM: Reason = "the loops that initialise and fold it were not recognised";

pub struct Section<'c> {
    /// The first and the last element of the original.
    pub first: Value<'c>,
    pub last: Value<'c>,
    pub copy: PrivateCopy<'c>,
    pub init: ArrayLoop<'c>,
    pub fold: ArrayLoop<'c>,
    /// What the fold does with one element.
    pub combiner: Fragment<'c>,
}

/// The sections of one directive, at one level.
pub struct Site<'c> {
    pub marker: Value<'c>,
    flags: u32,
    pub sections: Vec<Section<'c>>,
}

pub fn markers<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    module.calls_of(SECTIONS_MARKER)
}

pub fn is_annotation(call: Value) -> bool {
    annotates(call, ANNOTATION)
}

/// Whether a private copy stands for a section.
pub fn is_section(copy: Value) -> bool {
    copy.users().into_iter().any(is_annotation)
}

/// The flags of the sites in a function.
pub fn flags_in(function: Function) -> impl Iterator<Item = u32> {
    function.instructions().into_iter().filter(|&call| announces(call)).filter_map(flags_of)
}

/// A call with no arguments only keeps an address from being a constant.
fn announces(call: Value) -> bool {
    call.calls(SECTIONS_MARKER) && !call.arguments().is_empty()
}

/// The call of the runtime that gets this private copy in its list.
fn reduce_call_of(copy: Value) -> Option<Value> {
    let lists = copy.users().into_iter().filter_map(as_store).map(|(_, to)| object_of(to));
    lists.flat_map(Value::users).find(|&user| Level::of(user).is_some())
}

fn flags_of(marker: Value) -> Option<u32> {
    Some(marker.operand(0)?.as_int()? as u32)
}

impl<'c> Site<'c> {
    /// The sites of a function, each with its marker. Clang evaluates a list item again for the `task` modifier, so a
    /// marker need not start one.
    pub fn all_in(module: &Module<'c>, function: Function<'c>) -> Vec<(Value<'c>, Result<Self, Reason>)> {
        let (code, dominators) = (function.instructions(), Dominators::new(function));
        let markers: Vec<_> = code.iter().copied().filter(|&call| announces(call)).collect();
        let later = |a: Value<'c>, b: Value<'c>| if dominators.dominates(a, b) { b } else { a };
        let marker_of = |call| markers.iter().copied().filter(|&at| dominators.dominates(at, call)).reduce(later);
        let mut copies =
            code.into_iter().filter(|&call| is_annotation(call)).into_group_map_by(|&call| marker_of(call));
        let sites = markers.iter().filter_map(|&marker| Some((marker, copies.remove(&Some(marker))?)));
        sites.map(|(marker, copies)| (marker, Self::recognise(module, &dominators, marker, &copies))).collect()
    }

    fn recognise(
        module: &Module<'c>,
        dominators: &Dominators,
        marker: Value<'c>,
        annotations: &[Value<'c>],
    ) -> Result<Self, Reason> {
        let corners: Vec<(_, _)> = marker.arguments().into_iter().skip(1).tuples().collect();
        require(corners.len() == annotations.len(), "its private copies were not found")?;
        let recognise = |(corners, annotation): (_, &Value<'c>)| {
            Section::recognise(module, dominators, corners, annotation.arguments()[0])
        };
        let sections = corners.into_iter().zip(annotations).map(recognise).try_collect()?;
        Ok(Self { marker, flags: flags_of(marker).ok_or(OTHER_FORM)?, sections })
    }

    pub fn function(&self) -> Function<'c> {
        self.marker.function().expect("a call in a function")
    }

    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// The call of the runtime that decides which thread folds, if the site has one.
    pub fn reduce_call(&self) -> Option<Value<'c>> {
        reduce_call_of(self.sections[0].copy.address)
    }

    /// The instructions of its function that run while the copies are alive.
    fn code(&self) -> Vec<Value<'c>> {
        let (dominators, end) =
            (Dominators::new(self.function()), self.reduce_call().unwrap_or(self.sections[0].fold.guard));
        let is_within = |&at: &Value<'c>| dominators.dominates(self.marker, at) && !dominators.dominates(end, at);
        self.function().instructions().into_iter().filter(is_within).collect()
    }
}

impl<'c> Section<'c> {
    fn recognise(
        module: &Module<'c>,
        dominators: &Dominators,
        (first, last): (Value<'c>, Value<'c>),
        address: Value<'c>,
    ) -> Result<Self, Reason> {
        let &[one, other] = &ArrayLoop::over(module, address)[..] else { return Err(OTHER_FORM) };
        let (init, fold) = if dominators.dominates(one.guard, other.guard) { (one, other) } else { (other, one) };
        let element = init.end().and_then(Value::indexed_type).ok_or(OTHER_FORM)?;
        let end = reduce_call_of(address).unwrap_or(fold.guard);
        let copy = PrivateCopy::recognise(module, dominators, address, element.array_type(1).into(), end)?;
        copy.check_destructor()?;

        let (_, original) = fold.other.ok_or(OTHER_FORM)?;
        let advance =
            original.incoming().into_iter().map(|(value, _)| value).find(|at| at.operand(0) == Some(original));
        let start = rest_of_block(original).find(|at| !at.is(Op::Phi));
        let combiner = start.zip(advance).and_then(|(start, end)| Fragment::between(start, end)).ok_or(OTHER_FORM)?;
        let is_operand = |input: &Value<'c>| input.is_constant() || [original, fold.element].contains(input);
        require(combiner.inputs().iter().all(is_operand), "its combiner uses more than its operands")?;
        Ok(Self { first, last, copy, init, fold, combiner })
    }
}

/// For each site, how many others at most can be active inside it at once. `None` if it can lead to itself.
pub fn nesting<'c>(sites: &[Site<'c>]) -> Vec<Option<u32>> {
    let by_function = sites.iter().map(Site::function).zip(0..).into_group_map();
    let inner_of = |site: &Site<'c>| -> Vec<usize> {
        let code = site.code();
        let named = code.iter().flat_map(|at| at.operands()).filter_map(Value::as_function);
        let reached = CallGraph::below(named.filter(|it| !is_provided(&it.name())), Link::Reference, |edge| {
            !is_provided(&edge.to.name())
        });
        let beside = by_function[&site.function()].iter().filter(|&&at: &&usize| code.contains(&sites[at].marker));
        reached.functions().filter_map(|function| by_function.get(&function)).flatten().chain(beside).copied().collect()
    };
    let inner: Vec<_> = sites.iter().map(inner_of).collect();
    let mut heights = HashMap::new();
    for height in 0.. {
        let is_ready = |at: &usize| !heights.contains_key(at) && inner[*at].iter().all(|it| heights.contains_key(it));
        let ready: Vec<_> = (0..sites.len()).filter(is_ready).collect();
        if ready.is_empty() {
            break;
        }
        heights.extend(ready.into_iter().map(|at| (at, height)));
    }
    (0..sites.len()).map(|at| heights.get(&at).copied()).collect()
}
