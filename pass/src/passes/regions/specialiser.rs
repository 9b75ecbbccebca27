//! Makes copies of functions for a known team, in which plain code takes the place of each call of the runtime.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use llvm::{Emitter, Function, FunctionExt, Linkage, Module, Op, Value};
use remarks::NESTED_DIRECT;

use super::runtime_calls::{CallAnalysis, RuntimeCall, Team};
use crate::analysis::{CallGraph, Edge, Link};
use crate::diagnostics::Report;
use crate::gpu::{Hooks, Library, barrier, block_size, call_region, storage, thread_id};
use crate::marks::PREFIX;
use crate::openmp::Runtime;
use crate::openmp::calls::{Schedule, StaticInit};
use crate::openmp::region::Region;
use crate::openmp::runtime::is_runtime;

/// Where the size of a [`Team::Part`] is.
pub fn part_size<'c>(module: &Module<'c>) -> Value<'c> {
    storage::shared_word(module, "part_size")
}

fn team_size<'c>(emit: &Emitter<'_, 'c>, team: Team) -> Value<'c> {
    match team {
        Team::Block => block_size(emit),
        Team::Part => emit.load(emit.module.int_type(32), part_size(emit.module)),
        Team::Alone | Team::Unknown => emit.module.i32(1),
    }
}

#[derive(Clone, Copy)]
pub struct Specialised<'c> {
    pub function: Function<'c>,
    original: Function<'c>,
    pub team: Team,
}

pub struct Specialiser<'a, 'c> {
    analysis: &'a CallAnalysis<'a, 'c>,
    /// Needed for the loops of a team of several threads.
    library: Option<&'a Library<'a, 'c>>,
    copies: IndexMap<(Function<'c>, Team), Specialised<'c>>,
    /// How many of the copies have had their calls replaced.
    done: usize,
    /// Functions that have lost a user, and may have no other.
    spare: IndexSet<Function<'c>>,
    reported: HashSet<Value<'c>>,
}

impl<'a, 'c> Specialiser<'a, 'c> {
    pub fn new(analysis: &'a CallAnalysis<'a, 'c>, library: Option<&'a Library<'a, 'c>>) -> Self {
        Self { analysis, library, copies: IndexMap::new(), done: 0, spare: IndexSet::new(), reported: HashSet::new() }
    }

    /// The function to call in place of one that the analysis has accepted for this team.
    pub fn specialise(&mut self, function: Function<'c>, team: Team) -> Function<'c> {
        let result = self.copy(function, team);
        while let Some((_, &copy)) = self.copies.get_index(self.done) {
            self.replace_calls(copy);
            self.done += 1;
        }
        result
    }

    fn copy(&mut self, original: Function<'c>, team: Team) -> Function<'c> {
        if self.analysis.calls(original, team).is_empty() {
            return original;
        }
        let copy = self.copies.entry((original, team)).or_insert_with(|| {
            let function = original.duplicate();
            Value::from(function).make_internal();
            Specialised { function, original, team }
        });
        self.spare.extend([original, copy.function]);
        copy.function
    }

    fn replace_calls(&mut self, copy: Specialised<'c>) {
        let originals = copy.original.instructions();
        let code = copy.function.instructions();
        for &(at, call) in self.analysis.calls(copy.original, copy.team) {
            if matches!(call, RuntimeCall::Region(_)) && self.reported.insert(originals[at]) {
                let text = "nested parallel region is called directly: it has one thread";
                self.analysis.module.report(NESTED_DIRECT, originals[at], text);
            }
            self.replace(code[at], call, copy.team);
        }
    }

    fn replace(&mut self, call: Value<'c>, kind: RuntimeCall<'c>, team: Team) {
        let module = self.analysis.module;
        let alone = team == Team::Alone;
        let emit = Emitter::before(module, call);
        match kind {
            RuntimeCall::ThreadNumber => call.replace_uses_with(if alone { module.i32(0) } else { thread_id(&emit) }),
            RuntimeCall::TeamSize => call.replace_uses_with(team_size(&emit, team)),
            RuntimeCall::Barrier if !alone => barrier(&emit),
            RuntimeCall::Barrier | RuntimeCall::Nothing => {}
            RuntimeCall::LoopStart => {
                let init = StaticInit::of(call).expect("a checked call");
                if alone {
                    take_whole_loop(&emit, init);
                } else {
                    share_loop(self.library.expect("a library for a block"), &emit, init, team_size(&emit, team));
                }
            }
            RuntimeCall::Reduction => return,
            RuntimeCall::Indirectly(callee) => return call.set_callee(self.copy(callee, team)),
            RuntimeCall::Region(outlined) => {
                let region = Region::started_by(module, call).expect("a copy of a recognised region");
                call_region(&emit, self.copy(outlined, Team::Alone), &region.captures());
            }
        }
        self.erase(call);
    }

    /// Erases a call, and later the functions that only it kept alive.
    pub fn erase(&mut self, call: Value<'c>) {
        self.release(call);
        call.erase();
    }

    /// For a call that is about to go by other means.
    pub fn release(&mut self, call: Value<'c>) {
        self.spare.extend(call.operands().into_iter().filter_map(Value::as_function));
    }

    /// Erases what has lost its last user, and gives the copies that are left. A copy takes over the name of an internal original.
    pub fn finish(self) -> Vec<Specialised<'c>> {
        for copy in self.copies.values() {
            // Clang asks for this only to pass it to the runtime.
            let numbers = Runtime::GlobalThreadNum.calls_in(copy.function);
            numbers.into_iter().filter(|call| !call.is_used()).for_each(Value::erase);
        }
        let may_go = |edge: &Edge<'c>| self.spare.contains(&edge.to) || edge.to.name().starts_with(PREFIX);
        let candidates = CallGraph::below(self.spare.iter().copied(), Link::Callback, may_go).bottom_up().concat();
        let mut erased = HashSet::new();
        let mut free_names = HashMap::new();
        for function in candidates.into_iter().rev().filter(|&function| is_discardable(function)) {
            if !Value::from(function).is_used() {
                free_names.extend(function.is_local().then(|| (function, function.name())));
                erased.insert(function);
                Value::from(function).erase();
            }
        }
        let copies: Vec<_> = self.copies.into_values().filter(|copy| !erased.contains(&copy.function)).collect();
        for copy in &copies {
            if let Some(name) = free_names.remove(&copy.original) {
                Value::from(copy.function).rename(&name);
            }
        }
        copies
    }
}

/// The runtime's own functions stay, because OpenMPOpt may yet call them.
fn is_discardable(function: Function) -> bool {
    matches!(function.get_linkage(), Linkage::Internal | Linkage::LinkOnceODR) && !is_runtime(&function.name())
}

/// One chunk with every iteration.
fn take_whole_loop<'c>(emit: &Emitter<'_, 'c>, init: StaticInit<'c>) {
    let ty = init.chunk.basic().get_type();
    let span = emit.binary(Op::Sub, emit.load(ty, init.upper), emit.load(ty, init.lower));
    emit.store(emit.binary(Op::Add, span, emit.resize(emit.module.i64(1), ty)), init.stride);
    emit.store(emit.module.i32(1), init.is_last);
}

fn share_loop<'c>(library: &Library<'_, 'c>, emit: &Emitter<'_, 'c>, init: StaticInit<'c>, threads: Value<'c>) {
    let no_chunk = init.chunk.basic().get_type().const_zero().into();
    let chunk = if init.schedule == Schedule::StaticChunked { init.chunk } else { no_chunk };
    let entry = if chunk.bits() == Some(32) { "share_loop_32" } else { "share_loop_64" };
    emit.call(
        library.instantiate(entry, &Hooks::new()),
        &[init.is_last, init.lower, init.upper, init.stride, chunk, threads],
    );
}
