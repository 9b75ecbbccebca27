//! Recognises a generic teams region that needs the runtime for nothing but starting one parallel region.

use crate::device::storage;
use crate::ir::{Function, FunctionExt, Op, Unit, Value};
use crate::openmp::flow::{allocated_size, as_store, is_marker, object_of};
use crate::openmp::kernel::Kernel;
use crate::openmp::only;
use crate::openmp::region::{Region, RuntimeUse};

pub struct LoneRegion<'c> {
    pub kernel: Kernel<'c>,
    pub teams: Function<'c>,
    pub region: Region<'c>,
    /// The variables that the runtime allocates so that the region's threads can reach them.
    pub variables: Vec<Value<'c>>,
}

/// Whether every thread can run the callers of this function, up to the kernel: they only pass their arguments on.
fn callers_only_forward(function: Function) -> bool {
    let Some(call) = only(Value::from(function).users()) else { return false };
    let Some(caller) = call.function() else { return false };
    let code = caller.instructions();
    let forwards = |&instruction: &Value| match instruction.op() {
        Some(Op::Call) => {
            let runtime = ["__kmpc_target_init", "__kmpc_target_deinit", "__kmpc_global_thread_num"];
            instruction == call || is_marker(instruction) || runtime.iter().any(|name| instruction.calls(name))
        }
        Some(Op::AtomicRMW | Op::AtomicCmpXchg) => false,
        _ => as_store(instruction).is_none_or(|(_, to)| object_of(to).is(Op::Alloca)),
    };
    code.iter().all(forwards)
        && (code.iter().any(|call| call.calls("__kmpc_target_init")) || callers_only_forward(caller))
}

impl<'c> LoneRegion<'c> {
    /// `code` holds the region's code, and the caller has checked that this can do without the runtime.
    pub fn around(unit: &Unit<'c>, code: Function<'c>, runtime: &mut RuntimeUse<'c>) -> Option<Self> {
        let region = Region::around(unit, code).filter(|region| region.unconstrained)?;
        let teams = region.call.function()?;
        let kernel = Kernel::running(teams).filter(|kernel| !kernel.spmd && kernel.can_change_mode())?;
        let instructions = teams.instructions();

        let entry = teams.get_first_basic_block();
        let variables: Vec<_> = instructions.iter().copied().filter(|call| call.calls("__kmpc_alloc_shared")).collect();
        let size = |&call: &Value<'c>| allocated_size(call).filter(|_| call.block() == entry);
        let bytes = variables.iter().map(size).sum::<Option<u64>>()?;

        // These work the same for the main thread of a generic kernel and for thread 0 of an SPMD one.
        let neutral =
            ["__kmpc_distribute_static_", "__kmpc_nvptx_teams_reduce_", "__kmpc_reduction_get_", "omp_get_team_num"];
        let is_neutral = |call: &Value<'c>| neutral.iter().any(|prefix| call.callee_name().starts_with(prefix));
        let expected: Vec<_> = instructions.iter().copied().filter(is_neutral).chain([region.call]).collect();
        // With -fopenmp-cuda-mode the region captures stack variables, which works only if every thread has set its own.
        let is_simple = callers_only_forward(teams)
            && !region.captures().into_iter().any(|capture| object_of(capture).is(Op::Alloca))
            && teams.get_type().get_return_type().is_none()
            && instructions.iter().all(|instruction| !instruction.is(Op::Alloca) || instruction.block() == entry)
            && storage::fits_shared_memory(bytes)
            && !runtime.reaches_runtime(teams, &expected);
        is_simple.then_some(Self { kernel, teams, region, variables })
    }
}
