//! Compiles the capture pass, for the LLVM that the `warpfold-llvm` crate chose.

use std::{env, process::Command};

fn llvm_config(query: &str) -> String {
    let tool = env::var_os("DEP_WARPFOLD_LLVM_CONFIG").expect("warpfold-llvm names its llvm-config");
    let output = Command::new(tool).arg(query).output().expect("warpfold-llvm has run this llvm-config");
    assert!(output.status.success(), "llvm-config {query} failed");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    assert_eq!(llvm_config("--shared-mode"), "shared", "the emulator needs an LLVM that has a shared libLLVM");
    println!("cargo::rerun-if-changed=src/capture.cpp");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(1)
        .debug(false)
        .flags(["-fno-rtti", "-fno-exceptions", "-isystem"])
        .flag(llvm_config("--includedir"))
        .file("src/capture.cpp")
        .compile("capture");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", llvm_config("--libdir"));
    // Fibers and compiled kernels outlive a `dlclose` by the CUDA client.
    println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
}
