//! The size and mode of the running team, from the hardware or from the OpenMP device runtime.

use llvm::{BasicType, Function, FunctionExt, FunctionType, Linkage, TypeExt, Value};

use super::library::symbol;
use super::{Binding, Hook, Hooks, Library, block_size, define_helper, storage};
use crate::marks::Role;
use crate::openmp::kernel::Kernel;
use crate::openmp::runtime_state::is_runtime_linked;
use crate::openmp::{Runtime, runtime};

impl<'c> Library<'_, 'c> {
    /// A routine of the runtime if the module can have it, else the entry point that stands in for it.
    fn query(&self, routine: Runtime, ty: FunctionType<'c>, entry: &str) -> Function<'c> {
        let (module, name) = (self.module, routine.name());
        if let Some(function) = module.function(name).or_else(|| module.function(&symbol(entry))) {
            return function;
        }
        if is_runtime_linked(module) {
            self.instantiate(entry, &self.state_hooks())
        } else {
            module.add_function(name, ty, None)
        }
    }

    /// An address within one of the runtime's variables, which is declared if only LTO will link the runtime in.
    fn state(&self, name: &str, ty: impl BasicType<'c>, offset: u64) -> Binding<'c> {
        let declare = || self.module.add_global(ty, Some(storage::SHARED_SPACE.into()), name);
        let variable = self.module.get_global(name).unwrap_or_else(declare);
        Binding::Constant(self.module.constant_address(variable.into(), offset))
    }

    fn spmd_flag(&self) -> Binding<'c> {
        self.state(runtime::state::SPMD_FLAG, self.module.int_type(32), 0)
    }

    /// The hooks of the entry points that use the runtime's own state.
    pub fn state_hooks(&self) -> Hooks<'c> {
        use runtime::state::{HAS_THREAD_STATES, REGION, TEAM, TEAM_BYTES, TEAM_SIZE, THREADS};
        let word = self.module.int_type(64);
        let team_field = |offset: u64| self.state(TEAM, word.array_type(TEAM_BYTES as u32 / 8), offset);
        Hooks::from([
            (Hook::RuntimeSpmdFlag, self.spmd_flag()),
            (Hook::RuntimeTeamVariables, team_field(0)),
            (Hook::RuntimeTeamSize, team_field(TEAM_SIZE)),
            (Hook::RuntimeHasThreadStates, team_field(HAS_THREAD_STATES)),
            (Hook::RuntimeRegion, team_field(REGION)),
            (Hook::RuntimeThreadStates, self.state(THREADS, word, 0)),
        ])
    }

    /// Gives the variables that [`Self::state_hooks`] has declared a definition, which the linker merges with other files'.
    pub fn define_missing_state(&self) {
        let variables = runtime::state::PER_TEAM.iter().filter_map(|name| self.module.get_global(name));
        for variable in variables.filter(|variable| variable.is_declaration()) {
            variable.set_initializer(&Value::from(variable).variable_type().expect("a variable").zero().basic());
            variable.set_linkage(Linkage::WeakAny);
        }
    }

    fn team_size(&self) -> Function<'c> {
        let function = self.query(Runtime::NumThreads, self.module.int_type(32).fn_type(&[], false), "team_size");
        if Runtime::named(&function.name()).is_some() { function } else { Role::TeamSize.assign(function) }
    }

    /// `omp_get_schedule`.
    pub fn run_schedule(&self) -> Function<'c> {
        let pointer = self.module.null().basic().get_type().into();
        self.query(Runtime::GetSchedule, self.module.context.void_type().fn_type(&[pointer; 2], false), "run_schedule")
    }

    /// Reads the runtime's flag. OpenMPOpt would fold a call of the runtime to "generic" before an LTO link, and may still
    /// make the kernel an SPMD one during it.
    pub fn is_spmd(&self) -> Binding<'c> {
        let hooks = || Hooks::from([(Hook::RuntimeSpmdFlag, self.spmd_flag())]);
        Binding::Function(self.once("is_spmd", || self.instantiate("is_spmd", &hooks())))
    }

    /// The same for code that only this kernel runs.
    pub fn is_spmd_in(&self, kernel: Kernel) -> Binding<'c> {
        if kernel.spmd { Binding::Constant(self.module.int_type(8).const_int(1, false).into()) } else { self.is_spmd() }
    }

    /// A function whose call keeps OpenMPOpt from making a generic kernel an SPMD one.
    pub fn keep_generic(&self) -> Function<'c> {
        Role::KeepsGeneric.assign(self.out_of_line("sequential_only", Hooks::new))
    }

    /// The hooks behind `threads` and `syncTeam` in device/team.h. `whole_block` says that the team is the block.
    pub fn team_hooks(&self, whole_block: bool) -> Hooks<'c> {
        let module = self.module;
        let word = module.int_type(32).into();
        let (threads, sync_part);
        if whole_block {
            threads = self.once("block_size", || {
                define_helper(module, "block_size", Some(word), &[], |emit, _| Some(block_size(emit)))
            });
            sync_part = self.once("no_sync", || define_helper(module, "no_sync", None, &[word], |_, _| None));
        } else {
            let handshake =
                || Hooks::from([(Hook::Handshake, Binding::Constant(storage::shared_word(module, "handshake")))]);
            threads = self.team_size();
            sync_part = Role::PartialBarrier.assign(self.out_of_line("sync_part", handshake));
        }
        Hooks::from([(Hook::Threads, Binding::Function(threads)), (Hook::SyncPart, Binding::Function(sync_part))])
    }
}
