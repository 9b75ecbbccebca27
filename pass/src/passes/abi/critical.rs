//! Has `critical` take a lock of the plugin's library. The NVPTX runtime calls functions that it does not define.

use llvm::{Emitter, Module};
use remarks::SUPPLIED;

use crate::diagnostics::Report;
use crate::gpu::erase_if_unused;
use crate::openmp::Runtime;

/// Its position among the arguments.
const LOCK: usize = 2;

pub fn redirect(module: &Module) -> bool {
    let mut changed = false;
    for (function, own) in
        [(Runtime::Critical, "__warpfold_enter_critical"), (Runtime::EndCritical, "__warpfold_leave_critical")]
    {
        for call in function.calls(module) {
            if function == Runtime::Critical {
                module.report(SUPPLIED, call, "supplied the lock of a critical section");
            }
            Emitter::before(module, call).call_named(own, None, &[call.arguments()[LOCK]]);
            call.erase();
            changed = true;
        }
        function.functions(module).into_iter().for_each(erase_if_unused);
    }
    changed
}
