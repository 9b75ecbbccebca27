//! Finds the LLVM that the features select, compiles the C++ bridge for it, and links its library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The releases from which on the Rust code differs. Each gives a `cfg` such as `llvm_22_or_later`.
const TURNING_POINTS: [u32; 2] = [22, 23];

fn output(command: &mut Command) -> Result<String, String> {
    let result = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !result.status.success() {
        return Err(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&result.stderr)));
    }
    Ok(String::from_utf8_lossy(&result.stdout).trim().to_owned())
}

/// The major release that the one `llvmN` feature names.
fn selected_release() -> Result<u32, String> {
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let majors: Vec<u32> = features.split(',').filter_map(|name| name.strip_prefix("llvm")?.parse().ok()).collect();
    match majors[..] {
        [major] => Ok(major),
        _ => Err("select one LLVM release, as in --no-default-features --features llvm22".into()),
    }
}

fn describe_release(major: u32) {
    println!("cargo:rustc-env=WARPFOLD_LLVM_MAJOR={major}");
    for first in TURNING_POINTS {
        println!("cargo:rustc-check-cfg=cfg(llvm_{first}_or_later)");
        if major >= first {
            println!("cargo:rustc-cfg=llvm_{first}_or_later");
        }
    }
}

fn find_llvm_config(major: u32) -> Result<PathBuf, String> {
    // llvm-sys names its variable after the first minor release, which has been 1 since LLVM 18.
    let suffix = major * 10 + u32::from(major >= 18);
    let variable = format!("LLVM_SYS_{suffix}_PREFIX");
    println!("cargo:rerun-if-env-changed={variable}");
    env::var_os(&variable)
        .map(|prefix| Path::new(&prefix).join("bin/llvm-config"))
        .into_iter()
        .chain([format!("llvm-config-{major}").into(), "llvm-config".into()])
        .find(|tool| output(Command::new(tool).arg("--version")).is_ok_and(|v| v.starts_with(&format!("{major}."))))
        .ok_or(format!("no llvm-config for LLVM {major}: install llvm-{major}-dev or set {variable}"))
}

/// One file that includes all of `bridge/`, so that LLVM's headers are compiled once.
fn join_sources() -> io::Result<PathBuf> {
    let mut sources = fs::read_dir("bridge")?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    sources.retain(|source| source.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();
    let lines: Vec<_> = sources.iter().map(|source| format!("#include \"{}\"\n", source.display())).collect();
    let joined = Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("bridge.cpp");
    fs::write(&joined, lines.concat())?;
    Ok(joined)
}

fn build() -> Result<(), String> {
    let major = selected_release()?;
    describe_release(major);
    let llvm_config = find_llvm_config(major)?;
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
    bridge.include(".").file(join_sources().map_err(|error| format!("cannot join the bridge's files: {error}"))?);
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
