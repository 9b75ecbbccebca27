//! Runs a child under a time limit and leaves nothing of it behind.

use std::fmt;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use tempfile::TempDir;

use crate::sys::unix;

pub(crate) const OUTPUT_LIMIT_MIB: u64 = 256;
const HEARTBEAT: Duration = Duration::from_secs(15);

static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Runs a program's whole `work`. A signal makes the work unwind, which ends its children and removes its files, and
/// then ends this process. Descendants that left their process group are ended too.
pub fn supervise<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize)?;
    }
    unix::adopt_orphans();
    let result = work();
    while let Some(child) = any_child() {
        unix::end_child(child);
    }
    if interrupted() {
        signal_hook::low_level::emulate_default_handler(SIGNAL.load(Ordering::Relaxed) as i32)?;
    }
    result
}

pub fn interrupted() -> bool {
    SIGNAL.load(Ordering::Relaxed) != 0
}

fn any_child() -> Option<i32> {
    let me = std::process::id().to_string();
    fs::read_dir("/proc").ok()?.flatten().find_map(|entry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let status = fs::read_to_string(entry.path().join("stat")).ok()?;
        (status.rsplit_once(") ")?.1.split(' ').nth(1)? == me).then_some(id)
    })
}

/// A private folder that goes away with its value.
pub fn scratch() -> Result<TempDir> {
    let parent = std::path::absolute(std::env::temp_dir())?;
    let folder = tempfile::Builder::new().prefix("warpfold-check-").tempdir_in(parent);
    folder.context("cannot make a temporary folder; set TMPDIR")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut(Duration),
    /// Stopped for writing too much.
    Flooded,
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exited(status) => write!(f, "exited with status {status}"),
            Self::Signalled(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => write!(f, "was ended by {name}"),
                None => write!(f, "was ended by signal {signal}"),
            },
            Self::TimedOut(limit) => write!(f, "did not end within {} s", limit.as_secs_f64()),
            Self::Flooded => write!(f, "wrote more than {OUTPUT_LIMIT_MIB} MiB of output"),
        }
    }
}

pub struct Finished {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `command` with no input and collects its output. `label` names it in progress lines.
pub fn capture(command: &mut Command, limit: Duration, label: &str) -> Result<Finished> {
    capture_with(command, Stdio::null(), limit, label)
}

/// As [`capture`], with `input` as standard input.
pub fn capture_with(command: &mut Command, input: Stdio, limit: Duration, label: &str) -> Result<Finished> {
    // Files, not pipes: a descendant that keeps a pipe open would hold up the reader.
    let files = [tempfile::tempfile()?, tempfile::tempfile()?];
    command.stdin(input).stdout(files[0].try_clone()?).stderr(files[1].try_clone()?);
    let end = wait(command, limit, Some(label), &files)?;
    let read = |mut file: &File| -> Result<String> {
        let mut bytes = Vec::new();
        if end != End::Flooded {
            file.rewind()?;
            file.take(OUTPUT_LIMIT_MIB << 20).read_to_end(&mut bytes)?;
        }
        Ok(escape_invalid(&bytes))
    };
    Ok(Finished { end, stdout: read(&files[0])?, stderr: read(&files[1])? })
}

/// Runs `command` on this process's own output, and on its input unless that is a terminal.
pub fn pass_through(command: &mut Command, limit: Duration) -> Result<End> {
    // Outside the foreground process group, reading the terminal would stop the child.
    if std::io::IsTerminal::is_terminal(&std::io::stdin()) {
        command.stdin(Stdio::null());
    }
    wait(command, limit, None, &[])
}

/// Text in which different bytes stay different, so that binary output compares too.
pub(crate) fn escape_invalid(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

fn wait(command: &mut Command, limit: Duration, label: Option<&str>, outputs: &[File]) -> Result<End> {
    let temporary = scratch()?;
    unix::confine(command.env("TMPDIR", temporary.path()));
    let mut child = command.spawn().with_context(|| format!("cannot run '{}'", command.get_program().display()))?;
    let (start, mut next_beat) = (Instant::now(), HEARTBEAT);
    let flooded = || outputs.iter().any(|file| file.metadata().is_ok_and(|meta| meta.len() > OUTPUT_LIMIT_MIB << 20));
    let end = loop {
        let (status, elapsed) = (child.try_wait()?, start.elapsed());
        if flooded() {
            break End::Flooded;
        }
        if let Some(status) = status {
            break status.code().map_or_else(|| End::Signalled(status.signal().unwrap_or(0)), End::Exited);
        }
        if elapsed > limit || interrupted() {
            break End::TimedOut(limit);
        }
        if let Some(label) = label.filter(|_| elapsed > next_beat) {
            eprintln!("still {label} ({} s)", elapsed.as_secs());
            next_beat += HEARTBEAT;
        }
        std::thread::sleep((elapsed / 8).clamp(Duration::from_millis(1), Duration::from_millis(20)));
    };
    unix::kill_group(child.id());
    child.kill()?;
    child.wait()?;
    if interrupted() {
        bail!("interrupted");
    }
    Ok(end)
}
