//! Builds generated programs with the checker's builder, runs them on its device, and reads each one's verdict.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use warpfold_check::build::{Builder, Sources, Variant};
use warpfold_check::device::{Device, Observed};
use warpfold_check::process::{self, End};

use crate::program::{self, Program};

const ORDERS: u64 = 4;

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    Right,
    /// A wrong answer, a crash or a hang.
    Wrong(String),
    NoBuild(String),
    /// The emulator lacks something that the program needs.
    Unsupported(String),
}

impl Verdict {
    pub fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Right => write!(f, "right"),
            Self::Wrong(why) => write!(f, "wrong: {why}"),
            Self::NoBuild(why) => write!(f, "no build: {why}"),
            Self::Unsupported(what) => write!(f, "unsupported: {what}"),
        }
    }
}

pub struct Bench {
    pub builder: Builder,
    pub device: Device,
    pub timeout: Duration,
}

impl Bench {
    /// The verdict of a program in a file of its own. It runs several times, since a race may not show at once.
    pub fn alone(&self, program: &Program, variant: Variant) -> Result<Verdict> {
        let (folder, programs) = (process::scratch()?, std::slice::from_ref(program));
        let executable = folder.path().join("unit");
        if let Some(verdict) = self.build(programs, variant, &executable)? {
            return Ok(verdict);
        }
        for order in 1..=ORDERS {
            let verdict = self.run(programs, &executable, order)?.remove(0);
            if verdict != Verdict::Right {
                return Ok(verdict);
            }
        }
        Ok(Verdict::Right)
    }

    /// The verdicts of programs that share one file. A program that breaks the build or the run does not hide the rest.
    pub fn together(&self, programs: &[Program], variant: Variant) -> Result<Vec<Verdict>> {
        let folder = process::scratch()?;
        let executable = folder.path().join("unit");
        match self.build(programs, variant, &executable)? {
            None => self.run(programs, &executable, 1),
            Some(verdict) if programs.len() == 1 => Ok(vec![verdict]),
            Some(_) => {
                let (left, right) = programs.split_at(programs.len() / 2);
                Ok([self.together(left, variant)?, self.together(right, variant)?].concat())
            }
        }
    }

    /// Gives a verdict only if the build fails.
    fn build(&self, programs: &[Program], variant: Variant, executable: &Path) -> Result<Option<Verdict>> {
        let build = programs[0].build;
        let main = executable.with_extension(build.extension());
        std::fs::write(&main, program::unit(programs))?;
        let mut flags: Vec<_> = build.level.split(' ').chain(build.flags().split(' ')).map(str::to_owned).collect();
        if self.device.is_emulator() {
            // The machine code will not run, so ptxas need only accept it.
            flags.extend(["-Xcuda-ptxas".into(), "-O0".into()]);
        }
        let built = self.builder.program(&Sources { main, others: Vec::new(), flags }, variant, executable);
        ensure!(!process::interrupted(), "interrupted");
        Ok(built
            .err()
            .map(|error| Verdict::NoBuild(format!("{error:#}").lines().take(2).last().unwrap_or_default().to_owned())))
    }

    /// `order` seeds the emulator's order of threads.
    fn run(&self, programs: &[Program], executable: &Path, order: u64) -> Result<Vec<Verdict>> {
        let mut verdicts = Vec::new();
        while verdicts.len() < programs.len() {
            let rest = &programs[verdicts.len()..];
            let mut command = self.device.command(executable, order)?;
            command.args(rest.iter().map(|program| program.seed.to_string()));
            let observed =
                self.device.observe(&mut command, self.timeout, &format!("running from seed {}", rest[0].seed))?;
            let before = verdicts.len();
            verdicts.extend(observed.finished.stdout.lines().filter_map(|line| match line.split_once(' ')? {
                ("PASS", _) => Some(Verdict::Right),
                ("FAIL", rest) => Some(Verdict::Wrong(rest.split_once(' ')?.1.to_owned())),
                _ => None,
            }));
            if verdicts.len() < programs.len() {
                verdicts.push(cut_short(&observed));
            } else if observed.fault.is_some() || !matches!(observed.finished.end, End::Exited(0 | 1)) {
                verdicts[before..].fill(cut_short(&observed));
            }
        }
        Ok(verdicts)
    }
}

fn cut_short(observed: &Observed) -> Verdict {
    match (&observed.unsupported, &observed.fault) {
        (Some(what), _) => Verdict::Unsupported(what.clone()),
        (_, Some(fault)) => Verdict::Wrong(fault.clone()),
        _ => {
            let said = observed.finished.stderr.lines().next().unwrap_or_default();
            Verdict::Wrong(format!("the program {} {said}", observed.finished.end))
        }
    }
}
