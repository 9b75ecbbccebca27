//! Checking a program that is already built. One program, built once, plays every part.

mod common;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use common::{CHECKER, Ran, Sandbox, in_repository};
use warpfold_toolchain::{Compiler, Cuda, Language, Layout, OpenMp, flags};

static ACTOR: LazyLock<PathBuf> = LazyLock::new(|| {
    let compiler = Compiler::find().unwrap();
    let (cuda, openmp) = (Cuda::find().unwrap(), OpenMp::find(&compiler, "sm_90").unwrap());
    let emulator = Layout::beside(Path::new(CHECKER).parent().unwrap()).emulator().unwrap();
    let actor = Path::new(env!("CARGO_TARGET_TMPDIR")).join("actor");
    let mut command = compiler.command(Language::Cxx);
    let path = std::env::var_os("PATH").unwrap();
    command.env("PATH", std::env::join_paths(std::env::split_paths(&path).chain([cuda.bin_dir()])).unwrap());
    command.args(flags::openmp_compile(&openmp, &cuda, "sm_90")).args(flags::openmp_link(&openmp));
    command.args(flags::plugin(&emulator)).args(flags::device_link_plugin(&emulator));
    command.args(["-O2", &in_repository("runtime-check/tests/programs/actor.cpp"), "-o"]).arg(&actor);
    Sandbox::new().run(&mut command).expect(0, &[]);
    actor
});

fn act_in(sandbox: &Sandbox, options: &[&str], arguments: &[&str]) -> Ran {
    sandbox.emulate("app", &[options, &["--", ACTOR.to_str().unwrap()], arguments].concat())
}

fn act(options: &[&str], arguments: &[&str]) -> Ran {
    act_in(&Sandbox::new(), options, arguments)
}

#[test]
fn arguments_reach_both_runs() {
    let ran = act(&["--json"], &["say", "a; é 1", "a; é 1"]);
    let builds = &ran.expect(0, &["| a; é 1"]).json()["checks"][0]["builds"];
    assert_eq!((&builds[0]["build"], &builds[1]["build"]), (&"reference".into(), &"device".into()));
    let (sandbox, phrases) = (Sandbox::new(), ["got '2.5', want '1.5'"]);
    sandbox.repeat(act_in(&sandbox, &[], &["say", "1.5", "2.5"]).expect(1, &phrases)).expect(1, &phrases);
}

#[test]
fn standard_input_reaches_both_runs() {
    let sandbox = Sandbox::new();
    sandbox.emulate_with("7\n", "app", &["--", ACTOR.to_str().unwrap(), "read"]).expect(0, &["| read 7"]);
    act_in(sandbox.write("numbers", "8"), &["--stdin=numbers"], &["read"]).expect(0, &["| read 8"]);
}

#[test]
fn input_that_stays_open_uses_up_no_descriptors() {
    let (sandbox, (reader, _writer)) = (Sandbox::new(), std::io::pipe().unwrap());
    let mut command = sandbox.command("prlimit");
    command.args(["--nofile=32", CHECKER, "app", "--device=cpu", "--runs=32", "--"]).arg(&*ACTOR);
    sandbox.run(command.args(["say", "1", "1"]).stdin(reader)).expect(0, &[]);
}

#[test]
fn each_run_has_its_own_copy_of_the_files() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("data")).unwrap();
    sandbox.write("data/log", "start\n");
    let files = ["--input=data", "--output=data/log"];
    act_in(&sandbox, &files, &["append", "data/log", "1", "1"]).expect(0, &[]);
    act_in(&sandbox, &files, &["append", "data/log", "1", "2"]).expect(1, &["data/log: line 2: got '2', want '1'"]);
    assert_eq!(std::fs::read_to_string(sandbox.path("data/log")).unwrap(), "start\n");
}

#[test]
fn an_output_must_be_written() {
    act(&["--output=log"], &["append", "log", "1", ""]).expect(1, &["the program did not write 'log'"]);
    act(&["--output=typo"], &["append", "log", "1", "1"]).expect(2, &["the host run did not write 'typo'"]);
}

#[test]
fn the_host_run_may_use_device_memory() {
    act(&[], &["allocate"]).expect(0, &["| cell 7"]);
}

#[test]
fn failing_alike_is_not_right() {
    act(&[], &["exit", "1", "1"]).expect(2, &["the host run exited with status 1"]);
    act(&[], &["say", "test FAILED", "test FAILED"]).expect(2, &["both runs report a failure: test FAILED"]);
    act(&["--self-check"], &["exit", "0", "3"]).expect(1, &["exited with status 3"]);
}

#[test]
fn ignoring_everything_proves_nothing() {
    act(&["--ignore=x"], &["say", "x 1", "x 2"]).expect(2, &["no output to compare"]);
}

#[test]
fn what_varies_by_itself_is_undecided_and_hides_no_error() {
    act(&[], &["clock", "1", "1"]).expect(2, &["varies from run to run", "--ignore"]);
    act(&[], &["say", "took 0.0 s", "took 2.5 s"]).expect(2, &["varies from run to run"]);
    act(&[], &["clock", "1", "2"]).expect(1, &["got '2', want '1'"]);
}

#[test]
fn rounding_is_measured_and_not_guessed() {
    // A serial sum in `float` is off by a third here, and is printed as an integer.
    act(&[], &["sum", "25000000"]).expect(2, &["rounding could explain", "want '16777216'", "--rtol=5e-1"]);
    act(&["--rtol=0.1"], &["sum", "25000000"]).expect(1, &["the numbers need --rtol=5e-1"]);
    act(&[], &["say", "1000.25", "1000.75"]).expect(1, &["differs from the reference"]);
}

#[test]
fn bad_input_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "");
    sandbox.emulate("app", &["--", "./absent"]).expect(2, &["'./absent' is not a file"]);
    sandbox.emulate("app", &["--", "text"]).expect(2, &["write ./text"]);
    sandbox.emulate("app", &["--", "./text"]).expect(2, &["cannot run", "Permission denied"]);
    sandbox.emulate("app", &["--", "echo", "1"]).expect(2, &["no kernel was launched"]);
    sandbox.emulate("app", &["--input=absent", "--", "true"]).expect(2, &["cannot read the input 'absent'"]);
    sandbox.emulate("app", &["--stdin=absent", "--", "true"]).expect(2, &["cannot read 'absent'"]);
    sandbox.emulate("app", &["--output=../log", "--", "true"]).expect(2, &["must be a relative path"]);
}

#[test]
fn a_host_run_that_uses_the_device_is_no_reference() {
    let command = ["--", "env", "OMP_TARGET_OFFLOAD=mandatory", ACTOR.to_str().unwrap(), "say", "1", "2"];
    Sandbox::new().emulate("app", &command).expect(2, &["launches kernels although offloading is disabled"]);
}
