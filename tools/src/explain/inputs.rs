//! Turns files, compilation databases and build folders into the list of what to explain.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Deserialize;

const DATABASE: &str = "compile_commands.json";

/// One file, as one command compiles it.
pub struct Unit {
    pub file: PathBuf,
    /// Where the compiler runs. Empty for the current folder.
    pub directory: PathBuf,
    /// The project's command for the file, if it comes from a database.
    pub command: Option<Vec<OsString>>,
}

impl Unit {
    pub fn name(&self) -> String {
        self.show(&self.file)
    }

    /// A path of this unit's compiler, as the user can open it from the current folder.
    pub fn show(&self, path: &Path) -> String {
        let mut path = self.directory.join(path);
        if self.command.is_some() {
            // Files reach one header by many paths.
            path = path.canonicalize().unwrap_or(path);
        }
        let within = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
        within.unwrap_or(&path).display().to_string()
    }
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

pub fn is_project(input: &Path) -> bool {
    input.is_dir() || input.extension().is_some_and(|ending| ending == "json")
}

pub fn units(inputs: &[PathBuf]) -> anyhow::Result<Vec<Unit>> {
    let mut units = Vec::new();
    for input in inputs {
        let metadata = fs::metadata(input).with_context(|| format!("cannot read '{}'", input.display()))?;
        if metadata.is_dir() {
            let database = input.join(DATABASE);
            ensure!(
                database.exists(),
                "the folder '{}' has no {DATABASE}\n  \
                 remedy: configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, or build with 'bear -- make'",
                input.display()
            );
            units.extend(read_database(&database)?);
        } else if is_project(input) {
            units.extend(read_database(input)?);
        } else {
            units.push(Unit { file: input.clone(), directory: PathBuf::new(), command: None });
        }
    }
    let mut seen = HashSet::new();
    units.retain(|unit| seen.insert((unit.name(), unit.command.clone())));
    Ok(units)
}

fn read_database(path: &Path) -> anyhow::Result<Vec<Unit>> {
    let name = path.display();
    let text = fs::read_to_string(path).with_context(|| format!("cannot read '{name}'"))?;
    let entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("'{name}' is not a compilation database"))?;
    ensure!(!entries.is_empty(), "'{name}' lists no files");
    let absolute = std::path::absolute(path)?;
    let unit = |entry: Entry| {
        let words = entry.arguments.or_else(|| shlex::split(&entry.command?)).filter(|words| !words.is_empty());
        let words =
            words.with_context(|| format!("'{name}' has no readable command for '{}'", entry.file.display()))?;
        let command = Some(words.into_iter().map(OsString::from).collect());
        Ok(Unit { file: entry.file, directory: absolute.with_file_name("").join(entry.directory), command })
    };
    entries.into_iter().map(unit).collect()
}
