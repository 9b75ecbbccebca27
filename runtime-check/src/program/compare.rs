//! Compares two outputs: text exactly, numbers within a tolerance.

use serde::{Deserialize, Serialize};

use crate::text::clip;

const DEFAULT_RELATIVE: f64 = 1e-6;
const SHOWN: usize = 3;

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

impl Tolerance {
    pub fn options(&self) -> Vec<String> {
        let bounds =
            [self.rtol.map(|value| format!("--rtol={value:e}")), self.atol.map(|value| format!("--atol={value:e}"))];
        bounds.into_iter().flatten().chain(self.ignore.iter().map(|text| format!("--ignore={text}"))).collect()
    }

    /// Describes the first lines of `got` that differ from `want`. Empty if none does.
    pub fn differences(&self, want: &str, got: &str) -> Vec<String> {
        let (mut want, mut got) = (self.kept(want), self.kept(got));
        let mut found = Vec::new();
        for _ in 0..SHOWN {
            let mut pairs = std::iter::from_fn(|| Some((want.next(), got.next())).filter(|pair| *pair != (None, None)));
            let difference = pairs.find_map(|pair| match pair {
                (Some((_, want)), Some((number, got))) => self.first_difference(want, got).map(|(wanted, seen)| {
                    let what = format!("line {number}: got '{}', want '{}'", clip(seen), clip(wanted));
                    vec![what, format!("  reference: {}", clip(want)), format!("  device:    {}", clip(got))]
                }),
                (Some((number, want)), None) => Some(vec![format!("line {number} is missing: {}", clip(want))]),
                (None, got) => got.map(|(number, got)| vec![format!("line {number} is extra: {}", clip(got))]),
            });
            found.extend(difference.into_iter().flatten());
        }
        found
    }

    fn kept<'a>(&'a self, output: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
        (1..).zip(output.lines()).filter(|(_, line)| !self.ignore.iter().any(|text| line.contains(text)))
    }

    fn first_difference<'a>(&self, mut want: &'a str, mut got: &'a str) -> Option<(&'a str, &'a str)> {
        if want == got {
            return None;
        }
        loop {
            let (wanted, seen) = (token(&mut want), token(&mut got));
            if wanted.is_empty() && seen.is_empty() {
                return None;
            }
            if wanted != seen && !self.same_number(wanted, seen) {
                return Some((wanted, seen));
            }
        }
    }

    fn same_number(&self, want: &str, got: &str) -> bool {
        let (Ok(wanted), Ok(seen)) = (want.parse::<f64>(), got.parse::<f64>()) else { return false };
        let (relative, absolute) = (self.rtol.unwrap_or(0.0), self.atol.unwrap_or(0.0));
        let is_integer = |text: &str| text.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit());
        if !(is_integer(want) && is_integer(got)) {
            return close(wanted, seen, self.rtol.unwrap_or(DEFAULT_RELATIVE), absolute);
        }
        // A double cannot tell large integers apart.
        match (want.parse::<i128>(), got.parse::<i128>()) {
            (Ok(a), Ok(b)) => a.abs_diff(b) as f64 <= absolute + relative * wanted.abs(),
            _ => relative > 0.0 && close(wanted, seen, relative, absolute),
        }
    }
}

/// Takes the next number, word or sign of punctuation. Spaces only separate, since column widths follow the values.
fn token<'a>(rest: &mut &'a str) -> &'a str {
    let text = rest.trim_start();
    let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let length = match number_length(text) {
        0 => word.max(text.chars().next().map_or(0, char::len_utf8)),
        // A word such as the checksum 12e4f is not the number 12e4.
        number if word > number && text[..word].bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'x') => word,
        number => number,
    };
    *rest = &text[length..];
    &text[..length]
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let sign = |at: usize| at + usize::from(matches!(bytes.get(at), Some(b'+' | b'-')));
    let digits = |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let start = sign(0);
    // Hosts and GPUs disagree on the sign of NaN.
    if start == 1 && bytes[1..].starts_with(b"nan") {
        return 4;
    }
    let mut end = digits(start);
    if bytes.get(end) == Some(&b'.') && digits(end + 1) > end + 1 {
        end = digits(end + 1);
    }
    if end == start {
        return 0;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) && digits(sign(end + 1)) > sign(end + 1) {
        end = digits(sign(end + 1));
    }
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(want: &str, got: &str) -> bool {
        Tolerance::default().differences(want, got).is_empty()
    }

    #[test]
    fn rounding_passes_and_errors_do_not() {
        assert!(same("sum=1.0000000, é  2e3", "sum=1.0000001, é 2000.0001\n"));
        assert!(same("x 1", "x 0.99999999"));
        assert!(same("nan", "-nan"));
        assert!(!same("1.0", "1.00001"));
        assert!(!same("1.0", "nan"));
        assert!(!same("inf", "1e300"));
        assert!(!same("inf", "-inf"));
        assert!(!same("-1.5", "1.5"));
        assert!(!same("PASS", "FAIL"));
    }

    #[test]
    fn integers_and_checksums_are_exact() {
        assert!(!same("9007199254740992", "9007199254740993"));
        assert!(!same("12345678e1f", "12345679e1f"));
        assert!(!same("0x10000000", "0x10000001"));
    }

    #[test]
    fn missing_and_extra_output_differs() {
        assert!(!same("a\nb", "a"));
        assert!(!same("a", "a\nb"));
        assert!(!same("a 1", "a 1 2"));
    }

    #[test]
    fn settings_widen_the_comparison() {
        let loose = Tolerance { rtol: Some(0.01), atol: None, ignore: vec!["time".into()] };
        assert!(loose.differences("time 3\n1000 2.0", "1001 2.01\ntime 9").is_empty());
        assert_eq!(loose.differences("1000", "1011")[0], "line 1: got '1011', want '1000'");
    }
}
