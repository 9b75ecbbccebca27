//! Launches one kernel directly through the driver and judges its buffers.

mod buffer;
pub mod case;
pub(crate) mod cubin;
mod openmp;
mod shared;
mod values;
pub mod worker;

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use crate::process::{self, End};
use crate::report::{Finding, Verdict};
use crate::runner::Runner;
use crate::text;
use case::Case;
use worker::{Job, Step};

/// Sweeps the case's shapes once on a GPU, and under two thread orders on the emulator, unless told otherwise.
pub fn judge(case: &Case, image: &Path, runner: &Runner, label: &str) -> Result<Finding> {
    let emulated = runner.device.is_emulator();
    let mut digests = HashMap::new();
    let mut finding = Finding::undecided("no run was asked for");
    for (runs, seed) in (1..).zip(runner.seeds(if emulated { 2 } else { 1 })) {
        let folder = process::scratch()?;
        let (job_file, log) = (folder.path().join("job"), folder.path().join("log"));
        std::fs::write(
            &job_file,
            serde_json::to_vec(&Job {
                case: case.clone(),
                image: image.to_owned(),
                log: log.clone(),
                poison_shared: !emulated,
            })?,
        )?;
        let mut command = runner.device.command(&std::env::current_exe()?, seed)?;
        let observed = runner.device.observe(command.arg("kernel-worker").arg(job_file), runner.timeout, label)?;

        let sweep = Sweep::read(&std::fs::read_to_string(log).unwrap_or_default(), case, &mut digests);
        finding = match (observed.unsupported, observed.fault, observed.finished.end) {
            (Some(what), ..) => Finding::undecided(format!("the emulator does not support this: {what}")),
            (_, Some(fault), _) => Finding::fault(&fault),
            (.., End::Exited(0)) => sweep.finding,
            (.., end @ End::TimedOut(_)) if sweep.shape.is_some() => {
                Finding::wrong(format!("hang: the sweep {end} (see --timeout)"))
            }
            (.., end) => Finding::undecided(format!("the launching process {end}"))
                .with(text::tail(&observed.finished.stderr, 5)),
        };
        finding.output = text::tail(&observed.finished.stdout, 3);
        if emulated {
            // The emulator's times say nothing about a GPU's.
            finding.timings.clear();
        }
        if finding.verdict != Verdict::Right {
            if let Some((teams, threads)) = sweep.shape {
                finding.launch = Some(format!("{teams} teams x {threads} threads"));
                finding.options = vec![format!("--teams={teams}"), format!("--threads={threads}")];
            }
            finding.options.extend(emulated.then(|| format!("--seed={}", runner.seed)));
            finding.options.extend((runs > 1).then(|| format!("--runs={runs}")));
            break;
        }
    }
    Ok(finding)
}

/// What a worker's log says.
struct Sweep {
    finding: Finding,
    /// The last shape started.
    shape: Option<(u32, u32)>,
}

impl Sweep {
    /// `digests` holds each shape's outputs from earlier runs.
    fn read(log: &str, case: &Case, digests: &mut HashMap<(u32, u32), u64>) -> Self {
        let (mut shape, mut timings, mut notes) = (None, Vec::new(), Vec::new());
        for step in log.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match step {
                Step::Started { teams, threads } => shape = Some((teams, threads)),
                Step::TooWide { threads, most } => {
                    notes.push(format!("left out {threads} threads: the kernel allows {most}"))
                }
                Step::Stopped(finding) => return Self { finding, shape },
                Step::Passed { timing, digest } => {
                    if case.repeatable && *digests.entry((timing.teams, timing.threads)).or_insert(digest) != digest {
                        return Self {
                            finding: Finding::wrong("unrepeatable result: the output differs from an earlier run"),
                            shape,
                        };
                    }
                    timings.push(timing);
                }
            }
        }
        let finding = match timings.len() {
            0 => Finding::undecided("no shape could be launched"),
            shapes => {
                Finding { timings, ..Finding::right(format!("{shapes} shapes, {} launches of each", case.repeats)) }
            }
        };
        Self { finding: finding.with(notes), shape }
    }
}
