//! Judges a device run's results against the reference's, and words the evidence.

use std::collections::HashSet;

use anyhow::Result;

use super::cause::{self, Cause, Mismatch};
use super::compare::{self, Difference, Gap, Place, Tolerance};
use super::reference::Reference;
use super::run::{Output, Run};
use super::{Program, token};
use crate::report::Finding;
use crate::text::clip;

const EXAMINED: usize = 100_000;
const SHOWN: usize = 8;
const FAILURE_WORDS: [&str; 3] = ["FAIL", "FAILED", "FAILURE"];
const IGNORE_HINT: &str = "--ignore TEXT leaves out lines that rightly differ, such as times and device names";

/// `reference` has no flaw, and `run` has exited.
pub fn against(task: &Program, reference: &Reference, run: &Run) -> Result<Finding> {
    let (tolerance, outputs) = (&task.tolerance, &run.outputs);
    let (mut mismatches, mut accepted) = (Vec::new(), Needed::default());
    for (output, (want, got)) in reference.first.outputs.iter().zip(outputs).enumerate() {
        let (Some(want), Some(got)) = (&want.text, &got.text) else { continue };
        tolerance.differences(want, got, |difference| {
            if tolerance.accepts(&difference) {
                accepted.extend(difference.gap);
            } else if mismatches.len() < EXAMINED {
                mismatches.push(Mismatch { output, difference, cause: Cause::Device });
            }
        });
    }
    let (host, device) = (&reference.first.observed.finished, &run.observed.finished);
    if device.end != host.end {
        let reason = format!("the program {}, the reference {}", device.end, host.end);
        return Ok(Finding::wrong(reason).with(describe(&mismatches, outputs)));
    }
    if let Some(absent) = outputs.iter().find(|output| output.text.is_none()) {
        return Ok(Finding::wrong(format!("the program did not write '{}', as the reference did", absent.name)));
    }
    if !mismatches.is_empty() {
        cause::find(&mut mismatches, reference, tolerance)?;
        mismatches.sort_by_key(|mismatch| mismatch.cause);
        return Ok(mismatched(&mismatches, outputs, tolerance));
    }
    let unseen = (!tolerance.stderr && host.stderr != device.stderr)
        .then(|| "standard error differs, and is compared only with --stderr".to_owned());
    Ok(matched(task, outputs, &accepted).with(Vec::from_iter(unseen)))
}

fn matched(task: &Program, outputs: &[Output], accepted: &Needed) -> Finding {
    let texts = outputs.iter().flat_map(|output| &output.text);
    let mut lines =
        texts.flat_map(|text| task.tolerance.kept(text)).filter(|(_, line)| !line.trim().is_empty()).peekable();
    if lines.peek().is_none() && task.expect_output.is_empty() {
        return Finding::undecided("there is no output to compare; if exit status 0 means right, use --self-check");
    }
    if let Some((_, line)) = lines.find(|(_, line)| token::split(line).any(|word| FAILURE_WORDS.contains(&word))) {
        return Finding::undecided(format!("both runs report a failure: {}", clip(line.trim())))
            .with(vec!["if this line is no failure, leave it out with --ignore".into()]);
    }
    let rounding =
        accepted.options().map(|options| format!("some numbers differ within the tolerance; they need {options}"));
    Finding::right("same exit status and output as the reference").with(Vec::from_iter(rounding))
}

/// `mismatches` is sorted by cause.
fn mismatched(mismatches: &[Mismatch], outputs: &[Output], tolerance: &Tolerance) -> Finding {
    let needed = |cause| {
        let mut needed = Needed::default();
        for mismatch in mismatches.iter().filter(|mismatch| mismatch.cause == cause) {
            needed.extend(mismatch.difference.gap);
        }
        needed.options()
    };
    let finding = match mismatches[0].cause {
        Cause::Device => Finding::wrong("the output differs from the reference"),
        Cause::Unsteady => Finding::undecided("the output differs in what varies from run to run"),
        Cause::Rounding => Finding::undecided("the output differs by no more than rounding could explain"),
    };
    let hints = [
        needed(Cause::Rounding).map(|options| format!("{options} would accept the rounding")),
        needed(Cause::Device).filter(|_| tolerance.is_given()).map(|options| format!("the numbers need {options}")),
        (mismatches[0].cause != Cause::Rounding).then(|| IGNORE_HINT.to_owned()),
    ];
    finding.with(describe(mismatches, outputs)).with(hints.into_iter().flatten().collect())
}

/// Shows one line of each form, since a loop prints the same difference many times.
fn describe(mismatches: &[Mismatch], outputs: &[Output]) -> Vec<String> {
    let (mut lines, mut forms, mut text) = (HashSet::new(), HashSet::new(), Vec::new());
    for Mismatch { output, difference, cause } in mismatches {
        let Difference { place, want, got, tokens: [wanted, seen], .. } = *difference;
        let (number, line) = got.or(want).unwrap_or_default();
        if !lines.insert((output, got.is_some(), number))
            || forms.len() == SHOWN
            || !forms.insert((output, compare::shape(line)))
        {
            continue;
        }
        let name = &outputs[*output].name;
        let name = if name.is_empty() { String::new() } else { format!("{name}: ") };
        let note = match cause {
            Cause::Device => "",
            Cause::Unsteady => " (varies)",
            Cause::Rounding => " (rounding)",
        };
        match (want, got) {
            _ if place == Place::Binary => text.push(format!("{name}the binary data differs{note}")),
            (Some((_, want)), Some(_)) => text.extend([
                format!("{name}line {number}: got '{}', want '{}'{note}", clip(seen), clip(wanted)),
                format!("  reference: {}", clip(want)),
                format!("  device:    {}", clip(line)),
            ]),
            (Some(_), None) => text.push(format!("{name}line {number} is missing{note}: {}", clip(line))),
            (None, _) => text.push(format!("{name}line {number} is extra{note}: {}", clip(line))),
        }
    }
    if lines.len() > forms.len() {
        let at_least = if mismatches.len() == EXAMINED { "at least " } else { "" };
        text.push(format!("{at_least}{} lines differ in all", lines.len()));
    }
    text
}

/// The tolerance that accepts some gaps.
#[derive(Default)]
struct Needed {
    relative: f64,
    absolute: f64,
}

impl Needed {
    fn extend(&mut self, gap: Option<Gap>) {
        match gap {
            // What should be zero, such as a residual, has no relative accuracy.
            Some(gap) if gap.relative() > 0.1 && gap.scale < 1.0 => self.absolute = self.absolute.max(gap.size),
            Some(gap) => self.relative = self.relative.max(gap.relative()),
            None => {}
        }
    }

    fn options(&self) -> Option<String> {
        let bounds =
            [("--rtol", self.relative), ("--atol", self.absolute)].into_iter().filter(|(_, bound)| *bound > 0.0);
        let options: Vec<_> = bounds.map(|(name, bound)| format!("{name}={}", round_up(bound))).collect();
        (!options.is_empty()).then(|| options.join(" "))
    }
}

/// A number of one digit above `value`.
fn round_up(value: f64) -> String {
    let unit = 10f64.powf(value.log10().floor());
    format!("{:.0e}", ((value / unit * 1.001).floor() + 1.0) * unit)
}
