//! Program mode, suites and packs: verdicts, reports, and what bad input leaves behind.

mod common;

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::Duration;

use common::{CHECKER, Sandbox, in_repository, program};

fn sandbox(device: &str, host: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a; é.c", program(device, host));
    sandbox
}

const FILE: &str = "a; é.c";
const DRIFT: &str = "if (!omp_is_initial_device()) x += DRIFT;";
const PRINT: &str = r#"printf("x = %.12f\n", x);"#;

#[test]
fn numbers_compare_within_the_tolerance() {
    let sandbox = sandbox(DRIFT, PRINT);
    sandbox.emulate("program", &[FILE, "--", "-DDRIFT=1e-9"]).expect(0, &["emulator", "same exit status and output"]);
    let phrases = ["got '1.001000000000', want '1.000000000000'", "launch: __omp_offloading"];
    let wrong = sandbox.emulate("program", &[FILE, "--", "-DDRIFT=(1e-3 + 0)"]);
    sandbox.repeat(wrong.expect(1, &phrases)).expect(1, &phrases);
    sandbox.emulate("program", &[FILE, "--rtol=0.01", "--", "-DDRIFT=1e-3"]).expect(0, &[]);
}

#[test]
fn exit_statuses_compare() {
    let sandbox = sandbox("x = omp_is_initial_device();", "return x ? 0 : atoi(argv[1]);");
    sandbox.emulate("program", &[FILE, "--arg=3"]).expect(1, &["status 3, the reference exited with status 0"]);
    sandbox.emulate("program", &[FILE, "--arg=0", "--self-check"]).expect(0, &["without a reference"]);
}

#[test]
fn stock_stands_beside_the_plugin() {
    let ran =
        Sandbox::new().emulate("program", &[&in_repository("tests/cases/self_pointer.cpp"), "--compare", "--json"]);
    let report = ran.expect(0, &[]).json();
    assert_eq!((&report["version"], &report["emulated"]), (&1.into(), &true.into()));
    let builds = report["checks"][0]["builds"].as_array().unwrap();
    let verdicts: Vec<_> = builds.iter().map(|build| format!("{} {}", build["build"], build["verdict"])).collect();
    assert_eq!(verdicts, [r#""reference" "right""#, r#""stock" "wrong""#, r#""plugin" "right""#]);
}

#[test]
fn a_run_that_stays_on_the_host_is_not_right() {
    let sandbox = Sandbox::new();
    sandbox.write("host.c", "int main(int argc, char **argv) {\n#pragma omp target if (argc > 5)\n;\n}");
    sandbox.emulate("program", &["host.c"]).expect(2, &["no kernel was launched"]);
}

#[test]
fn a_device_crash_is_wrong_and_a_host_crash_undecided() {
    let on_device = sandbox("if (!omp_is_initial_device()) __builtin_trap();", "");
    on_device.emulate("program", &[FILE]).expect(1, &["crash: trap"]);
    sandbox("", "abort();").emulate("program", &[FILE]).expect(2, &["the host run was ended by SIGABRT"]);
}

/// Leaves the process group, records its id, and never ends.
const LINGER: &str = r#"if (!fork()) { setsid(); FILE *f = fopen("id.new", "w"); fprintf(f, "%d", getpid()); fclose(f);
  rename("id.new", "id"); } for (;;) pause();"#;

fn assert_ended(sandbox: &Sandbox) {
    let id = std::fs::read_to_string(sandbox.path("id")).unwrap();
    assert!(!Path::new("/proc").join(id).exists());
}

#[test]
fn a_program_that_never_ends_is_wrong_and_leaves_no_process() {
    let sandbox = sandbox("x = 2;", LINGER);
    sandbox.emulate("program", &[FILE, "--self-check", "--timeout=20"]).expect(1, &["did not end within 20 s"]);
    assert_ended(&sandbox);
}

#[test]
fn a_signal_leaves_no_process_and_no_file() {
    let sandbox = sandbox("x = 2;", LINGER);
    let mut checker = sandbox.command(CHECKER).args(["program", "--device=cpu", FILE]).spawn().unwrap();
    while !sandbox.path("id").exists() && checker.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(50));
    }
    sandbox.command("sh").args(["-c", "kill -TERM $0", &checker.id().to_string()]).status().unwrap();
    assert_eq!(checker.wait().unwrap().signal(), Some(15));
    assert_ended(&sandbox);
    sandbox.assert_tidy();
}

#[test]
fn bad_input_is_named() {
    let sandbox = sandbox("x = undeclared;", "");
    sandbox.write("typo.c", "\n// warpfold-check: flag -g\n").write("notes.txt", "");
    sandbox.emulate("program", &[FILE]).expect(2, &["does not build", "undeclared identifier"]);
    sandbox.emulate("program", &["absent.c"]).expect(2, &["cannot read 'absent.c'"]);
    sandbox.emulate("program", &["notes.txt"]).expect(2, &["not a .c, .cpp or .cu file"]);
    sandbox.emulate("program", &["typo.c"]).expect(2, &["typo.c:2", "unknown directive 'flag'"]);
    sandbox.emulate("program", &[FILE, "--arch=gfx90a"]).expect(2, &["unsupported architecture 'gfx90a'"]);
    sandbox.emulate("suite", &["tmp"]).expect(2, &["holds no"]);
    sandbox.check(&["run-pack", "tmp"]).expect(2, &["is not a pack"]);
    let ran = sandbox.emulate("program", &["absent.c", "--json"]);
    assert_eq!(ran.expect(2, &[]).json()["verdict"], "undecided");
}

#[test]
fn without_a_gpu_nothing_passes() {
    let sandbox = sandbox("", "");
    let on_gpu = |arguments: &[&str]| {
        sandbox.run(sandbox.command(CHECKER).env("CUDA_VISIBLE_DEVICES", "").args(arguments).arg("--device=gpu"))
    };
    on_gpu(&["program", FILE]).expect(2, &["NVIDIA driver", "--device cpu"]);
    on_gpu(&["suite", FILE, "--skip-without-gpu"]).expect(0, &["0 passed, 0 failed, 3 skipped"]);
}

#[test]
fn a_suite_follows_directives_and_writes_junit() {
    let sandbox = Sandbox::new();
    let directives =
        |lines: &[&str]| lines.iter().map(|line| format!("// warpfold-check: {line}\r\n")).collect::<String>();
    std::fs::create_dir(sandbox.path("parts")).unwrap();
    sandbox.write("parts/other file.c", "int other(void) { return SEVEN; }");
    let all = directives(&[
        "flags -DSEVEN=7",
        "source 'parts/other file.c'",
        "args 'a b'",
        "env WHO=c",
        "expect-output '7 a b c'",
    ]);
    let print = r#"int other(void); printf("%d %s %s", other(), argv[1], getenv("WHO"));"#;
    sandbox.write("all.c", format!("\u{feff}{all}{}", program("", print)));
    sandbox.write("traps.c", directives(&["expect-failure"]) + &program("__builtin_trap();", ""));
    sandbox.write("skipped.c", directives(&["needs-gpu too slow"]));
    sandbox.write("wrong.c", directives(&["expect-output absent"]) + &program("", r#"puts("<\a>");"#));
    sandbox.emulate("suite", &[".", "--level=-O1", "--junit=report.xml"]).expect(1, &["2 passed, 1 failed, 1 skipped"]);
    let xml = std::fs::read_to_string(sandbox.path("report.xml")).unwrap();
    assert!(xml.contains(r#"tests="4" failures="1" errors="0" skipped="1""#), "{xml}");
    assert!(xml.contains("&lt;\u{fffd}&gt;"), "{xml}");
}

#[test]
fn a_pack_runs_elsewhere_without_compiler_or_source() {
    let sandbox = sandbox("x = 2;", PRINT);
    let kernel = in_repository("tests/kernels/block_sum.toml");
    let arguments = ["-o", "pack", "--level=-O2", "--reference", FILE, &kernel];
    sandbox.emulate("pack", &arguments).expect(0, &["packed 2 checks"]);
    sandbox.emulate("pack", &arguments).expect(2, &["'pack' exists"]);
    std::fs::remove_file(sandbox.path(FILE)).unwrap();
    std::fs::rename(sandbox.path("pack"), sandbox.path("moved pack")).unwrap();
    let mut command = sandbox.command(sandbox.path("moved pack/bin/warpfold-check"));
    command.env("PATH", "").env("HOME", "").arg("run-pack");
    sandbox.run(&mut command).expect(0, &["2 passed, 0 failed"]);

    let mut loader = sandbox.command(sandbox.path("moved pack/checks/0-plugin"));
    loader.env("LD_LIBRARY_PATH", sandbox.path("moved pack/lib")).env("LD_TRACE_LOADED_OBJECTS", "1");
    sandbox.run(&mut loader).expect(0, &["moved pack/lib/libomptarget.so", "moved pack/lib/libLLVM"]);
}
