//! What the emulator knows of OpenMP's device runtime: which memory is its own.

use crate::lower::layout::Kernel;
use crate::machine::races::Runtime;
use crate::machine::raw::SHARED;

/// How the names of its shared variables begin. Its stack for the program's own variables is left out.
const VARIABLES: [&str; 9] = [
    "IsSPMDMode",
    "_ZN4ompx",
    "_ZZ35__kmpc_nvptx_teams_reduce_nowait_v2",
    "_ZL20KernelEnvironmentPtr",
    "_ZL26KernelLaunchEnvironmentPtr",
    "_ZL29SharedMemVariableSharingSpace",
    "_ZL32SharedMemVariableSharingSpacePtr",
    "_ZL3Cnt",
    "_ZL9ThreadDST",
];

pub fn is_kernel(kernel: &Kernel) -> bool {
    kernel.name.starts_with("__omp_offloading_")
}

pub fn runtime(kernel: &Kernel, arguments: &[u8]) -> Runtime {
    if !is_kernel(kernel) {
        return Runtime::default();
    }
    let own = kernel.shared.iter().filter(|variable| VARIABLES.iter().any(|start| variable.name.starts_with(start)));
    Runtime {
        variables: own.map(|variable| SHARED << 32 | variable.range.start..SHARED << 32 | variable.range.end).collect(),
        launch_environment: arguments.first_chunk().copied().map(u64::from_ne_bytes),
    }
}
