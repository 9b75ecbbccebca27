//! `warpfold flags`: prints compiler flags for builds that do not use the launcher.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::ensure;
use warpfold_toolchain::{Compiler, Cuda, DEFAULT_LLVM, Layout, OpenMp, flags, shell};

use crate::gpu::Arch;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Offload {
    Openmp,
    Cuda,
}

impl Offload {
    pub fn compile_flags(self, compiler: &Compiler, arch: &str) -> warpfold_toolchain::Result<Vec<OsString>> {
        let cuda = Cuda::find()?;
        Ok(match self {
            Self::Openmp => flags::openmp_compile(&OpenMp::find(compiler, arch)?, &cuda, arch),
            Self::Cuda => flags::cuda_compile(&cuda, arch),
        })
    }

    fn link_flags(self, compiler: &Compiler, arch: &str) -> warpfold_toolchain::Result<Vec<OsString>> {
        Ok(match self {
            Self::Openmp => flags::openmp_link(&OpenMp::find(compiler, arch)?),
            Self::Cuda => flags::cuda_link(&Cuda::find()?),
        })
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// The clang to print flags for [default: $WARPFOLD_CLANG, else a supported clang++ on PATH]
    #[arg(value_hint = clap::ValueHint::CommandName)]
    compiler: Option<OsString>,
    /// Add the flags that compile and link GPU code of this kind; put them after the sources
    #[arg(long)]
    offload: Option<Offload>,
    #[command(flatten)]
    arch: Arch,
    /// Leave out the flags for linking
    #[arg(long, short, requires = "offload")]
    compile_only: bool,
    /// Leave out the plugin, for a stock build
    #[arg(long, requires = "offload")]
    no_plugin: bool,
    /// Let the program also run on the emulator, through 'warpfold-check exec' (OpenMP, clang 19)
    #[arg(long, requires = "offload")]
    emulator: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let compiler = crate::compiler(args.compiler.as_ref())?;
    let mut words = Vec::new();
    if !args.no_plugin {
        words.extend(flags::plugin_with_options(&Layout::current()?.plugin(compiler.major)?));
    }
    if let Some(offload) = args.offload {
        let arch = args.arch.resolve();
        words.extend(offload.compile_flags(&compiler, &arch)?);
        if !args.compile_only {
            words.extend(offload.link_flags(&compiler, &arch)?);
        }
    }
    if args.emulator {
        ensure!(
            args.offload == Some(Offload::Openmp),
            "--emulator is for OpenMP; run CUDA with 'warpfold-check program'"
        );
        ensure!(compiler.major == DEFAULT_LLVM, "the emulator needs clang {DEFAULT_LLVM}, not {}", compiler.major);
        // The emulator records the final device code, so its pass comes after the plugin's.
        let emulator = Layout::current()?.emulator()?;
        words.extend(flags::plugin(&emulator));
        if !args.compile_only {
            words.extend(flags::device_link_plugin(&emulator));
        }
    }
    io::stdout().write_all(&[shell::join(&words), vec![b'\n']].concat())?;
    Ok(ExitCode::SUCCESS)
}
