//! Decides what becomes of each virtual call, and reports it. Nothing here changes the IR.

use itertools::Itertools;
use llvm::{Function, FunctionExt, Module, Value, demangle};
use remarks::{CALL_DIRECT, CALL_GUARDED, CALL_KEPT, CALL_TARGETS};

use super::dispatch;
use super::local_objects::LocalObjects;
use super::synchronisation::Synchronisation;
use super::targets::{Dispatch, TargetFinder};
use super::versioning::{self, VersionedLoop};
use crate::cxx::{VirtualCall, Vtables};
use crate::diagnostics::{Reason, Report, Switch, require};
use crate::gpu::linking::OPTIONAL;

/// A call on a local object whose class is proven.
pub struct ProvenCall<'c> {
    pub call: Value<'c>,
    pub method: Function<'c>,
}

/// The calls of one function that become tests and direct calls, and the loops around them that are copied.
pub struct FunctionPlan<'c> {
    pub function: Function<'c>,
    pub calls: Vec<Dispatch<'c>>,
    pub loops: Vec<VersionedLoop<'c>>,
}

pub fn proven_calls<'c>(module: &Module<'c>, vtables: &Vtables<'c>) -> Vec<ProvenCall<'c>> {
    let synchronisation = Synchronisation::new(module);
    let mut finder = TargetFinder::new(module, vtables, &synchronisation);
    let mut proven = Vec::new();
    for function in module.get_functions().filter(|&function| may_devirtualize(function).is_ok()) {
        let mut objects = LocalObjects::new(module, vtables, function);
        for site in VirtualCall::all_in(module, function) {
            if let Some(method) = objects.target(&site) {
                report_direct(module, site.call, &quoted(method));
                proven.push(ProvenCall { call: site.call, method });
            } else {
                let so_far = match finder.dispatch(&site) {
                    Ok(dispatch) => format!("it may call {}", methods(&dispatch)),
                    Err(reason) => reason,
                };
                let message = format!("virtual call is decided after inlining; so far {so_far}");
                module.report(CALL_TARGETS, site.call, &message);
            }
        }
    }
    proven
}

pub fn remaining_calls<'c>(module: &Module<'c>, vtables: &Vtables<'c>) -> Vec<FunctionPlan<'c>> {
    let synchronisation = Synchronisation::new(module);
    let mut finder = TargetFinder::new(module, vtables, &synchronisation);
    let mut plans = Vec::new();
    for function in module.get_functions() {
        let mut calls = Vec::new();
        for site in VirtualCall::all_in(module, function).iter().filter(|site| !dispatch::is_fallback(site.call)) {
            match may_devirtualize(function).map_err(String::from).and_then(|()| finder.dispatch(site)) {
                Ok(dispatch) => {
                    report_dispatch(module, &dispatch);
                    calls.push(dispatch);
                }
                Err(reason) => module.report(CALL_KEPT, site.call, &format!("virtual call stays indirect: {reason}")),
            }
        }
        if calls.is_empty() {
            continue;
        }
        let mut loops = Vec::new();
        if Switch::VersionLoops.is_on() {
            loops = versioning::choose(module, function, &calls, &synchronisation);
        }
        plans.push(FunctionPlan { function, calls, loops });
    }
    plans
}

fn may_devirtualize(function: Function) -> Result<(), Reason> {
    require(Switch::Devirtualize.is_on(), "-warpfold-devirtualize is off")?;
    require(!function.has_attribute("optnone"), "the function is not optimised")
}

fn report_dispatch<'c>(module: &Module<'c>, dispatch: &Dispatch<'c>) {
    if dispatch.is_exhaustive {
        report_direct(module, dispatch.site.call, &methods(dispatch));
    } else {
        let message = format!("virtual call tests for {}, and stays indirect for others", methods(dispatch));
        module.report(CALL_GUARDED, dispatch.site.call, &message);
    }
}

fn report_direct<'c>(module: &Module<'c>, call: Value<'c>, methods: &str) {
    module.report(CALL_DIRECT, call, &format!("virtual call made direct: the object's class has {methods}"));
}

fn methods(dispatch: &Dispatch) -> String {
    dispatch.targets.iter().map(|target| quoted(target.method)).join(", ")
}

fn quoted(method: Function) -> String {
    format!("'{}'", demangle(method.name().trim_end_matches(OPTIONAL)))
}
