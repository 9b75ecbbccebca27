//! `warpfold explain`: runs the passes on one file's device code and lists their remarks.

mod sites;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};

use anyhow::{Context, bail, ensure};
use warpfold_toolchain::{Compiler, Cuda, Language, Layout, OpenMp, flags};

use crate::gpu::Arch;
use sites::{Site, Stock};

/// Raised when a field of the JSON report is removed or changes its meaning.
const JSON_VERSION: u32 = 1;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
}

#[derive(clap::Args)]
pub struct Args {
    /// C, C++ or CUDA source, or unoptimised device IR (.ll, .bc)
    file: PathBuf,
    /// The clang to use [default: $WARPFOLD_CLANG, else a supported clang++ on PATH]
    #[arg(long, value_hint = clap::ValueHint::CommandName)]
    compiler: Option<OsString>,
    #[command(flatten)]
    arch: Arch,
    /// How to print the report
    #[arg(long, default_value = "table")]
    format: Format,
    /// Exit with 1 if stock clang is at risk of getting a site wrong
    #[arg(long)]
    check: bool,
    /// What else the source needs to compile, such as -I, -D and -std
    #[arg(last = true)]
    compiler_flags: Vec<OsString>,
}

/// Writes the device's IR as the passes see it in a real build: before any optimisation.
fn compile(args: &Args, compiler: &Compiler, language: Language, bitcode: &Path) -> anyhow::Result<()> {
    let arch = args.arch.resolve();
    let mut command = compiler.command(language);
    if language == Language::Cuda {
        command.args(flags::cuda_compile(&Cuda::find()?, &arch));
    } else {
        // Reading the code takes neither the device runtime nor CUDA, which clang only asks for its PTX version.
        let without_cuda = |_| vec![format!("--offload-arch={arch}").into(), "--cuda-feature=+ptx78".into()];
        command.args(["-fopenmp", "-nogpulib"]);
        command.args(Cuda::find().map_or_else(without_cuda, |cuda| flags::cuda_compile(&cuda, &arch)));
        if let Some(headers) = OpenMp::headers(compiler) {
            command.arg("-idirafter").arg(headers);
        }
    }
    command.args(["-O2", "-gline-tables-only", "-w"]).args(&args.compiler_flags);
    command.args(["--offload-device-only", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-S", "-o"]).arg(bitcode);
    let status = command.arg(as_operand(&args.file)).stdin(Stdio::null()).status().context("cannot run clang")?;
    ensure!(status.success(), "'{}' does not compile; give the flags it needs after --", args.file.display());
    Ok(())
}

/// Keeps a file name that starts with `-` or `@` from being read as an option.
fn as_operand(file: &Path) -> PathBuf {
    let special = matches!(file.as_os_str().as_encoded_bytes().first(), Some(b'-' | b'@'));
    if special { Path::new(".").join(file) } else { file.to_owned() }
}

fn collect(args: &Args, compiler: &Compiler) -> anyhow::Result<Vec<Site>> {
    let name = args.file.display();
    let metadata = fs::metadata(&args.file).with_context(|| format!("cannot read '{name}'"))?;
    ensure!(!metadata.is_dir(), "'{name}' is a folder; name one file");
    let plugin = Layout::current()?.plugin(compiler.major)?;
    let scratch = tempfile::tempdir()?;
    let module = scratch.path().join("device.ll");
    let input = match (Language::of(&args.file), args.file.extension().and_then(|e| e.to_str())) {
        (Some(language), _) => compile(args, compiler, language, &module).map(|()| module)?,
        (None, Some("ll" | "bc")) => {
            ensure!(args.compiler_flags.is_empty(), "compiler flags do not apply to IR");
            let bytes = fs::read(&args.file).with_context(|| format!("cannot read '{name}'"))?;
            // LLVM's parser refuses the byte order mark that some editors add.
            match bytes.strip_prefix("\u{feff}".as_bytes()) {
                Some(text) => fs::write(&module, text).map(|()| module)?,
                None => as_operand(&args.file),
            }
        }
        _ => bail!("cannot tell what '{name}' holds: expected .c, .cpp, .cc, .cxx, .cu, .ll or .bc"),
    };

    let record = scratch.path().join("remarks.yaml");
    let mut output = run_passes(opt(compiler, &plugin, &record)?, &input)?;
    if sites::only_rejects_source(&String::from_utf8_lossy(&output.stderr)) {
        output = run_passes(clang_on_ir(compiler, &plugin, &record)?, &input)?;
    }
    let diagnostics = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success() || (output.status.code() == Some(1) && sites::only_rejects_source(&diagnostics)),
        "LLVM {} cannot process '{name}':\n{}",
        compiler.major,
        diagnostics.trim_end()
    );
    sites::parse(&String::from_utf8_lossy(&fs::read(record)?), &diagnostics)
}

/// Runs the whole pipeline, because virtual calls are decided after inlining.
fn opt(compiler: &Compiler, plugin: &Path, record: &Path) -> anyhow::Result<Command> {
    let mut opt = Command::new(compiler.tool("opt")?);
    opt.arg("-load-pass-plugin").arg(plugin).args(["-passes=default<O2>", "-disable-output"]);
    opt.args(["-pass-remarks-filter=^warpfold", "-pass-remarks-output"]).arg(record);
    Ok(opt)
}

/// The same for device code that the plugin rejects. opt exits at the first error and loses its record; clang goes on.
fn clang_on_ir(compiler: &Compiler, plugin: &Path, record: &Path) -> anyhow::Result<Command> {
    let mut load = OsString::from("-fpass-plugin=");
    load.push(plugin);
    let mut clang = Command::new(compiler.tool("clang")?);
    clang.args(["-cc1", "-triple", "nvptx64-nvidia-cuda", "-O2", "-emit-llvm-only"]).arg(load);
    clang.args(["-opt-record-passes", "^warpfold", "-opt-record-file"]).arg(record).args(["-x", "ir"]);
    Ok(clang)
}

fn run_passes(mut tool: Command, input: &Path) -> anyhow::Result<Output> {
    let output = tool.arg(input).stdin(Stdio::null()).output();
    output.with_context(|| format!("cannot run {}", tool.get_program().display()))
}

fn table(sites: &[Site]) -> String {
    if sites.is_empty() {
        return "No reduction, scan or virtual call found in device code.".into();
    }
    let mut rows = vec![["WHERE", "KIND", "STOCK CLANG", "PLUGIN", "REMARK", "WHY"].map(String::from)];
    rows.extend(sites.iter().map(|site| {
        let (kind, stock, outcome) = (site.kind.into(), site.stock.label().into(), site.outcome.into());
        [site.place(), kind, stock, outcome, site.remark.clone(), site.message.clone()]
    }));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = [0, 1, 2, 3, 4].map(width);
    let mut text = String::new();
    for row in &rows {
        text.extend(row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")));
        text.extend([&row[5], "\n"]);
    }
    let places: HashMap<_, _> = sites.iter().map(|site| (site.place(), site.stock)).collect();
    let at_risk = places.values().filter(|&&stock| stock == Stock::AtRisk).count();
    let all = places.len();
    text + &format!("\nStock clang risks a wrong result, a crash or a failed build at {at_risk} of {all} places.")
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let compiler = crate::compiler(args.compiler.as_ref())?;
    let sites = collect(args, &compiler)?;
    let affected = sites.iter().any(|site| site.stock == Stock::AtRisk);
    let report = match args.format {
        Format::Table => table(&sites),
        Format::Json => serde_json::to_string_pretty(&serde_json::json!({
            "version": JSON_VERSION,
            "file": args.file.to_string_lossy(),
            "llvm": compiler.version,
            "affected": affected,
            "sites": sites,
        }))?,
    };
    writeln!(io::stdout(), "{report}")?;
    Ok(ExitCode::from(u8::from(args.check && affected)))
}
