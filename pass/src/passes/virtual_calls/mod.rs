//! warpfold-virtual: makes abstract classes build, and virtual calls direct.
//!
//! At the start of the pipeline:
//! - [`slots`] gives each pure or deleted slot of a vtable a stub that names the method and traps.
//! - [`exact`] proves the class of local objects, whose calls become direct.
//!
//! After inlining, when LLVM has resolved what it can and loops have their final shape:
//! - [`plan`] finds each remaining call's possible targets in the module's [`vtables`].
//! - [`dispatch`] tests for them, and keeps the indirect call for objects from other files.
//! - [`loops`] moves that indirect call out of its loop.
//!
//! Try it with `opt -load-pass-plugin libwarpfold.so -passes=warpfold-virtual -pass-remarks=warpfold`.

mod dispatch;
mod exact;
mod loops;
mod names;
mod plan;
mod site;
mod slots;
mod variables;
mod vtables;

use llvm::{Function, FunctionExt, Module, demangle};
use plan::{Plan, Planner};
use remarks::{CALL_DIRECT, CALL_GUARDED, CALL_KEPT, CALL_TARGETS, LOOP_VERSIONED};
use site::Site;
use vtables::Vtables;

use crate::diagnostics::{Report, Switch};
use crate::passes::abi::library;

fn optimises(function: Function) -> bool {
    Switch::Devirtualize.is_on() && !function.has_attribute("optnone")
}

fn list(plan: &Plan) -> String {
    let names: Vec<_> = plan.targets.iter().map(|target| format!("'{}'", demangle(&target.function.name()))).collect();
    names.join(", ")
}

pub fn run(module: &Module) -> bool {
    if !module.is_nvptx() {
        return false;
    }
    let vtables = Vtables::read(module);
    let mut changed = call_proven_targets(module, &vtables);
    changed |= slots::fill(module, &vtables);
    // What a vtable needs: the stubs' handlers, and the `operator delete` that virtual destructors call.
    let needed = |name: &str| slots::is_handler(name) || (name.starts_with("_Zdl") && !vtables.tables.is_empty());
    changed | library::supply(module, needed)
}

fn call_proven_targets<'c>(module: &Module<'c>, vtables: &Vtables<'c>) -> bool {
    let (mut planner, mut changed) = (Planner::new(module, vtables), false);
    for function in module.get_functions().filter(|&function| optimises(function)) {
        let sites = Site::all_in(module, function);
        for (site, proven) in sites.iter().zip(exact::targets(module, vtables, function, &sites)) {
            if let Some(target) = proven {
                site.call.set_callee(target);
                let message =
                    format!("virtual call made direct: the object's class has '{}'", demangle(&target.name()));
                module.report(CALL_DIRECT, site.call, &message);
                changed = true;
            } else {
                let known =
                    planner.plan(site).map_or_else(|reason| reason, |plan| format!("it may call {}", list(&plan)));
                module.report(
                    CALL_TARGETS,
                    site.call,
                    &format!("virtual call is decided after inlining; so far {known}"),
                );
            }
        }
    }
    changed
}

pub fn run_after_inlining(module: &Module) -> bool {
    if !module.is_nvptx() {
        return false;
    }
    let mut changed = slots::retype_direct_calls(module);
    let vtables = Vtables::read(module);
    let mut planner = Planner::new(module, &vtables);
    for function in module.get_functions() {
        let mut plans = Vec::new();
        for site in Site::all_in(module, function).into_iter().filter(|site| !dispatch::is_fallback(site.call)) {
            let plan = match (optimises(function), Switch::Devirtualize.is_on()) {
                (true, _) => planner.plan(&site),
                (false, true) => Err("the function is not optimised".into()),
                (false, false) => Err("-warpfold-devirtualize is off".into()),
            };
            match plan {
                Ok(plan) => plans.push(plan),
                Err(reason) => module.report(CALL_KEPT, site.call, &format!("virtual call stays indirect: {reason}")),
            }
        }
        if !plans.is_empty() {
            rewrite(module, function, plans, &mut planner);
            changed = true;
        }
    }
    changed
}

fn rewrite<'c>(module: &Module<'c>, function: Function<'c>, plans: Vec<Plan<'c>>, planner: &mut Planner<'_, 'c>) {
    for plan in &plans {
        let (remark, message) = match plan.closed {
            true => (CALL_DIRECT, format!("virtual call made direct: the object's class has {}", list(plan))),
            false => (CALL_GUARDED, format!("virtual call tests for {}, and stays indirect for others", list(plan))),
        };
        module.report(remark, plan.site.call, &message);
    }
    let hot = if Switch::VersionLoops.is_on() { loops::choose(function, &plans, planner) } else { Vec::new() };
    let fallbacks: Vec<_> = plans.iter().map(|plan| dispatch::emit(module, plan)).collect();
    for chosen in hot {
        let at = plans[chosen.plans[0]].site.call;
        module.report(
            LOOP_VERSIONED,
            at,
            "the loop makes no indirect call; an unknown class continues in a copy of it",
        );
        let inside: Vec<_> = chosen.plans.iter().filter_map(|&index| fallbacks[index]).collect();
        loops::version(module, function, &chosen, &inside);
    }
    function.remove_unreachable_blocks();
}
