//! Has `host/strided.cpp` carry out the `target update` sections that the front end has described to it.

use llvm::{Emitter, FunctionExt, Module};
use remarks::UPDATE_IN_PIECES;

use super::host_runtime;
use crate::diagnostics::{Report, Switch};
use crate::openmp::Runtime;

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-strided.bc"));
const DESCRIBE: &str = "__warpfold_describe_v1";
/// The location, the device, the number of entries and four lists.
const SHARED_ARGUMENTS: usize = 7;

pub fn run(module: &Module) -> bool {
    let Some(describe) = module.function(DESCRIBE).filter(|it| it.count_basic_blocks() == 0) else { return false };
    // Otherwise the function stays undefined, and the link fails.
    if !Switch::RepairUpdates.is_on() || !host_runtime::serves(module) {
        return false;
    }
    for call in describe.direct_calls() {
        module.report(UPDATE_IN_PIECES, call, "a section that may have gaps is updated piece by piece");
    }
    // A task may make the call, so any in the file may have such a section.
    let updates = Runtime::TargetDataUpdate.calls(module);
    let [update, _] =
        ["__warpfold_update_strided_v1", DESCRIBE].map(|name| host_runtime::entry_point(module, RUNTIME, name));
    for call in updates {
        Emitter::before(module, call).call(update, &call.arguments()[..SHARED_ARGUMENTS]);
    }
    true
}
