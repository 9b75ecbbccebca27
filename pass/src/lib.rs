//! Warpfold: LLVM passes that make C++ on NVIDIA GPUs right and fast.
//!
//! Each module uses only those listed after it, and `make lint` checks that:
//!
//! - [`plugin`]: what LLVM calls, and the order of the passes.
//! - [`passes`]: the transformations, none of which uses another.
//! - [`record`]: the private copies of a reduction or a scan, as the device library handles them.
//! - [`gpu`]: the device library, and the memory that it needs.
//! - [`openmp`] and [`cxx`]: recognisers of clang's code, which change nothing.
//! - [`analysis`]: the call graph, the pointer walk and other facts of plain IR.
//! - [`marks`]: the attributes through which passes share facts.
//! - [`diagnostics`]: switches and remarks.
//!
//! Try it with `opt -load-pass-plugin libwarpfold.so -passes=warpfold`.

#![deny(unsafe_code)]

mod analysis;
mod cxx;
mod diagnostics;
mod gpu;
mod marks;
mod openmp;
mod passes;
mod plugin;
mod record;

/// The numbers that the C++ parts use too. contract/constants.def explains them.
#[allow(dead_code, reason = "some are shared by two C++ parts")]
mod contract {
    include!(concat!(env!("OUT_DIR"), "/contract.rs"));
}
