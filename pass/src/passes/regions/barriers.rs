//! Gives the code around a reduction or a scan a barrier that suits a team of any size.
//!
//! In SPMD mode the runtime's barrier waits for the whole block, even if the team is smaller. In generic mode it is an
//! illegal instruction unless the team is whole warps.

use std::collections::HashSet;

use llvm::{Emitter, Function, FunctionExt, Value};

use crate::gpu::Library;
use crate::openmp::kernel::Kernel;

/// Changes these functions, and those that call them from inside a parallel region.
pub fn use_team_barrier<'c>(library: &Library<'_, 'c>, functions: &[Function<'c>]) {
    let (mut seen, mut pending, mut calls) = (HashSet::new(), functions.to_vec(), Vec::new());
    while let Some(function) = pending.pop() {
        if seen.insert(function) {
            calls.extend(function.instructions().into_iter().filter(|call| call.calls("__kmpc_barrier")));
            let callers = function.direct_calls().into_iter();
            pending.extend(callers.filter_map(Value::function).filter(|&caller| Kernel::running(caller).is_none()));
        }
    }
    if calls.is_empty() {
        return;
    }
    let barrier = library.instantiate("team_barrier", &library.team_hooks(false));
    for call in calls {
        Emitter::before(library.module, call).call(barrier, &[]);
        call.erase();
    }
}
