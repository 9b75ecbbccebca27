//! `warpfold explain`: lists what the plugin does to the device code of a file or a project.

mod analysis;
mod arguments;
mod front_end;
mod inputs;
mod passes;
mod report;
mod sites;

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::ensure;

use crate::gpu::Arch;
use analysis::Findings;
use inputs::Unit;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
}

#[derive(clap::Args)]
pub struct Args {
    /// C, C++ or CUDA sources, unoptimised device IR (.ll, .bc), compile_commands.json, or a build folder that has one
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The clang to use [default: the project's, else $WARPFOLD_CLANG, else a supported clang++ on PATH]
    #[arg(long, value_hint = clap::ValueHint::CommandName)]
    compiler: Option<OsString>,
    #[command(flatten)]
    arch: Arch,
    /// How to print the report
    #[arg(long, default_value = "table")]
    format: Format,
    /// Exit with 1 if stock clang is at risk of getting a site wrong
    #[arg(long)]
    check: bool,
    /// How many files to compile at once [default: one for each processor]
    #[arg(long, short)]
    jobs: Option<NonZeroUsize>,
    /// What else the sources need to compile, such as -I, -D and -std
    #[arg(last = true)]
    compiler_flags: Vec<OsString>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let units = inputs::units(&args.inputs)?;
    let (report, affected, failures) = if matches!(&args.inputs[..], [only] if !inputs::is_project(only)) {
        let findings = analysis::analyse(args, &units[0])?;
        let report = match args.format {
            Format::Table => report::file_table(&findings),
            Format::Json => format!("{:#}", report::file_json(&units[0], &findings)),
        };
        (report, findings.affected(), 0)
    } else {
        let results = analyse_all(args, &units);
        let report = match args.format {
            Format::Table => report::project_table(&results),
            Format::Json => format!("{:#}", report::project_json(&results)),
        };
        (report, report::any_affected(&results), results.iter().filter(|(_, result)| result.is_err()).count())
    };
    writeln!(io::stdout(), "{report}")?;
    ensure!(failures == 0, "{failures} of {} files could not be explained", units.len());
    Ok(ExitCode::from(u8::from(args.check && affected)))
}

/// Goes on after a file that fails. Progress and failures go to standard error.
fn analyse_all<'a>(args: &Args, units: &'a [Unit]) -> Vec<(&'a Unit, anyhow::Result<Findings>)> {
    let jobs = args.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);
    let next = AtomicUsize::new(0);
    let take_one = || {
        let at = next.fetch_add(1, Ordering::Relaxed);
        let unit = units.get(at)?;
        eprintln!("[{}/{}] {}", at + 1, units.len(), unit.name());
        Some((at, analysis::analyse(args, unit).inspect_err(|error| eprintln!("warpfold: error: {error:#}"))))
    };
    let mut results: Vec<_> = thread::scope(|scope| {
        let work = || std::iter::from_fn(take_one).collect::<Vec<_>>();
        let workers: Vec<_> = (0..jobs.min(units.len())).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker panicked")).collect()
    });
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(at, result)| (&units[at], result)).collect()
}
