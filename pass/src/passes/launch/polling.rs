//! Links in the constructors of `host/wait.cpp`, and tells them which GPUs the file has code for.

use llvm::{Linkage, Module};

use super::host_runtime;

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-wait.bc"));
const CAPABILITIES: &str = "__warpfold_capabilities";

/// Says whether the module changed.
pub fn link(module: &Module, capabilities: &[u8]) -> bool {
    if module.get_global(CAPABILITIES).is_some() {
        return false;
    }
    let list = module.context.const_string(capabilities, true);
    let global = module.add_global(list.get_type(), None, CAPABILITIES);
    global.set_initializer(&list);
    global.set_constant(true);
    host_runtime::link(module, RUNTIME);
    global.set_linkage(Linkage::Private);
    true
}
