//! Kernel mode catches planted faults, and refuses cases that do not fit their kernel.

mod common;

use std::path::Path;

use common::{CHECKER, Ran, Sandbox, in_repository};
use warpfold_toolchain::{Compiler, Cuda, Language, Layout, OpenMp, flags};

fn planted(fault: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::new();
    let ran = sandbox.emulate("kernel", &[&in_repository(&format!("tests/kernels/faults/{fault}.toml"))]);
    (sandbox, ran)
}

/// A case for a CUDA kernel with one output of two `kind` elements.
fn one_output(body: &str, kind: &str, top: &str, buffer: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let element = if kind == "f32" { "float" } else { "int" };
    sandbox.write("mon noyau é.cu", format!("__global__ void k({element} *out) {{ {body} }}"));
    let case = format!(
        "version = 1\nsource = 'mon noyau é.cu'\n{top}\n[[argument]]\nname = 'out'\ntype = '{kind}'\nlength = 2\n{buffer}\n"
    );
    sandbox.write("case.toml", format!("\u{feff}{}", case.replace('\n', "\r\n")));
    sandbox
}

#[test]
fn a_dropped_barrier_is_caught() {
    planted("dropped_barrier").1.expect(1, &["race: nothing orders", "block_sum.cu:"]);
}

#[test]
fn barriers_or_fences_dropped_from_the_plugins_output_are_caught() {
    let compiler = Compiler::find().unwrap();
    let (cuda, openmp) = (Cuda::find().unwrap(), OpenMp::find(&compiler, "sm_90").unwrap());
    let plugin = Layout::beside(Path::new(CHECKER).parent().unwrap()).plugin(compiler.major).unwrap();
    let mut command = compiler.command(Language::Cxx);
    command.args(flags::openmp_compile(&openmp, &cuda, "sm_90")).args(flags::plugin(&plugin));
    command.args([
        "-O3",
        "-S",
        "-emit-llvm",
        "--offload-device-only",
        "-o-",
        &in_repository("tests/kernels/openmp.cpp"),
    ]);
    let sandbox = Sandbox::new();
    let ir = sandbox.run(&mut command).expect(0, &[]).stdout.clone();
    let case = std::fs::read_to_string(in_repository("tests/kernels/triple.toml")).unwrap();
    sandbox.write("case.toml", case.replace("openmp.cpp", "transformed.ll"));
    let arguments = ["case.toml", "--no-plugin", "--threads=128"];
    sandbox.write("transformed.ll", &ir).emulate("kernel", &arguments).expect(0, &[]);
    for dropped in ["call void @llvm.nvvm.bar", "call void @llvm.nvvm.membar"] {
        let kept: Vec<_> = ir.lines().filter(|line| !line.contains(dropped)).collect();
        sandbox
            .write("transformed.ll", kept.join("\n"))
            .emulate("kernel", &arguments)
            .expect(1, &["race", "128 threads"]);
    }
}

#[test]
fn a_wrong_identity_is_caught_and_the_given_command_repeats_it() {
    let (sandbox, ran) = planted("wrong_identity");
    let phrases = ["total[1] = ", "want 1000", "launch: 1 teams x 1 threads"];
    sandbox.repeat(ran.expect(1, &phrases)).expect(1, &phrases);
}

#[test]
fn an_unwritten_output_is_caught() {
    planted("unwritten_output").1.expect(1, &["unwritten output in 'sums'", "sums[39] was not written"]);
}

#[test]
fn an_out_of_bounds_write_is_caught() {
    planted("out_of_bounds").1.expect(1, &["out-of-bounds write to sums[40]"]);
}

#[test]
fn a_case_saved_on_windows_is_read() {
    let sandbox = one_output("out[0] = out[1] = 7;", "i32", "threads = [1, 33]", "expect = 7");
    sandbox.emulate("kernel", &["case.toml"]).expect(0, &["6 shapes, 3 launches of each"]);
}

#[test]
fn an_expected_value_equal_to_the_poison_hides_nothing() {
    let sandbox = one_output("out[0] = -1;", "i32", "", "expect = -1");
    sandbox.emulate("kernel", &["case.toml"]).expect(1, &["out[1] was not written"]);
}

#[test]
fn a_result_within_tolerance_must_still_repeat() {
    let body = "static int calls; out[0] = out[1] = 1 + 1e-6f * ++calls;";
    let shape = "teams = [1]\nthreads = [1]\nrtol = 1e-3";
    one_output(body, "f32", shape, "expect = 1").emulate("kernel", &["case.toml"]).expect(1, &["unrepeatable"]);
    let relaxed = one_output(body, "f32", &format!("{shape}\nrepeatable = false"), "expect = 1");
    relaxed.emulate("kernel", &["case.toml"]).expect(0, &[]);
}

#[test]
fn crashes_and_hangs_are_wrong() {
    let crash = one_output("*(volatile int *)((char *)out + 1) = 1;", "i32", "", "expect = 0");
    crash.emulate("kernel", &["case.toml"]).expect(1, &["crash: misaligned"]);
    let hang = one_output("while (*(volatile int *)out == 0) {}", "i32", "", "fill = 0\nexpect = 0");
    hang.emulate("kernel", &["case.toml", "--timeout=20"]).expect(1, &["hang", "1 teams x 1 threads"]);
}

#[test]
fn a_case_that_does_not_fit_its_kernel_is_undecided() {
    let extra = "expect = 0\n[[argument]]\nname = 'n'\ntype = 'i32'\nvalue = 1";
    let sandbox = one_output("", "i32", "", extra);
    sandbox.emulate("kernel", &["case.toml"]).expect(2, &["takes 1 arguments, but the case gives 2"]);
    let sandbox = one_output("", "i32", "kernel = 'other'", "expect = 0");
    sandbox.emulate("kernel", &["case.toml"]).expect(2, &["no kernel is named 'other'", "_Z1kPi"]);
}

#[test]
fn oversized_and_malformed_cases_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("big.toml", "#".repeat((1 << 20) + 1)).write("bad.toml", "version = 1\nteams = [1,\n= 2");
    sandbox.emulate("kernel", &["big.toml"]).expect(2, &["limit of 1 MiB"]);
    sandbox.emulate("kernel", &["bad.toml"]).expect(2, &["malformed case 'bad.toml'", "line 3"]);
}
