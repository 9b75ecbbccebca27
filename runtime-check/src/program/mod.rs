//! Runs a whole program and judges it, against a host reference or by its own exit status.

mod cause;
pub mod compare;
pub mod directives;
pub mod files;
pub mod reference;
mod run;
mod token;
mod verdict;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::device::Observed;
use crate::process::{End, Finished};
use crate::report::{Finding, Verdict};
use crate::runner::Runner;
use crate::text;
use reference::Reference;
use run::Run;

/// How a built program is run and judged.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Program {
    pub openmp: bool,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub expect_output: Vec<String>,
    pub expect_failure: bool,
    pub tolerance: compare::Tolerance,
    #[serde(default)]
    pub files: files::Files,
}

pub fn judge(
    task: &Program,
    executable: &Path,
    reference: Option<&Reference>,
    runner: &Runner,
    label: &str,
) -> Result<Finding> {
    let mut finding = Finding::undecided("no run was asked for");
    for seed in runner.seeds(1) {
        let mut command = runner.device.command(executable, seed)?;
        command.args(&task.arguments).envs(&task.environment);
        let run = Run::of(command, task, runner, runner.timeout, label)?;
        let sees_launches = task.openmp || runner.device.is_emulator();
        finding = assess(task, &run, reference, sees_launches)?;
        let observed = run.observed;
        finding.output = text::tail(&observed.finished.stdout, 3);
        if finding.verdict != Verdict::Right {
            let errors = observed.finished.stderr.lines().filter(|line| !line.starts_with("warpfold-emulator: "));
            finding.details.extend(errors.take(4).map(|line| format!("stderr: {}", text::clip(line))));
            finding.details.extend(runner.input.was_piped().then(|| "to repeat this, pipe in the same input".into()));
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

fn assess(task: &Program, run: &Run, reference: Option<&Reference>, sees_launches: bool) -> Result<Finding> {
    if let Some(finding) = mishap(task, &run.observed, reference, sees_launches) {
        return Ok(finding);
    }
    let Finished { end, stdout, stderr } = &run.observed.finished;
    let finding = match reference {
        Some(reference) => verdict::against(task, reference, run)?,
        None if task.expect_failure && *end == End::Exited(0) => {
            Finding::wrong("the program should fail, but exited with status 0")
        }
        None if !task.expect_failure && *end != End::Exited(0) => Finding::wrong(format!("the program {end}")),
        None => Finding::right(format!("{end}; judged without a reference")),
    };
    Ok(match task.expect_output.iter().find(|text| !stdout.contains(*text) && !stderr.contains(*text)) {
        Some(absent) if finding.verdict != Verdict::Wrong => Finding::wrong(format!("the output lacks '{absent}'")),
        _ => finding,
    })
}

/// What settles a run before its results are looked at.
fn mishap(task: &Program, observed: &Observed, reference: Option<&Reference>, sees_launches: bool) -> Option<Finding> {
    let end = observed.finished.end;
    let wants_host = task.environment.contains_key("OMP_TARGET_OFFLOAD");
    Some(if let Some(what) = &observed.unsupported {
        Finding::undecided(format!("the emulator does not support this: {what}"))
    } else if let Some(fault) = observed.fault.as_ref().filter(|_| !task.expect_failure) {
        Finding::fault(fault)
    } else if let Some(flaw) = reference.and_then(Reference::flaw) {
        Finding::undecided(format!("{flaw}; on the device the program {end}"))
    } else if end == End::Flooded {
        Finding::undecided(format!("the program {end}"))
    } else if sees_launches && observed.launches == 0 && observed.fault.is_none() && !wants_host {
        Finding::undecided(format!("no kernel was launched, so nothing ran on the device; the program {end}"))
    } else if let End::TimedOut(_) = end {
        Finding::wrong(format!("hang: the program {end} (see --timeout)"))
    } else if matches!(end, End::Signalled(_)) && !task.expect_failure {
        Finding::wrong(format!("crash: the program {end}"))
    } else {
        return None;
    })
}
