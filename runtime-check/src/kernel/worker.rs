//! Launches one kernel in every shape. This runs in a process of its own, which a fault or a hang may cost.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::buffer::Buffer;
use super::case::Case;
use super::shared::{self, Poisoner};
use super::{cubin, openmp};
use crate::report::{Finding, Timing};
use crate::sys::cuda::{Function, Gpu, LaunchError};

/// Launches alternate between these, so an unwritten element cannot match its expected value in both. The first is
/// NaN as a float.
const POISONS: [u8; 2] = [0xff, 0x5a];
const DEFAULT_SHARED_LIMIT: u32 = 48 << 10;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub case: Case,
    pub image: PathBuf,
    pub log: PathBuf,
    /// The emulator does this by itself.
    pub poison_shared: bool,
}

/// A line of the log. Standard output belongs to the kernel's `printf`.
#[derive(Serialize, Deserialize)]
pub enum Step {
    Started { teams: u32, threads: u32 },
    Passed { timing: Timing, digest: u64 },
    TooWide { threads: u32, most: u32 },
    Stopped(Finding),
}

pub fn main(job: &Path) -> Result<()> {
    let job: Job = serde_json::from_slice(&std::fs::read(job)?)?;
    let mut file = std::fs::File::create(&job.log)?;
    let mut log = |step: Step| Ok(file.write_all(format!("{}\n", serde_json::to_string(&step)?).as_bytes())?);
    match sweep(&job, &mut log) {
        Ok(None) => Ok(()),
        Ok(Some(finding)) => log(Step::Stopped(finding)),
        Err(error) => log(Step::Stopped(Finding::undecided(format!("{error:#}")))),
    }
}

fn sweep(
    Job { case, image, poison_shared, .. }: &Job,
    log: &mut impl FnMut(Step) -> Result<()>,
) -> Result<Option<Finding>> {
    let image = std::fs::read(image).with_context(|| format!("cannot read '{}'", image.display()))?;
    let kernel = cubin::kernel(&image, case.kernel.as_deref())?;
    let gpu = Gpu::open()?;
    let helper = poison_shared.then(|| gpu.load_ptx(shared::PTX)).transpose().context("cannot poison shared memory")?;
    let poisoner = helper.as_ref().map(|helper| Poisoner::new(&gpu, helper)).transpose()?;
    let module = gpu.load(&image).context("the driver did not load the device code")?;
    let runtime = kernel.openmp.then(|| openmp::Runtime::new(&module, &kernel.symbol)).transpose()?;
    match_parameters(case, &kernel)?;
    let mut launcher = Launcher {
        case,
        function: module.function(&kernel.symbol)?,
        runtime,
        poisoner,
        buffers: Vec::new(),
        values: Vec::new(),
    };
    if case.shared_bytes > DEFAULT_SHARED_LIMIT {
        launcher.function.allow_shared(case.shared_bytes).context("'shared-bytes' is more than the device has")?;
    }
    for argument in &case.arguments {
        launcher.values.push(match (argument.value, argument.length) {
            (Some(value), _) => argument.kind.encode(value)?,
            (None, length) => {
                let buffer = Buffer::new(&module, argument, length.unwrap_or(0));
                launcher.buffers.push(buffer.with_context(|| format!("cannot set up '{}'", argument.name))?);
                launcher.buffers.last().map_or(0, Buffer::address)
            }
        });
    }
    let (extra, limit) =
        launcher.runtime.as_ref().map_or((0, u32::MAX), |runtime| (runtime.extra_threads, runtime.max_threads));
    let most = launcher.function.max_threads()?.min(limit).saturating_sub(extra).max(1);
    for &threads in &case.threads {
        if threads > most {
            log(Step::TooWide { threads, most })?;
            continue;
        }
        for &teams in &case.teams {
            log(Step::Started { teams, threads })?;
            match launcher.repeat(teams, threads + extra)? {
                Ok((microseconds, digest)) => {
                    log(Step::Passed { timing: Timing { teams, threads, microseconds }, digest })?
                }
                Err(finding) => return Ok(Some(finding)),
            }
        }
    }
    Ok(None)
}

fn match_parameters(case: &Case, kernel: &cubin::Kernel) -> Result<()> {
    let sizes = kernel.parameter_sizes.get(usize::from(kernel.openmp)..).unwrap_or_default();
    ensure!(
        sizes.len() == case.arguments.len(),
        "the kernel takes {} arguments, but the case gives {}",
        sizes.len(),
        case.arguments.len()
    );
    for (argument, &size) in case.arguments.iter().zip(sizes) {
        // OpenMP widens every scalar to the size of a pointer.
        let given = if argument.length.is_some() || kernel.openmp { 8 } else { argument.kind.size() };
        ensure!(given == size, "argument '{}' has {given} bytes, but the kernel's parameter has {size}", argument.name);
    }
    Ok(())
}

struct Launcher<'a> {
    case: &'a Case,
    function: Function<'a>,
    runtime: Option<openmp::Runtime>,
    poisoner: Option<Poisoner<'a>>,
    buffers: Vec<Buffer<'a>>,
    values: Vec<u64>,
}

impl Launcher<'_> {
    /// Launches one shape several times. Gives the median time and a digest of the outputs, or what is wrong.
    fn repeat(&self, blocks: u32, threads: u32) -> Result<Result<(f64, u64), Finding>> {
        let mut times = Vec::new();
        let mut first: Vec<Vec<u8>> = Vec::new();
        for (round, &poison) in (1..=self.case.repeats).zip(POISONS.iter().cycle()) {
            self.buffers.iter().try_for_each(|buffer| buffer.reset(poison))?;
            self.poisoner.iter().try_for_each(|poisoner| poisoner.run(poison))?;
            let hidden = self.runtime.as_ref().map(|runtime| runtime.prepare(poison)).transpose()?;
            let values: Vec<_> = hidden.into_iter().chain(self.values.iter().copied()).collect();
            match self.function.launch(blocks, threads, self.case.shared_bytes, &values) {
                Ok(time) => times.push(time),
                Err(LaunchError::Refused(error)) => {
                    return Ok(Err(Finding::wrong(format!("the driver refused the launch: {error}"))));
                }
                Err(LaunchError::Faulted(error)) => return Ok(Err(Finding::wrong(format!("crash: {error}")))),
            }
            let failed = |finding: Finding| {
                Ok(Err(finding.with(vec![format!("in launch {round} of {} of this shape", self.case.repeats)])))
            };
            for (index, buffer) in self.buffers.iter().enumerate() {
                let output = match buffer.inspect(self.case, poison)? {
                    Ok(output) => output,
                    Err(finding) => return failed(finding),
                };
                let Some(earlier) = first.get(index) else {
                    first.push(output);
                    continue;
                };
                if let Some(finding) = buffer.differences(earlier, &output, |_, _| !self.case.repeatable, None) {
                    let reason =
                        format!("unrepeatable result: '{}' differs from the first launch", buffer.argument.name);
                    return failed(Finding { reason, ..finding });
                }
            }
        }
        times.sort_by(f64::total_cmp);
        let mut digest = DefaultHasher::new();
        first.hash(&mut digest);
        Ok(Ok((times[(times.len() - 1) / 2], digest.finish())))
    }
}
