//! What is known about functions that have no body in the file.

use llvm::{FunctionExt, Op, Value};

use crate::openmp::host;

/// The `double` forms; `float` adds an `f`.
const MATH: &str = "abs acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh erf erfc exp exp2 \
                    expm1 fabs fdim floor fma fmax fmin fmod frexp hypot labs ldexp lgamma llabs llrint llround log \
                    log10 log1p log2 lrint lround modf nearbyint pow remainder rint round sin sincos sinh sqrt tan \
                    tanh tgamma trunc __divdc3 __divsc3 __muldc3 __mulsc3";
const OTHERS: [&str; 3] = ["__cxa_begin_catch", "memcmp", "printf"];
const BUILT_IN: [&str; 2] = ["llvm.", "__atomic_"];

/// The work of a call whose body is not visible, such as `exp`.
pub const UNKNOWN_CALL: u32 = 64;

/// Whether a call neither allocates memory nor starts a parallel region that cannot be seen.
pub fn is_harmless(call: Value) -> bool {
    let name = call.callee_name();
    let never_returns = call.next().is_some_and(|next| next.is(Op::Unreachable))
        || call.callee().is_some_and(|callee| callee.has_attribute("noreturn"));
    never_returns
        || (BUILT_IN.iter().any(|prefix| name.starts_with(prefix)) && !name.contains("alloc"))
        || host::is_runtime_without_allocation(&name)
        || OTHERS.contains(&name.as_str())
        || MATH.split(' ').any(|math| math == name || Some(math) == name.strip_suffix('f'))
}

/// An estimate of the operations that a call of this function executes.
pub fn work(name: &str) -> u32 {
    match name.strip_prefix("llvm.").and_then(|intrinsic| intrinsic.split('.').next()) {
        Some("dbg" | "lifetime") => 0,
        None | Some("sin" | "cos" | "tan" | "exp" | "exp2" | "log" | "log2" | "log10" | "pow" | "sqrt") => UNKNOWN_CALL,
        Some(_) => 1,
    }
}
