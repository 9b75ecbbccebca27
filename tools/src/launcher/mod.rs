//! `warpfold run`: adds the plugin's flags to a compiler's command line.
//!
//! The launcher replaces itself with the compiler, so input, output, exit status and signals need no forwarding.

mod emulator;
mod plugin;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::ensure;
use warpfold_toolchain::{shell, which};

use crate::invocation::Invocation;
use crate::response;

/// Only clang builds for an NVIDIA GPU with these.
const GPU_FLAGS: [&str; 3] = ["--offload-arch=sm_", "--cuda-gpu-arch=", "-fopenmp-targets=nvptx"];

#[derive(clap::Args)]
pub struct Args {
    /// Print the command instead of running it
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Build for the CPU emulator, with line tables; the link needs it too (clang 19)
    #[arg(long)]
    emulator: bool,
    /// The compiler and its arguments; env, ccache or the like may come first. Anything but clang runs unchanged,
    /// with a warning
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let command = match Invocation::find(&args.command) {
        Some(invocation) => with_flags(invocation, args.emulator)?,
        None => report_no_clang(&args.command).map(|()| args.command)?,
    };
    if args.dry_run {
        io::stdout().write_all(&[shell::join(&command), vec![b'\n']].concat())?;
        return Ok(ExitCode::SUCCESS);
    }
    let error = Command::new(&command[0]).args(&command[1..]).exec();
    eprintln!("warpfold: error: cannot run '{}': {error}", command[0].display());
    // The statuses that a shell gives.
    Ok(ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }))
}

fn with_flags(mut invocation: Invocation, for_emulator: bool) -> anyhow::Result<Vec<OsString>> {
    // The flag of an internal mode must stay first, and such a mode takes none of the driver's.
    if let Some(mode) = invocation.arguments.first().filter(|first| first.as_encoded_bytes().starts_with(b"-cc1")) {
        eprintln!("warpfold: warning: the plugin is not added to clang's internal mode {}", mode.display());
    } else {
        let expanded = response::expand(&invocation.arguments, Path::new("."));
        if for_emulator {
            emulator::add(&mut invocation, &expanded)?;
        }
        invocation.arguments.splice(..0, quiet(plugin::missing_flags(&invocation.compiler, &expanded)?));
    }
    Ok([invocation.program, invocation.arguments].concat())
}

/// A command that only links or preprocesses must not warn about these flags under -Werror.
fn quiet(flags: Vec<OsString>) -> Vec<OsString> {
    if flags.is_empty() {
        return flags;
    }
    [vec!["--start-no-unused-arguments".into()], flags, vec!["--end-no-unused-arguments".into()]].concat()
}

/// Another compiler may build a project's host code. GPU code without the plugin would be wrong, so that is an error.
fn report_no_clang(command: &[OsString]) -> anyhow::Result<()> {
    if which(&command[0]).is_none() {
        // The attempt to run it names the cause.
        return Ok(());
    }
    let name = command[0].display();
    let builds_for_gpu = |word: &OsString| GPU_FLAGS.iter().any(|flag| word.to_string_lossy().contains(flag));
    ensure!(
        !response::expand(command, Path::new(".")).iter().any(builds_for_gpu),
        "this '{name}' command builds GPU code, but no program in it answers --version as clang does\n  \
         remedy: put 'warpfold run --' just before clang; for an MPI wrapper, set OMPI_CXX or MPICH_CXX to clang"
    );
    eprintln!("warpfold: warning: this '{name}' command names no clang, so it runs without the plugin");
    Ok(())
}
