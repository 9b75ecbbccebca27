//! Compiles the C++ bridge, and each file of `device/` and `host/` to bitcode, for the LLVM that the features select.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each supported major release, with the suffix that llvm-sys gives its prefix variable.
const RELEASES: [(u32, u32); 6] = [(16, 160), (18, 181), (19, 191), (20, 201), (21, 211), (22, 221)];

fn output(command: &mut Command) -> Result<String, String> {
    let result = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !result.status.success() {
        return Err(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&result.stderr)));
    }
    Ok(String::from_utf8_lossy(&result.stdout).trim().to_owned())
}

fn find_llvm_config() -> Result<PathBuf, String> {
    let (major, suffix) = RELEASES
        .into_iter()
        .find(|(major, _)| env::var_os(format!("CARGO_FEATURE_LLVM{major}")).is_some())
        .ok_or("select an LLVM release with a feature such as llvm19")?;
    let variable = format!("LLVM_SYS_{suffix}_PREFIX");
    println!("cargo:rerun-if-env-changed={variable}");
    env::var_os(&variable)
        .map(|prefix| Path::new(&prefix).join("bin/llvm-config"))
        .into_iter()
        .chain([format!("llvm-config-{major}").into(), "llvm-config".into()])
        .find(|tool| output(Command::new(tool).arg("--version")).is_ok_and(|v| v.starts_with(&format!("{major}."))))
        .ok_or(format!("no llvm-config for LLVM {major}: install llvm-{major}-dev or set {variable}"))
}

fn sources(folder: &str) -> Result<Vec<PathBuf>, String> {
    println!("cargo:rerun-if-changed={folder}");
    let entries = fs::read_dir(folder).map_err(|error| format!("cannot read {folder}: {error}"))?;
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "cpp"));
    files.sort();
    Ok(files)
}

/// Compiles `frontend/`, if clang's headers are there. Its references to clang are weak, so that opt can load the plugin.
fn build_frontend(bridge: &cc::Build, headers: &Path, tools: &Path) -> Result<(), String> {
    let marker = headers.join("clang/Frontend/FrontendPluginRegistry.h");
    if !marker.exists() {
        println!(
            "cargo:warning={} is missing (install libclang-N-dev), so clang will still crash on some scans at -O0 -g",
            marker.display()
        );
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let modified = |path: &Path| fs::metadata(path).and_then(|data| data.modified()).ok();
    for source in sources("frontend")? {
        let object = out.join(source.with_extension("o").file_name().unwrap_or_default());
        // Clang's headers are slow to compile.
        if modified(&object) < modified(&source).max(modified(&marker)).max(modified(Path::new("build.rs"))) {
            let strong = object.with_extension("strong.o");
            let mut compiler = bridge.try_get_compiler().map_err(|error| error.to_string())?.to_command();
            output(compiler.arg("-c").arg(&source).arg("-o").arg(&strong))?;
            let weaken = ["--wildcard", "--weaken-symbol=*5clang*"];
            output(Command::new(tools.join("llvm-objcopy")).args(weaken).arg(strong).arg(&object))?;
        }
        println!("cargo:rustc-link-arg-cdylib={}", object.display());
    }
    Ok(())
}

fn build() -> Result<(), String> {
    let llvm_config = find_llvm_config()?;
    let ask = |option: &str| output(Command::new(&llvm_config).arg(option));

    let mut bridge = cc::Build::new();
    bridge.cpp(true).opt_level(1).debug(false);
    bridge.flag("-isystem").flag(ask("--includedir")?).flag("-fvisibility=hidden").flag("-fno-rtti");
    for flag in ask("--cxxflags")?.split_whitespace().filter(|flag| flag.starts_with("-D") || flag.starts_with("-std"))
    {
        bridge.flag(flag);
    }
    build_frontend(&bridge, Path::new(&ask("--includedir")?), Path::new(&ask("--bindir")?))?;
    bridge.files(sources("bridge")?).try_compile("warpfold_bridge").map_err(|error| error.to_string())?;

    // Where the compiler shares libLLVM, name it. The plugin then loads even into another release, and can say so.
    if ask("--shared-mode")? == "shared" {
        println!("cargo:rustc-link-search=native={}", ask("--libdir")?);
        for library in ask("--libs")?.split_whitespace().filter_map(|flag| flag.strip_prefix("-l")) {
            println!("cargo:rustc-link-lib=dylib={library}");
        }
    }

    let clang = Path::new(&ask("--bindir")?).join("clang");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    for source in sources("device")? {
        let bitcode = out.join(source.with_extension("bc").file_name().unwrap_or_default());
        // Loops stay rolled until the site's constants are known, but carry no mark that would forbid unrolling then.
        let flags = "--target=nvptx64-nvidia-cuda -march=sm_70 -Xclang -target-feature -Xclang +ptx63 -nogpulib \
                     -std=c++17 -O2 -mllvm -unroll-threshold=0 -fno-vectorize -fno-slp-vectorize \
                     -fno-optimize-sibling-calls -fno-exceptions -fno-rtti -fno-ident \
                     -fno-strict-aliasing -fconvergent-functions -Wall -Wno-unknown-cuda-version -emit-llvm -c";
        output(Command::new(&clang).args(flags.split_whitespace()).arg(source).arg("-o").arg(bitcode))?;
    }

    let triple = env::var("TARGET").map_err(|error| format!("TARGET: {error}"))?;
    println!("cargo:rustc-env=WARPFOLD_HOST_TRIPLE={triple}");
    for source in sources("host")? {
        let bitcode = out.join(format!("host-{}.bc", source.file_stem().unwrap_or_default().to_string_lossy()));
        let flags = "-std=c++17 -O2 -fPIC -fno-unroll-loops -fno-vectorize -fno-slp-vectorize -fno-exceptions \
                     -fno-strict-aliasing -Wall -emit-llvm -c";
        let mut command = Command::new(&clang);
        command.arg(format!("--target={triple}")).args(flags.split_whitespace());
        output(command.arg(source).arg("-o").arg(bitcode))?;
    }
    Ok(())
}

fn main() {
    if let Err(message) = build() {
        eprintln!("error: {message}");
        std::process::exit(1);
    }
}
