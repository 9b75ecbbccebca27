//! `warpfold run`: adds the plugin's flags to a compiler's command line and changes nothing else.
//!
//! The launcher replaces itself with the compiler, so input, output, exit status and signals need no forwarding.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use warpfold_toolchain::{Compiler, Layout, flags, shell};

/// Launchers that take the compiler as their first argument.
const LAUNCHERS: [&str; 5] = ["ccache", "sccache", "buildcache", "distcc", "icecc"];

#[derive(clap::Args)]
pub struct Args {
    /// Print the command instead of running it
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// The compiler and its arguments; ccache or the like may come first. Anything but clang runs unchanged
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut command = args.command;
    if let Some(at) = compiler_position(&command)
        && takes_plugin(&command[at + 1..])
        && let Ok(compiler) = Compiler::probe(&command[at])
    {
        // A command that only links or preprocesses must not warn about these flags under -Werror.
        let mut added = vec![OsString::from("--start-no-unused-arguments")];
        added.extend(flags::plugin_with_options(&Layout::current()?.plugin(compiler.major)?));
        added.push("--end-no-unused-arguments".into());
        command.splice(at + 1..at + 1, added);
    }
    if args.dry_run {
        io::stdout().write_all(&[shell::join(&command), vec![b'\n']].concat())?;
        return Ok(ExitCode::SUCCESS);
    }
    let error = Command::new(&command[0]).args(&command[1..]).exec();
    eprintln!("warpfold: error: cannot run '{}': {error}", command[0].display());
    // The statuses that a shell gives.
    Ok(ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }))
}

fn compiler_position(command: &[OsString]) -> Option<usize> {
    let is_launcher =
        |word: &OsString| Path::new(word).file_name().is_some_and(|name| LAUNCHERS.iter().any(|l| name == *l));
    command.iter().position(|word| !is_launcher(word))
}

/// False for clang's internal modes, whose flag must stay first, and where the plugin is already named: a second copy
/// of the library would register its options twice.
fn takes_plugin(arguments: &[OsString]) -> bool {
    let names_plugin = |argument: &OsStr| {
        let text = argument.to_string_lossy();
        let library = text.strip_prefix("-fpass-plugin=").and_then(|path| path.rsplit('/').next());
        library.is_some_and(|name| name == "libwarpfold.so" || name.starts_with("libwarpfold-"))
    };
    let internal = arguments.first().is_some_and(|first| first.as_encoded_bytes().starts_with(b"-cc1"));
    !internal && !arguments.iter().any(|argument| names_plugin(argument))
}
