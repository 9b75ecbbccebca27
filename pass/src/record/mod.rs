//! The private copies of a reduction or a scan, as the device library handles them.

pub mod fragments;
pub mod heap;
mod layout;
pub mod operators;
pub mod relocation;
pub mod steps;
pub mod storage_edits;

pub use layout::Record;
