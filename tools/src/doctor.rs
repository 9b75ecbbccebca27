//! `warpfold doctor`: tries each part of the toolchain on a small program, in the user's own environment.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use warpfold_toolchain::{Compiler, Cuda, Error, Language, Layout, OpenMp, flags, shell};

use crate::gpu::{Arch, Gpu};

const PROGRAM: &str = "int main(int argc, char **) {
  int sum = 0;
  if (argc > 1) {
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < argc; i++)
      sum += i;
  }
  return sum;
}
";

#[derive(clap::Args)]
pub struct Args {
    /// The clang to check [default: $WARPFOLD_CLANG, else a supported clang++ on PATH]
    #[arg(value_hint = clap::ValueHint::CommandName)]
    compiler: Option<OsString>,
    #[command(flatten)]
    arch: Arch,
}

#[derive(Default)]
struct Report {
    lines: Vec<String>,
    problems: usize,
}

impl Report {
    fn ok(&mut self, part: &str, detail: impl AsRef<str>) {
        self.lines.push(format!("ok       {part:<15} {}", detail.as_ref()));
    }

    /// Something that only some builds or machines need.
    fn note(&mut self, part: &str, error: &Error) {
        self.with_remedy("note", part, error);
    }

    fn with_remedy(&mut self, status: &str, part: &str, error: &Error) {
        self.lines.push(format!("{status:<8} {part:<15} {}\n{:25}remedy: {}", error.problem, "", error.remedy));
    }

    fn require<T>(&mut self, part: &str, found: Result<T, Error>, describe: impl Fn(&T) -> String) -> Option<T> {
        match &found {
            Ok(value) => self.ok(part, describe(value)),
            Err(error) => {
                self.problems += 1;
                self.with_remedy("PROBLEM", part, error);
            }
        }
        found.ok()
    }
}

/// Runs a command. On failure, gives the line of its output that best names the cause.
fn attempt(command: &mut Command) -> Result<String, String> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
    let errors = String::from_utf8_lossy(&output.stderr);
    // With -###, some releases report an error and still exit with 0.
    let cause = errors.lines().find(|line| line.contains("error") || line.contains("fatal"));
    match cause {
        None if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        _ => Err(cause.or(errors.lines().next()).map_or_else(|| output.status.to_string(), str::to_owned)),
    }
}

/// Builds [`PROGRAM`] as `probe` in a scratch folder.
struct Trial<'a> {
    compiler: &'a Compiler,
    folder: &'a Path,
}

impl Trial<'_> {
    fn build(&self, flags: &[&[OsString]]) -> Result<String, String> {
        let mut command = self.compiler.command(Language::Cxx);
        command.args(["-O1", "-w", "-fno-crash-diagnostics"]).arg(self.folder.join("probe.cpp"));
        attempt(command.args(flags.concat()).arg("-o").arg(self.folder.join("probe")))
    }

    fn plugin(&self) -> Result<std::path::PathBuf, Error> {
        let plugin = Layout::current()?.plugin(self.compiler.major)?;
        self.build(&[&["-c".into()], &flags::plugin_with_options(&plugin)]).map_err(|cause| {
            Error::new(format!("does not load: {cause}"), "rebuild Warpfold against this compiler's LLVM")
        })?;
        Ok(plugin)
    }

    /// Finds which of the settings that `warpfold flags --offload openmp` spells out the user's own build needs too.
    fn plain_build(&self, report: &mut Report, runtime: &OpenMp, cuda: &Cuda, arch: &str) {
        let complete = flags::openmp_compile(runtime, cuda, arch);
        let fails_without = |flag: &str, step: &str| {
            let others = complete.iter().filter(|word| !word.to_string_lossy().starts_with(flag));
            self.build(&[&others.cloned().collect::<Vec<_>>(), &[step.into()]]).is_err()
        };
        let libraries = shell::display(&runtime.lib_dir);
        if fails_without("--libomptarget", "-###") {
            let bitcode = shell::display(runtime.device_runtime.parent().unwrap_or(&runtime.lib_dir));
            let remedy = format!("export LIBRARY_PATH={bitcode}${{LIBRARY_PATH:+:$LIBRARY_PATH}}");
            report.note("your build", &Error::new("clang does not find its device runtime by itself", remedy));
        }
        if fails_without("--cuda-path", "-c") {
            let remedy = format!("compile and link with --cuda-path={}", shell::display(&cuda.root));
            report.note("your build", &Error::new("clang does not find the CUDA toolkit by itself", remedy));
        }
        if let Some(headers) = &runtime.include_dir {
            let remedy = format!("compile with -idirafter {}", shell::display(headers));
            report.note("your build", &Error::new("clang does not find omp.h by itself", remedy));
        }
        let linked = self.build(&[&complete, &["-L".into(), runtime.lib_dir.clone().into()]]);
        let started = attempt(&mut Command::new(self.folder.join("probe")));
        if linked.is_ok() && started.is_err_and(|cause| cause.contains("shared libraries")) {
            let remedy = format!("export LD_LIBRARY_PATH={libraries}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}");
            report.note("your build", &Error::new("programs do not find libomptarget when they start", remedy));
        }
    }
}

fn ptxas(cuda: &Cuda) -> Result<String, Error> {
    let broken = |cause: String| Error::new(cause, "reinstall the CUDA toolkit, or set WARPFOLD_CUDA to another");
    let path = cuda.tool("ptxas").ok_or_else(|| broken("not found".into()))?;
    let banner = attempt(Command::new(&path).arg("--version")).map_err(broken)?;
    let release = banner.split_once("release ").and_then(|(_, rest)| rest.split(',').next());
    Ok(format!("{} ({})", release.unwrap_or("unknown release"), path.display()))
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let arch = args.arch.resolve();
    let scratch = tempfile::tempdir()?;
    fs::write(scratch.path().join("probe.cpp"), PROGRAM)?;

    let mut report = Report::default();
    let found = crate::compiler(args.compiler.as_ref());
    let compiler = report.require("clang", found, |clang| format!("{} ({})", clang.version, clang.path.display()));
    let cuda = report.require("CUDA toolkit", Cuda::find(), |cuda| cuda.root.display().to_string());
    if let Some(cuda) = &cuda {
        report.require("ptxas", ptxas(cuda), String::clone);
    }
    if let Some(compiler) = &compiler {
        let trial = Trial { compiler, folder: scratch.path() };
        let plugin = report.require("plugin", trial.plugin(), |path| path.display().to_string());
        let found = OpenMp::find(compiler, &arch);
        let runtime = report.require("device runtime", found, |runtime| runtime.device_runtime.display().to_string());
        if let (Some(plugin), Some(runtime), Some(cuda)) = (&plugin, &runtime, &cuda) {
            let compile = flags::openmp_compile(runtime, cuda, &arch);
            let built = trial.build(&[&flags::plugin(plugin), &compile, &flags::openmp_link(runtime)]);
            let remedy = format!("check that this clang and CUDA toolkit both know {arch}, or choose with --arch");
            let built = built.map_err(|cause| Error::new(cause, remedy));
            if report.require("offload build", built, |_| format!("a reduction builds for {arch}")).is_some() {
                trial.plain_build(&mut report, runtime, cuda, &arch);
            }
        }
    }
    match Gpu::find() {
        Some(gpu) => report.ok("driver", format!("{} ({}, {})", gpu.driver, gpu.name, gpu.arch)),
        None => {
            let remedy = "install NVIDIA's driver, or run on the emulator: warpfold-check program FILE";
            report.note("driver", &Error::new("nvidia-smi shows no GPU; building needs none", remedy));
        }
    }

    writeln!(io::stdout(), "{}", report.lines.join("\n"))?;
    Ok(ExitCode::from(u8::from(report.problems > 0)))
}
