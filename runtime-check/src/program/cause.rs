//! Finds out, by further host runs, whether a difference is the device's doing.

use std::collections::HashMap;

use anyhow::Result;

use super::compare::{Difference, Gap, Place, Tolerance};
use super::reference::Reference;
use super::run::Run;
use super::token;

/// What fused operations and another maths library can do to a `float`. No host run shows these.
const ALWAYS_POSSIBLE: f64 = 1e-5;
/// Two runs are only a sample of what rounding can do.
const MARGIN: f64 = 8.0;
const TIME_UNITS: [&str; 8] = ["s", "ms", "us", "µs", "ns", "sec", "secs", "seconds"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// Nothing else explains it.
    Device,
    /// It is a time, or differs between two host runs too.
    Unsteady,
    Rounding,
}

/// A difference beyond the tolerance.
pub struct Mismatch<'a> {
    /// The index of the output that holds it.
    pub output: usize,
    pub difference: Difference<'a>,
    pub cause: Cause,
}

/// Gives another cause than the device to each mismatch that has one.
pub fn find(mismatches: &mut [Mismatch], reference: &Reference, tolerance: &Tolerance) -> Result<()> {
    let by_itself = movements(mismatches, reference, reference.again()?, tolerance);
    for mismatch in mismatches.iter_mut() {
        // A sum that host threads take in varying order moves too, but by less than a time does.
        let moved = by_itself[&mismatch.key()].is_some_and(|moved| mismatch.is_sizable(moved));
        if moved || is_time(&mismatch.difference) {
            mismatch.cause = Cause::Unsteady;
        }
    }
    // A tolerance that the user gave is the user's word on rounding.
    if tolerance.is_given() || mismatches.iter().all(|mismatch| mismatch.cause != Cause::Device) {
        return Ok(());
    }
    let by_rounding = movements(mismatches, reference, reference.rounded()?, tolerance);
    for mismatch in mismatches.iter_mut().filter(|mismatch| mismatch.cause == Cause::Device) {
        if rounding_explains(mismatch.difference.gap, by_rounding[&mismatch.key()]) {
            mismatch.cause = Cause::Rounding;
        }
    }
    Ok(())
}

impl Mismatch<'_> {
    fn key(&self) -> (usize, Place) {
        (self.output, self.difference.place)
    }

    fn is_sizable(&self, moved: f64) -> bool {
        self.difference.gap.is_none_or(|gap| moved > ALWAYS_POSSIBLE * gap.scale.min(gap.size))
    }
}

/// How far each mismatch's place moves in `runs`, if at all. A change of text is infinitely far.
fn movements(
    mismatches: &[Mismatch],
    reference: &Reference,
    runs: &[Run],
    tolerance: &Tolerance,
) -> HashMap<(usize, Place), Option<f64>> {
    let mut moved: HashMap<_, Option<f64>> = mismatches.iter().map(|mismatch| (mismatch.key(), None)).collect();
    for run in runs {
        for (output, (want, got)) in reference.first.outputs.iter().zip(&run.outputs).enumerate() {
            let (Some(want), Some(got)) = (&want.text, &got.text) else { continue };
            tolerance.differences(want, got, |difference| {
                if let Some(most) = moved.get_mut(&(output, difference.place)) {
                    *most = Some(difference.gap.map_or(f64::INFINITY, |gap| gap.size).max(most.unwrap_or(0.0)));
                }
            });
        }
    }
    moved
}

fn rounding_explains(gap: Option<Gap>, moved: Option<f64>) -> bool {
    let Some(gap) = gap else { return moved == Some(f64::INFINITY) };
    // printf rounds the other way too, which alone moves the last digit.
    let shown = moved.map(|moved| 1.5 * gap.unit + MARGIN * (moved - gap.unit).max(0.0));
    shown.is_some_and(|reach| gap.size <= reach) || (!gap.integers && gap.relative() <= ALWAYS_POSSIBLE)
}

/// A short time can read the same in two host runs.
fn is_time(difference: &Difference) -> bool {
    let (Place::Token { index, .. }, Some((_, line)), Some(_)) = (difference.place, difference.want, difference.gap)
    else {
        return false;
    };
    let mut after = token::split(line).skip(index + 1);
    after.next().is_some_and(|unit| TIME_UNITS.contains(&unit))
        && after.next().is_none_or(|next| matches!(next, "," | ")" | "." | ";"))
}
