//! Compiles the plugin's C++ parts, and makes Rust tables of what it must agree on with them and with LLVM.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn output(command: &mut Command) -> Result<String, String> {
    // The command's own debug form would list the whole environment.
    let line = format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
    let result = command.output().map_err(|error| format!("cannot run {line}: {error}"))?;
    if !result.status.success() {
        return Err(format!("{line} failed:\n{}", String::from_utf8_lossy(&result.stderr)));
    }
    Ok(String::from_utf8_lossy(&result.stdout).trim().to_owned())
}

fn sources(folder: &str) -> Result<Vec<PathBuf>, String> {
    println!("cargo:rerun-if-changed={folder}");
    let entries = fs::read_dir(folder).map_err(|error| format!("cannot read {folder}: {error}"))?;
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "cpp"));
    files.sort();
    Ok(files)
}

/// The LLVM installation that the `warpfold-llvm` crate chose, and where the results go.
struct Build {
    headers: PathBuf,
    tools: PathBuf,
    cxx: cc::Build,
    out: PathBuf,
}

impl Build {
    fn new() -> Result<Self, String> {
        let variable = |name: &str| env::var_os(name).ok_or(format!("{name} is not set"));
        let llvm_config = variable("DEP_WARPFOLD_LLVM_CONFIG")?;
        let ask = |option: &str| output(Command::new(&llvm_config).arg(option));
        let headers = PathBuf::from(ask("--includedir")?);
        let mut cxx = cc::Build::new();
        cxx.cpp(true).opt_level(1).debug(false);
        cxx.flag("-isystem").flag(&headers).flag("-fvisibility=hidden").flag("-fno-rtti");
        for flag in ask("--cxxflags")?.split_whitespace() {
            if flag.starts_with("-D") || flag.starts_with("-std") {
                cxx.flag(flag);
            }
        }
        Ok(Self { headers, tools: ask("--bindir")?.into(), cxx, out: variable("OUT_DIR")?.into() })
    }

    fn clang(&self) -> Command {
        Command::new(self.tools.join("clang"))
    }

    /// Compiles the files of a folder that have changed, since LLVM's and clang's headers are slow to compile.
    fn objects(&self, folder: &str) -> Result<Vec<PathBuf>, String> {
        let modified = |path: PathBuf| fs::metadata(path).and_then(|data| data.modified()).ok();
        let inputs = [folder, "contract"].into_iter().flat_map(fs::read_dir).flatten().flatten();
        let others = ["build.rs".into(), self.headers.join("llvm/Config/llvm-config.h")];
        let newest = inputs.map(|entry| entry.path()).chain(others).map(modified).max().flatten();
        let mut objects = Vec::new();
        for source in sources(folder)? {
            let object = self.out.join(source.with_extension("o").file_name().unwrap_or_default());
            if modified(object.clone()) < newest {
                let mut compiler = self.cxx.try_get_compiler().map_err(|error| error.to_string())?.to_command();
                output(compiler.arg("-c").arg(&source).arg("-o").arg(&object))?;
            }
            objects.push(object);
        }
        Ok(objects)
    }

    fn bridge(&self) -> Result<(), String> {
        let objects = self.objects("bridge")?;
        self.cxx.clone().objects(objects).try_compile("warpfold_bridge").map_err(|error| error.to_string())
    }

    /// The front end's references to clang are weak, so that opt can load the plugin.
    fn frontend(&self) -> Result<(), String> {
        let header = self.headers.join("clang/Frontend/FrontendPluginRegistry.h");
        if !header.exists() {
            return Err(format!("{} is missing: install clang's headers (libclang-N-dev)", header.display()));
        }
        for strong in self.objects("frontend")? {
            let weak = strong.with_extension("weak.o");
            let weaken = ["--wildcard", "--weaken-symbol=*5clang*"];
            output(Command::new(self.tools.join("llvm-objcopy")).args(weaken).arg(strong).arg(&weak))?;
            println!("cargo:rustc-link-arg-cdylib={}", weak.display());
        }
        Ok(())
    }

    fn device_bitcode(&self) -> Result<(), String> {
        // Loops stay rolled until the site's constants are known, but carry no mark that would forbid unrolling then.
        let flags = "--target=nvptx64-nvidia-cuda -march=sm_70 -Xclang -target-feature -Xclang +ptx63 -nogpulib \
                     -std=c++17 -O2 -mllvm -unroll-threshold=0 -fno-vectorize -fno-slp-vectorize \
                     -fno-optimize-sibling-calls -fno-exceptions -fno-rtti -fno-ident \
                     -fno-strict-aliasing -fconvergent-functions -Wall -Wno-unknown-cuda-version -emit-llvm -c";
        for source in sources("device")? {
            let bitcode = self.out.join(source.with_extension("bc").file_name().unwrap_or_default());
            output(self.clang().args(flags.split_whitespace()).arg(source).arg("-o").arg(bitcode))?;
        }
        Ok(())
    }

    fn host_bitcode(&self) -> Result<(), String> {
        let triple = env::var("TARGET").map_err(|error| format!("TARGET: {error}"))?;
        println!("cargo:rustc-env=WARPFOLD_HOST_TRIPLE={triple}");
        let flags = "-std=c++17 -O2 -fPIC -fno-unroll-loops -fno-vectorize -fno-slp-vectorize -fno-exceptions \
                     -fno-strict-aliasing -Wall -emit-llvm -c";
        for source in sources("host")? {
            let name = source.file_stem().unwrap_or_default().to_string_lossy();
            let mut clang = self.clang();
            clang.arg(format!("--target={triple}")).args(flags.split_whitespace());
            output(clang.arg(&source).arg("-o").arg(self.out.join(format!("host-{name}.bc"))))?;
        }
        Ok(())
    }

    /// Turns a file of macro calls into Rust, with the C preprocessor.
    fn table(&self, source: &Path, definition: &str, name: &str) -> Result<(), String> {
        let rows = output(self.clang().args(["-E", "-P", "-xc", "-D", definition]).arg(source))?;
        let text = if name.ends_with("_list.rs") { format!("&[{rows}]") } else { rows };
        fs::write(self.out.join(name), text).map_err(|error| format!("cannot write {name}: {error}"))
    }
}

fn build() -> Result<(), String> {
    println!("cargo:rerun-if-changed=contract");
    let build = Build::new()?;
    build.table(
        Path::new("contract/constants.def"),
        "AGREED(T,NAME,VALUE)=pub const NAME: T = VALUE;",
        "contract.rs",
    )?;
    let kinds = build.headers.join("llvm/Frontend/OpenMP/OMPKinds.def");
    build.table(&kinds, "OMP_RTL(ID,NAME,VARIADIC,RESULT,...)=(NAME, #__VA_ARGS__),", "runtime_list.rs")?;
    build.bridge()?;
    build.frontend()?;
    build.device_bitcode()?;
    build.host_bitcode()
}

fn main() {
    if let Err(message) = build() {
        eprintln!("error: {message}");
        std::process::exit(1);
    }
}
