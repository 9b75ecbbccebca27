//! Runs the built `warpfold-check` in a folder of its own, and checks that it leaves no temporary file.
//!
//! These tests need the plugin and the emulator beside the program: run `make` first.
#![allow(dead_code)] // Each test file uses its own part of this.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const CHECKER: &str = env!("CARGO_BIN_EXE_warpfold-check");

pub fn in_repository(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A C program that runs `device` in a target region with `x` mapped, and then `host`.
pub fn program(device: &str, host: &str) -> String {
    format!(
        "#include <omp.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n\
         int main(int argc, char **argv) {{\n  double x = 1;\n#pragma omp target map(x)\n  {{ {device} }}\n  {host}\n}}\n"
    )
}

pub struct Sandbox(TempDir);

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::Builder::new().prefix("résumé $(a b) ").tempdir().unwrap());
        std::fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).env("TMPDIR", self.path("tmp"));
        command
    }

    pub fn run(&self, command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        self.assert_tidy();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn assert_tidy(&self) {
        let left: Vec<_> = self.path("tmp").read_dir().unwrap().collect();
        assert!(left.is_empty(), "left behind: {left:?}");
    }

    pub fn check(&self, arguments: &[&str]) -> Ran {
        self.run(self.command(CHECKER).args(arguments))
    }

    /// Runs `mode` on the emulator.
    pub fn emulate(&self, mode: &str, arguments: &[&str]) -> Ran {
        self.check(&[&[mode, "--device=cpu"], arguments].concat())
    }

    /// Runs `mode` on the emulator, with `input` piped in. The pipe stays open, as a CI job's may.
    pub fn emulate_with(&self, input: &str, mode: &str, arguments: &[&str]) -> Ran {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(input.as_bytes()).unwrap();
        self.run(self.command(CHECKER).args([mode, "--device=cpu"]).args(arguments).stdin(reader))
    }

    /// Runs the command that a failed check gave for repeating it.
    pub fn repeat(&self, failed: &Ran) -> Ran {
        let line = failed.stdout.lines().find_map(|line| line.trim().strip_prefix("repeat ")).unwrap();
        self.run(self.command("sh").args(["-c", line]))
    }
}

impl Ran {
    #[track_caller]
    pub fn expect(&self, status: i32, phrases: &[&str]) -> &Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.status, Some(status), "{all}");
        for phrase in phrases {
            assert!(all.contains(phrase), "no '{phrase}' in:\n{all}");
        }
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
