//! Compiler flags, one argument to an element, so that paths may hold any character.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::{Cuda, OpenMp};

/// The GPU architecture to compile for when the user names none.
pub const DEFAULT_ARCH: &str = "sm_90";

/// A flag and its value as one argument.
pub fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut argument = OsString::from(flag);
    argument.push(value);
    argument
}

/// Runs the plugin's passes.
pub fn plugin(library: &Path) -> Vec<OsString> {
    vec![joined("-fpass-plugin=", library)]
}

/// Runs the plugin's passes, and loads it early enough for clang to accept `-mllvm -warpfold-...`.
pub fn plugin_with_options(library: &Path) -> Vec<OsString> {
    vec![joined("-fpass-plugin=", library), joined("-fplugin=", library)]
}

/// Runs a pass plugin when device code is optimised at link time.
pub fn device_link_plugin(library: &Path) -> Vec<OsString> {
    vec!["-Xlinker".into(), joined("--offload-opt=-load-pass-plugin=", library)]
}

/// Gives device code its source lines. A plain `-g` flag would make nvlink keep dead code, which may not link.
pub const DEVICE_LINES: [&str; 2] = ["-Xarch_device", "-gline-tables-only"];

/// Compiles OpenMP offload code, with no help from `PATH` or `LIBRARY_PATH`.
pub fn openmp_compile(runtime: &OpenMp, cuda: &Cuda, arch: &str) -> Vec<OsString> {
    let mut flags = vec!["-fopenmp".into()];
    flags.extend(cuda_compile(cuda, arch));
    flags.push(joined("--libomptarget-nvptx-bc-path=", &runtime.device_runtime));
    flags.extend(runtime.include_dir.iter().map(|dir| joined("-idirafter", dir)));
    flags
}

/// Added to [`openmp_compile`] when linking. The program then runs without `LD_LIBRARY_PATH`, except with
/// LLVM 16, whose runtime searches only there for its CUDA back end.
pub fn openmp_link(runtime: &OpenMp) -> Vec<OsString> {
    let mut flags = vec![joined("-L", &runtime.lib_dir)];
    flags.extend(runtime.archive_dir().into_iter().flat_map(|dir| ["-Xoffload-linker".into(), joined("-L", dir)]));
    // -Wl, would split the path at commas.
    flags.extend(["-Xlinker", "-rpath", "-Xlinker"].map(OsString::from));
    flags.push(runtime.lib_dir.clone().into());
    flags
}

/// Compiles CUDA.
pub fn cuda_compile(cuda: &Cuda, arch: &str) -> Vec<OsString> {
    vec![joined("--offload-arch=", arch), joined("--cuda-path=", &cuda.root), "-Wno-unknown-cuda-version".into()]
}

/// Links NVIDIA's CUDA runtime. These go after the sources.
pub fn cuda_link(cuda: &Cuda) -> Vec<OsString> {
    let mut flags = vec![joined("-L", cuda.lib_dir())];
    flags.extend(["-lcudart_static", "-ldl", "-lrt", "-pthread"].map(OsString::from));
    flags
}
