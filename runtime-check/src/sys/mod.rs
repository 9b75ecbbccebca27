//! All of the crate's `unsafe`, behind safe interfaces: the CUDA driver and process control.

pub mod cuda;
pub mod unix;
