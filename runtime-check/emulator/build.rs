//! Compiles the capture pass and links LLVM 19's shared library.

use std::{env, path::PathBuf, process::Command};

fn llvm_config(query: &str) -> String {
    let from_prefix = env::var_os("LLVM_SYS_191_PREFIX").map(|p| PathBuf::from(p).join("bin/llvm-config"));
    let ask = |tool: &PathBuf, query: &str| {
        let output = Command::new(tool).arg(query).output().ok()?;
        let text = String::from_utf8(output.stdout).ok()?;
        output.status.success().then(|| text.trim().to_owned())
    };
    from_prefix
        .into_iter()
        .chain(["llvm-config-19".into(), "llvm-config".into()])
        .find(|tool| ask(tool, "--version").is_some_and(|version| version.starts_with("19.")))
        .and_then(|tool| ask(&tool, query))
        .expect("the emulator needs LLVM 19: install llvm-19-dev or set LLVM_SYS_191_PREFIX")
}

fn main() {
    println!("cargo::rerun-if-changed=src/capture.cpp");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_191_PREFIX");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(1)
        .debug(false)
        .flags(["-fno-rtti", "-fno-exceptions", "-isystem"])
        .flag(llvm_config("--includedir"))
        .file("src/capture.cpp")
        .compile("capture");
    let libdir = llvm_config("--libdir");
    println!("cargo::rustc-link-search=native={libdir}");
    println!("cargo::rustc-link-lib=dylib=LLVM-19");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{libdir}");
    // Fibers and compiled kernels outlive a `dlclose` by the CUDA client.
    println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
}
