//! A CUDA driver that runs NVPTX LLVM IR on the CPU. `docs/emulator.md` is the manual.
//!
//! The one library plays three parts: an LLVM pass plugin that embeds a program's device IR in its cubin
//! (`capture.cpp`), `libcuda.so`, and `libcudart.so`. A loaded [`image`] becomes a [`program`], which [`lower`] turns
//! into host code that runs on the [`machine`].
//!
//! `unsafe` is confined to the three foreign boundaries: `llvm`, `machine::raw` and the exported `api`.
#![deny(unsafe_code)]

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("the emulator generates code for x86-64 Linux only");

#[allow(unsafe_code)]
mod api;
mod device;
mod error;
mod image;
#[allow(unsafe_code)]
mod llvm;
mod lower;
mod machine;
mod program;
mod report;
mod settings;
mod site;
