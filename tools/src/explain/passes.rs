//! Runs the plugin's passes on IR, and collects their remarks.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, ensure};
use warpfold_toolchain::{Compiler, flags};

use super::sites::{self, Site};

/// The whole pipeline, because virtual calls are decided after inlining.
pub const DEVICE_PIPELINE: &str = "default<O2>";
pub const HOST_PIPELINE: &str = "warpfold";

/// `module` is in a scratch folder.
pub fn run(compiler: &Compiler, plugin: &Path, pipeline: &str, module: &Path) -> anyhow::Result<Vec<Site>> {
    let record = module.with_extension("yaml");
    let mut output = run_on(opt(compiler, plugin, pipeline, &record)?, module)?;
    if pipeline == DEVICE_PIPELINE && sites::only_rejects_source(&String::from_utf8_lossy(&output.stderr)) {
        output = run_on(clang_on_ir(compiler, plugin, &record)?, module)?;
    }
    let diagnostics = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success() || (output.status.code() == Some(1) && sites::only_rejects_source(&diagnostics)),
        "{}",
        diagnostics.trim_end()
    );
    sites::parse(&String::from_utf8_lossy(&fs::read(record)?), &diagnostics)
}

/// Writes text or bitcode as text.
pub fn disassemble(compiler: &Compiler, input: &Path, module: &Path) -> anyhow::Result<()> {
    let mut opt = Command::new(compiler.tool("opt")?);
    opt.args(["-S", "-o"]).arg(module);
    let output = run_on(opt, input)?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(())
}

fn opt(compiler: &Compiler, plugin: &Path, pipeline: &str, record: &Path) -> anyhow::Result<Command> {
    let mut opt = Command::new(compiler.tool("opt")?);
    opt.arg("-load-pass-plugin").arg(plugin).args(["-passes", pipeline, "-disable-output"]);
    opt.args(["-pass-remarks-filter=^warpfold", "-pass-remarks-output"]).arg(record);
    Ok(opt)
}

/// The same for device code that the plugin rejects. opt exits at the first error and loses its record; clang goes on.
fn clang_on_ir(compiler: &Compiler, plugin: &Path, record: &Path) -> anyhow::Result<Command> {
    let mut clang = Command::new(compiler.tool("clang")?);
    clang.args(["-cc1", "-triple", "nvptx64-nvidia-cuda", "-O2", "-emit-llvm-only"]).args(flags::plugin(plugin));
    clang.args(["-opt-record-passes", "^warpfold", "-opt-record-file"]).arg(record).args(["-x", "ir"]);
    Ok(clang)
}

fn run_on(mut tool: Command, input: &Path) -> anyhow::Result<Output> {
    let output = tool.arg(input).stdin(Stdio::null()).output();
    output.with_context(|| format!("cannot run {}", tool.get_program().display()))
}
