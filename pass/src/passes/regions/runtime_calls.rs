//! Finds the calls by which code in a parallel region depends on the OpenMP runtime, and whether each can be replaced.

use std::collections::HashMap;

use indexmap::IndexMap;
use llvm::{Function, FunctionExt, Module, Value};

use crate::analysis::{CallGraph, Link};
use crate::diagnostics::{Switch, require};
use crate::marks::Role;
use crate::openmp::Runtime;
use crate::openmp::calls::{Schedule, StaticInit};
use crate::openmp::kernel::Kernel;
use crate::openmp::region::{Region, runs};
use crate::openmp::runtime::is_runtime;
use crate::openmp::runtime_use::{RuntimeUse, describe_call, ignores_regions};

/// What is known of the innermost team that runs a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Team {
    /// Only that there is one, so a further region is nested. All other calls stay with the runtime.
    Unknown,
    /// One thread, as in every nested region on the GPU.
    Alone,
    /// Every thread of the block.
    Block,
    /// The first threads of the block, whose number is in shared memory.
    Part,
}

impl Team {
    /// That of a region which a kernel's own code starts.
    pub fn of(region: &Region, kernel: Kernel) -> Self {
        if region.takes_whole_block(kernel) { Self::Block } else { Self::Part }
    }
}

/// A call that a known team can do without the runtime.
#[derive(Clone, Copy)]
pub enum RuntimeCall<'c> {
    ThreadNumber,
    TeamSize,
    Barrier,
    LoopStart,
    /// It has no effect in a known team.
    Nothing,
    /// A reduction in a team of one. It stays until the function has been copied.
    Reduction,
    /// The start of a nested region with this outlined function.
    Region(Function<'c>),
    /// A call of a function that makes such calls.
    Indirectly(Function<'c>),
}

/// Each call with its place among the function's instructions, which is the same in a copy.
pub type RuntimeCalls<'c> = Vec<(usize, RuntimeCall<'c>)>;
/// A call that only the runtime can carry out, that is recursive, or whose code is not visible.
pub type Blocker<'c> = Value<'c>;

/// Remembers each function's calls. The functions must not change while it is in use.
pub struct CallAnalysis<'m, 'c> {
    pub module: &'m Module<'c>,
    pub runtime: RuntimeUse<'c>,
    /// The functions that can lead to the start of a region.
    forking: CallGraph<'c>,
    removes_reductions: bool,
    found: HashMap<(Function<'c>, Team), Result<RuntimeCalls<'c>, Blocker<'c>>>,
    refused_regions: IndexMap<Value<'c>, Blocker<'c>>,
}

impl<'m, 'c> CallAnalysis<'m, 'c> {
    /// `removes_reductions` says that the caller will deal with each [`RuntimeCall::Reduction`].
    pub fn new(module: &'m Module<'c>, removes_reductions: bool) -> Self {
        let starters = Runtime::Parallel.calls(module).into_iter().filter_map(Value::function);
        Self {
            module,
            runtime: RuntimeUse::default(),
            forking: CallGraph::above(starters, Link::Callback, runs),
            removes_reductions,
            found: HashMap::new(),
            refused_regions: IndexMap::new(),
        }
    }

    pub fn leads_to_region(&self, function: Function<'c>) -> bool {
        self.forking.contains(function)
    }

    /// The starts of the nested regions that have to stay with the runtime.
    pub fn refused_regions(&self) -> impl Iterator<Item = (Value<'c>, Blocker<'c>)> {
        self.refused_regions.iter().map(|(&start, &blocker)| (start, blocker))
    }

    /// The calls of a function that [`Self::analyse`] has accepted.
    pub fn calls(&self, function: Function<'c>, team: Team) -> &RuntimeCalls<'c> {
        self.found[&(function, team)].as_ref().expect("an accepted function")
    }

    pub fn analyse(&mut self, root: Function<'c>, team: Team) -> Result<&RuntimeCalls<'c>, Blocker<'c>> {
        if !self.found.contains_key(&(root, team)) {
            // A region inside a team of one has that team too. Any other starts an analysis of its own.
            let weakest = if team == Team::Alone { Link::Callback } else { Link::Call };
            let graph = CallGraph::below([root], weakest, |edge| {
                runs(edge)
                    && !self.found.contains_key(&(edge.to, team))
                    && (edge.link == Link::Callback || self.enters(edge.to, team))
            });
            for function in graph.bottom_up().concat() {
                let calls = self.list(function, team);
                self.found.insert((function, team), calls);
            }
        }
        self.found[&(root, team)].as_ref().map_err(|&blocker| blocker)
    }

    /// The team with which the kernel can start this region itself, or why it cannot.
    pub fn team_for(&mut self, region: &Region<'c>, kernel: Kernel<'c>) -> Result<Team, String> {
        let team = Team::of(region, kernel);
        require(!region.is_strict(), "a region's num_threads clause is strict")?;
        self.analyse(region.outlined, team).map_err(|blocker| format!("in a region {}", describe_call(blocker)))?;
        Ok(team)
    }

    /// Whether the code of a callee has to be read.
    fn enters(&mut self, callee: Function<'c>, team: Team) -> bool {
        let name = callee.name();
        let is_visible = callee.has_final_body() && !is_runtime(&name) && !ignores_regions(&name);
        is_visible && if team == Team::Unknown { self.leads_to_region(callee) } else { self.runtime.is_in(callee) }
    }

    fn list(&mut self, function: Function<'c>, team: Team) -> Result<RuntimeCalls<'c>, Blocker<'c>> {
        let mut calls = Vec::new();
        for (at, call) in function.instructions().into_iter().enumerate().filter(|(_, i)| i.as_call().is_some()) {
            let found = match team {
                Team::Unknown => self.classify_in_unknown_team(call),
                Team::Alone | Team::Block | Team::Part => self.classify(call, team)?,
            };
            calls.extend(found.map(|found| (at, found)));
        }
        Ok(calls)
    }

    fn classify_in_unknown_team(&mut self, call: Value<'c>) -> Option<RuntimeCall<'c>> {
        if !Runtime::Parallel.is_called_by(call) {
            return self.through_callee(call, Team::Unknown).ok().flatten();
        }
        self.nested_region(call, Team::Unknown)
            .inspect_err(|&blocker| _ = self.refused_regions.insert(call, blocker))
            .ok()
    }

    /// `None` if the call does not depend on the runtime.
    fn classify(&mut self, call: Value<'c>, team: Team) -> Result<Option<RuntimeCall<'c>>, Blocker<'c>> {
        use Runtime::*;
        let callee = call.callee().ok_or(call)?;
        let (name, gives_int, is_unused) = (callee.name(), call.bits() == Some(32), !call.is_used());
        Ok(Some(match (Runtime::of(call), Role::of(callee)) {
            (Some(ThreadNum | GlobalThreadNum), _) if gives_int => RuntimeCall::ThreadNumber,
            (Some(NumThreads), _) | (_, Some(Role::TeamSize)) if gives_int => RuntimeCall::TeamSize,
            (Some(Barrier), _) if is_unused && team != Team::Part => RuntimeCall::Barrier,
            (_, Some(Role::PartialBarrier)) if team == Team::Part => return Ok(None),
            // A whole block keeps the test of its size. Without, ptxas unrolls a tiled loop and takes 4 times the registers.
            (_, Some(Role::TeamBarrier)) if team == Team::Alone => RuntimeCall::Nothing,
            (Some(ForInit), _) if can_deal_out(call) => RuntimeCall::LoopStart,
            (Some(ForFini | DistributeFini), _) | (_, Some(Role::PartialBarrier)) if is_unused => RuntimeCall::Nothing,
            (_, Some(Role::SequentialGuard | Role::KeepsGeneric)) => RuntimeCall::Nothing,
            (Some(Parallel), _) if Switch::DirectNested.is_on() => self.nested_region(call, team)?,
            (Some(ParallelReduce), _) if gives_int && self.removes_reductions => RuntimeCall::Reduction,
            (Some(TeamNum), _) => return Ok(None),
            _ if name.starts_with("llvm.") || ignores_regions(&name) => return Ok(None),
            _ if is_runtime(&name) || !callee.has_final_body() => return Err(call),
            _ if !self.runtime.is_in(callee) => return Ok(None),
            _ => return self.through_callee(call, team),
        }))
    }

    /// Callees are analysed first, so one that is not known yet is recursive.
    fn through_callee(&self, call: Value<'c>, team: Team) -> Result<Option<RuntimeCall<'c>>, Blocker<'c>> {
        let callee = call.callee().ok_or(call)?;
        let calls = self.found.get(&(callee, team)).ok_or(call)?.as_ref().map_err(|&blocker| blocker)?;
        Ok((!calls.is_empty()).then_some(RuntimeCall::Indirectly(callee)))
    }

    fn nested_region(&mut self, call: Value<'c>, around: Team) -> Result<RuntimeCall<'c>, Blocker<'c>> {
        let outlined = Region::started_by(self.module, call).ok_or(call)?.outlined;
        if around == Team::Alone && !self.found.contains_key(&(outlined, Team::Alone)) {
            return Err(call);
        }
        self.analyse(outlined, Team::Alone).map(|_| RuntimeCall::Region(outlined))
    }
}

fn can_deal_out(start: Value) -> bool {
    let is_static =
        |init: StaticInit| init.is_normalised() && matches!(init.schedule, Schedule::Static | Schedule::StaticChunked);
    !start.is_used() && StaticInit::of(start).is_some_and(is_static)
}
