//! `warpfold`: brings the plugin into a build, and says what it does there.
#![forbid(unsafe_code)]

mod doctor;
mod explain;
mod flags;
mod gpu;
mod invocation;
mod launcher;
mod response;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use warpfold_toolchain::Compiler;

/// Makes clang's C++ on NVIDIA GPUs right and fast.
#[derive(Parser)]
#[command(
    name = "warpfold",
    version,
    after_help = "Exit status: 0 on success, 1 if 'doctor' finds a problem or \
'explain --check' an affected site, 2 on an error. 'run' exits as the compiler does."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check clang, its device runtime, ptxas, the driver and the plugin, and give a remedy for each problem
    Doctor(doctor::Args),
    /// Print the flags that load the plugin into a compiler
    Flags(flags::Args),
    /// Run a compiler with the plugin that matches it: warpfold run -- clang++ -c x.cpp
    Run(launcher::Args),
    /// List what the plugin does to a file or a project, and where stock clang is at risk
    Explain(explain::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// The compiler that the user named, else the default one.
fn compiler(named: Option<&OsString>) -> warpfold_toolchain::Result<Compiler> {
    named.map_or_else(Compiler::find, Compiler::probe)
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "warpfold", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Doctor(args) => doctor::run(&args),
        Command::Flags(args) => flags::run(&args),
        Command::Run(args) => launcher::run(args),
        Command::Explain(args) => explain::run(&args),
        Command::Completions { shell } => completions(shell),
    };
    result.unwrap_or_else(|error| {
        let reader_left = error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe);
        if !reader_left {
            eprintln!("warpfold: error: {error:#}");
        }
        ExitCode::from(2)
    })
}
