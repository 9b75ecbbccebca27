//! Splits a line of output into numbers, words and signs of punctuation.

/// Spaces only separate, since column widths follow the values.
pub fn split(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let text = rest.trim_start();
        let (token, after) = text.split_at(length(text));
        rest = after;
        Some(token).filter(|token| !token.is_empty())
    })
}

fn length(text: &str) -> usize {
    let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    match number_length(text) {
        0 => word.max(text.chars().next().map_or(0, char::len_utf8)),
        // A word such as the checksum 12e4f is not the number 12.
        number if word > number && text[..word].bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'x') => word,
        number => number,
    }
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let sign = |at: usize| at + usize::from(matches!(bytes.get(at), Some(b'+' | b'-')));
    let digits = |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let start = sign(0);
    let letters = bytes[start..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    // Hosts and GPUs disagree on the sign of NaN. A letter may follow it, as in a complex number.
    if letters <= 4 && bytes.get(start..start + 3).is_some_and(|word| word.eq_ignore_ascii_case(b"nan")) {
        return start + 3;
    }
    let mut end = digits(start);
    let point = bytes.get(end) == Some(&b'.') && digits(end + 1) > end + 1;
    if point {
        end = digits(end + 1);
    }
    if end == start {
        return 0;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let exponent = sign(end + 1);
        // printf signs every exponent, so 12e45678 is a checksum.
        if digits(exponent) > exponent && (point || exponent > end + 1) {
            end = digits(exponent);
        }
    }
    end
}

#[derive(Debug, Clone, Copy)]
pub struct Number {
    pub value: f64,
    /// A double cannot tell large integers apart.
    pub integer: Option<i128>,
    /// The worth of the last printed digit.
    pub unit: f64,
}

impl Number {
    /// None for a word, and for a number that a double or an `i128` cannot hold. These compare as text.
    pub fn parse(token: &str) -> Option<Self> {
        let value: f64 = token.parse().ok().filter(|_| number_length(token) == token.len())?;
        if value.is_nan() {
            return Some(Self { value, integer: None, unit: 0.0 });
        }
        if !token.contains(['.', 'e', 'E']) {
            return Some(Self { value, integer: Some(token.parse().ok()?), unit: 1.0 });
        }
        let (digits, exponent) = token.split_once(['e', 'E']).unwrap_or((token, "0"));
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let unit = 10f64.powf(exponent.parse::<f64>().ok()? - decimals as f64);
        let underflows = value == 0.0 && digits.contains(|digit| matches!(digit, '1'..='9'));
        (value.is_finite() && unit.is_finite() && !underflows).then_some(Self { value, integer: None, unit })
    }
}
