//! Recognisers for the code that clang emits under the Itanium C++ ABI. They read the IR and change nothing.

pub mod names;
pub mod statics;
mod virtual_call;
mod vtables;

pub use virtual_call::VirtualCall;
pub use vtables::{SLOT_BYTES, Vtable, Vtables, elements};
