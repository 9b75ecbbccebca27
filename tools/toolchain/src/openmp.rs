//! Finds the OpenMP offload runtime that belongs to a clang.

use std::path::{Path, PathBuf};

use crate::paths::{cache_dir, env_path, env_paths};
use crate::{Compiler, Error, Result};

/// The host library `libomptarget` with the NVPTX device runtime.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OpenMp {
    /// Holds `libomptarget.so`. Programs need it at run time too.
    pub lib_dir: PathBuf,
    /// The device runtime's bitcode for the architecture asked for.
    pub device_runtime: PathBuf,
    /// Holds `omp.h`, where the compiler's own headers lack it.
    pub include_dir: Option<PathBuf>,
}

impl OpenMp {
    /// Looks in `$WARPFOLD_OPENMP`, the compiler's own LLVM, the cache, then `$LIBRARY_PATH`. `arch` is like `sm_90`.
    pub fn find(compiler: &Compiler, arch: &str) -> Result<Self> {
        let major = compiler.major;
        folders(compiler).iter().find_map(|dir| Self::at(dir, major, arch)).ok_or_else(|| {
            Error::new(
                format!("no OpenMP device runtime of LLVM {major} for {arch}"),
                format!(
                    "sudo apt-get install libomp-{major}-dev; if that has no NVPTX runtime, use clang 19, \
                     or set WARPFOLD_OPENMP to the lib folder of an LLVM {major} built with offloading"
                ),
            )
        })
    }

    /// From LLVM 21 on, the device link also takes the runtime as an archive, from this folder.
    pub(crate) fn archive_dir(&self) -> Option<&Path> {
        self.device_runtime.parent().filter(|dir| dir.join("libompdevice.a").is_file())
    }

    fn at(dir: &Path, major: u32, arch: &str) -> Option<Self> {
        let device_runtime = [
            format!("libomptarget-nvptx-{arch}.bc"),
            "libomptarget-nvptx.bc".to_owned(),
            "nvptx64-nvidia-cuda/libomptarget-nvptx.bc".to_owned(),
        ]
        .iter()
        .map(|name| dir.join(name))
        .find(|file| file.is_file())?;
        // The versioned name keeps another release's runtime on LIBRARY_PATH from being taken for this one's.
        let host = format!("libomptarget.so.{major}");
        let lib_dir = [dir.to_owned(), dir.join(format!("{}-unknown-linux-gnu", std::env::consts::ARCH))]
            .into_iter()
            .find(|dir| has_file_starting(dir, &host))?;
        Some(Self { lib_dir, device_runtime, include_dir: unpacked_headers(dir, major) })
    }

    /// The folder with `omp.h`, if it lies outside the compiler's own headers. It needs no device runtime.
    pub fn headers(compiler: &Compiler) -> Option<PathBuf> {
        folders(compiler).iter().find_map(|dir| unpacked_headers(dir, compiler.major))
    }
}

fn folders(compiler: &Compiler) -> Vec<PathBuf> {
    if let Some(chosen) = env_path("WARPFOLD_OPENMP") {
        return vec![chosen];
    }
    let major = compiler.major;
    let own = compiler.prefix().map(|prefix| prefix.join("lib"));
    // Debian's libomp-N-dev packages conflict, so set-up unpacks the others here.
    let unpacked = cache_dir().map(|cache| cache.join(format!("openmp-{major}/usr/lib/llvm-{major}/lib")));
    own.into_iter().chain(unpacked).chain(env_paths("LIBRARY_PATH")).collect()
}

fn unpacked_headers(lib_dir: &Path, major: u32) -> Option<PathBuf> {
    let headers = lib_dir.join(format!("clang/{major}/include"));
    (headers.join("omp.h").is_file() && !headers.join("stddef.h").is_file()).then_some(headers)
}

fn has_file_starting(dir: &Path, prefix: &str) -> bool {
    let mut entries = dir.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()))
}
