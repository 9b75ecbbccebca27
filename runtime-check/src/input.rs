//! Gives every run of a program the same standard input.

use std::fs::File;
use std::io::{self, IsTerminal, PipeWriter, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustix::event::{PollFd, PollFlags, poll};

pub enum Input {
    Empty,
    File(PathBuf),
    /// This process's own input, with what has been read of it so far.
    Piped(Arc<File>),
}

impl Input {
    /// `file`, or else this process's input unless that is a terminal.
    pub fn open(file: Option<&Path>) -> Result<Self> {
        if let Some(file) = file {
            let metadata = file.metadata().with_context(|| format!("cannot read '{}'", file.display()))?;
            ensure!(metadata.is_file(), "--stdin: '{}' is not a file; pipe it in instead", file.display());
            return Ok(Self::File(file.to_owned()));
        }
        if io::stdin().is_terminal() {
            return Ok(Self::Empty);
        }
        Ok(Self::Piped(Arc::new(tempfile::tempfile().context("cannot make a temporary file; set TMPDIR")?)))
    }

    /// The input from its start.
    pub fn replay(&self) -> Result<Stdio> {
        Ok(match self {
            Self::Empty => Stdio::null(),
            Self::File(file) => File::open(file).with_context(|| format!("cannot read '{}'", file.display()))?.into(),
            Self::Piped(record) => {
                // Not read ahead to its end: a CI job's input may stay open for ever, and `yes` never ends.
                let ((reader, writer), record) = (io::pipe()?, record.clone());
                std::thread::spawn(move || {
                    if let Some(error) = feed(&record, writer).err().filter(|e| e.kind() != io::ErrorKind::BrokenPipe) {
                        eprintln!("warpfold-check: cannot pass standard input on: {error}");
                    }
                });
                reader.into()
            }
        })
    }

    pub fn was_piped(&self) -> bool {
        matches!(self, Self::Piped(record) if record.metadata().is_ok_and(|metadata| metadata.len() > 0))
    }
}

fn feed(record: &File, mut program: PipeWriter) -> io::Result<()> {
    let (mut chunk, mut position) = (vec![0; 1 << 16], 0);
    loop {
        let mut length = record.read_at(&mut chunk, position)?;
        if length == 0 {
            let mut source = io::stdin().lock();
            // Another run may have read on while this one waited for the lock.
            if record.metadata()?.len() > position {
                continue;
            }
            // Waiting for input alone would keep this thread and its pipe long after the program has gone.
            let mut ends = [PollFd::new(&source, PollFlags::IN), PollFd::new(&program, PollFlags::empty())];
            rustix::io::retry_on_intr(|| poll(&mut ends, None))?;
            if !ends[1].revents().is_empty() {
                return Ok(());
            }
            length = source.read(&mut chunk)?;
            record.write_all_at(&chunk[..length], position)?;
        }
        if length == 0 {
            return Ok(());
        }
        program.write_all(&chunk[..length])?;
        position += length as u64;
    }
}
