//! Recognisers for the code that clang emits under the Itanium C++ ABI. They read the IR and change nothing.

pub mod descriptions;
pub mod names;
pub mod statics;
mod translation;
pub mod type_slots;
pub mod types;
mod virtual_call;
mod vtables;

pub use descriptions::Descriptions;
pub use translation::translated;
pub use virtual_call::VirtualCall;
pub use vtables::{SLOT_BYTES, Vtable, Vtables, elements};
