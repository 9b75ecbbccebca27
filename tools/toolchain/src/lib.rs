//! Finds what a GPU build needs, and spells the compiler flags for it.
//!
//! Every search takes an environment variable first, then what the machine has, then what `scripts/setup.sh` put in
//! the cache folder. A failed search returns an [`Error`] that names the cause and the remedy.
#![forbid(unsafe_code)]

mod compiler;
mod cuda;
mod error;
pub mod flags;
mod layout;
mod openmp;
mod paths;
pub mod shell;

pub use compiler::{Compiler, Language};
pub use cuda::Cuda;
pub use error::{Error, Result};
pub use layout::{DEFAULT_LLVM, Layout, SUPPORTED_LLVM};
pub use openmp::OpenMp;
pub use paths::{cache_dir, which};
