//! Device `printf`: a format and a packed buffer of arguments, both in device memory.

use super::lock;
use super::raw::{self, Argument, format_one};
use crate::error::Stop;
use std::ffi::CString;

/// A number of at most 8 bytes.
fn read(address: u64, size: u64) -> Result<u64, Stop> {
    let mut bytes = [0; 8];
    let found = raw::read(address, &mut bytes[..size as usize]);
    found.ok_or_else(|| lock().memory.borrow_mut().explain("read", address, size, 1))?;
    Ok(u64::from_le_bytes(bytes))
}

fn string_prefix(address: u64, limit: u64) -> Result<CString, Stop> {
    let mut bytes = Vec::new();
    for offset in 0..limit {
        match read(address.wrapping_add(offset), 1)? {
            0 => break,
            byte => bytes.push(byte as u8),
        }
    }
    Ok(CString::new(bytes).expect("the loop ends at the first NUL"))
}

pub fn string(address: u64) -> Result<CString, Stop> {
    string_prefix(address, u64::MAX)
}

struct Arguments {
    next: u64,
    taken: u64,
}

impl Arguments {
    fn take(&mut self, size: u64) -> Result<u64, Stop> {
        let at = self.next.wrapping_add(size - 1) & !(size - 1);
        (self.next, self.taken) = (at.wrapping_add(size), self.taken + 1);
        read(at, size)
    }
}

/// The text, and the number of arguments used, which is what device `printf` returns.
pub fn format(format: u64, arguments: u64) -> Result<(Vec<u8>, u64), Stop> {
    if format == 0 {
        return Ok((Vec::new(), u64::MAX));
    }
    let format = string(format)?;
    let mut rest = format.as_bytes();
    let mut arguments = Arguments { next: arguments, taken: 0 };
    let mut text = Vec::new();
    while let Some(start) = memchr::memchr(b'%', rest) {
        text.extend(&rest[..start]);
        rest = &rest[start..];
        let Some(end) = rest.iter().skip(1).position(|byte| !b"-+ #0123456789.*hlzjt".contains(byte)) else { break };
        let directive;
        (directive, rest) = rest.split_at(end + 2);
        text.extend(convert(directive, &mut arguments)?);
    }
    text.extend(rest);
    Ok((text, arguments.taken))
}

/// Rebuilds the directive from its parts, so that what reaches `snprintf` takes exactly the one argument given.
fn convert(directive: &[u8], arguments: &mut Arguments) -> Result<Vec<u8>, Stop> {
    let (&conversion, modifiers) = directive[1..].split_last().expect("a directive ends in its conversion");
    let mut rebuilt = String::from("%");
    for &byte in modifiers.iter().filter(|byte| !byte.is_ascii_alphabetic()) {
        match byte {
            b'*' => match arguments.take(4)? as i32 {
                ..0 if rebuilt.ends_with('.') => rebuilt.truncate(rebuilt.len() - 1),
                number => rebuilt += &number.to_string(),
            },
            _ => rebuilt.push(byte.into()),
        }
    }
    let wide = modifiers.iter().any(|byte| b"lzjt".contains(byte));
    let text;
    let argument = match conversion {
        b'%' => return Ok(b"%".to_vec()),
        b'c' => Argument::Integer(arguments.take(4)?),
        b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
            let shorts = modifiers.iter().filter(|&&byte| byte == b'h').count().min(2);
            rebuilt += if wide { "ll" } else { &"hh"[..shorts] };
            Argument::Integer(arguments.take(if wide { 8 } else { 4 })?)
        }
        b'p' => Argument::Integer(arguments.take(8)?),
        b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'a' | b'A' => Argument::Real(f64::from_bits(arguments.take(8)?)),
        b's' => {
            let precision = rebuilt.split_once('.').map_or(u64::MAX, |(_, digits)| digits.parse().unwrap_or(0));
            text = match arguments.take(8)? {
                0 => c"(null)".to_owned(),
                address => string_prefix(address, precision)?,
            };
            Argument::Text(&text)
        }
        _ => return Ok(directive.to_vec()),
    };
    rebuilt.push(conversion.into());
    Ok(format_one(&CString::new(rebuilt).expect("the format has no NUL"), &argument))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Kind;
    use crate::machine::memory::Origin;

    fn on_device(bytes: &[u8]) -> u64 {
        let address = lock().memory.borrow_mut().allocate(bytes.len() as u64, Origin::Heap).expect("room");
        raw::write(address, bytes).expect("the new allocation");
        address
    }

    fn int(value: i32) -> Vec<u8> {
        value.to_le_bytes().into()
    }

    fn long(value: u64) -> Vec<u8> {
        value.to_le_bytes().into()
    }

    /// Packs each argument at its own alignment, as a caller does.
    fn print(text: &str, arguments: &[Vec<u8>]) -> Result<(String, u64), Kind> {
        let mut packed = Vec::new();
        for argument in arguments {
            packed.resize(packed.len().next_multiple_of(argument.len()), 0xee);
            packed.extend(argument);
        }
        let text = on_device(CString::new(text).unwrap().as_bytes_with_nul());
        let (bytes, taken) = format(text, on_device(&packed)).map_err(|stop| stop.kind)?;
        Ok((String::from_utf8(bytes).unwrap(), taken))
    }

    #[test]
    fn arguments_are_read_at_their_own_alignment() {
        let arguments = [int(-7), long(1 << 40), int(65), long(2.5f64.to_bits())];
        assert_eq!(print("%d %ld %c %.2f", &arguments), Ok(("-7 1099511627776 A 2.50".into(), 4)));
    }

    #[test]
    fn length_modifiers_cut_the_value() {
        assert_eq!(print("%hhd %hx %zu", &[int(0x1ff), int(0x12345), long(3)]), Ok(("-1 2345 3".into(), 3)));
    }

    #[test]
    fn a_star_takes_an_argument() {
        assert_eq!(print("[%*d]", &[int(-4), int(7)]), Ok(("[7   ]".into(), 2)));
        assert_eq!(print("%.*f", &[int(-1), long(0.5f64.to_bits())]), Ok(("0.500000".into(), 2)));
    }

    #[test]
    fn a_precision_limits_how_much_of_a_string_is_read() {
        let unterminated = [long(on_device(b"abc"))];
        assert_eq!(print("%.3s", &unterminated), Ok(("abc".into(), 1)));
        assert_eq!(print("%s", &unterminated), Err(Kind::OutOfBounds));
        assert_eq!(print("%s", &[long(0)]), Ok(("(null)".into(), 1)));
    }

    #[test]
    fn unknown_and_unfinished_directives_are_copied() {
        assert_eq!(print("100%% %n %1$d %-", &[]), Ok(("100% %n %1$d %-".into(), 0)));
    }

    #[test]
    fn a_missing_argument_is_a_fault() {
        assert_eq!(print("%d %d", &[int(1)]), Err(Kind::OutOfBounds));
    }

    #[test]
    fn a_null_format_gives_minus_one() {
        assert_eq!(format(0, 0).ok(), Some((Vec::new(), u64::MAX)));
    }
}
