//! Finds Warpfold's own libraries relative to the running program, so an installed tree can be moved.

use std::path::{Path, PathBuf};

use crate::paths::env_path;
use crate::{Error, Result};

/// The release that a plain `cargo build` builds the plugin for.
pub const DEFAULT_LLVM: u32 = 19;

/// The releases the plugin builds for, best tested first.
pub const SUPPORTED_LLVM: [u32; 6] = [DEFAULT_LLVM, 22, 21, 20, 18, 16];

const EMULATOR: &str = "libwarpfold_emulator.so";

/// An installed tree (`bin/`, `lib/warpfold/`) or cargo's build tree (`release/`, `llvmN/release/`).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    bin_dir: PathBuf,
}

impl Layout {
    /// The tree that the running program belongs to.
    pub fn current() -> Result<Self> {
        let program = std::env::current_exe()
            .map_err(|error| Error::new(format!("cannot locate the running program: {error}"), "mount /proc"))?;
        Ok(Self::beside(program.parent().unwrap_or(Path::new("/"))))
    }

    /// The tree whose programs are in `bin_dir`.
    pub fn beside(bin_dir: &Path) -> Self {
        Self { bin_dir: bin_dir.to_owned() }
    }

    /// The plugin for one LLVM release. `$WARPFOLD_PLUGIN` overrides the search.
    pub fn plugin(&self, major: u32) -> Result<PathBuf> {
        if let Some(chosen) = overridden("WARPFOLD_PLUGIN") {
            return chosen;
        }
        self.own_plugin(major).ok_or_else(|| {
            let remedy = if SUPPORTED_LLVM.contains(&major) {
                format!("install llvm-{major}-dev, then run 'make install' in Warpfold's source again")
            } else {
                "use clang 16 or 18 to 22".to_owned()
            };
            Error::new(format!("no plugin for LLVM {major} in '{}'", self.root().display()), remedy)
        })
    }

    /// The releases this tree has a plugin for.
    pub fn plugin_versions(&self) -> Vec<u32> {
        SUPPORTED_LLVM.into_iter().filter(|&major| self.own_plugin(major).is_some()).collect()
    }

    /// The stand-in for the CUDA driver. `$WARPFOLD_EMULATOR` overrides the search.
    pub fn emulator(&self) -> Result<PathBuf> {
        if let Some(chosen) = overridden("WARPFOLD_EMULATOR") {
            return chosen;
        }
        [self.installed(EMULATOR), self.bin_dir.join(EMULATOR)].into_iter().find(|path| path.is_file()).ok_or_else(
            || Error::new(format!("no {EMULATOR} in '{}'", self.root().display()), "run 'make' in Warpfold's source"),
        )
    }

    fn own_plugin(&self, major: u32) -> Option<PathBuf> {
        let built = if major == DEFAULT_LLVM {
            self.bin_dir.join("libwarpfold.so")
        } else {
            self.root().join(format!("llvm{major}/release/libwarpfold.so"))
        };
        [self.installed(&format!("libwarpfold-{major}.so")), built].into_iter().find(|path| path.is_file())
    }

    fn installed(&self, name: &str) -> PathBuf {
        self.root().join("lib/warpfold").join(name)
    }

    fn root(&self) -> &Path {
        self.bin_dir.parent().unwrap_or(&self.bin_dir)
    }
}

fn overridden(variable: &str) -> Option<Result<PathBuf>> {
    let path = env_path(variable)?;
    let missing = || Error::new(format!("{variable} names no file: '{}'", path.display()), "correct or unset it");
    Some(std::path::absolute(&path).ok().filter(|path| path.is_file()).ok_or_else(missing))
}
