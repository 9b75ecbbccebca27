//! Reading bounded files, and shortening text for messages.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The bytes of a regular file of at most `limit` MiB, less a UTF-8 byte-order mark.
pub fn read_bounded(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let unreadable = || format!("cannot read '{}'", path.display());
    // Opening a pipe would block.
    ensure!(path.metadata().with_context(unreadable)?.is_file(), "'{}' is not a file", path.display());
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take((limit << 20) + 1).read_to_end(&mut bytes)).with_context(unreadable)?;
    ensure!(bytes.len() as u64 <= limit << 20, "'{}' is larger than the limit of {limit} MiB", path.display());
    ensure!(
        !bytes.starts_with(b"\xff\xfe") && !bytes.starts_with(b"\xfe\xff"),
        "'{}' is UTF-16; save it as UTF-8",
        path.display()
    );
    if bytes.starts_with(b"\xef\xbb\xbf") {
        bytes.drain(..3);
    }
    Ok(bytes)
}

/// A line cut to a length that fits a message.
pub fn clip(line: &str) -> String {
    match line.char_indices().nth(300) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line.to_owned(),
    }
}

/// The last `count` lines that are not blank.
pub fn tail(text: &str, count: usize) -> Vec<String> {
    let mut lines: Vec<_> = text.lines().rev().filter(|line| !line.trim().is_empty()).take(count).map(clip).collect();
    lines.reverse();
    lines
}
