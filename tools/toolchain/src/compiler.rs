//! Identifies a clang and its LLVM release.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::paths::{env_path, is_executable, which};
use crate::{Error, Result, SUPPORTED_LLVM};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Cuda,
}

impl Language {
    /// The language clang gives a file of this name.
    pub fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()? {
            "c" => Some(Self::C),
            "cc" | "cpp" | "cxx" | "c++" | "cp" | "C" | "CC" | "CPP" | "CXX" => Some(Self::Cxx),
            "cu" => Some(Self::Cuda),
            _ => None,
        }
    }
}

/// A clang that runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Compiler {
    pub path: PathBuf,
    pub major: u32,
    /// Such as `19.1.7`.
    pub version: String,
}

impl Compiler {
    /// Asks `program`, a name on `PATH` or a path, which clang it is.
    pub fn probe(program: impl AsRef<OsStr>) -> Result<Self> {
        let program = program.as_ref();
        let path = which(program).ok_or_else(|| {
            Error::new(format!("compiler '{}' not found", program.display()), "install it, or give its full path")
        })?;
        let output = Command::new(&path).arg("--version").stdin(Stdio::null()).output().map_err(|error| {
            Error::new(format!("cannot run '{}': {error}", path.display()), "check the compiler's installation")
        })?;
        let (major, version) = parse_version(&String::from_utf8_lossy(&output.stdout)).ok_or_else(|| {
            Error::new(format!("'{}' is not clang", path.display()), "name a clang, such as clang++-19")
        })?;
        Ok(Self { path, major, version })
    }

    /// The clang named `program`, if `wrapped`, a command that runs it, answers `--version` as clang does.
    pub fn behind(mut wrapped: Command, program: &OsStr) -> Option<Self> {
        let output = wrapped.arg("--version").stdin(Stdio::null()).output().ok()?;
        let (major, version) = parse_version(&String::from_utf8_lossy(&output.stdout))?;
        Some(Self { path: which(program).unwrap_or_else(|| program.into()), major, version })
    }

    /// The clang of one LLVM release: `clang++-N`, or plain `clang++` if it is that release.
    pub fn for_llvm(major: u32) -> Result<Self> {
        [format!("clang++-{major}"), "clang++".to_owned()]
            .iter()
            .filter_map(|name| Self::probe(name).ok())
            .find(|compiler| compiler.major == major)
            .ok_or_else(|| {
                Error::new(format!("clang {major} is not on PATH"), format!("sudo apt-get install clang-{major}"))
            })
    }

    /// The compiler to use when the user names none: `$WARPFOLD_CLANG`, else the best supported one on `PATH`.
    pub fn find() -> Result<Self> {
        if let Some(chosen) = env_path("WARPFOLD_CLANG") {
            return Self::probe(chosen);
        }
        SUPPORTED_LLVM.iter().find_map(|&major| Self::for_llvm(major).ok()).ok_or_else(|| {
            Error::new("no supported clang on PATH", "sudo apt-get install clang-19, or set WARPFOLD_CLANG")
        })
    }

    /// A command that compiles and links `language`, whether this compiler is named `clang` or `clang++`.
    pub fn command(&self, language: Language) -> Command {
        let mut command = Command::new(&self.path);
        command.arg(if language == Language::C { "--driver-mode=gcc" } else { "--driver-mode=g++" });
        command
    }

    /// The root of this compiler's LLVM, such as `/usr/lib/llvm-19`.
    pub fn prefix(&self) -> Option<PathBuf> {
        // The path may be a wrapper such as ccache's, so ask: the answer is PREFIX/lib/clang/N.
        let output = Command::new(&self.path).arg("-print-resource-dir").stdin(Stdio::null()).output().ok()?;
        let resources = PathBuf::from(String::from_utf8(output.stdout).ok()?.trim_end_matches('\n'));
        resources.ancestors().nth(3).map(Path::to_owned)
    }

    /// A program of the same LLVM, such as `opt`.
    pub fn tool(&self, name: &str) -> Result<PathBuf> {
        let major = self.major;
        let beside = self.prefix().map(|prefix| prefix.join("bin").join(name)).filter(|path| is_executable(path));
        beside.or_else(|| which(format!("{name}-{major}"))).ok_or_else(|| {
            Error::new(format!("'{name}' of LLVM {major} not found"), format!("sudo apt-get install llvm-{major}"))
        })
    }
}

fn parse_version(banner: &str) -> Option<(u32, String)> {
    let (_, rest) = banner.split_once("clang version ")?;
    let version: String = rest.chars().take_while(|c| c.is_ascii_digit() || *c == '.').collect();
    Some((version.split('.').next()?.parse().ok()?, version))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_vendor_and_development_banners() {
        assert_eq!(parse_version("Debian clang version 19.1.7 (3~deb12u1)\nTarget:"), Some((19, "19.1.7".into())));
        assert_eq!(parse_version("clang version 22.0.0git (abc)"), Some((22, "22.0.0".into())));
    }

    #[test]
    fn other_compilers_are_not_clang() {
        assert_eq!(parse_version("g++ (Debian 12.2.0-14) 12.2.0"), None);
        assert_eq!(parse_version("clang version unknown"), None);
    }
}
