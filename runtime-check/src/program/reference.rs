//! Runs a program on the host, for the device's results to be compared with.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Program;
use super::run::Run;
use crate::process::{self, End};
use crate::report::Finding;
use crate::runner::Runner;
use crate::text;

const PRELOAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
const PRELOAD_NAME: &str = "libwarpfold_preload.so";

pub struct Reference<'a> {
    host: Host<'a>,
    pub(super) first: Run,
    took: Duration,
    again: OnceCell<Vec<Run>>,
    rounded: OnceCell<Vec<Run>>,
}

impl<'a> Reference<'a> {
    pub fn run(task: &'a Program, executable: &Path, runner: &'a Runner, label: &str) -> Result<Self> {
        let mut host =
            Host { hides_device: false, task, executable: executable.to_owned(), runner, label: label.to_owned() };
        let start = Instant::now();
        let mut first = host.run(None, runner.timeout)?;
        if let End::Signalled(_) = first.observed.finished.end {
            // Even with offloading disabled, omp_target_alloc gives a visible device's memory.
            host.hides_device = true;
            first = host.run(None, runner.timeout)?;
        }
        Ok(Self { host, first, took: start.elapsed(), again: OnceCell::new(), rounded: OnceCell::new() })
    }

    pub fn ended(&self) -> bool {
        matches!(self.first.observed.finished.end, End::Exited(_) | End::Signalled(_))
    }

    /// Why the device cannot be compared with this run, if it cannot.
    pub fn flaw(&self) -> Option<String> {
        let end = self.first.observed.finished.end;
        let what = if self.first.observed.launches > 0 {
            "launches kernels although offloading is disabled, as CUDA does (see --self-check)".to_owned()
        } else if end != End::Exited(0) {
            end.to_string()
        } else {
            format!("did not write '{}'", self.first.outputs.iter().find(|output| output.text.is_none())?.name)
        };
        Some(format!("the host run {what}, so there is nothing to compare with"))
    }

    pub fn finding(&self) -> Finding {
        let finished = &self.first.observed.finished;
        let finding = match self.flaw() {
            Some(flaw) => Finding::undecided(flaw).with(text::tail(&finished.stderr, 5)),
            None => Finding::right(format!("{} on the host", finished.end)),
        };
        Finding { output: text::tail(&finished.stdout, 3), ..finding }
    }

    /// A second run, which shows what changes by itself.
    pub(super) fn again(&self) -> Result<&[Run]> {
        self.further(&self.again, &[None])
    }

    /// Runs that round every operation up or down, which show how far rounding moves each result.
    pub(super) fn rounded(&self) -> Result<&[Run]> {
        self.further(&self.rounded, &[Some("up"), Some("down")])
    }

    fn further<'s>(&'s self, done: &'s OnceCell<Vec<Run>>, roundings: &[Option<&str>]) -> Result<&'s [Run]> {
        if let Some(runs) = done.get() {
            return Ok(runs);
        }
        // Rounded another way, an iteration may never converge.
        let limit = self.host.runner.timeout.min(self.took * 10 + Duration::from_secs(20));
        let runs = roundings.iter().map(|&rounding| self.host.run(rounding, limit));
        let mut runs = runs.collect::<Result<Vec<_>>>()?;
        runs.retain(|run| matches!(run.observed.finished.end, End::Exited(_)));
        Ok(done.get_or_init(|| runs))
    }
}

struct Host<'a> {
    task: &'a Program,
    executable: PathBuf,
    runner: &'a Runner,
    label: String,
    /// The device is visible where it can be, so that a program lists the same devices in both runs.
    hides_device: bool,
}

impl Host<'_> {
    fn run(&self, rounding: Option<&str>, limit: Duration) -> Result<Run> {
        let folder = process::scratch()?;
        std::fs::write(folder.path().join(PRELOAD_NAME), PRELOAD)?;
        // By name, since LD_PRELOAD splits a path at spaces. The user's come first, as a sanitizer demands.
        let mut preload = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        preload.push(format!(" {PRELOAD_NAME}"));
        let mut command = self.runner.device.host_command(&self.executable, folder.path(), self.hides_device)?;
        command.args(&self.task.arguments).envs(&self.task.environment).env("LD_PRELOAD", preload);
        command.env("OMP_TARGET_OFFLOAD", "disabled");
        command.envs(rounding.map(|direction| ("WARPFOLD_CHECK_ROUNDING", direction)));
        Run::of(command, self.task, self.runner, limit, &self.label)
    }
}
