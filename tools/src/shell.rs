//! Writes arguments so that a POSIX shell, CMake and clang's response files all read them back unchanged.

use std::ffi::OsStr;

/// Quotes only where needed, so that `$(warpfold flags)` works with ordinary paths.
pub fn join(words: &[impl AsRef<OsStr>]) -> Vec<u8> {
    words.iter().map(|word| quote(word.as_ref().as_encoded_bytes())).collect::<Vec<_>>().join(&b' ')
}

/// One word, for a message.
pub fn display(word: impl AsRef<OsStr>) -> String {
    String::from_utf8_lossy(&join(&[word])).into_owned()
}

fn quote(word: &[u8]) -> Vec<u8> {
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_=+/.,:@%".contains(byte) || !byte.is_ascii();
    if !word.is_empty() && word.iter().all(plain) {
        return word.to_vec();
    }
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
    fn a_shell_reads_back_every_word() {
        let words = ["a b", "it's", "back\\slash", "$HOME `x` *", "", "caf\u{e9}"];
        let script = [b"printf '%s|' ".as_slice(), &join(&words)].concat();
        let output = Command::new("sh").arg("-c").arg(OsStr::from_bytes(&script)).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), words.join("|") + "|");
    }
}
