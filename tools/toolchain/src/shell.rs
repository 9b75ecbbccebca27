//! Writes arguments so that a POSIX shell, CMake and clang's response files all read them back unchanged.

use std::ffi::OsStr;

/// Quotes only where needed, so that `$(warpfold flags)` works with ordinary paths.
pub fn join(words: &[impl AsRef<OsStr>]) -> Vec<u8> {
    let mut line = Vec::new();
    for (position, word) in words.iter().enumerate() {
        let word = word.as_ref().as_encoded_bytes();
        if position > 0 {
            line.push(b' ');
        }
        if is_plain(word) && !(position == 0 && may_be_assignment(word)) {
            line.extend(word);
        } else {
            line.extend(quote(word));
        }
    }
    line
}

/// The same as text, for a message.
pub fn display_line(words: &[impl AsRef<OsStr>]) -> String {
    String::from_utf8_lossy(&join(words)).into_owned()
}

/// One word, for a message.
pub fn display(word: impl AsRef<OsStr>) -> String {
    display_line(&[word])
}

fn is_plain(word: &[u8]) -> bool {
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_=+/.,:@%".contains(byte) || !byte.is_ascii();
    !word.is_empty() && word.iter().all(plain)
}

/// A shell takes `a=b/program` at the start of a command for an assignment.
fn may_be_assignment(word: &[u8]) -> bool {
    word.contains(&b'=') && (word[0].is_ascii_alphabetic() || word[0] == b'_')
}

fn quote(word: &[u8]) -> Vec<u8> {
    let mut quoted = vec![b'\''];
    for &byte in word {
        match byte {
            // A response file reads a backslash as an escape even inside single quotes.
            b'\'' | b'\\' => quoted.extend([b'\'', b'\\', byte, b'\'']),
            _ => quoted.push(byte),
        }
    }
    quoted.push(b'\'');
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::ffi::OsStrExt;
    use std::process::Command;

    #[test]
    fn ordinary_flags_stay_bare() {
        assert_eq!(join(&["-fpass-plugin=/opt/lib/x-19.so", "-O3"]), b"-fpass-plugin=/opt/lib/x-19.so -O3");
    }

    #[test]
    fn a_program_is_not_taken_for_an_assignment() {
        assert_eq!(display_line(&["a=b/check", "--arg", "n=3"]), "'a=b/check' --arg n=3");
    }

    #[test]
    fn a_shell_reads_back_every_word() {
        let words = ["a b", "it's", "back\\slash", "$HOME `x` *", "", "caf\u{e9}"];
        let script = [b"printf '%s|' ".as_slice(), &join(&words)].concat();
        let output = Command::new("sh").arg("-c").arg(OsStr::from_bytes(&script)).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), words.join("|") + "|");
    }
}
