//! Compiles the library that the checker preloads into host runs.

use std::path::PathBuf;

const SOURCE: &str = "src/sys/preload.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let library = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("preload.so");
    let mut compiler = cc::Build::new().get_compiler().to_command();
    let status = compiler.args(["-shared", SOURCE, "-lm", "-o"]).arg(library).status();
    assert!(status.expect("cannot run the C compiler").success(), "{SOURCE} does not build");
}
