//! Explains one file: compiles it with the plugin's front-end part and without, then runs the passes.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, bail, ensure};
use warpfold_toolchain::{Compiler, Cuda, Language, Layout, OpenMp, flags};

use super::arguments::Arguments;
use super::inputs::Unit;
use super::sites::{self, Risk, Site};
use super::{Args, front_end, passes};
use crate::invocation::{self, Invocation};
use crate::response;

/// Clang's header `complex` defines these for the device, used or not.
const ALWAYS_DEFINED: [&str; 4] = ["@__muldc3(", "@__mulsc3(", "@__divdc3(", "@__divsc3("];

pub struct Findings {
    pub llvm: String,
    /// None if the file has no device code.
    pub sites: Option<Vec<Site>>,
}

impl Findings {
    pub fn affected(&self) -> bool {
        self.sites.iter().flatten().any(|site| site.risk == Risk::High)
    }
}

pub fn analyse(args: &Args, unit: &Unit) -> anyhow::Result<Findings> {
    let (own_compiler, own_flags) = unit.command.as_deref().map(|words| split(words, &unit.directory)).unzip();
    let compiler = match own_compiler.flatten().filter(|_| args.compiler.is_none()) {
        Some(compiler) => compiler,
        None => crate::compiler(args.compiler.as_ref())?,
    };
    let mut words = own_flags.unwrap_or_default();
    words.extend(response::expand(&args.compiler_flags, Path::new(".")));
    let arguments = Arguments::read(&words, &unit.directory, &unit.file);
    let is_plain =
        arguments.language != Some(Language::Cuda) && !(arguments.language.is_some() && arguments.has_openmp);
    if unit.command.is_some() && is_plain {
        return Ok(Findings { llvm: compiler.version, sites: None });
    }

    let scratch = tempfile::tempdir()?;
    let plugin = Layout::current()?.plugin(compiler.major)?;
    let job = Job { unit, compiler: &compiler, plugin: &plugin, scratch: &std::path::absolute(scratch.path())? };
    let mut found = match (arguments.language, unit.file.extension().and_then(|ending| ending.to_str())) {
        (_, Some("ll" | "bc")) => {
            ensure!(args.compiler_flags.is_empty(), "compiler flags do not apply to IR");
            job.explain_ir()?
        }
        (Some(language), _) => {
            let mut flags = device_flags(&compiler, language, &args.arch.or(arguments.arch))?;
            flags.extend(arguments.kept);
            job.explain_source(language, &flags)?
        }
        _ => bail!("cannot tell what '{}' holds: expected .c, .cpp, .cc, .cxx, .cu, .ll or .bc", unit.name()),
    };
    if let Some(found) = &mut found {
        for site in found.iter_mut() {
            site.file = site.file.as_ref().map(|file| unit.show(file.as_ref()));
        }
        sites::merge(found);
    }
    Ok(Findings { llvm: compiler.version, sites: found })
}

/// A project's clang without its wrappers, which may add the plugin, and the arguments after the compiler.
fn split(command: &[OsString], directory: &Path) -> (Option<Compiler>, Vec<OsString>) {
    let mut command = command.to_vec();
    if command[0].as_encoded_bytes().contains(&b'/') {
        command[0] = directory.join(&command[0]).into();
    }
    let (compiler, arguments) = match Invocation::find(&command) {
        Some(found) => (Compiler::probe(found.compiler.path).ok(), found.arguments),
        None => (None, command[invocation::program_positions(&command).next().unwrap_or(0) + 1..].to_vec()),
    };
    (compiler, response::expand(&arguments, directory))
}

/// These precede the user's flags, which may override them.
fn device_flags(compiler: &Compiler, language: Language, arch: &str) -> anyhow::Result<Vec<OsString>> {
    let mut all = ["-O2", "-gline-tables-only", "-w"].map(OsString::from).to_vec();
    if language == Language::Cuda {
        all.extend(flags::cuda_compile(&Cuda::find()?, arch));
        return Ok(all);
    }
    // Reading the code takes neither the device runtime nor CUDA, which clang only asks for its PTX version.
    let without_cuda = |_| vec![format!("--offload-arch={arch}").into(), "--cuda-feature=+ptx78".into()];
    all.extend(["-fopenmp", "-nogpulib"].map(OsString::from));
    all.extend(Cuda::find().map_or_else(without_cuda, |cuda| flags::cuda_compile(&cuda, arch)));
    all.extend(OpenMp::headers(compiler).into_iter().flat_map(|headers| ["-idirafter".into(), headers.into()]));
    Ok(all)
}

/// IR as text, or clang's diagnostics.
type Compiled = Result<String, String>;

struct Job<'a> {
    unit: &'a Unit,
    compiler: &'a Compiler,
    plugin: &'a Path,
    scratch: &'a Path,
}

impl Job<'_> {
    fn explain_ir(&self) -> anyhow::Result<Option<Vec<Site>>> {
        let file = &self.unit.file;
        let bytes = fs::read(file).with_context(|| format!("cannot read '{}'", file.display()))?;
        let module = self.scratch.join("input.ll");
        // LLVM's parser refuses the byte order mark that some editors add.
        let input = match bytes.strip_prefix("\u{feff}".as_bytes()) {
            Some(text) => fs::write(&module, text).map(|()| module.clone())?,
            None => as_operand(file),
        };
        passes::disassemble(self.compiler, &input, &module).with_context(|| self.cannot_process())?;
        let ir = String::from_utf8_lossy(&fs::read(module)?).into_owned();
        defines_functions(&ir).then(|| self.run_passes(passes::DEVICE_PIPELINE, &ir)).transpose()
    }

    fn explain_source(&self, language: Language, flags: &[OsString]) -> anyhow::Result<Option<Vec<Site>>> {
        let compile = |side: &str, with_plugin: bool| self.compile(language, flags, side, with_plugin);
        let device = match compile("--offload-device-only", true)? {
            Ok(ir) if !defines_functions(&ir) => return Ok(None),
            Ok(ir) => ir,
            Err(diagnostics) => {
                let mut found = self.refusals(&diagnostics)?;
                // Clang's own code still shows the file's other sites. Its errors may be for want of the front end.
                if let Ok(stock) = compile("--offload-device-only", false)? {
                    let others = self.run_passes(passes::DEVICE_PIPELINE, &stock).unwrap_or_default();
                    found.extend(others.into_iter().filter(|site| !site.message.contains("-fplugin")));
                }
                return Ok(Some(found));
            }
        };
        let mut found = self.run_passes(passes::DEVICE_PIPELINE, &device)?;
        if language == Language::Cuda {
            return Ok(Some(found));
        }
        match compile("--offload-device-only", false)? {
            Ok(stock) => found.extend(front_end::changed_sites(&stock, &device)),
            Err(diagnostics) => found.extend(sites::stock_failures(&diagnostics, &self.unit.file.to_string_lossy())),
        }
        // Some faults are in the host's half of a target construct.
        if let Ok(host) = compile("--offload-host-only", true)? {
            found.extend(self.run_passes(passes::HOST_PIPELINE, &host)?.into_iter().filter(Site::is_about_a_fault));
            if let Ok(stock) = compile("--offload-host-only", false)? {
                found.extend(front_end::changed_sites(&stock, &host));
            }
        }
        Ok(Some(found))
    }

    /// Gives the IR as the passes see it in a real build: before any optimisation.
    fn compile(
        &self,
        language: Language,
        flags: &[OsString],
        side: &str,
        with_plugin: bool,
    ) -> anyhow::Result<Compiled> {
        let mut compiler = self.compiler.clone();
        compiler.path = std::path::absolute(compiler.path)?;
        let mut command = compiler.command(language);
        if with_plugin {
            command.args(flags::plugin_with_options(self.plugin));
        }
        command.args(flags).args([side, "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-S", "-o", "-"]);
        // With any real folder here, clang would cut what a path shares with it.
        command.args(["-fdebug-compilation-dir=.", "-fno-crash-diagnostics", "-fno-color-diagnostics"]);
        command
            .args(["-ferror-limit=0", "-fno-caret-diagnostics", "-fno-discard-value-names"])
            .arg(as_operand(&self.unit.file));
        let directory = Path::new(".").join(&self.unit.directory);
        let output = command.current_dir(&directory).stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("cannot run clang in '{}'", self.unit.show(&directory)))?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
    }

    fn refusals(&self, diagnostics: &str) -> anyhow::Result<Vec<Site>> {
        let remedy = if self.unit.command.is_some() { "" } else { "; give the flags it needs after --" };
        let problem = || format!("'{}' does not compile{remedy}\n{}", self.unit.name(), diagnostics.trim_end());
        sites::refusals(diagnostics).with_context(problem)
    }

    fn run_passes(&self, pipeline: &str, ir: &str) -> anyhow::Result<Vec<Site>> {
        let module = self.scratch.join("module.ll");
        fs::write(&module, ir)?;
        passes::run(self.compiler, self.plugin, pipeline, &module).with_context(|| self.cannot_process())
    }

    fn cannot_process(&self) -> String {
        format!("LLVM {} cannot process '{}'", self.compiler.major, self.unit.name())
    }
}

/// Whether this is a GPU's IR, with code of the program's in it.
fn defines_functions(ir: &str) -> bool {
    let is_for_host =
        |line: &str| line.starts_with("target triple") && !line.contains("nvptx") && !line.contains("amdgcn");
    let is_function =
        |line: &str| line.starts_with("define ") && !ALWAYS_DEFINED.iter().any(|name| line.contains(name));
    !ir.lines().any(is_for_host) && ir.lines().any(is_function)
}

/// Keeps a file name that starts with `-` or `@` from being read as an option.
fn as_operand(file: &Path) -> PathBuf {
    let special = matches!(file.as_os_str().as_encoded_bytes().first(), Some(b'-' | b'@'));
    if special { Path::new(".").join(file) } else { file.to_owned() }
}
