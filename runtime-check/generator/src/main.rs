//! `warpfold-generate`: tries the plugin on generated programs whose answers are known.
#![forbid(unsafe_code)]

mod program;
mod shrink;
mod trial;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use warpfold_check::build::{Builder, Variant};
use warpfold_check::device::{Choice, Device};
use warpfold_check::{process, schedule};

use program::{Build, Program};
use trial::{Bench, Verdict};

/// Generates small GPU programs with known answers, runs them with the plugin, and shrinks those that fail.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 all right, 1 some program is not, 2 could not run.")]
struct Options {
    /// Seeds, one program each: N or FIRST..END
    #[arg(required = true, value_parser = seeds)]
    seeds: Vec<Range<u64>>,
    /// Only programs of this family
    #[arg(long, value_parser = program::FAMILIES)]
    family: Option<String>,
    /// Keep the constructs that stock clang gets wrong for reasons the plugin does not address
    #[arg(long)]
    stock_faults: bool,
    /// Build with stock clang alone, to see which programs it gets right
    #[arg(long)]
    no_plugin: bool,
    /// Write the programs to FOLDER as self-checking files for warpfold-check, and run nothing
    #[arg(long, value_name = "FOLDER")]
    write: Option<PathBuf>,
    #[arg(long, default_value = "auto")]
    device: Choice,
    /// Programs in one file, which saves compile time; one with several kernels counts as 2 or 5
    /// [default: 24 for unoptimised OpenMP, else 6]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    together: Option<u16>,
    /// Build every program at -O0, which is several times quicker
    #[arg(long)]
    unoptimised: bool,
    /// Where to save programs that fail
    #[arg(long, value_name = "FOLDER", default_value = "target/generated")]
    failures: PathBuf,
    /// How many of the failures to shrink
    #[arg(long, default_value_t = 3)]
    shrink: usize,
    /// Seconds after which one file's run counts as hung
    #[arg(long, default_value_t = 300)]
    timeout: u32,
    /// Files at a time [default: the number of cores]
    #[arg(short, long)]
    jobs: Option<usize>,
}

fn seeds(text: &str) -> Result<Range<u64>> {
    let (first, end) = match text.split_once("..") {
        Some((first, end)) => (first.parse()?, end.parse()?),
        None => (text.parse()?, text.parse::<u64>()?.saturating_add(1)),
    };
    anyhow::ensure!(first < end && end - first <= 1_000_000, "a range holds 1 to 1,000,000 seeds");
    Ok(first..end)
}

fn main() -> ExitCode {
    let options = Options::parse();
    match process::supervise(|| run(&options)) {
        Ok(failed) => ExitCode::from(u8::from(failed > 0)),
        Err(error) => {
            eprintln!("warpfold-generate: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// The programs in groups that can share a file.
fn units(options: &Options) -> Vec<Vec<Program>> {
    let seeds: std::collections::BTreeSet<_> = options.seeds.iter().cloned().flatten().collect();
    let mut by_build = BTreeMap::<_, Vec<_>>::new();
    for program in seeds.into_iter().map(Program::new) {
        let mut program = if options.stock_faults { program } else { program.without_stock_faults() };
        if options.unoptimised {
            program.build.level = "-O0";
        }
        if options.family.as_ref().is_none_or(|family| family == program.family()) {
            by_build.entry(program.build).or_default().push(program);
        }
    }
    // Over a file of twenty programs, LLVM's OpenMP optimiser can take minutes, and so can ptxas with indirect calls.
    let size =
        |build: &Build| options.together.unwrap_or(if build.level.starts_with("-O0") && !build.cuda { 24 } else { 6 });
    by_build.iter().flat_map(|(build, programs)| fill(programs, size(build))).collect()
}

/// Puts each program in the first of the last four groups that has room for its weight.
fn fill(programs: &[Program], size: u16) -> Vec<Vec<Program>> {
    let mut groups: Vec<(u16, Vec<Program>)> = Vec::new();
    for program in programs {
        let fits = |(room, group): &(u16, Vec<Program>)| {
            *room >= program.weight() && group.iter().all(|other| program.can_share_file(other))
        };
        let place =
            (groups.len().saturating_sub(4)..groups.len()).find(|&place| fits(&groups[place])).unwrap_or_else(|| {
                groups.push((size, Vec::new()));
                groups.len() - 1
            });
        let (room, group) = &mut groups[place];
        *room = room.saturating_sub(program.weight());
        group.push(program.clone());
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

fn save(folder: &Path, stem: &str, programs: &[Program]) -> Result<PathBuf> {
    let file = folder.join(format!("{stem}-{}.{}", programs[0].seed, programs[0].build.extension()));
    let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&file, program::unit(programs)));
    written.with_context(|| format!("cannot write '{}'", file.display()))?;
    Ok(file)
}

/// Returns how many programs failed.
fn run(options: &Options) -> Result<usize> {
    let units = units(options);
    let total: usize = units.iter().map(Vec::len).sum();
    anyhow::ensure!(total > 0, "none of these seeds gives a program of that family");
    if let Some(folder) = &options.write {
        units.iter().try_for_each(|unit| save(folder, "unit", unit).map(drop))?;
        println!("wrote {total} programs in {} files", units.len());
        return Ok(0);
    }
    let device = Device::open(options.device, None)?;
    println!("device: {}", device.name);
    let bench = Bench {
        builder: Builder::new(None, &device.target)?,
        device,
        timeout: Duration::from_secs(options.timeout.into()),
    };
    let variant = if options.no_plugin { Variant::Stock } else { Variant::Plugin };
    let (done, failed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let results = schedule::map(&units, options.jobs, |_, unit| -> Result<Vec<Verdict>> {
        let verdicts = bench.together(unit, variant)?;
        for (program, verdict) in unit.iter().zip(&verdicts).filter(|(_, verdict)| **verdict != Verdict::Right) {
            let shrinks = failed.fetch_add(1, Ordering::Relaxed) < options.shrink;
            println!("{}", investigate(&bench, variant, program, verdict, unit, shrinks, &options.failures)?);
        }
        let done = done.fetch_add(unit.len(), Ordering::Relaxed) + unit.len();
        println!("[{done}/{total}] {} programs at {}", unit.len(), unit[0].build.level);
        Ok(verdicts)
    })?;
    let verdicts = results.into_iter().collect::<Result<Vec<_>>>()?.concat();
    for family in program::FAMILIES {
        let own: Vec<_> = units.iter().flatten().zip(&verdicts).filter(|(it, _)| it.family() == family).collect();
        let wrong = own.iter().filter(|(_, verdict)| **verdict != Verdict::Right).count();
        if wrong > 0 {
            println!("{family}: {wrong} of {} failed", own.len());
        }
    }
    let failed = failed.into_inner();
    println!("{} passed, {failed} failed, 0 skipped", total - failed);
    Ok(failed)
}

/// Finds out whether stock clang fails too, shrinks the program if asked, saves it, and describes all that.
fn investigate(
    bench: &Bench,
    variant: Variant,
    program: &Program,
    verdict: &Verdict,
    unit: &[Program],
    shrinks: bool,
    folder: &Path,
) -> Result<String> {
    let heading =
        format!("FAILED seed {} ({}, {})\n  {variant}: {verdict}", program.seed, program.family(), program.build.level);
    if unit.len() > 1 && bench.alone(program, variant)? == Verdict::Right {
        return Ok(format!("{heading}\n  but only beside the others in {}", save(folder, "unit", unit)?.display()));
    }
    let stock = if variant == Variant::Stock { verdict.clone() } else { bench.alone(program, Variant::Stock)? };
    let still_fails = |candidate: &Program| {
        Ok(bench.alone(candidate, variant)?.is_like(verdict)
            && (stock != Verdict::Right || bench.alone(candidate, Variant::Stock)? == Verdict::Right))
    };
    let (stem, kept) =
        if shrinks { ("shrunk", shrink::shrink(program.clone(), still_fails)?) } else { ("seed", program.clone()) };
    // Without an unrelated fault of stock clang's in the way, the smaller program may show whose fault this is.
    let stock = if shrinks && stock != Verdict::Right { bench.alone(&kept, Variant::Stock)? } else { stock };
    let blame = if stock == Verdict::Right { ", so the plugin is the cause" } else { "" };
    Ok(format!("{heading}\n  stock:  {stock}{blame}\n  saved:  {}", save(folder, stem, &[kept])?.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_hold_every_program_and_are_not_overfull() {
        let programs: Vec<_> = (0..300).map(Program::new).collect();
        let groups = fill(&programs, 6);
        assert!(groups.iter().all(|group| group.iter().map(Program::weight).sum::<u16>() <= 6));
        let mut kept = groups.concat();
        kept.sort_by_key(|program| program.seed);
        assert_eq!(kept, programs);
    }

    #[test]
    fn a_file_has_at_most_one_program_that_fills_shared_memory() {
        let programs: Vec<_> = (0..300).map(Program::new).collect();
        let count = |group: &Vec<Program>| group.iter().filter(|it| it.family() == "shared").count();
        assert_eq!(fill(&programs, 24).iter().map(count).max(), Some(1));
    }

    #[test]
    fn a_hundred_seeds_reach_every_family_and_the_levels_for_size() {
        let programs: Vec<_> = (0..100).map(Program::new).collect();
        assert!(program::FAMILIES.iter().all(|&family| programs.iter().any(|it| it.family() == family)));
        assert!(["-Os", "-Oz"].iter().all(|&level| programs.iter().any(|it| it.build.level == level)));
    }
}
