//! Recognisers for the code that clang emits for OpenMP on the GPU. They read the IR and change nothing.

pub mod calls;
pub mod host;
pub mod kernel;
pub mod launch;
pub mod loops;
pub mod offload_binary;
pub mod region;
pub mod runtime;
pub mod scope;
pub mod writes;

pub use runtime::Runtime;
pub use scope::Constructs;

// Until the passes have been ported.
pub use crate::analysis::only;
pub use crate::diagnostics::{Reason, require};
pub fn derived_pointers(pointer: llvm::Value) -> Vec<llvm::Value> {
    crate::analysis::Pointers::derived_from(pointer).all().collect()
}
pub mod version {
    pub use llvm::release::*;

    pub use super::runtime::{ALLOCATES_PINNED_MEMORY, HAS_KERNEL_ENVIRONMENT};
    /// The size and field offsets of the OpenMP device runtime's `TeamState`.
    pub struct RuntimeState {
        pub team_bytes: u64,
        pub level: u64,
        pub team_size: u64,
        pub has_thread_states: u64,
    }

    pub const RUNTIME_STATE: RuntimeState = match MAJOR {
        16 => RuntimeState { team_bytes: 40, level: 4, team_size: 24, has_thread_states: 28 },
        _ => RuntimeState { team_bytes: 48, level: 4, team_size: 28, has_thread_states: 32 },
    };

    /// The runtime function that starts a parallel region.
    pub const START_PARALLEL: &str = if MAJOR >= 22 { "__kmpc_parallel_60" } else { "__kmpc_parallel_51" };

    /// A reduction entry point of the device runtime: its parameter count and the positions of those that matter.
    pub struct ReduceCall {
        pub name: &'static str,
        pub parameters: usize,
        pub list: usize,
        /// The first of the callbacks, which run to the end of the parameters.
        pub shuffle: usize,
        /// The buffer that is allocated for each launch. Old releases pass a static one, which launches would race for.
        pub buffer: Option<usize>,
    }

    pub const PARALLEL_REDUCE: ReduceCall = {
        let name = "__kmpc_nvptx_parallel_reduce_nowait_v2";
        match MAJOR {
            ..18 => ReduceCall { name, parameters: 7, list: 4, shuffle: 5, buffer: None },
            _ => ReduceCall { name, parameters: 5, list: 2, shuffle: 3, buffer: None },
        }
    };

    pub const TEAMS_REDUCE: ReduceCall = ReduceCall {
        name: "__kmpc_nvptx_teams_reduce_nowait_v2",
        parameters: 11,
        list: 4,
        shuffle: 5,
        buffer: if HAS_KERNEL_ENVIRONMENT { Some(1) } else { None },
    };
}
