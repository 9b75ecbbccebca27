//! A built check, and how one is run.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use warpfold_toolchain::shell;

use crate::build::Variant;
use crate::kernel::{self, case::Case};
use crate::program::reference::Reference;
use crate::program::{self, Program};
use crate::report::{Finding, Outcome, Verdict};
use crate::runner::Runner;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub repeat: Repeat,
    /// Why the emulator cannot judge this.
    pub needs_gpu: Option<String>,
    pub task: Task,
    /// The reference first, if there is one. The last decides the verdict.
    pub artifacts: Vec<Artifact>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    Program(Program),
    Kernel(Case),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Artifact {
    pub variant: Variant,
    /// The executable or cubin, or why there is none.
    pub file: Result<String, String>,
    #[serde(default)]
    pub warnings: Vec<String>,
}

/// The command that runs one check alone, less the options that say where and how.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Repeat {
    pub words: Vec<String>,
    /// What follows `--`.
    pub flags: Vec<String>,
}

impl Check {
    /// Why this cannot run on the runner's device, if it cannot.
    pub fn skip(&self, runner: &Runner) -> Option<Outcome> {
        let reason = self.needs_gpu.as_ref().filter(|_| runner.device.is_emulator())?;
        Some(Outcome::skipped(&self.name, &format!("needs a GPU: {reason}")))
    }

    /// Runs the artifacts, which are in `root`.
    pub fn run(&self, runner: &Runner, root: &Path) -> Outcome {
        let mut reference = None;
        let mut findings: Vec<(Variant, Finding)> = Vec::new();
        for Artifact { variant, file, warnings } in &self.artifacts {
            let label = format!("running {} ({variant})", self.name);
            let finding = match (file, &self.task) {
                (Err(error), _) => Ok(Finding::no_build(error)),
                (Ok(file), Task::Kernel(case)) => kernel::judge(case, &root.join(file), runner, &label),
                (Ok(file), Task::Program(task)) if *variant == Variant::Reference => {
                    Reference::run(task, &root.join(file), runner, &label).map(|ran| reference.insert(ran).finding())
                }
                (Ok(file), Task::Program(task)) => {
                    program::judge(task, &root.join(file), reference.as_ref(), runner, &label)
                }
            };
            let finding = finding.unwrap_or_else(|error| Finding::undecided(format!("{error:#}")));
            findings.push((*variant, Finding { warnings: warnings.clone(), ..finding }));
            // After a host run that merely failed, the device can still show a fault of its own.
            if *variant == Variant::Reference && !reference.as_ref().is_some_and(Reference::ended) {
                break;
            }
        }
        let failed = findings.last().filter(|(_, finding)| finding.verdict != Verdict::Right);
        let repeat = failed.map(|(_, finding)| self.repeat_command(runner, finding));
        Outcome::new(&self.name, findings, repeat)
    }

    fn repeat_command(&self, runner: &Runner, finding: &Finding) -> String {
        let program = std::env::args_os().next().unwrap_or_default();
        let mut words = vec![program.to_string_lossy().into_owned()];
        words.extend(self.repeat.words.iter().chain(&runner.options).chain(&finding.options).cloned());
        if !self.repeat.flags.is_empty() {
            words.push("--".into());
            words.extend(self.repeat.flags.iter().cloned());
        }
        shell::display_line(&words)
    }
}
