//! A CUDA driver that runs NVPTX LLVM IR on the CPU. `docs/emulator.md` is the manual.
//!
//! The one library plays three parts: an LLVM pass plugin that embeds a program's device IR in its cubin
//! (`capture.cpp`), `libcuda.so`, and `libcudart.so`. A loaded [`image`] becomes a [`program`], which [`lower`] turns
//! into host code that runs on the [`machine`].
//!
//! `unsafe` is confined to the foreign boundaries: `capture`, `machine::raw` and the exported `api`. The one
//! exception is where `machine::block` vouches for a kernel's code.
#![deny(unsafe_code)]

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("the emulator generates code for x86-64 Linux only");

#[allow(unsafe_code)]
mod api;
#[allow(unsafe_code)]
mod capture;
mod device;
mod error;
mod image;
mod lower;
mod machine;
mod openmp;
mod program;
mod report;
mod settings;
mod site;
