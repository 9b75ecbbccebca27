//! `warpfold-check`: carries out a command line and prints the report.
#![forbid(unsafe_code)]

mod cli;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, Parser};
use warpfold_check::build::{Builder, Variant};
use warpfold_check::check::{Repeat, Task};
use warpfold_check::device::{self, Choice, Device, Target};
use warpfold_check::input::Input;
use warpfold_check::kernel::{case::Case, worker};
use warpfold_check::pack::{self, Manifest};
use warpfold_check::plan::Plan;
use warpfold_check::process::{self, End};
use warpfold_check::program::directives;
use warpfold_check::report::{Outcome, Report, Verdict};
use warpfold_check::runner::Runner;
use warpfold_check::{app, bisect, schedule};

use cli::{Checking, Cli, Compile, Limits, Mode, Run, Selection, Shapes};

const WRONG: u8 = 1;
const UNDECIDED: u8 = 2;

fn main() -> ExitCode {
    let mode = Cli::parse().mode;
    ExitCode::from(process::supervise(|| carry_out(mode)).unwrap_or_else(|error| {
        eprintln!("warpfold-check: {error:#}");
        UNDECIDED
    }))
}

fn carry_out(mode: Mode) -> Result<u8> {
    match mode {
        Mode::Program { file, self_check, bisect, arguments, tolerance, checking } => {
            let mut settings = checking.compile.settings(!self_check, &tolerance);
            settings.arguments = arguments;
            if bisect {
                settings.variants = vec![Variant::Stock, Variant::Plugin];
            }
            let judge = if bisect { bisect::check } else { build_and_run };
            let report = Plan::program(&file, &[], &settings).and_then(|plan| check(&[plan], &checking, None, judge));
            conclude(report, &checking.run)
        }
        Mode::App { device, self_check, files, tolerance, run, command } => {
            let report = app::check(&command, !self_check, files, tolerance).and_then(|check| {
                let mut runner = runner(Device::open(device, None)?, &run)?;
                runner.options.push(device_option(&runner.device));
                let outcomes = each(&[check], None, &run, |check| check.run(&runner, Path::new("")))?;
                Ok(Report::new(Some(runner.device.name.clone()), runner.device.is_emulator(), outcomes))
            });
            conclude(report, &run)
        }
        Mode::Kernel { case: file, shapes, repeats, checking } => {
            let report = Case::read(&file).and_then(|mut case| {
                case.repeats = repeats.unwrap_or(case.repeats);
                reshape(&mut case, &shapes)?;
                let mut plan = Plan::kernel(&file, case, &[], &checking.compile.settings(false, &Default::default()))?;
                plan.check.repeat.words.extend(repeats.map(|repeats| format!("--repeats={repeats}")));
                check(&[plan], &checking, None, build_and_run)
            });
            conclude(report, &checking.run)
        }
        Mode::Suite { selection, skip_without_gpu, checking } => {
            let missing = (skip_without_gpu && checking.device == Choice::Gpu).then(device::missing_gpu).flatten();
            let report = select(&selection, &checking.compile).and_then(|plans| match &missing {
                Some(reason) => {
                    let outcomes =
                        each(&plans, Some(1), &checking.run, |plan| Outcome::skipped(&plan.check.name, reason))?;
                    Ok(Report::new(None, false, outcomes))
                }
                None => check(&plans, &checking, selection.jobs, build_and_run),
            });
            let skipped = missing.is_some() && report.is_ok();
            conclude(report, &checking.run).map(|status| if skipped { 0 } else { status })
        }
        Mode::Pack { output, device, selection, compile } => create_pack(&output, device, &selection, &compile),
        Mode::RunPack { pack, only, jobs, shapes, run } => {
            conclude(run_pack(pack, only.as_deref(), jobs, &shapes, &run), &run)
        }
        Mode::Exec { device, limits, command } => exec(device, &limits, &command),
        Mode::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "warpfold-check", &mut script);
            Ok(std::io::stdout().write_all(&script).map(|()| 0)?)
        }
        Mode::KernelWorker { job } => worker::main(&job).map(|()| 0),
    }
}

fn select(selection: &Selection, compile: &Compile) -> Result<Vec<Plan>> {
    let levels: Vec<_> = selection.levels.iter().map(|level| directives::split(level)).collect::<Result<_>>()?;
    Plan::suite(&selection.paths, &levels, &compile.settings(selection.reference, &selection.tolerance))
}

fn reshape(case: &mut Case, shapes: &Shapes) -> Result<()> {
    case.teams = shapes.teams.as_ref().unwrap_or(&case.teams).clone();
    case.threads = shapes.threads.as_ref().unwrap_or(&case.threads).clone();
    case.validate()
}

fn runner(device: Device, run: &Run) -> Result<Runner> {
    let input = Input::open(run.stdin.as_deref())?;
    say(run, &format!("device: {}\n", device.name));
    let Limits { timeout, seed } = run.limits;
    let mut options = Vec::from_iter(timeout.map(|limit| format!("--timeout={}", limit.as_secs_f64())));
    options.extend(run.stdin.iter().map(|file| format!("--stdin={}", file.display())));
    Ok(Runner { device, input, timeout: timeout.unwrap_or(cli::DEFAULT_TIMEOUT), seed, runs: run.runs, options })
}

fn device_option(device: &Device) -> String {
    if device.is_emulator() { "--device=cpu" } else { "--device=gpu" }.into()
}

fn build_and_run(plan: &Plan, builder: &Builder, runner: &Runner, folder: &Path) -> Outcome {
    plan.build(builder, folder, "check").run(runner, folder)
}

/// Has `judge` build and run each of `plans` on this machine, in a folder of its own.
fn check(
    plans: &[Plan],
    Checking { device, run, compile }: &Checking,
    jobs: Option<usize>,
    judge: fn(&Plan, &Builder, &Runner, &Path) -> Outcome,
) -> Result<Report> {
    let device = Device::open(*device, compile.arch.as_deref())?;
    let builder = Builder::new(compile.compiler.as_deref(), &device.target)?;
    let mut runner = runner(device, run)?;
    runner.options.push(device_option(&runner.device));
    runner.options.extend(compile.arch.iter().map(|arch| format!("--arch={arch}")));
    runner.options.extend(compile.compiler.iter().map(|compiler| format!("--compiler={}", compiler.display())));
    let outcomes = each(plans, jobs, run, |plan| {
        plan.check.skip(&runner).unwrap_or_else(|| match process::scratch() {
            Ok(folder) => judge(plan, &builder, &runner, folder.path()),
            Err(error) => {
                Outcome { verdict: Verdict::Undecided, ..Outcome::skipped(&plan.check.name, &error.to_string()) }
            }
        })
    })?;
    Ok(Report::new(Some(runner.device.name.clone()), runner.device.is_emulator(), outcomes))
}

fn create_pack(output: &Path, device: Choice, selection: &Selection, compile: &Compile) -> Result<u8> {
    let plans = select(selection, compile)?;
    let arch = compile.arch.as_deref();
    let target = if device == Choice::Cpu { Target::emulated(arch) } else { Target::gpu(arch) }?;
    let builder = Builder::new(compile.compiler.as_deref(), &target)?;
    let manifest = pack::create(&plans, &builder, &target, selection.jobs, output)?;
    let mut status = 0;
    for check in &manifest.checks {
        for warning in check.artifacts.iter().flat_map(|artifact| &artifact.warnings) {
            eprintln!("warpfold-check: {}: {warning}", check.name);
        }
        if let Some(Err(error)) = check.artifacts.last().map(|artifact| &artifact.file) {
            eprintln!("warpfold-check: {}: {error}", check.name);
            status = UNDECIDED;
        }
    }
    let (count, program) = (manifest.checks.len(), output.join("bin/warpfold-check"));
    _ = writeln!(
        std::io::stdout(),
        "packed {count} checks for {}; run them with: '{}' run-pack",
        target.arch,
        program.display()
    );
    Ok(status)
}

fn run_pack(
    pack: Option<PathBuf>,
    only: Option<&str>,
    jobs: Option<usize>,
    shapes: &Shapes,
    run: &Run,
) -> Result<Report> {
    let root = match pack {
        Some(pack) => std::path::absolute(pack)?,
        None => std::env::current_exe()?.ancestors().nth(2).context("name the pack's folder")?.to_owned(),
    };
    let Manifest { device, arch, mut checks, .. } = Manifest::read(&root)?;
    checks.retain(|check| only.is_none_or(|text| check.name.contains(text)));
    ensure!(!checks.is_empty(), "no check in the pack has '{}' in its name", only.unwrap_or_default());
    for check in &mut checks {
        let words = vec!["run-pack".into(), root.to_string_lossy().into_owned(), format!("--only={}", check.name)];
        check.repeat = Repeat { words, flags: Vec::new() };
        if let Task::Kernel(case) = &mut check.task {
            reshape(case, shapes)?;
        }
    }
    let mut device = Device::open(device, Some(&arch))?;
    device.add_libraries(&root.join(pack::LIBRARIES));
    let runner = runner(device, run)?;
    let outcomes = each(&checks, jobs, run, |check| {
        check.skip(&runner).unwrap_or_else(|| check.run(&runner, &root.join(pack::CHECKS)))
    })?;
    Ok(Report::new(Some(runner.device.name.clone()), runner.device.is_emulator(), outcomes))
}

fn exec(device: Choice, limits: &Limits, words: &[OsString]) -> Result<u8> {
    let device = Device::open(device, None)?;
    let mut command = device.command(Path::new(&words[0]), limits.seed)?;
    let end = process::pass_through(command.args(&words[1..]), limits.timeout.unwrap_or(cli::DEFAULT_TIMEOUT))?;
    if let End::Exited(status) = end {
        return Ok(status as u8);
    }
    eprintln!("warpfold-check: the program {end}");
    Ok(WRONG)
}

/// Text for people. It gives way to JSON on standard output, and a reader that has left does not change the verdict.
fn say(run: &Run, text: &str) {
    _ = if run.json {
        std::io::stderr().write_all(text.as_bytes())
    } else {
        std::io::stdout().write_all(text.as_bytes())
    };
}

/// Judges every item, and shows each outcome as it arrives.
fn each<T: Sync>(
    items: &[T],
    jobs: Option<usize>,
    run: &Run,
    judge: impl Fn(&T) -> Outcome + Sync,
) -> Result<Vec<Outcome>> {
    let (done, total) = (AtomicUsize::new(0), items.len());
    let width = total.to_string().len();
    schedule::map(items, jobs, |_, item| {
        let start = Instant::now();
        let mut outcome = judge(item);
        outcome.seconds = start.elapsed().as_secs_f64();
        let (alone, number) = (total == 1, done.fetch_add(1, Ordering::Relaxed) + 1);
        let counter = if alone { String::new() } else { format!("[{number:width$}/{total}] ") };
        let notable = outcome.verdict != Verdict::Right || outcome.has_warnings();
        let evidence = if alone || run.verbose || notable { outcome.evidence() } else { String::new() };
        if !process::interrupted() {
            say(run, &format!("{counter}{}\n{evidence}", outcome.headline()));
        }
        outcome
    })
}

/// Writes the report in the forms asked for, and gives the exit status.
fn conclude(report: Result<Report>, run: &Run) -> Result<u8> {
    ensure!(!process::interrupted(), "interrupted");
    let report = report.unwrap_or_else(|error| Report::error(&error));
    match &report.error {
        Some(error) => eprintln!("warpfold-check: {error}"),
        None if report.checks.len() > 1 => say(run, &format!("{}\n", report.summary())),
        None => {}
    }
    if run.json {
        _ = writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(&report)?);
    }
    if let Some(file) = &run.junit {
        std::fs::write(file, report.junit()?).with_context(|| format!("cannot write '{}'", file.display()))?;
    }
    Ok(match report.verdict {
        Verdict::Right => 0,
        Verdict::Wrong => WRONG,
        Verdict::Undecided | Verdict::Skipped => UNDECIDED,
    })
}
