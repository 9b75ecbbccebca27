//! Finds the LLVM that the features select, compiles the C++ bridge for it, and links its library.

use std::env;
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

fn build() -> Result<(), String> {
    let llvm_config = find_llvm_config()?;
    let ask = |option: &str| output(Command::new(&llvm_config).arg(option));
    println!("cargo:config={}", llvm_config.display());
    println!("cargo:rerun-if-changed=bridge");

    let mut bridge = cc::Build::new();
    bridge.cpp(true).opt_level(1).debug(false);
    bridge.flag("-isystem").flag(ask("--includedir")?).flag("-fvisibility=hidden").flag("-fno-rtti");
    for flag in ask("--cxxflags")?.split_whitespace().filter(|flag| flag.starts_with("-D") || flag.starts_with("-std"))
    {
        bridge.flag(flag);
    }
    bridge.files(["bridge/diagnostics.cpp", "bridge/surgery.cpp", "bridge/utilities.cpp"]);
    bridge.try_compile("warpfold_llvm_bridge").map_err(|error| error.to_string())?;

    // Where the compiler shares libLLVM, name it. The plugin then loads even into another release, and can say so.
    if ask("--shared-mode")? == "shared" {
        println!("cargo:rustc-link-search=native={}", ask("--libdir")?);
        for library in ask("--libs")?.split_whitespace().filter_map(|flag| flag.strip_prefix("-l")) {
            println!("cargo:rustc-link-lib=dylib={library}");
        }
    }

    Ok(())
}

fn main() {
    if let Err(message) = build() {
        eprintln!("error: {message}");
        std::process::exit(1);
    }
}
