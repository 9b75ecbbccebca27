//! Finds a CUDA toolkit that clang accepts as `--cuda-path`.

use std::path::{Path, PathBuf};

use crate::paths::{cache_dir, env_path, is_executable, which};
use crate::{Error, Result};

const REMEDY: &str = "set CUDA_PATH to a CUDA toolkit, or run 'make setup' in Warpfold's source to fetch one";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cuda {
    pub root: PathBuf,
}

impl Cuda {
    /// Looks in `$WARPFOLD_CUDA`, `$CUDA_PATH`, `$CUDA_HOME`, beside `ptxas`, in the usual folders, then in the cache.
    pub fn find() -> Result<Self> {
        if let Some(root) = env_path("WARPFOLD_CUDA") {
            return Self::at(&root);
        }
        let beside_ptxas = which("ptxas").and_then(|ptxas| Some(ptxas.parent()?.parent()?.to_owned()));
        [
            env_path("CUDA_PATH"),
            env_path("CUDA_HOME"),
            beside_ptxas,
            Some("/usr/local/cuda".into()),
            Some("/opt/cuda".into()),
            Some("/usr/lib/cuda".into()),
            cache_dir().map(|cache| cache.join("cuda")),
        ]
        .iter()
        .flatten()
        .find_map(|root| Self::at(root).ok())
        .ok_or_else(|| Error::new("no CUDA toolkit found", REMEDY))
    }

    /// Checks that `root` has the parts clang looks for.
    pub fn at(root: &Path) -> Result<Self> {
        let cuda = Self { root: root.to_owned() };
        let missing = ["bin", "include", "nvvm/libdevice"].into_iter().find(|part| !root.join(part).is_dir());
        match missing.or_else(|| cuda.tool("ptxas").is_none().then_some("ptxas")) {
            Some(part) => Err(Error::new(format!("'{}' is no CUDA toolkit: it has no {part}", root.display()), REMEDY)),
            None => Ok(cuda),
        }
    }

    /// A program such as `ptxas`. Debian keeps these in `/usr/bin`, outside the toolkit's folder.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        Some(self.bin_dir().join(name)).filter(|path| is_executable(path)).or_else(|| which(name))
    }

    pub fn bin_dir(&self) -> PathBuf {
        self.root.join("bin")
    }

    pub fn lib_dir(&self) -> PathBuf {
        Some(self.root.join("lib64")).filter(|dir| dir.is_dir()).unwrap_or_else(|| self.root.join("lib"))
    }
}
