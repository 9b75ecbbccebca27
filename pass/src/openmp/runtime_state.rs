//! The device runtime's own state, where clang has already linked the runtime into the module.

use llvm::{Function, Module, Value};

use super::{Runtime, runtime};
use crate::diagnostics::{Reason, require};

/// Whether the module defines the runtime's variables, with the sizes that they have in this release.
pub fn is_runtime_linked(module: &Module) -> bool {
    use runtime::state::{SPMD_FLAG, TEAM, TEAM_BYTES, THREADS};
    let size = |name: &str| Some(module.size_of(Value::from(module.get_global(name)?).initializer()?.ty()?));
    [SPMD_FLAG, TEAM, THREADS].map(size) == [4, TEAM_BYTES, 8].map(Some)
}

/// Whether the device library can find a team's size and a kernel's mode in this module.
pub fn can_query_runtime(module: &Module) -> bool {
    let is_linked = module.get_global(runtime::state::SPMD_FLAG).is_some_and(|flag| !flag.is_declaration());
    let gives_int = |function: &Function| function.get_type() == module.int_type(32).fn_type(&[], false);
    (!is_linked || is_runtime_linked(module)) && Runtime::NumThreads.functions(module).iter().all(gives_int)
}

/// The same as a reason to decline.
pub fn require_known_runtime(module: &Module) -> Result<(), Reason> {
    require(can_query_runtime(module), "the OpenMP device runtime is not that of this LLVM release")
}
