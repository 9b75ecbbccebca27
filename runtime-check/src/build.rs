//! Compiles programs and kernels: for the host, with stock clang, or with the plugin.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use warpfold_toolchain::{Compiler, Cuda, Language, Layout, OpenMp, flags};

use crate::device::Target;
use crate::kernel::cubin;
use crate::process::{self, End};
use crate::{switches, text};

const COMPILE_LIMIT: Duration = Duration::from_secs(1800);
/// With `_OPENMP` set, `omp.h` defines a function twice, and relies on a directive to tell the two apart.
const REFERENCE_OMP_H: &str = r#"#pragma push_macro("_OPENMP")
#undef _OPENMP
#include_next <omp.h>
#pragma pop_macro("_OPENMP")
"#;
/// The LLVM release whose IR the emulator executes.
const EMULATOR_LLVM: u32 = 19;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Variant {
    /// On the host, with OpenMP's directives ignored. The host's OpenMP runtime has reduction bugs of its own.
    Reference,
    Stock,
    Plugin,
    /// Built by the user, with or without the plugin.
    Device,
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reference => "reference",
            Self::Stock => "stock",
            Self::Plugin => "plugin",
            Self::Device => "device",
        })
    }
}

/// What one compiler command builds.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    pub main: PathBuf,
    /// Further files, each with whether the plugin may see it.
    pub others: Vec<(PathBuf, bool)>,
    pub flags: Vec<String>,
}

impl Sources {
    /// Only the plugin knows its switches.
    fn flags_for(&self, variant: Variant) -> Vec<String> {
        let (mut flags, switches) = switches::separate(&self.flags);
        if variant == Variant::Plugin {
            flags.extend(switches.iter().flat_map(|switch| switches::for_clang(switch)));
        }
        flags
    }
}

pub fn language(file: &Path) -> Result<Language> {
    Language::of(file).with_context(|| format!("'{}' is not a .c, .cpp or .cu file", file.display()))
}

pub struct Builder {
    compiler: Compiler,
    cuda: Cuda,
    /// An error here matters only to OpenMP programs.
    openmp: warpfold_toolchain::Result<OpenMp>,
    plugin: warpfold_toolchain::Result<PathBuf>,
    target: Target,
}

impl Builder {
    pub fn new(compiler: Option<&Path>, target: &Target) -> Result<Self> {
        let compiler = compiler.map_or_else(Compiler::find, Compiler::probe)?;
        ensure!(
            target.emulator.is_none() || compiler.major == EMULATOR_LLVM,
            "the emulator needs clang {EMULATOR_LLVM}, but '{}' is clang {}",
            compiler.path.display(),
            compiler.major
        );
        Ok(Self {
            cuda: Cuda::find()?,
            openmp: OpenMp::find(&compiler, &target.arch),
            plugin: Layout::current()?.plugin(compiler.major),
            target: target.clone(),
            compiler,
        })
    }

    pub fn describe(&self) -> String {
        format!("clang {}", self.compiler.version)
    }

    /// The plugin's switches, as it lists them itself.
    pub fn switches(&self) -> Result<Vec<String>> {
        let mut command = self.clang(Language::C)?;
        command.args(flags::plugin_with_options(&self.plugin.clone()?));
        command.args(switches::for_clang("--help")).args(["-fsyntax-only", "-xc", "-"]);
        let help = process::capture(&mut command, COMPILE_LIMIT, "listing the plugin's switches")?;
        let listed = switches::in_help(&help.stdout);
        ensure!(!listed.is_empty(), "the plugin lists no switches: the compiler {}", help.end);
        Ok(listed)
    }

    /// Builds an executable at `output`, and gives the plugin's warnings.
    pub fn program(&self, sources: &Sources, variant: Variant, output: &Path) -> Result<Vec<String>> {
        let objects = process::scratch()?;
        let mut warnings = Vec::new();
        let pretence = match variant {
            Variant::Reference => self.pretend_openmp(&sources.flags, objects.path())?,
            _ => Vec::new(),
        };
        let main = language(&sources.main)?;
        let mut link = self.compile(main, variant, &sources.flags)?;
        link.args(&pretence).arg(std::path::absolute(&sources.main)?);
        for (index, (file, with_plugin)) in sources.others.iter().enumerate() {
            let variant = if variant == Variant::Plugin && !with_plugin { Variant::Stock } else { variant };
            let object = objects.path().join(format!("{index}.o"));
            let mut compile = self.compile(language(file)?, variant, &sources.flags)?;
            compile.args(&pretence).arg("-c").arg(std::path::absolute(file)?).args(sources.flags_for(variant));
            warnings.extend(run(compile.arg("-o").arg(&object), file)?);
            link.arg(object);
            if main == Language::C && language(file)? != Language::C {
                link.arg("-lstdc++");
            }
        }
        link.args(sources.flags_for(variant)).args(self.link_flags(main, variant)?);
        warnings.extend(run(link.arg("-o").arg(output), &sources.main)?);
        Ok(warnings)
    }

    /// Flags that make the reference take the same `#ifdef _OPENMP` branches as the device build.
    fn pretend_openmp(&self, user_flags: &[String], folder: &Path) -> Result<Vec<OsString>> {
        let mut command = self.clang(Language::C)?;
        command.args(["-fopenmp", "-dM", "-E", "-xc", "-"]);
        command.args(user_flags.iter().filter(|flag| flag.starts_with("-fopenmp-version=")));
        let macros = process::capture(&mut command, COMPILE_LIMIT, "asking for the OpenMP version")?;
        let version = macros.stdout.lines().find_map(|line| line.strip_prefix("#define _OPENMP "));
        let version = version.with_context(|| format!("the compiler names no OpenMP version\n{}", macros.stderr))?;
        std::fs::write(folder.join("omp.h"), REFERENCE_OMP_H)?;
        Ok(vec![format!("-D_OPENMP={version}").into(), flags::joined("-isystem", folder)])
    }

    /// Builds a cubin at `output` from source code or from LLVM IR, and gives the plugin's warnings.
    pub fn image(&self, sources: &Sources, variant: Variant, output: &Path) -> Result<Vec<String>> {
        let source = std::path::absolute(&sources.main)?;
        if matches!(source.extension().and_then(|ending| ending.to_str()), Some("ll" | "bc")) {
            let mut command = self.clang(Language::C)?;
            command.args(["--target=nvptx64-nvidia-cuda", "-O3"]).arg(format!("-march={}", self.target.arch));
            command.arg(flags::joined("--cuda-path=", &self.cuda.root)).args(self.plugins(variant)?);
            if let Ok(openmp) = &self.openmp {
                command.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(&openmp.device_runtime);
            }
            return run(command.arg(&source).args(sources.flags_for(variant)).arg("-o").arg(output), &sources.main);
        }
        let language = language(&source)?;
        let mut command = self.compile(language, variant, &sources.flags)?;
        command.arg(&source).args(sources.flags_for(variant)).arg("-o").arg(output);
        if language == Language::Cuda {
            return run(command.args(["--cuda-device-only", "-c"]), &sources.main);
        }
        // Only a link gives the image that a user's program would load, device runtime and LTO included.
        let warnings =
            run(command.args(["-fPIC", "-shared"]).args(self.link_flags(language, variant)?), &sources.main)?;
        let library = std::fs::read(output)?;
        std::fs::write(output, cubin::embedded(&library)?)?;
        Ok(warnings)
    }

    fn clang(&self, language: Language) -> Result<Command> {
        let mut command = self.compiler.command(language);
        let path = std::env::var_os("PATH").unwrap_or_default();
        command.env("PATH", std::env::join_paths(std::env::split_paths(&path).chain([self.cuda.bin_dir()]))?);
        command.args(["-fno-crash-diagnostics", "-Wno-unused-command-line-argument"]);
        Ok(command)
    }

    /// The compiler with the flags that precede the user's, which may override them.
    fn compile(&self, language: Language, variant: Variant, user_flags: &[String]) -> Result<Command> {
        let mut command = self.clang(language)?;
        command.arg("-O3");
        if variant == Variant::Reference {
            let headers = self.openmp.clone()?.include_dir;
            command.arg("-Wno-source-uses-openmp").args(headers.map(|folder| flags::joined("-idirafter", &folder)));
            return Ok(command);
        }
        // The emulator names the lines of a race or a fault.
        command.args(self.target.emulator.iter().flat_map(|_| flags::DEVICE_LINES));
        if language == Language::Cuda {
            command.args(flags::cuda_compile(&self.cuda, &self.target.arch));
            if user_flags.iter().any(|flag| flag == "-fgpu-rdc") {
                // Only this driver links device code by itself.
                command.arg("--offload-new-driver");
                command.args(self.device_link_flags());
            }
            if self.target.emulator.is_some() {
                command.args(["-Xcuda-fatbinary", "--compress=false"]);
            }
        } else {
            command.args(flags::openmp_compile(&self.openmp.clone()?, &self.cuda, &self.target.arch));
            command.args(self.device_link_flags());
        }
        command.args(self.plugins(variant)?);
        Ok(command)
    }

    /// The emulator is a pass plugin too: it keeps the final device IR beside the machine code, so it comes last.
    fn plugins(&self, variant: Variant) -> Result<Vec<OsString>> {
        let mut all = Vec::new();
        if variant == Variant::Plugin {
            all.extend(flags::plugin_with_options(&self.plugin.clone()?));
        }
        all.extend(self.target.emulator.iter().flat_map(|emulator| flags::plugin(emulator)));
        Ok(all)
    }

    fn device_link_flags(&self) -> Vec<OsString> {
        self.target.emulator.as_deref().map(flags::device_link_plugin).unwrap_or_default()
    }

    fn link_flags(&self, language: Language, variant: Variant) -> Result<Vec<OsString>> {
        if language == Language::Cuda {
            return Ok(match &self.target.emulator {
                Some(emulator) => vec![emulator.into(), "-pthread".into()],
                None => flags::cuda_link(&self.cuda),
            });
        }
        let mut all = flags::openmp_link(&self.openmp.clone()?);
        all.push("-lm".into());
        if variant == Variant::Reference {
            // The program may still call OpenMP's routines.
            all.extend(["-fno-openmp", "-pthread", "-Wl,--as-needed", "-lomptarget", "-lomp"].map(OsString::from));
        }
        Ok(all)
    }
}

/// Runs the compiler, and gives the plugin's warnings.
fn run(command: &mut Command, source: &Path) -> Result<Vec<String>> {
    let finished = process::capture(command, COMPILE_LIMIT, &format!("compiling {}", source.display()))?;
    if finished.end == End::Exited(0) {
        let warnings = finished.stderr.lines().filter(|line| line.contains("warning: ") && line.contains("WF"));
        return Ok(warnings.map(str::to_owned).collect());
    }
    // Warnings and their notes can run to hundreds of lines.
    let is_cause = |line: &&str| {
        ["error:", "error ", "ERROR", "fatal", "undefined", "Assertion"].iter().any(|word| line.contains(word))
    };
    let causes = finished.stderr.lines().filter(|line| {
        ["warning: ", "note: ", "Program arguments: ", "report_fatal_error"].iter().all(|word| !line.contains(word))
    });
    let mut lines: Vec<_> = causes.filter(is_cause).take(8).map(text::clip).collect();
    if lines.is_empty() {
        lines = text::tail(&finished.stderr, 8);
    }
    bail!("does not build: the compiler {}\n{}", finished.end, lines.join("\n"))
}
