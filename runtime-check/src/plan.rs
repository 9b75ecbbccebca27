//! Turns the files that the user names into plans, and builds a plan into a check.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use warpfold_toolchain::Language;

use crate::build::{self, Builder, Sources, Variant};
use crate::check::{Artifact, Check, Repeat, Task};
use crate::kernel::case::Case;
use crate::kernel::cubin;
use crate::program::compare::Tolerance;
use crate::program::directives::Directives;

const OPENMP_LEVELS: [&[&str]; 3] = [&["-O0", "-g"], &["-O3"], &["-O3", "-foffload-lto"]];
const CUDA_LEVELS: [&[&str]; 3] = [&["-O0", "-g"], &["-O1"], &["-O3"]];

/// The choices that apply to every file of one command.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The device builds. The last one decides the verdict.
    pub variants: Vec<Variant>,
    /// Compare with a host build, instead of judging by exit status alone.
    pub reference: bool,
    pub tolerance: Tolerance,
    pub arguments: Vec<String>,
    pub flags: Vec<String>,
}

impl Settings {
    fn repeat(&self, mode: &str, file: &Path, flags: &[String]) -> Repeat {
        let file = if file.to_string_lossy().starts_with('-') { &Path::new(".").join(file) } else { file };
        let mut words = vec![mode.to_owned(), file.to_string_lossy().into_owned()];
        match self.variants[..] {
            [Variant::Stock] => words.push("--no-plugin".into()),
            [_, _] => words.push("--compare".into()),
            _ => {}
        }
        Repeat { words, flags: flags.to_vec() }
    }
}

/// A check before it is built.
pub struct Plan {
    /// Complete but for its artifacts.
    pub check: Check,
    sources: Sources,
    variants: Vec<Variant>,
}

impl Plan {
    /// One program at one `level`, a set of flags.
    pub fn program(file: &Path, level: &[String], settings: &Settings) -> Result<Self> {
        let directives = Directives::read(file)?;
        let openmp = build::language(file)? != Language::Cuda;
        let flags = [level, &settings.flags].concat();
        let mut repeat = settings.repeat("program", file, &flags);
        let mut task = directives.task;
        task.openmp = openmp;
        task.arguments.extend(settings.arguments.iter().cloned());
        task.tolerance = settings.tolerance.clone();
        repeat.words.extend(settings.arguments.iter().map(|argument| format!("--arg={argument}")));
        repeat.words.extend(settings.tolerance.options());
        let mut variants = settings.variants.clone();
        if settings.reference && openmp && !task.expect_failure {
            variants.insert(0, Variant::Reference);
        } else {
            repeat.words.push("--self-check".into());
        }
        Ok(Self {
            check: Check {
                name: name(file, level),
                repeat,
                needs_gpu: directives.needs_gpu,
                task: Task::Program(task),
                artifacts: Vec::new(),
            },
            sources: Sources {
                main: file.to_owned(),
                others: directives.sources,
                flags: [directives.flags, flags].concat(),
            },
            variants,
        })
    }

    /// One kernel case, read from `file`, at one `level`.
    pub fn kernel(file: &Path, case: Case, level: &[String], settings: &Settings) -> Result<Self> {
        let flags = [level, &settings.flags].concat();
        let main = file.with_file_name("").join(&case.source);
        ensure!(main.is_file(), "{}: source '{}' is not a file", file.display(), main.display());
        Ok(Self {
            sources: Sources { main, others: Vec::new(), flags: [&case.flags[..], &flags].concat() },
            check: Check {
                name: name(file, level),
                repeat: settings.repeat("kernel", file, &flags),
                needs_gpu: None,
                task: Task::Kernel(case),
                artifacts: Vec::new(),
            },
            variants: settings.variants.clone(),
        })
    }

    /// Every file in `paths` at every level. A folder stands for the programs and kernel cases directly in it.
    pub fn suite(paths: &[PathBuf], levels: &[Vec<String>], settings: &Settings) -> Result<Vec<Self>> {
        let mut plans = Vec::new();
        for path in paths {
            for file in expand(path)? {
                if is_case(&file) {
                    let case = Case::read(&file)?;
                    for level in choose_levels(levels, None, &case.source) {
                        plans.push(Self::kernel(&file, case.clone(), &level, settings)?);
                    }
                } else {
                    for level in choose_levels(levels, Directives::read(&file)?.levels, &file) {
                        plans.push(Self::program(&file, &level, settings)?);
                    }
                }
            }
        }
        Ok(plans)
    }

    /// The plugin's build alone, with more of its switches.
    pub fn with_switches(&self, switches: &[String]) -> Self {
        let mut sources = self.sources.clone();
        sources.flags.extend_from_slice(switches);
        Self { check: self.check.clone(), sources, variants: vec![Variant::Plugin] }
    }

    /// The cubin that the plugin's build loads; for CUDA, that of the main file. It is built in `root`.
    pub fn device_code(&self, builder: &Builder, root: &Path) -> Result<Vec<u8>> {
        let file = root.join("device-code");
        if matches!(&self.check.task, Task::Program(task) if task.openmp) {
            builder.program(&self.sources, Variant::Plugin, &file)?;
            return Ok(cubin::embedded(&std::fs::read(file)?)?.to_vec());
        }
        builder.image(&self.sources, Variant::Plugin, &file)?;
        Ok(std::fs::read(file)?)
    }

    /// Builds into `root`, under names that start with `stem`. A failed build is recorded, not returned.
    pub fn build(&self, builder: &Builder, root: &Path, stem: &str) -> Check {
        let artifact = |&variant| {
            let file = format!("{stem}-{variant}");
            let built = match self.check.task {
                Task::Program(_) => builder.program(&self.sources, variant, &root.join(&file)),
                Task::Kernel(_) => builder.image(&self.sources, variant, &root.join(&file)),
            };
            match built {
                Ok(warnings) => Artifact { variant, file: Ok(file), warnings },
                Err(error) => Artifact { variant, file: Err(format!("{error:#}")), warnings: Vec::new() },
            }
        };
        Check { artifacts: self.variants.iter().map(artifact).collect(), ..self.check.clone() }
    }
}

fn name(file: &Path, level: &[String]) -> String {
    let file = file.display();
    if level.is_empty() { file.to_string() } else { format!("{file} [{}]", level.join(" ")) }
}

fn is_case(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
}

fn choose_levels(given: &[Vec<String>], own: Option<Vec<Vec<String>>>, source: &Path) -> Vec<Vec<String>> {
    if !given.is_empty() {
        return given.to_vec();
    }
    let usual: &[&[&str]] = match Language::of(source) {
        Some(Language::Cuda) => &CUDA_LEVELS,
        Some(_) => &OPENMP_LEVELS,
        None => &[&[]],
    };
    own.unwrap_or_else(|| usual.iter().map(|level| level.iter().map(|&flag| flag.to_owned()).collect()).collect())
}

fn expand(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in path.read_dir().with_context(|| format!("cannot read '{}'", path.display()))? {
        let entry = entry?;
        // Hidden files are editors' locks and macOS's resource forks.
        if !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.path().is_file() {
            files.push(entry.path());
        }
    }
    files.sort();
    let (cases, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_case(file));
    let mut kernel_sources = Vec::new();
    for case in &cases {
        kernel_sources.extend(path.join(Case::read(case)?.source).canonicalize());
    }
    let is_program = |file: &PathBuf| {
        Language::of(file).is_some() && !file.canonicalize().is_ok_and(|file| kernel_sources.contains(&file))
    };
    let found: Vec<_> = others.into_iter().filter(is_program).chain(cases).collect();
    ensure!(!found.is_empty(), "'{}' holds no .c, .cpp, .cu or .toml file", path.display());
    Ok(found)
}
