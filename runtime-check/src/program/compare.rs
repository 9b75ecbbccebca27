//! Compares two outputs: text exactly, numbers within a tolerance.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::Algorithm;

use super::token::{self, Number};

const DEFAULT_RELATIVE: f64 = 1e-6;
/// After this long, lines are paired less well.
const PAIRING_TIME: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Default, clap::Args, Serialize, Deserialize)]
pub struct Tolerance {
    /// Relative tolerance for numbers in the output [default: 1e-6, and integers exactly]
    #[arg(long, value_parser = bound)]
    pub rtol: Option<f64>,
    /// Absolute tolerance for numbers in the output [default: 0]
    #[arg(long, value_parser = bound)]
    pub atol: Option<f64>,
    /// Leave out output lines that contain TEXT, such as timings
    #[arg(long, value_name = "TEXT")]
    pub ignore: Vec<String>,
    /// Compare standard error too
    #[arg(long)]
    #[serde(default)]
    pub stderr: bool,
}

fn bound(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0).ok_or("not a number of 0 or more")
}

/// Whether `got` is within the tolerances of `want`. Infinities and NaN match only themselves.
pub fn close(want: f64, got: f64, relative: f64, absolute: f64) -> bool {
    want == got
        || (want.is_nan() && got.is_nan())
        || (want.is_finite() && got.is_finite() && (want - got).abs() <= absolute + relative * want.abs())
}

/// A line with its number.
pub type Line<'a> = (usize, &'a str);

/// Where a difference lies in the reference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Token {
        line: usize,
        index: usize,
    },
    /// Any line that is missing or extra.
    Lines,
    /// Anywhere in an output that is not text.
    Binary,
}

#[derive(Debug, Clone, Copy)]
pub struct Difference<'a> {
    pub place: Place,
    pub want: Option<Line<'a>>,
    pub got: Option<Line<'a>>,
    /// The wanted token and the one seen.
    pub tokens: [&'a str; 2],
    pub gap: Option<Gap>,
}

/// How far apart two finite numbers are.
#[derive(Debug, Clone, Copy)]
pub struct Gap {
    pub size: f64,
    /// The reference's magnitude.
    pub scale: f64,
    /// The worth of the last digit, in the number that shows more.
    pub unit: f64,
    pub integers: bool,
}

impl Gap {
    fn between(want: Number, got: Number) -> Option<Self> {
        let integers = want.integer.zip(got.integer);
        let size = integers.map_or((want.value - got.value).abs(), |(want, got)| want.abs_diff(got) as f64);
        let gap = Self { size, scale: want.value.abs(), unit: want.unit.min(got.unit), integers: integers.is_some() };
        size.is_finite().then_some(gap)
    }

    pub fn relative(&self) -> f64 {
        self.size / self.scale
    }
}

impl Tolerance {
    pub fn options(&self) -> Vec<String> {
        let options = [
            self.rtol.map(|value| format!("--rtol={value:e}")),
            self.atol.map(|value| format!("--atol={value:e}")),
            self.stderr.then(|| "--stderr".into()),
        ];
        options.into_iter().flatten().chain(self.ignore.iter().map(|text| format!("--ignore={text}"))).collect()
    }

    pub fn is_given(&self) -> bool {
        self.rtol.is_some() || self.atol.is_some()
    }

    pub fn accepts(&self, difference: &Difference) -> bool {
        difference.gap.is_some_and(|gap| {
            let relative = self.rtol.unwrap_or(if gap.integers { 0.0 } else { DEFAULT_RELATIVE });
            gap.size <= self.atol.unwrap_or(0.0) + relative * gap.scale
        })
    }

    /// The lines that are compared.
    pub fn kept<'a>(&self, output: &'a str) -> impl Iterator<Item = Line<'a>> {
        (1..).zip(output.lines()).filter(|(_, line)| !self.ignore.iter().any(|text| line.contains(text)))
    }

    /// Visits every difference in the lines that are compared, however small.
    pub fn differences<'a>(&self, want: &'a str, got: &'a str, mut visit: impl FnMut(Difference<'a>)) {
        if want == got {
            return;
        }
        let blank = Difference { place: Place::Binary, want: None, got: None, tokens: [""; 2], gap: None };
        if want.contains('\0') {
            return visit(blank);
        }
        let [want, got] = [want, got].map(|output| self.kept(output).collect::<Vec<_>>());
        for (wanted, seen) in stretches(&want, &got) {
            for pair in longest(want[wanted].iter().copied(), got[seen].iter().copied()) {
                match pair {
                    (Some(want), Some(got)) => compare_lines(want, got, &mut visit),
                    (want, got) => visit(Difference { place: Place::Lines, want, got, ..blank }),
                }
            }
        }
    }
}

/// A hash of a line less its numbers.
pub fn shape(line: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    token::split(line).for_each(|token| Number::parse(token).is_none().then_some(token).hash(&mut hasher));
    hasher.finish()
}

/// The runs of lines that correspond, so that one extra line does not displace all that follow.
fn stretches(want: &[Line], got: &[Line]) -> Vec<(Range<usize>, Range<usize>)> {
    let [want, got] = [want, got].map(|lines| lines.iter().map(|(_, line)| shape(line)).collect::<Vec<_>>());
    let steps =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &want, &got, Some(Instant::now() + PAIRING_TIME));
    steps.iter().map(|step| (step.old_range(), step.new_range())).collect()
}

fn longest<T>(
    mut left: impl Iterator<Item = T>,
    mut right: impl Iterator<Item = T>,
) -> impl Iterator<Item = (Option<T>, Option<T>)> {
    std::iter::from_fn(move || Some((left.next(), right.next())).filter(|pair| !matches!(pair, (None, None))))
}

fn compare_lines<'a>(want: Line<'a>, got: Line<'a>, visit: &mut impl FnMut(Difference<'a>)) {
    for (index, (wanted, seen)) in longest(token::split(want.1), token::split(got.1)).enumerate() {
        if wanted == seen {
            continue;
        }
        let tokens = [wanted, seen].map(Option::unwrap_or_default);
        let numbers = Number::parse(tokens[0]).zip(Number::parse(tokens[1]));
        let gap = numbers.and_then(|(want, got)| Gap::between(want, got));
        let both_nan = numbers.is_some_and(|(want, got)| want.value.is_nan() && got.value.is_nan());
        if !both_nan && gap.is_none_or(|gap| gap.size > 0.0) {
            visit(Difference {
                place: Place::Token { line: want.0, index },
                want: Some(want),
                got: Some(got),
                tokens,
                gap,
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refused<'a>(tolerance: &Tolerance, want: &'a str, got: &'a str) -> Vec<Difference<'a>> {
        let mut found = Vec::new();
        tolerance.differences(want, got, |difference| found.push(difference));
        found.retain(|difference| !tolerance.accepts(difference));
        found
    }

    fn same(want: &str, got: &str) -> bool {
        refused(&Tolerance::default(), want, got).is_empty()
    }

    #[test]
    fn rounding_passes_and_errors_do_not() {
        assert!(same("sum=1.0000000, é  2e+3", "sum=1.0000001, é 2000.0001\n"));
        assert!(same("x 1", "x 0.99999999"));
        assert!(same("0.0 0", "-0.0 -0"));
        assert!(!same("1.0", "1.00001"));
        assert!(!same("1.0", "nan"));
        assert!(!same("inf", "1e+300"));
        assert!(!same("inf", "-inf"));
        assert!(!same("-1.5", "1.5"));
        assert!(!same("PASS", "FAIL"));
    }

    #[test]
    fn nan_has_no_sign() {
        assert!(same("nan x=NAN (NaN,nan) 1+nani", "-nan x=-NAN (-NaN,-nan) 1-nani"));
        assert!(!same("nanometres", "-nanometres"));
    }

    #[test]
    fn integers_and_checksums_are_exact() {
        assert!(!same("9007199254740992", "9007199254740993"));
        assert!(!same("12345678e1f", "12345679e1f"));
        assert!(!same("0x10000000", "0x10000001"));
        assert!(!same("12e45678", "99e99999"));
        assert!(!same("0e123456", "0e654321"));
        assert!(!same("12345678e1", "12345679e1"));
        assert!(!same("100000e1", "010000e2"));
    }

    #[test]
    fn numbers_beyond_a_double_are_text() {
        assert!(!same("1.0e+400", "2.0e+400"));
        assert!(!same("1.0e-400", "2.0e-400"));
        assert!(!same(&"1".repeat(400), &"2".repeat(400)));
    }

    #[test]
    fn missing_and_extra_output_differs() {
        assert!(!same("a\nb", "a"));
        assert!(!same("a", "a\nb"));
        assert!(!same("a 1", "a 1 2"));
        assert!(!same("\0 \t", "\0\t "));
    }

    #[test]
    fn an_extra_line_displaces_no_other() {
        let found = refused(&Tolerance::default(), "a 1\nb 2\nc 3", "a 1\ndevice 0\nb 2\nc 4");
        assert_eq!(found.iter().map(|found| found.got).collect::<Vec<_>>(), [Some((2, "device 0")), Some((4, "c 4"))]);
    }

    #[test]
    fn settings_widen_the_comparison() {
        let loose = Tolerance { rtol: Some(0.01), ignore: vec!["time".into()], ..Tolerance::default() };
        assert!(refused(&loose, "time 3\n1000 2.0", "1001 2.01\ntime 9").is_empty());
        assert_eq!(refused(&loose, "1000", "1011")[0].tokens, ["1000", "1011"]);
    }
}
