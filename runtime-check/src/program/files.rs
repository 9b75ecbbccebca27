//! The files that a program reads and writes, in a new folder for each run.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::process;

#[derive(Debug, Clone, Default, clap::Args, Serialize, Deserialize)]
pub struct Files {
    /// Start each run in a new folder with a copy of this file or folder; repeat for more
    #[arg(long = "input", value_name = "PATH")]
    pub inputs: Vec<PathBuf>,
    /// Start each run in a new folder, and compare this file that it writes there; repeat for more
    #[arg(long = "output", value_name = "FILE")]
    pub outputs: Vec<PathBuf>,
}

impl Files {
    pub fn validate(&self) -> Result<()> {
        for (index, input) in self.inputs.iter().enumerate() {
            input.metadata().with_context(|| format!("cannot read the input '{}'", input.display()))?;
            let place = place(input)?;
            for other in &self.inputs[..index] {
                let names = format!("'{}' and '{}'", other.display(), input.display());
                ensure!(self::place(other)? != place, "the inputs {names} would have the same name");
            }
        }
        for output in &self.outputs {
            // A file outside the new folder could be left over from the run before.
            ensure!(stays_inside(output), "the output '{}' must be a relative path without '..'", output.display());
        }
        Ok(())
    }

    pub fn options(&self) -> Vec<String> {
        let inputs = self.inputs.iter().map(|path| format!("--input={}", path.display()));
        inputs.chain(self.outputs.iter().map(|path| format!("--output={}", path.display()))).collect()
    }

    /// The folder for one run. With no file named, programs run in the current one.
    pub fn folder(&self) -> Result<Option<TempDir>> {
        if self.inputs.is_empty() && self.outputs.is_empty() {
            return Ok(None);
        }
        let folder = process::scratch()?;
        for input in &self.inputs {
            copy(input, &folder.path().join(place(input)?), &folder.path().canonicalize()?)?;
        }
        for output in &self.outputs {
            fs::create_dir_all(folder.path().join(output).with_file_name(""))?;
        }
        Ok(Some(folder))
    }
}

fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Where an input's copy lies in the new folder.
fn place(input: &Path) -> Result<&Path> {
    if stays_inside(input) {
        return Ok(input);
    }
    input.file_name().map(Path::new).with_context(|| format!("the input '{}' must end in a name", input.display()))
}

/// Links are followed, so that no run writes through one. `root`, the new folder, may lie within an input.
fn copy(from: &Path, to: &Path, root: &Path) -> Result<()> {
    let failed = || format!("cannot copy the input '{}'", from.display());
    let metadata = from.metadata().with_context(failed)?;
    if metadata.is_file() {
        fs::create_dir_all(to.with_file_name("")).and_then(|()| fs::copy(from, to)).with_context(failed)?;
        return Ok(());
    }
    ensure!(metadata.is_dir(), "the input '{}' is neither a file nor a folder", from.display());
    if from.canonicalize()? != root {
        fs::create_dir_all(to).with_context(failed)?;
        for entry in from.read_dir().with_context(failed)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name), root)?;
        }
    }
    Ok(())
}
