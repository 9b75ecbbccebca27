//! What is known about functions that have no body in the file.

use llvm::{FunctionExt, Op, Value};

/// The `double` forms; `float` adds an `f`.
const MATH: &str = "abs acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 \
                    fabs fdim floor fma fmax fmin fmod frexp hypot labs ldexp lgamma llabs llrint llround log log10 \
                    log1p log2 lrint lround modf nearbyint pow remainder rint round sin sincos sinh sqrt tan tanh \
                    tgamma trunc __divdc3 __divsc3 __muldc3 __mulsc3";
const OTHERS: [&str; 3] = ["__cxa_begin_catch", "memcmp", "printf"];
const FAMILIES: [&str; 4] = ["llvm.", "__atomic_", "__kmpc_", "omp_"];
/// The routines of OpenMP that certainly have nothing to do with the numbers of teams and threads.
const SHAPELESS: &str = "get_default_device get_device_num get_initial_device get_num_devices get_wtick get_wtime \
                         is_initial_device";

/// Whether a call may ask for or set the number or count of a team or a thread.
pub fn concerns_shape(call: Value) -> bool {
    let name = call.callee_name();
    let routine = name.strip_prefix("omp_").filter(|_| call.callee().is_none_or(|it| it.count_basic_blocks() == 0));
    name == "__kmpc_push_num_threads" || routine.is_some_and(|it| !SHAPELESS.split(' ').any(|known| known == it))
}

/// Whether a call neither allocates memory nor starts a parallel region.
pub fn is_harmless(call: Value) -> bool {
    let name = call.callee_name();
    let is_math = MATH.split(' ').any(|math| math == name || Some(math) == name.strip_suffix('f'));
    let in_family = FAMILIES.iter().any(|family| name.starts_with(family)) && !name.contains("alloc");
    let never_returns = call.next().is_some_and(|next| next.is(Op::Unreachable))
        || call.callee().is_some_and(|f| f.has_attribute("noreturn"));
    is_math || in_family || never_returns || OTHERS.contains(&name.as_str())
}
