//! Joins LLVM: its entry points, and the passes in their order.

#[allow(unsafe_code)]
mod entry;
mod pipeline;
#[cfg(feature = "llvm16")]
#[allow(unsafe_code)]
mod through_llvm_plugin;
