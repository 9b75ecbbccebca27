//! The device library: templates in bitcode, and the storage and runtime queries that their hooks are bound to.

pub mod abi_library;
pub mod architecture;
mod budget;
pub mod configuration;
pub mod convergence;
pub mod counterparts;
pub mod dynamic_share;
mod emit;
pub mod grid;
pub mod homes;
mod hooks;
pub mod host_runtime;
mod library;
pub mod linking;
pub mod overlap;
pub mod storage;
pub mod stubs;
mod team;
pub mod unsupported;
pub mod whole_device;

use budget::Budget;
pub use budget::Purpose;
pub use emit::{
    barrier, block_size, call_region, emit_if, erase_never, never, run_if, run_in_thread_zero, team_count, team_id,
    thread_id, through_memory,
};
pub use hooks::{Binding, Hook, Hooks};
pub use library::{Bitcode, Library, define_helper, erase_if_unused};
