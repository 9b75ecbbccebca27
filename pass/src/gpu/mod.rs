//! The device library: templates in bitcode, and the storage and runtime queries that their hooks are bound to.

pub mod abi_library;
mod budget;
pub mod homes;
mod library;
pub mod linking;
pub mod storage;
mod team;

pub use budget::Purpose;
pub use library::{Binding, Hooks, Library, define_helper};
pub use team::{
    ACROSS_TEAMS, PARTIAL_BARRIER, PLACE_ACROSS_TEAMS, SEQUENTIAL_GUARD, TEAM_SIZE, barrier, block_size,
    can_query_runtime, team_count, team_id, thread_id,
};
