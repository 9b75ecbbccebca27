//! Reads clang's response files.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// The arguments with each `@FILE` replaced by its words. One that cannot be read stays, for clang to report.
pub fn expand(arguments: &[OsString], directory: &Path) -> Vec<OsString> {
    expand_within(arguments, directory, &[])
}

fn expand_within(arguments: &[OsString], directory: &Path, open: &[PathBuf]) -> Vec<OsString> {
    let words_of = |argument: &OsString| {
        let file = directory.join(OsStr::from_bytes(argument.as_bytes().strip_prefix(b"@")?)).canonicalize().ok()?;
        // Reading a pipe would leave nothing in it for clang.
        let text = (file.is_file() && !open.contains(&file)).then(|| fs::read(&file).ok())??;
        Some(expand_within(&split(&text), directory, &[open, &[file]].concat()))
    };
    arguments.iter().flat_map(|argument| words_of(argument).unwrap_or_else(|| vec![argument.clone()])).collect()
}

fn split(text: &[u8]) -> Vec<OsString> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let text: Vec<_> = text.iter().map(|&byte| if byte == b'\r' { b' ' } else { byte }).collect();
    // Clang, unlike a shell, lets the end of the file close a quote.
    let words = ["", "'", "\""].iter().find_map(|close| shlex::bytes::split(&[&text, close.as_bytes()].concat()));
    words.unwrap_or_default().into_iter().map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_nested_files_and_stops_at_a_cycle() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("outer"), "\u{feff}-c\r\n\"a b.c\" @inner @absent\r\n").unwrap();
        fs::write(folder.path().join("inner"), "@outer '-DOPEN").unwrap();
        let words = expand(&["@outer".into(), "-g".into()], folder.path());
        assert_eq!(words, ["-c", "a b.c", "@outer", "-DOPEN", "@absent", "-g"]);
    }
}
