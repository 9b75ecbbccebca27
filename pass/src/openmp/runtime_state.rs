//! The device runtime's own state, where clang has already linked the runtime into the module.

use llvm::{Function, Module, Value};

use super::{Runtime, runtime};
use crate::diagnostics::{Reason, require};

pub struct LinkedRuntime<'c> {
    pub spmd_flag: Value<'c>,
    pub team: Value<'c>,
    pub thread_states: Value<'c>,
}

impl<'c> LinkedRuntime<'c> {
    pub fn find(module: &Module<'c>) -> Option<Self> {
        let global = |name: &str, size: u64| {
            let global = Value::from(module.get_global(name)?);
            (module.size_of(global.initializer()?.ty()?) == size).then_some(global)
        };
        Some(Self {
            spmd_flag: global(runtime::state::SPMD_FLAG, 4)?,
            team: global(runtime::state::TEAM, runtime::state::TEAM_BYTES)?,
            thread_states: global(runtime::state::THREADS, 8)?,
        })
    }
}

/// Whether the device library can find a team's size and a kernel's mode in this module.
pub fn can_query_runtime(module: &Module) -> bool {
    let is_linked = module.get_global(runtime::state::SPMD_FLAG).is_some_and(|flag| !flag.is_declaration());
    let gives_int = |function: &Function| function.get_type() == module.int_type(32).fn_type(&[], false);
    (!is_linked || LinkedRuntime::find(module).is_some()) && Runtime::NumThreads.functions(module).iter().all(gives_int)
}

/// The same as a reason to decline.
pub fn require_known_runtime(module: &Module) -> Result<(), Reason> {
    require(can_query_runtime(module), "the OpenMP device runtime is not that of this LLVM release")
}
