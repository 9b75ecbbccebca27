//! Verdicts, and their forms for people, JSON readers and JUnit readers.

mod junit;

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use crate::build::Variant;

const JSON_VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Right,
    Wrong,
    #[default]
    Undecided,
    Skipped,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Right => "right",
            Self::Wrong => "WRONG",
            Self::Undecided => "UNDECIDED",
            Self::Skipped => "skipped",
        })
    }
}

/// The median device time of one launch shape.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Timing {
    pub teams: u32,
    pub threads: u32,
    pub microseconds: f64,
}

/// What running one build showed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Finding {
    pub verdict: Verdict,
    pub reason: String,
    pub details: Vec<String>,
    /// The launch that went wrong or, for a program that ran to its end, the last.
    pub launch: Option<String>,
    /// The last lines that the program printed.
    pub output: Vec<String>,
    pub timings: Vec<Timing>,
    /// What the plugin warned of in this build.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// Options that narrow a repeating command to this failure.
    #[serde(skip)]
    pub options: Vec<String>,
}

impl Finding {
    fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self { verdict, reason: reason.into(), ..Self::default() }
    }

    pub fn right(reason: impl Into<String>) -> Self {
        Self::new(Verdict::Right, reason)
    }

    pub fn wrong(reason: impl Into<String>) -> Self {
        Self::new(Verdict::Wrong, reason)
    }

    pub fn undecided(reason: impl Into<String>) -> Self {
        Self::new(Verdict::Undecided, reason)
    }

    /// A device's fault, given as its kind and message. A program outlives a race.
    pub fn fault(fault: &str) -> Self {
        Self::wrong(if fault.starts_with("race: ") { fault.to_owned() } else { format!("crash: {fault}") })
    }

    pub fn no_build(error: &str) -> Self {
        let mut lines = error.lines().map(str::to_owned);
        Self::undecided(lines.next().unwrap_or_default()).with(lines.collect())
    }

    pub fn with(mut self, details: Vec<String>) -> Self {
        self.details.extend(details);
        self
    }
}

#[derive(Debug, Serialize)]
pub struct Build {
    pub build: Variant,
    #[serde(flatten)]
    pub finding: Finding,
}

/// The result of one check.
#[derive(Debug, Serialize)]
pub struct Outcome {
    pub name: String,
    pub verdict: Verdict,
    pub reason: String,
    pub seconds: f64,
    pub builds: Vec<Build>,
    pub repeat: Option<String>,
}

impl Outcome {
    /// The last finding decides.
    pub fn new(name: &str, findings: Vec<(Variant, Finding)>, repeat: Option<String>) -> Self {
        let last =
            findings.last().map_or_else(|| Finding::undecided("nothing was built"), |(_, finding)| finding.clone());
        let builds = findings.into_iter().map(|(build, finding)| Build { build, finding }).collect();
        Self { name: name.into(), verdict: last.verdict, reason: last.reason, seconds: 0.0, builds, repeat }
    }

    pub fn skipped(name: &str, reason: &str) -> Self {
        Self { verdict: Verdict::Skipped, reason: reason.into(), ..Self::new(name, Vec::new(), None) }
    }

    pub fn has_warnings(&self) -> bool {
        self.builds.iter().any(|build| !build.finding.warnings.is_empty())
    }

    pub fn headline(&self) -> String {
        let mut line = format!("{:9} {}", self.verdict, self.name);
        if self.verdict == Verdict::Skipped {
            return format!("{line}: {}", self.reason);
        }
        for Build { build, finding } in self.builds.iter().rev().skip(1).filter(|other| other.build == Variant::Stock) {
            _ = write!(line, "; {build}: {}", finding.verdict);
        }
        if self.has_warnings() {
            line.push_str("; the plugin warns");
        }
        format!("{line} ({:.1} s)", self.seconds)
    }

    /// Each build's verdict with its evidence, a line at a time.
    pub fn evidence(&self) -> String {
        let mut text = String::new();
        for Build { build, finding } in &self.builds {
            let verdict = match finding.verdict {
                Verdict::Right if *build == Variant::Reference => "ran".to_owned(),
                verdict => verdict.to_string(),
            };
            _ = writeln!(text, "  {build:9}  {verdict}: {}", finding.reason);
            let output = finding.output.iter().map(|line| format!("| {line}"));
            let launch = finding.launch.iter().map(|launch| format!("launch: {launch}"));
            let timings = finding.timings.iter().map(|Timing { teams, threads, microseconds }| {
                format!("{teams:6} teams x {threads:4} threads {microseconds:10.1} us")
            });
            for line in
                output.chain(finding.details.iter().chain(&finding.warnings).cloned()).chain(launch).chain(timings)
            {
                _ = writeln!(text, "  {:9}  {line}", "");
            }
        }
        if let Some(command) = &self.repeat {
            _ = writeln!(text, "  {:9}  {command}", "repeat");
        }
        text
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    version: u32,
    pub verdict: Verdict,
    pub device: Option<String>,
    pub emulated: bool,
    /// What kept any check from running.
    pub error: Option<String>,
    pub checks: Vec<Outcome>,
}

impl Report {
    pub fn new(device: Option<String>, emulated: bool, checks: Vec<Outcome>) -> Self {
        let present = |verdict: &Verdict| checks.iter().any(|check| check.verdict == *verdict);
        let worst = [Verdict::Wrong, Verdict::Undecided, Verdict::Right].into_iter().find(present);
        Self {
            version: JSON_VERSION,
            verdict: worst.unwrap_or(Verdict::Skipped),
            device,
            emulated,
            error: None,
            checks,
        }
    }

    pub fn error(error: &anyhow::Error) -> Self {
        Self { verdict: Verdict::Undecided, error: Some(format!("{error:#}")), ..Self::new(None, false, Vec::new()) }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.checks.iter().filter(|check| check.verdict == verdict).count()
    }

    pub fn summary(&self) -> String {
        let (wrong, undecided) = (self.count(Verdict::Wrong), self.count(Verdict::Undecided));
        let (passed, skipped) = (self.count(Verdict::Right), self.count(Verdict::Skipped));
        let causes = if undecided > 0 { format!("{wrong} wrong, {undecided} undecided\n") } else { String::new() };
        format!("{causes}{passed} passed, {} failed, {skipped} skipped", wrong + undecided)
    }
}
