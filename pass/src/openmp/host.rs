//! Recognises OpenMP in host code, such as a target region's host fallback.

use llvm::{Block, BlockExt, Function, FunctionExt, Op, Value};

use super::Runtime;
use crate::analysis::reachable;

/// The routines that certainly have nothing to do with the numbers of teams and threads.
const SHAPELESS_ROUTINES: [&str; 7] = [
    "omp_get_default_device",
    "omp_get_device_num",
    "omp_get_initial_device",
    "omp_get_num_devices",
    "omp_get_wtick",
    "omp_get_wtime",
    "omp_is_initial_device",
];

/// The start of a `teams` or `parallel` region.
///
/// ```text
/// call void (...) @__kmpc_fork_call(ptr @location, i32 2, ptr @outlined, i64 %n, ptr %sum)
/// define void @outlined(ptr %global_thread, ptr %bound_thread, i64 %n, ptr %sum)
/// ```
pub struct Fork<'c> {
    pub is_teams: bool,
    pub outlined: Value<'c>,
    pub captures: Vec<Value<'c>>,
}

impl<'c> Fork<'c> {
    const FIRST_CAPTURE_ARGUMENT: usize = 3;
    const FIRST_CAPTURE_PARAMETER: usize = 2;

    pub fn of(call: Value<'c>) -> Option<Self> {
        let function = Runtime::of(call).filter(|it| matches!(it, Runtime::ForkCall | Runtime::ForkTeams))?;
        let [_, _, outlined, ref captures @ ..] = call.arguments()[..] else { return None };
        Some(Self { is_teams: function == Runtime::ForkTeams, outlined, captures: captures.to_vec() })
    }
}

/// The function of this module that a call runs, directly or by a fork.
pub fn function_run_by(call: Value) -> Option<Function> {
    let function = match Fork::of(call) {
        Some(fork) => fork.outlined.as_function(),
        None => call.callee(),
    };
    function.filter(|function| function.has_final_body())
}

/// The parameter of that function which receives the argument at this position.
pub fn parameter_receiving(call: Value, position: usize) -> Option<Value> {
    let position = match Fork::of(call) {
        Some(_) => position.checked_sub(Fork::FIRST_CAPTURE_ARGUMENT)? + Fork::FIRST_CAPTURE_PARAMETER,
        None => position,
    };
    function_run_by(call)?.parameters().get(position).copied()
}

/// The instructions of an outlined function. With debug info, clang moves them to a second function that it calls.
pub fn outlined_code(outlined: Function) -> Vec<Value> {
    let is_moved_body = |callee: &Function| {
        callee.name().trim_end_matches(|letter: char| letter == '.' || letter.is_ascii_digit()).ends_with("_debug__")
    };
    let mut code = outlined.instructions();
    if outlined.count_basic_blocks() == 1
        && let Some(body) = code.iter().copied().filter_map(function_run_by).find(is_moved_body)
    {
        code.extend(body.instructions());
    }
    code
}

/// If a block ends in a reduction, the blocks that fold its result into the original variables.
///
/// ```text
/// %how = call i32 @__kmpc_reduce_nowait(...)
/// switch i32 %how, label %done [ i32 1, label %fold   i32 2, label %fold_atomically ]
/// ```
pub fn fold_after(block: Block) -> Option<Vec<Block>> {
    block.terminator()?.when(Op::Switch)?.operand(0).filter(|&how| Runtime::HostReduce.is_called_by(how))?;
    let successors = block.successors();
    let (&done, cases) = successors.split_first()?;
    Some(reachable(cases, |block| block == done))
}

/// Whether a call may ask for or set the number or count of a team or a thread.
pub fn concerns_shape(call: Value) -> bool {
    let name = call.callee_name();
    let is_routine = name.starts_with("omp_") && call.callee().is_none_or(|it| it.get_first_basic_block().is_none());
    (is_routine && !SHAPELESS_ROUTINES.contains(&name.as_str())) || Runtime::PushNumThreads.is_called_by(call)
}

/// Whether a function is one of the host runtime's, other than those that allocate.
pub fn is_runtime_without_allocation(name: &str) -> bool {
    (name.starts_with("__kmpc_") || name.starts_with("omp_")) && !name.contains("alloc")
}
