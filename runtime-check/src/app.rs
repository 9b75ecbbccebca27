//! Makes a check of a program that the user has built. Its reference is the same program with offloading disabled.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use warpfold_toolchain::{shell, which};

use crate::build::Variant;
use crate::check::{Artifact, Check, Repeat, Task};
use crate::program::Program;
use crate::program::compare::Tolerance;
use crate::program::files::Files;

/// `command` is the program and its arguments.
pub fn check(command: &[String], reference: bool, files: Files, tolerance: Tolerance) -> Result<Check> {
    let (program, arguments) = command.split_first().context("name a program after --")?;
    let executable = locate(program)?;
    files.validate()?;
    let mut words = [vec!["app".to_owned()], files.options(), tolerance.options()].concat();
    words.extend((!reference).then(|| "--self-check".into()));
    // With one thread, neither a race nor the order of a sum changes the host's result.
    let threads = std::env::var("OMP_NUM_THREADS").unwrap_or_else(|_| "1".into());
    let environment = BTreeMap::from_iter(reference.then(|| ("OMP_NUM_THREADS".to_owned(), threads)));
    let variants = reference.then_some(Variant::Reference).into_iter().chain([Variant::Device]);
    Ok(Check {
        name: shell::display_line(command),
        repeat: Repeat { words, flags: command.to_vec() },
        needs_gpu: None,
        task: Task::Program(Program {
            openmp: true,
            arguments: arguments.to_vec(),
            environment,
            tolerance,
            files,
            ..Program::default()
        }),
        artifacts: variants
            .map(|variant| Artifact { variant, file: Ok(executable.clone()), warnings: Vec::new() })
            .collect(),
    })
}

/// An absolute path, since the program may run in another folder.
fn locate(program: &str) -> Result<String> {
    let path = if program.contains('/') {
        ensure!(Path::new(program).is_file(), "the program '{program}' is not a file");
        program.into()
    } else {
        which(program)
            .with_context(|| format!("'{program}' is not on PATH; for one in this folder, write ./{program}"))?
    };
    let path = std::path::absolute(path)?;
    path.to_str().map(str::to_owned).with_context(|| format!("the path '{}' is not UTF-8", path.display()))
}
