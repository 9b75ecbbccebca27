//! A built check, and how one is run.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use warpfold_toolchain::shell;

use crate::build::Variant;
use crate::device::Device;
use crate::kernel::{self, case::Case};
use crate::program::{self, Program};
use crate::report::{Finding, Outcome, Verdict};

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
}

/// The command that runs one check alone, less the options that say where and how.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Repeat {
    pub words: Vec<String>,
    /// What follows `--`.
    pub flags: Vec<String>,
}

pub struct Runner {
    pub device: Device,
    pub timeout: Duration,
    /// The emulator's seed for the first run. Each further run takes the next.
    pub seed: u64,
    pub runs: Option<u32>,
    /// Options of this invocation that a repeating command needs too.
    pub options: Vec<String>,
}

impl Runner {
    pub fn seeds(&self, default_runs: u32) -> impl Iterator<Item = u64> + '_ {
        (0..self.runs.unwrap_or(default_runs)).map(|run| self.seed.wrapping_add(run.into()))
    }

    /// Why `check` cannot run here, if it cannot.
    pub fn skip(&self, check: &Check) -> Option<Outcome> {
        let reason = check.needs_gpu.as_ref().filter(|_| self.device.is_emulator())?;
        Some(Outcome::skipped(&check.name, &format!("needs a GPU: {reason}")))
    }

    /// Runs a check whose artifacts are in `root`.
    pub fn run(&self, check: &Check, root: &Path) -> Outcome {
        let mut reference = None;
        let mut findings: Vec<(Variant, Finding)> = Vec::new();
        for Artifact { variant, file } in &check.artifacts {
            let label = format!("running {} ({variant})", check.name);
            let finding = match (file, &check.task) {
                (Err(error), _) => Ok(Finding::no_build(error)),
                (Ok(file), Task::Kernel(case)) => kernel::judge(case, &root.join(file), self, &label),
                (Ok(file), Task::Program(task)) if *variant == Variant::Reference => {
                    program::run_reference(task, &root.join(file), self, &label).map(|(finding, finished)| {
                        reference = Some(finished);
                        finding
                    })
                }
                (Ok(file), Task::Program(task)) => {
                    program::judge(task, &root.join(file), reference.as_ref(), self, &label)
                }
            };
            let finding = finding.unwrap_or_else(|error| Finding::undecided(format!("{error:#}")));
            let useless_reference = *variant == Variant::Reference && finding.verdict != Verdict::Right;
            findings.push((*variant, finding));
            if useless_reference {
                break;
            }
        }
        let failed = findings.last().filter(|(_, finding)| finding.verdict != Verdict::Right);
        let repeat = failed.map(|(_, finding)| self.repeat(check, finding));
        Outcome::new(&check.name, findings, repeat)
    }

    fn repeat(&self, check: &Check, finding: &Finding) -> String {
        let program = std::env::args_os().next().unwrap_or_default();
        let mut words = vec![program.to_string_lossy().into_owned()];
        words.extend(check.repeat.words.iter().chain(&self.options).chain(&finding.options).cloned());
        if !check.repeat.flags.is_empty() {
            words.push("--".into());
            words.extend(check.repeat.flags.iter().cloned());
        }
        shell::display_line(&words)
    }
}
