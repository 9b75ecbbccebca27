//! Changes a compile or a link so that the program runs on the CPU emulator.

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, ensure};
use warpfold_toolchain::{DEFAULT_LLVM, Layout, flags};

use crate::invocation::Invocation;

/// `expanded` is the invocation's arguments with the response files read.
pub fn add(invocation: &mut Invocation, expanded: &[OsString]) -> anyhow::Result<()> {
    let major = invocation.compiler.major;
    ensure!(major == DEFAULT_LLVM, "the emulator needs clang {DEFAULT_LLVM}, not {major}");
    let emulator = Layout::current()?.emulator()?;

    // The emulator records the final device code, so its pass comes after any other.
    let mut last = flags::plugin(&emulator);
    // It cannot read the record from a compressed fatbin.
    last.extend(["-Xcuda-fatbinary", "--compress=false"].map(OsString::from));
    if !asks_for_lines(expanded) {
        last.extend(flags::DEVICE_LINES.map(OsString::from));
    }
    if !expanded.iter().any(|word| ["-c", "-S", "-E"].iter().any(|stop| word == stop)) {
        if links_device_code(invocation)? {
            last.extend(flags::device_link_plugin(&emulator));
        }
        if expanded.iter().any(is_cuda_runtime) {
            // The linker takes each function from the first library that has it, and a response file may name NVIDIA's.
            invocation.arguments.retain(|word| !is_cuda_runtime(word));
            let mut first = ["-Wl,--push-state,--no-as-needed", "-Xlinker"].map(OsString::from).to_vec();
            first.extend([emulator.into(), "-Wl,--pop-state".into()]);
            invocation.arguments.splice(..0, super::quiet(first));
        }
    }
    let end = invocation.arguments.iter().position(|word| word == "--").unwrap_or(invocation.arguments.len());
    invocation.arguments.splice(end..end, super::quiet(last));
    Ok(())
}

/// Whether the last flag that sets the level of debug information gives at least line tables.
fn asks_for_lines(arguments: &[OsString]) -> bool {
    let gives_lines = |word: &OsString| match word.to_str()?.strip_prefix("-g")? {
        "0" | "gdb0" | "line-directives-only" => Some(false),
        "" | "1" | "2" | "3" | "gdb" | "gdb1" | "gdb2" | "gdb3" | "lldb" | "full" | "line-tables-only" => Some(true),
        level => level.starts_with("dwarf-").then_some(true),
    };
    arguments.iter().rev().find_map(gives_lines).unwrap_or(false)
}

/// Only clang's offload linker takes the emulator's flag; the system's linker stops at it. Clang knows which will run.
fn links_device_code(invocation: &Invocation) -> anyhow::Result<bool> {
    let mut plan = invocation.command();
    let plan =
        plan.arg("-###").args(&invocation.arguments).stdin(Stdio::null()).output().context("cannot run clang")?;
    Ok(String::from_utf8_lossy(&plan.stderr).contains("clang-linker-wrapper"))
}

fn is_cuda_runtime(word: &OsString) -> bool {
    let name = Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or_default();
    matches!(name, "-lcudart" | "-lcudart_static" | "libcudart_static.a") || name.starts_with("libcudart.so")
}
