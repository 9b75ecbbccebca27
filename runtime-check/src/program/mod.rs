//! Runs a whole program and judges it, against a host reference or by its own exit status.

pub mod compare;
pub mod directives;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::device::Observed;
use crate::process::{self, End, Finished};
use crate::report::{Finding, Verdict};
use crate::runner::Runner;
use crate::text;

/// How a built program is run and judged.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Program {
    pub openmp: bool,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub expect_output: Vec<String>,
    pub expect_failure: bool,
    pub tolerance: compare::Tolerance,
}

pub fn run_reference(task: &Program, executable: &Path, runner: &Runner, label: &str) -> Result<(Finding, Finished)> {
    let mut command = runner.device.host_command(executable)?;
    command.args(&task.arguments).envs(&task.environment).env("OMP_TARGET_OFFLOAD", "disabled");
    let finished = process::capture(&mut command, runner.timeout, label)?;
    let mut finding = match finished.end {
        End::Exited(_) => Finding::right(format!("{} on the host", finished.end)),
        end => Finding::undecided(format!("the host build {end}, so there is nothing to compare with"))
            .with(text::tail(&finished.stderr, 5)),
    };
    finding.output = text::tail(&finished.stdout, 3);
    Ok((finding, finished))
}

pub fn judge(
    task: &Program,
    executable: &Path,
    reference: Option<&Finished>,
    runner: &Runner,
    label: &str,
) -> Result<Finding> {
    let mut finding = Finding::undecided("no run was asked for");
    for seed in runner.seeds(1) {
        let mut command = runner.device.command(executable, seed)?;
        command.args(&task.arguments).envs(&task.environment);
        let observed = runner.device.observe(&mut command, runner.timeout, label)?;
        let sees_launches = task.openmp || runner.device.is_emulator();
        finding = assess(task, &observed, reference, sees_launches);
        finding.output = text::tail(&observed.finished.stdout, 3);
        if finding.verdict != Verdict::Right {
            let errors = observed.finished.stderr.lines().filter(|line| !line.starts_with("warpfold-emulator: "));
            finding.details.extend(errors.take(4).map(|line| format!("stderr: {}", text::clip(line))));
            finding.launch = observed.last_launch;
            finding.options = match runner.runs {
                _ if runner.device.is_emulator() => vec![format!("--seed={seed}")],
                Some(runs) => vec![format!("--runs={runs}")],
                None => Vec::new(),
            };
            break;
        }
    }
    Ok(finding)
}

fn assess(task: &Program, observed: &Observed, reference: Option<&Finished>, sees_launches: bool) -> Finding {
    let Finished { end, stdout, stderr } = &observed.finished;
    if let Some(what) = &observed.unsupported {
        return Finding::undecided(format!("the emulator does not support this: {what}"));
    }
    if *end == End::Flooded {
        return Finding::undecided(format!("the program {end}"));
    }
    let wants_host = task.environment.contains_key("OMP_TARGET_OFFLOAD");
    if sees_launches && observed.launches == 0 && observed.fault.is_none() && !wants_host {
        return Finding::undecided(format!("no kernel was launched, so nothing ran on the device; the program {end}"));
    }
    if let End::TimedOut(_) = end {
        return Finding::wrong(format!("hang: the program {end} (see --timeout)"));
    }
    if task.expect_failure {
        if *end == End::Exited(0) {
            return Finding::wrong("the program should fail, but exited with status 0");
        }
    } else if let Some(fault) = &observed.fault {
        return Finding::wrong(format!("crash: {fault}"));
    } else if let End::Signalled(_) = end {
        return Finding::wrong(format!("crash: the program {end}"));
    } else if let Some(reference) = reference {
        let differences = task.tolerance.differences(&reference.stdout, stdout);
        if *end != reference.end {
            return Finding::wrong(format!("the program {end}, the reference {}", reference.end)).with(differences);
        }
        if !differences.is_empty() {
            return Finding::wrong("the output differs from the reference").with(differences);
        }
    } else if *end != End::Exited(0) {
        return Finding::wrong(format!("the program {end}"));
    }
    if let Some(absent) = task.expect_output.iter().find(|text| !stdout.contains(*text) && !stderr.contains(*text)) {
        return Finding::wrong(format!("the output lacks '{absent}'"));
    }
    Finding::right(match reference {
        Some(_) => "same exit status and output as the reference".to_owned(),
        None => format!("{end}; judged without a reference"),
    })
}
