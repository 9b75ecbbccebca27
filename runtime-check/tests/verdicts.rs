//! Programs that tempt a checker to a false verdict.

mod common;

use common::{Ran, Sandbox, in_repository, program};

fn path(name: &str) -> String {
    in_repository(&format!("runtime-check/tests/programs/{name}.cpp"))
}

fn check(name: &str, options: &[&str]) -> Ran {
    Sandbox::new().emulate("program", &[&[path(name).as_str()], options].concat())
}

fn check_source(source: &str, options: &[&str]) -> Ran {
    Sandbox::new().write("a.c", source).emulate("program", &[&["a.c"], options].concat())
}

#[test]
fn piped_input_reaches_every_run() {
    let ran = Sandbox::new().emulate_with("1000\n", "program", &[&path("reads_stdin")]);
    ran.expect(1, &["reference: n 1000 sum 1000", "device:    n 1000 sum 2000", "pipe in the same input"]);
}

#[test]
fn a_checksum_is_not_a_number() {
    check("checksum", &[]).expect(1, &["got '99e99999', want '12e45678'"]);
}

#[test]
fn no_output_proves_nothing() {
    check("only_stderr", &[]).expect(2, &["no output to compare", "--self-check", "standard error differs"]);
    check("only_stderr", &["--stderr"]).expect(1, &["standard error: line 1: got '0', want '1'"]);
}

#[test]
fn the_plugins_warnings_are_shown() {
    let ran = check("warning", &["--json"]);
    let report = ran.expect(0, &["the plugin warns", "WF157"]).json();
    assert!(report["checks"][0]["builds"][1]["warnings"][0].as_str().unwrap().contains("WF157"));
}

#[test]
fn rounding_is_named_with_a_tolerance_that_accepts_it() {
    let ran = check("float_sum", &[]);
    ran.expect(2, &["rounding could explain"]);
    let option = ran.stdout.lines().find_map(|line| line.trim().strip_suffix(" would accept the rounding")).unwrap();
    check("float_sum", &[option]).expect(0, &[]);
}

#[test]
fn the_reference_sees_the_openmp_macro() {
    check("openmp_macro", &[]).expect(0, &["| built with OpenMP"]);
}

#[test]
fn the_reference_may_count_devices() {
    check("counts_devices", &[]).expect(0, &["| 4950"]);
}

#[test]
fn the_reference_may_use_device_memory_and_has_the_same_openmp_version() {
    let host = r#"int d = omp_get_default_device(); void *p = omp_target_alloc(8, d);
  printf("%d %d\n", p != 0, _OPENMP); omp_target_free(p, d);"#;
    check_source(&program("", host), &["--", "-fopenmp-version=50"]).expect(0, &["| 1 201811"]);
}

#[test]
fn only_the_plugin_is_given_its_switches() {
    // Without this pass the plugin's build is as wrong as stock's, which shows that the switch arrived.
    let file = in_repository("tests/cases/self_pointer.cpp");
    let ran = Sandbox::new().emulate("program", &[&file, "--compare", "--", "-mllvm", "-warpfold-reduce=false"]);
    ran.expect(1, &["reference  ran", "stock      WRONG", "plugin     WRONG"]);
}

#[test]
fn a_launch_that_the_driver_refuses_is_wrong() {
    let source = "int main() {\n#pragma omp target teams ompx_bare num_teams(1) thread_limit(2048)\n{}\n}";
    check_source(source, &["--", "-fopenmp-extensions"]).expect(1, &["launch-shape: a GPU refuses", "kernel __omp"]);
}

#[test]
fn a_program_that_the_plugin_rejects_is_undecided() {
    check("rejected_scan", &[]).expect(2, &["does not build", "WF352"]);
}

#[test]
fn a_race_is_wrong_even_if_the_output_is_right() {
    check("forgotten_clause", &[])
        .expect(1, &["WRONG: race", "forgotten_clause.cpp:7", "reduction(+ : ...)", "| PASS"]);
}

#[test]
fn a_refused_cuda_launch_is_wrong_even_if_another_ran() {
    let source = "__global__ void k() {}\nint main() { k<<<1, 1>>>(); k<<<1, 2048>>>(); }";
    Sandbox::new().write("a.cu", source).emulate("program", &["a.cu"]).expect(1, &["launch-shape", "[2048, 1, 1]"]);
}
