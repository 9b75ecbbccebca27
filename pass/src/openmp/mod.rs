//! Recognisers for the code that clang emits for OpenMP. They read the IR and change nothing.
//!
//! [`model`] brings together what they find in a device module.

pub mod accumulation;
pub mod calls;
pub mod captures;
pub mod conditional;
pub mod counterparts;
pub mod fragment;
pub mod host;
pub mod inner_loop;
pub mod kernel;
pub mod launch;
pub mod lifetime;
pub mod lone_loop;
pub mod map_list;
pub mod model;
pub mod offload_binary;
pub mod outside_calls;
pub mod print;
pub mod private_copy;
pub mod reduction;
pub mod region;
pub mod requests;
pub mod runtime;
pub mod runtime_state;
pub mod runtime_use;
pub mod scan;
pub mod scope;
pub mod sections;
pub mod task;
pub mod thread_states;
pub mod worksharing;
pub mod writes;

pub use model::Model;
pub use runtime::Runtime;
pub use scope::Constructs;
