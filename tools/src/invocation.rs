//! Finds the clang in a command line, behind whatever wraps it.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use warpfold_toolchain::{Compiler, Language, which};

/// Launchers that run the compiler as it is named, so they need not be asked.
const CACHES: [&str; 5] = ["ccache", "sccache", "buildcache", "distcc", "icecc"];

/// A command line that runs clang.
pub struct Invocation {
    pub compiler: Compiler,
    /// The words up to the compiler, such as `nice -n 5 clang++`.
    pub program: Vec<OsString>,
    pub arguments: Vec<OsString>,
}

impl Invocation {
    /// Takes the shortest start of the command that answers `--version` as clang does. The wrappers are part of the
    /// question because they may choose the compiler, as in `env OMPI_CXX=clang++ mpicxx`.
    pub fn find(command: &[OsString]) -> Option<Self> {
        // MPICH's wrappers take their compiler from an option.
        let chooses =
            |word: &&OsString| [b"-cc=".as_slice(), b"-cxx="].iter().any(|o| word.as_encoded_bytes().starts_with(o));
        program_positions(command).find_map(|at| {
            let (program, arguments) = command.split_at(at + 1);
            let asked = if program[..at].iter().all(is_cache) { &program[at..] } else { program };
            let mut question = Command::new(&asked[0]);
            question.args(&asked[1..]).args(arguments.iter().filter(chooses));
            let compiler = Compiler::behind(question, &program[at])?;
            Some(Self { compiler, program: program.to_vec(), arguments: arguments.to_vec() })
        })
    }

    /// The compiler with its wrappers, and no arguments.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program[0]);
        command.args(&self.program[1..]);
        command
    }
}

/// The words before the first input file that may be the compiler.
pub fn program_positions(command: &[OsString]) -> impl Iterator<Item = usize> {
    let is_input = |word: &Path| Language::of(word).is_some() || word.extension().is_some_and(|ending| ending == "o");
    let end = command.iter().skip(1).position(|word| is_input(word.as_ref())).map_or(command.len(), |at| at + 1);
    (0..end).filter(move |&at| {
        let word = &command[at];
        let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
        // A wrapper may change PATH or the folder, so these count even where they are not found.
        let is_known =
            (name.starts_with("clang") || name.starts_with("mpi")) && !word.as_encoded_bytes().contains(&b'=');
        let is_option = word.as_encoded_bytes().starts_with(b"-") || (at > 0 && command[at - 1] == "-o");
        !is_option && !is_cache(word) && (is_known || which(word).is_some())
    })
}

fn is_cache(word: &OsString) -> bool {
    Path::new(word).file_name().is_some_and(|name| CACHES.iter().any(|cache| name == *cache))
}
