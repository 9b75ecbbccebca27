//! Names code as its author knows it, though clang has outlined it.

use std::iter::successors;

use llvm::{Function, FunctionExt, Value, demangle};

/// Old releases number their outlined functions, and leave out where they came from.
const NUMBERED: &str = "__omp_outlined__";
/// More levels of outlining than any construct has.
const MAX_LEVELS: usize = 16;

/// The source function that holds an instruction, or that a function was outlined from.
pub fn around(at: Value) -> String {
    let parents = successors(at.function().or(at.as_function()), |&function| parent(function)).take(MAX_LEVELS);
    let mut names = parents.map(FunctionExt::name);
    describe(&names.find(|name| !name.starts_with(NUMBERED)).unwrap_or(NUMBERED.to_owned()))
}

fn parent(outlined: Function) -> Option<Function> {
    let mut users = Value::from(outlined).users().into_iter().filter_map(Value::function);
    users.find(|user| !user.name().ends_with("_wrapper"))
}

/// A symbol as its author knows it, in quotes.
pub fn describe(symbol: &str) -> String {
    let symbol = symbol.split(".omp_outlined").next().unwrap_or(symbol);
    let symbol = symbol.split("_omp_outlined").next().unwrap_or(symbol);
    match target_construct(symbol) {
        Some((function, line)) => format!("the target construct at line {line} of '{}'", demangle(function)),
        None => format!("'{}'", demangle(symbol)),
    }
}

/// Takes apart `__omp_offloading_DEVICE_FILE_FUNCTION_lLINE`, which may have a suffix.
fn target_construct(symbol: &str) -> Option<(&str, u32)> {
    let rest = symbol.strip_prefix("__omp_offloading_")?.splitn(3, '_').nth(2)?;
    let (function, line) = rest.rsplit_once("_l")?;
    Some((function, line.split(['_', '.']).next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::describe;

    #[test]
    fn a_kernel_is_named_by_its_function_and_line() {
        let kernel = "__omp_offloading_fd02_1a2b__Z8sum_lastPd_l12";
        for suffix in ["", "_debug__", "_1", "_omp_outlined_omp_outlined_debug__"] {
            assert_eq!(
                describe(&format!("{kernel}{suffix}")),
                "the target construct at line 12 of 'sum_last(double*)'"
            );
        }
    }

    #[test]
    fn a_region_is_named_by_its_function() {
        assert_eq!(describe("_Z3rowi_omp_outlined"), "'row(int)'");
        assert_eq!(describe("row.omp_outlined.3"), "'row'");
    }
}
