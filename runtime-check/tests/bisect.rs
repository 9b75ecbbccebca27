//! Finding the switch and the kernel that make the plugin's build wrong.

mod common;

use common::{Sandbox, in_repository, program};

#[test]
fn the_switch_and_the_kernel_are_named() {
    let file = in_repository("runtime-check/tests/programs/counts_on_stock.cpp");
    let ran = Sandbox::new().emulate("program", &[&file, "--self-check", "--bisect"]);
    ran.expect(1, &["right with -warpfold-by-address=false\n", "changes the kernels: _ZL6guiltyv_l"]);
    assert!(!ran.stdout.contains("innocent"), "{}", ran.stdout);
}

#[test]
fn no_switch_is_blamed_where_stock_is_wrong_too() {
    let sandbox = Sandbox::new();
    sandbox.write("a.c", program("x = omp_is_initial_device();", r#"printf("%g\n", x);"#));
    sandbox.emulate("program", &["a.c", "--bisect"]).expect(1, &["stock clang is not right either"]);
}
