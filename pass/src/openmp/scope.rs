//! What a run of the passes works on.

use llvm::Module;

use super::runtime::is_device_compile;
use super::runtime_state::can_query_runtime;
use crate::diagnostics::Switch;
use crate::marks::is_finished;

/// Whether the module's kernels and device functions are to be repaired and tuned.
pub fn is_served(module: &Module, constructs: Constructs) -> bool {
    let is_due = constructs.subjects().any(|subject| !is_finished(module, subject));
    module.is_nvptx() && is_device_compile(module) && can_query_runtime(module) && is_due
}

/// The constructs that a run of the passes is for. bridge/plugin.cpp keeps it as a byte.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Constructs {
    Reductions,
    Scans,
    Both,
}

impl Constructs {
    pub fn has_reductions(self) -> bool {
        self != Self::Scans && Switch::Reduce.is_on()
    }

    pub fn has_scans(self) -> bool {
        self != Self::Reductions && Switch::Scan.is_on()
    }

    pub fn subjects(self) -> impl Iterator<Item = &'static str> {
        self.has_reductions().then_some("reductions").into_iter().chain(self.has_scans().then_some("scans"))
    }
}
