//! Runs a program once, and collects the outputs that are compared.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Program;
use crate::device::Observed;
use crate::process::{self, OUTPUT_LIMIT_MIB};
use crate::runner::Runner;

pub struct Output {
    /// Empty for standard output.
    pub name: String,
    /// None for a file that was not written.
    pub text: Option<String>,
}

pub struct Run {
    pub observed: Observed,
    /// The same ones, in the same order, for every run of a task.
    pub outputs: Vec<Output>,
}

impl Run {
    pub fn of(mut command: Command, task: &Program, runner: &Runner, limit: Duration, label: &str) -> Result<Self> {
        let folder = task.files.folder()?;
        if let Some(folder) = &folder {
            command.current_dir(folder).env("PWD", folder.path());
        }
        let observed = runner.device.observe_with(&mut command, runner.input.replay()?, limit, label)?;
        let mut outputs = vec![Output { name: String::new(), text: Some(observed.finished.stdout.clone()) }];
        if task.tolerance.stderr {
            outputs.push(Output { name: "standard error".into(), text: Some(observed.finished.stderr.clone()) });
        }
        if let Some(folder) = &folder {
            for file in &task.files.outputs {
                let name = file.display().to_string();
                let text = read(&folder.path().join(file)).with_context(|| format!("cannot compare '{name}'"))?;
                outputs.push(Output { name, text });
            }
        }
        Ok(Self { observed, outputs })
    }
}

fn read(file: &Path) -> Result<Option<String>> {
    let Ok(metadata) = file.metadata() else { return Ok(None) };
    ensure!(metadata.is_file(), "it is not a file");
    ensure!(metadata.len() <= OUTPUT_LIMIT_MIB << 20, "it is larger than the limit of {OUTPUT_LIMIT_MIB} MiB");
    Ok(Some(process::escape_invalid(&fs::read(file)?)))
}
