//! The transformations. Each plans a construct before it rewrites it, and none uses another: they share facts only through the IR.
//! plugin/pipeline.rs has their order.

pub mod abi;
pub mod bounds;
pub mod early_loads;
pub mod forwarding;
pub mod heap_to_stack;
pub mod hoist_loads;
pub mod host_objects;
pub mod idle_barriers;
pub mod launch;
pub mod legalize;
pub mod loops;
pub mod protect;
pub mod read_only;
pub mod reduce;
pub mod regions;
pub mod registers;
pub mod repair;
pub mod requests;
pub mod rows;
pub mod scan;
pub mod self_loops;
pub mod unmark;
pub mod unroll;
pub mod virtual_calls;
pub mod whole;
