//! Decides how each function gets its objects' addresses, and reports on each call. Nothing here changes the IR.

use std::collections::HashMap;

use itertools::Itertools;
use llvm::{Function, FunctionExt, Linkage, Module, Op, Signature, Value, demangle};
use remarks::{CANNOT_PASS_BY_ADDRESS, PASSED_AS_BYTES, PASSED_BY_ADDRESS};

use super::addresses::{is_address_taken, is_alias};
use super::classes::Classes;
use super::copies;
use super::proxies::{self, is_proxy};
use crate::analysis::{CallGraph, Link};
use crate::cxx::{VirtualCall, Vtables};
use crate::diagnostics::Report;
use crate::gpu::linking::{self, ExternalNeeds};
use crate::openmp::outside_calls::is_indirect;
use crate::openmp::runtime;

/// The most targets of one call that may be inlined.
const MOST_INLINED: usize = 8;

pub struct Definition<'c> {
    pub function: Function<'c>,
    /// The function and its aliases.
    pub symbols: Vec<Value<'c>>,
    pub positions: Vec<usize>,
    /// Whether anything but the file's direct calls can reach it.
    pub keeps_entry: bool,
    /// Whether other files get only its twin, so that a call from one without the plugin fails the link.
    pub withholds_symbol: bool,
    /// Whether this body is the one that runs.
    pub is_final: bool,
    /// Whether it can take its own address with no harm to the link.
    pub knows_address: bool,
}

pub struct Call<'c> {
    pub call: Value<'c>,
    pub positions: Vec<usize>,
    pub route: Route<'c>,
    /// Whether it names another file's function that has no twin, and that file must have the plugin.
    pub is_checked: bool,
}

pub enum Route<'c> {
    /// To this function's twin.
    Direct(Function<'c>),
    /// To the twin of the target that it turns out to call, and otherwise as it is, with a note.
    Compared(Vec<Target<'c>>),
}

pub struct Target<'c> {
    pub function: Function<'c>,
    /// Whether it is worth inlining.
    pub is_likely: bool,
    /// Whether OpenMPOpt may pass the address of a local copy where the program passes the function's.
    pub may_be_copied: bool,
}

pub struct Planner<'m, 'c> {
    module: &'m Module<'c>,
    classes: &'m Classes<'c>,
    vtables: Vtables<'c>,
    needs: ExternalNeeds<'c>,
    reached: CallGraph<'c>,
    /// The functions that have a twin and whose addresses the file takes.
    targets: HashMap<Option<Signature>, Vec<Function<'c>>>,
}

impl<'m, 'c> Planner<'m, 'c> {
    pub fn new(module: &'m Module<'c>, classes: &'m Classes<'c>) -> Self {
        let (needs, reached) = (ExternalNeeds::find(module), linking::reached_from_kernels(module));
        let mut planner =
            Self { module, classes, vtables: Vtables::read(module), needs, reached, targets: HashMap::new() };
        // A comparison keeps alive what LLVM might have dropped.
        let is_for_host = |it: Function<'c>| {
            planner.vtables.all().iter().any(|table| table.is_for_host() && table.slots.contains(&it.into()))
        };
        let may_be_dropped = |it: Function<'c>| {
            Value::from(it).is_declaration()
                || is_proxy(it)
                || (linking::is_for_lto(module) && !classes.is_alone)
                || is_for_host(it)
        };
        // Stock clang would not compile it, so it may have what the device lacks.
        let is_only_for_host = |it: Function<'c>| {
            is_for_host(it) && it.get_linkage() != Linkage::External && !planner.reached.contains(it)
        };
        let is_target = |&it: &Function<'c>| {
            is_address_taken(it)
                && !is_only_for_host(it)
                && planner.has_twin(it)
                && (!may_be_dropped(it) || planner.may_be_kept(it))
        };
        let targets = planner.functions().filter(is_target);
        planner.targets = targets.into_group_map_by(|&function| Value::from(function).signature());
        planner
    }

    /// Whether a program that links would also link with the function kept.
    fn may_be_kept(&self, function: Function<'c>) -> bool {
        self.reached.contains(function) || !self.needs.include(function.into())
    }

    fn functions(&self) -> impl Iterator<Item = Function<'c>> {
        self.classes.functions(self.module)
    }

    fn is_final(&self, function: Function) -> bool {
        function.has_final_body() || (self.classes.is_alone && !Value::from(function).is_declaration())
    }

    /// Another file's twin needs a stand-in, which cannot pass on variable arguments.
    fn has_twin(&self, function: Function) -> bool {
        self.is_final(function) || (Value::from(function).is_declaration() && !function.get_type().is_var_arg())
    }

    pub fn definitions(&self) -> Vec<Definition<'c>> {
        let calls_indirectly = |function: &Function| function.instructions().into_iter().any(is_indirect);
        let calling = CallGraph::above(self.module.get_functions().filter(calls_indirectly), Link::Callback, |_| true);
        let plan = |function: Function<'c>| {
            let is_private = function.is_local() || function.get_linkage() == Linkage::LinkOnceODR;
            let aliases: Vec<_> = Value::from(function).users().into_iter().filter(|&user| is_alias(user)).collect();
            // LTO drops an entry that nothing uses. nvlink crashes if it drops an alias and the address is taken.
            let may_take_address = linking::is_for_lto(self.module)
                || (aliases.is_empty() && !self.needs.include(function.into()) && !calling.contains(function));
            let needs_symbol = is_address_taken(function) || !aliases.is_empty();
            let withholds_symbol = matches!(function.get_linkage(), Linkage::External | Linkage::WeakODR)
                && !(needs_symbol || function.get_type().is_var_arg())
                && copies::could_notice(function, self.classes);
            Definition {
                function,
                positions: self.classes.positions_in(function.into()),
                keeps_entry: needs_symbol || !(is_private || withholds_symbol),
                withholds_symbol,
                is_final: self.is_final(function),
                knows_address: is_address_taken(function) || may_take_address,
                symbols: [vec![function.into()], aliases].concat(),
            }
        };
        self.functions().filter(|&function| !Value::from(function).is_declaration()).map(plan).collect()
    }

    /// The functions whose addresses this file takes, and whose entries the linker may take from another.
    pub fn taken_from_other_files(&self) -> Vec<Function<'c>> {
        let is_elsewhere = |it: Function| {
            Value::from(it).is_declaration() || !(it.is_local() || it.get_linkage() == Linkage::External)
        };
        self.functions().filter(|&it| !self.classes.is_alone && is_elsewhere(it) && is_address_taken(it)).collect()
    }

    pub fn calls(&self) -> Vec<Call<'c>> {
        let code = self.module.get_functions().flat_map(FunctionExt::instructions);
        let plan = |call| {
            let positions = Some(self.classes.positions_in(call)).filter(|positions| !positions.is_empty())?;
            let lacks_twin = |callee: Function| Value::from(callee).is_declaration() && !self.has_twin(callee);
            let is_checked = call.callee().is_some_and(lacks_twin) && !self.classes.checked_in(call).is_empty();
            Some(Call { call, positions, route: self.route(call)?, is_checked })
        };
        let calls: Vec<_> = code.filter_map(plan).collect();
        calls.iter().filter(|it| !it.call.function().is_some_and(is_proxy)).for_each(|call| self.report(call));
        calls
    }

    fn route(&self, call: Value<'c>) -> Option<Route<'c>> {
        let is_replaceable = |called: Value| called.as_symbol().is_some_and(|it| it.get_linkage() == Linkage::WeakAny);
        let callee =
            call.callee().filter(|_| self.classes.is_alone || !call.called_value().is_some_and(is_replaceable));
        if let Some(callee) = callee.filter(|&callee| self.has_twin(callee)) {
            return Some(Route::Direct(callee));
        }
        if !call.is(Op::Call) || call.is_must_tail_call() {
            let message = "an object of a non-trivial class cannot be passed by value in this call, \
                           which must stay a tail call or may throw; take it by reference";
            self.module.report(CANNOT_PASS_BY_ADDRESS, call, message);
            return None;
        }
        Some(Route::Compared(if call.callee().is_some() { Vec::new() } else { self.targets_of(call) }))
    }

    /// The likely ones come first. For a virtual call, those are the methods in its slot.
    fn targets_of(&self, call: Value<'c>) -> Vec<Target<'c>> {
        let site = VirtualCall::recognise(self.module, call);
        let fits = |&function: &Function<'c>| {
            site.as_ref().is_none_or(|site| self.vtables.all().iter().any(|it| it.method(site.slot) == Some(function)))
        };
        // Any other would be a false edge in the call graph. A note reaches it, should it be called after all.
        let is_method =
            |function: Function<'c>| self.vtables.all().iter().any(|it| it.slots.contains(&function.into()));
        let is_worth_test = |&function: &Function<'c>| site.is_none() || self.classes.is_alone || is_method(function);
        let candidates = self.targets.get(&call.signature()).into_iter().flatten().copied();
        let (likely, others): (Vec<_>, Vec<_>) = candidates.filter(is_worth_test).partition(fits);
        let inlined = if likely.len() <= MOST_INLINED { likely.len() } else { 0 };
        let all = likely.into_iter().chain(others).enumerate();
        let may_be_copied = |function: Function<'c>| {
            runtime::is_device_compile(self.module)
                && function.has_final_body()
                && !function.is_local()
                && !is_method(function)
        };
        let target =
            |(index, function)| Target { function, is_likely: index < inlined, may_be_copied: may_be_copied(function) };
        all.map(target).collect()
    }

    fn report(&self, Call { call, route, is_checked, .. }: &Call<'c>) {
        let subject = "an object of a non-trivial class is passed";
        let (tests, is_certain) = match route {
            Route::Direct(callee) => {
                (String::new(), self.is_final(*callee) || !self.classes.checked_in(*call).is_empty())
            }
            Route::Compared(targets) => {
                let mut names = targets
                    .iter()
                    .map(|target| format!("'{}'", demangle(proxies::original_name(&target.function.name()))));
                let tests = format!("; the call tests for {}", names.join(", "));
                (if targets.is_empty() { String::new() } else { tests }, self.classes.is_alone || *is_checked)
            }
        };
        if is_certain {
            self.module.report(PASSED_BY_ADDRESS, *call, &format!("{subject} by address, not as bytes{tests}"));
        } else {
            let message = format!("{subject} as bytes if the callee's file was built without the plugin{tests}");
            self.module.report(PASSED_AS_BYTES, *call, &message);
        }
    }
}
