//! Questions about the running team, answered by the hardware or by the OpenMP device runtime.

use llvm::{Emitter, Function, Module, Value};

use super::library::symbol;
use super::{Binding, Hooks, Library, define_helper, storage};
use crate::openmp::kernel::Kernel;
use crate::openmp::version::{self, RuntimeState};

fn special_register<'c>(emit: &Emitter<'_, 'c>, name: &str) -> Value<'c> {
    emit.call_named(&format!("llvm.nvvm.read.ptx.sreg.{name}.x"), Some(emit.module.context.i32_type().into()), &[])
}

pub fn thread_id<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    special_register(emit, "tid")
}

pub fn block_size<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    special_register(emit, "ntid")
}

pub fn team_id<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    special_register(emit, "ctaid")
}

pub fn team_count<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    special_register(emit, "nctaid")
}

/// Waits for every thread of the block.
pub fn barrier(emit: &Emitter) {
    let (name, takes_id) = version::BLOCK_BARRIER;
    emit.call_named(name, None, &[emit.module.i32(0)][..usize::from(takes_id)]);
}

/// The names that two entry points of device/team.h get in a module.
pub const TEAM_SIZE: &str = "__warpfold_team_size";
pub const PARTIAL_BARRIER: &str = "__warpfold_sync_part";
/// The names of the entry points that only matter if OpenMPOpt may convert a generic kernel start with this.
pub const SEQUENTIAL_GUARD: &str = "__warpfold_sequential_";

/// The names of the entry points that reduce across teams start with this.
pub const ACROSS_TEAMS: &str = "__warpfold_reduce_teams_";
pub const PLACE_ACROSS_TEAMS: &str = "__warpfold_reduce_teams_place";

const THREADS: &str = "omp_get_num_threads";
const SPMD_FLAG: &str = "IsSPMDMode";

/// The state of the device runtime, if clang has already linked that into the module.
struct LinkedRuntime<'c> {
    spmd_flag: Value<'c>,
    team: Value<'c>,
    thread_states: Value<'c>,
    layout: RuntimeState,
}

fn is_linked(module: &Module) -> bool {
    module.get_global(SPMD_FLAG).is_some_and(|flag| !flag.is_declaration())
}

fn linked_runtime<'c>(module: &Module<'c>) -> Option<LinkedRuntime<'c>> {
    let layout = version::RUNTIME_STATE;
    let global = |name: &str, size: u64| {
        let global = Value::from(module.get_global(name)?);
        (module.size_of(global.initializer()?.ty()?) == size).then_some(global)
    };
    Some(LinkedRuntime {
        spmd_flag: global(SPMD_FLAG, 4)?,
        team: global("_ZN4ompx5state9TeamStateE", layout.team_bytes)?,
        thread_states: global("_ZN4ompx5state12ThreadStatesE", 8)?,
        layout,
    })
}

/// Whether [`Library::team_hooks`] and [`Library::is_spmd`] can be used in this module.
pub fn can_query_runtime(module: &Module) -> bool {
    let fits = |function: Function| function.get_type() == module.int_type(32).fn_type(&[], false);
    (!is_linked(module) || linked_runtime(module).is_some()) && module.function(THREADS).is_none_or(fits)
}

impl<'c> Library<'_, 'c> {
    /// The runtime's function for the team's size if the module can have it, else the entry point that stands in for it.
    fn team_size(&self) -> Function<'c> {
        let module = self.module;
        if let Some(function) = module.function(THREADS).or_else(|| module.function(TEAM_SIZE)) {
            return function;
        }
        let Some(runtime) = linked_runtime(module) else {
            return module.add_function(THREADS, module.int_type(32).fn_type(&[], false), None);
        };
        let field = |global: Value<'c>, offset: u64| module.constant_address(global, offset);
        let hooks = Hooks::from([
            ("runtime_spmd_flag", Binding::Constant(field(runtime.spmd_flag, 0))),
            ("runtime_team_level", Binding::Constant(field(runtime.team, runtime.layout.level))),
            ("runtime_team_size", Binding::Constant(field(runtime.team, runtime.layout.team_size))),
            ("runtime_has_thread_states", Binding::Constant(field(runtime.team, runtime.layout.has_thread_states))),
            ("runtime_thread_states", Binding::Load(field(runtime.thread_states, 0))),
        ]);
        self.instantiate("team_size", &hooks)
    }

    /// Reads the runtime's flag. OpenMPOpt would fold a call of the runtime to "generic" before an LTO link, and may still
    /// make the kernel an SPMD one during it.
    pub fn is_spmd(&self) -> Binding<'c> {
        let module = self.module;
        Binding::Function(module.function(&symbol("is_spmd")).unwrap_or_else(|| {
            let declare = || module.add_global(module.int_type(32), Some(storage::SHARED_SPACE.into()), SPMD_FLAG);
            let flag = module.constant_address(module.get_global(SPMD_FLAG).unwrap_or_else(declare).into(), 0);
            self.instantiate("is_spmd", &Hooks::from([("runtime_spmd_flag", Binding::Constant(flag))]))
        }))
    }

    /// The same for code that only this kernel runs.
    pub fn is_spmd_in(&self, kernel: Kernel) -> Binding<'c> {
        if kernel.spmd { Binding::Constant(self.module.int_type(8).const_int(1, false).into()) } else { self.is_spmd() }
    }

    /// The hooks behind `threads` and `syncTeam` in device/team.h. `whole_block` says that the team is the block.
    pub fn team_hooks(&self, whole_block: bool) -> Hooks<'c> {
        let module = self.module;
        let word = module.int_type(32).into();
        let once = |name: &str, define: &dyn Fn(&str) -> Function<'c>| {
            Binding::Function(module.function(&symbol(name)).unwrap_or_else(|| define(name)))
        };
        if whole_block {
            let size = |name: &str| define_helper(module, name, Some(word), &[], |emit, _| Some(block_size(emit)));
            let never = |name: &str| define_helper(module, name, None, &[word], |_, _| None);
            return Hooks::from([("threads", once("block_size", &size)), ("sync_part", once("no_sync", &never))]);
        }
        let handshake = || Hooks::from([("handshake", Binding::Constant(storage::shared_word(module, "handshake")))]);
        let threads = Binding::Function(self.team_size());
        Hooks::from([("threads", threads), ("sync_part", self.out_of_line("sync_part", handshake))])
    }
}
