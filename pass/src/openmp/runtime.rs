//! The OpenMP runtimes of each release: their functions, and what else the plugin relies on.
//!
//! The table is checked against LLVM's own `OMPKinds.def` when the plugin is compiled, so a release that renames a
//! function or changes its parameters fails the build. [`super::calls`] has typed views of the calls.

use std::collections::HashMap;
use std::sync::LazyLock;

use llvm::release::MAJOR;
use llvm::{Function, FunctionExt, Module, Op, Value};

/// The newest release that this file has been compared with.
const _: () = assert!(MAJOR <= 22, "describe this release's OpenMP runtime in openmp/runtime.rs");

/// Whether libomptarget can allocate pinned memory before its first launch on the calling thread.
pub const ALLOCATES_PINNED_MEMORY: bool = MAJOR >= 18;
/// Whether mapping what a member points to also allocates that part of its structure.
pub const ALLOCATES_POINTER_BLOCKS: bool = MAJOR < 22;
/// Whether kernels have a `_kernel_environment` constant, through which they ask for a reduction buffer.
pub const HAS_KERNEL_ENVIRONMENT: bool = MAJOR >= 18;
/// `__kmpc_alloc_shared` aligns to this, whatever the type.
pub const ALLOCATION_ALIGN: u64 = 16;

/// A runtime function, in all its widths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Runtime {
    // On the device.
    TargetInit,
    TargetDeinit,
    Parallel,
    /// Gives a generic kernel's worker what its region has captured.
    SharedCaptures,
    ParallelReduce,
    TeamsReduce,
    /// Old releases call this after the fold. It does nothing.
    EndReduce,
    /// Gives the buffer that libomptarget allocated for this launch.
    ReductionBuffer,
    DistributeInit,
    DistributeFini,
    AllocShared,
    FreeShared,
    BlockSize,
    // On both sides.
    ForInit,
    ForFini,
    DispatchInit,
    DispatchNext,
    DispatchDeinit,
    Barrier,
    /// The three calls that say whether a region has been cancelled.
    CancelQuery,
    CopyPrivate,
    /// The calls of a loop whose iterations depend on one another.
    DoacrossInit,
    DoacrossWait,
    DoacrossPost,
    DoacrossFini,
    Master,
    EndMaster,
    Critical,
    EndCritical,
    GlobalThreadNum,
    ThreadNum,
    NumThreads,
    TeamNum,
    NumTeams,
    GetSchedule,
    /// The calls that say whether an enclosing region has more than one thread.
    ActiveQuery,
    /// The routines that set a control variable.
    SetControl,
    TaskAlloc,
    TaskStart,
    TaskLoop,
    /// The calls around a task whose `if` clause is false.
    TaskBegin,
    TaskEnd,
    /// Waits for the tasks that a `depend` clause names.
    TaskWait,
    /// The calls that begin or end a task reduction, and the one that gives a task its copy of an item.
    TaskReduction,
    TaskReductionItem,
    InFinal,
    // On the host.
    TargetKernel,
    /// It starts `target data`, or is `target enter data`.
    TargetDataBegin,
    /// It ends `target data`, or is `target exit data`.
    TargetDataEnd,
    TargetDataUpdate,
    TargetTaskAlloc,
    RegisterRequires,
    ForkCall,
    ForkTeams,
    PushNumThreads,
    HostReduce,
}

struct Row {
    name: &'static str,
    function: Runtime,
    /// `None` for a function that only programs call, and so LLVM does not describe.
    parameters: Option<usize>,
    /// Whether this release has it.
    exists: bool,
}

const fn row(name: &'static str, function: Runtime, parameters: usize) -> Row {
    Row { name, function, parameters: Some(parameters), exists: true }
}

const fn api(name: &'static str, function: Runtime) -> Row {
    Row { name, function, parameters: None, exists: true }
}

impl Row {
    const fn when(self, exists: bool) -> Self {
        Self { exists, ..self }
    }
}

const TABLE: &[Row] = {
    use Runtime::*;
    &[
        row("__kmpc_target_init", TargetInit, if HAS_KERNEL_ENVIRONMENT { 2 } else { 3 }),
        row("__kmpc_target_deinit", TargetDeinit, if HAS_KERNEL_ENVIRONMENT { 0 } else { 2 }),
        row("__kmpc_parallel_51", Parallel, 9).when(MAJOR < 22),
        row("__kmpc_parallel_60", Parallel, 10).when(MAJOR >= 22),
        row("__kmpc_get_shared_variables", SharedCaptures, 1),
        row("__kmpc_nvptx_parallel_reduce_nowait_v2", ParallelReduce, if MAJOR < 18 { 7 } else { 5 }),
        row("__kmpc_nvptx_teams_reduce_nowait_v2", TeamsReduce, 11),
        row("__kmpc_nvptx_end_reduce_nowait", EndReduce, 1).when(MAJOR < 18),
        row("__kmpc_reduction_get_fixed_buffer", ReductionBuffer, 0).when(HAS_KERNEL_ENVIRONMENT),
        row("__kmpc_distribute_static_init_4", DistributeInit, 9),
        row("__kmpc_distribute_static_init_4u", DistributeInit, 9),
        row("__kmpc_distribute_static_init_8", DistributeInit, 9),
        row("__kmpc_distribute_static_init_8u", DistributeInit, 9),
        row("__kmpc_distribute_static_fini", DistributeFini, 2),
        row("__kmpc_critical", Critical, 3),
        row("__kmpc_critical_with_hint", Critical, 4),
        row("__kmpc_end_critical", EndCritical, 3),
        row("__kmpc_alloc_shared", AllocShared, 1),
        row("__kmpc_free_shared", FreeShared, 2),
        row("__kmpc_get_hardware_num_threads_in_block", BlockSize, 0),
        row("__kmpc_for_static_init_4", ForInit, 9),
        row("__kmpc_for_static_init_4u", ForInit, 9),
        row("__kmpc_for_static_init_8", ForInit, 9),
        row("__kmpc_for_static_init_8u", ForInit, 9),
        row("__kmpc_for_static_fini", ForFini, 2),
        row("__kmpc_dispatch_init_4", DispatchInit, 7),
        row("__kmpc_dispatch_init_4u", DispatchInit, 7),
        row("__kmpc_dispatch_init_8", DispatchInit, 7),
        row("__kmpc_dispatch_init_8u", DispatchInit, 7),
        row("__kmpc_dispatch_next_4", DispatchNext, 6),
        row("__kmpc_dispatch_next_4u", DispatchNext, 6),
        row("__kmpc_dispatch_next_8", DispatchNext, 6),
        row("__kmpc_dispatch_next_8u", DispatchNext, 6),
        row("__kmpc_dispatch_deinit", DispatchDeinit, 2).when(MAJOR >= 19),
        row("__kmpc_barrier", Barrier, 2),
        row("__kmpc_cancel", CancelQuery, 3),
        row("__kmpc_cancellationpoint", CancelQuery, 3),
        row("__kmpc_cancel_barrier", CancelQuery, 2),
        row("__kmpc_omp_task_alloc", TaskAlloc, 6),
        row("__kmpc_omp_task", TaskStart, 3),
        row("__kmpc_omp_task_with_deps", TaskStart, 7),
        row("__kmpc_taskloop", TaskLoop, 11),
        row("__kmpc_taskloop_5", TaskLoop, 12).when(MAJOR >= 20),
        row("__kmpc_omp_task_begin_if0", TaskBegin, 3),
        row("__kmpc_omp_task_complete_if0", TaskEnd, 3),
        row("__kmpc_omp_taskwait_deps_51", TaskWait, 7),
        row("__kmpc_taskred_init", TaskReduction, 3),
        row("__kmpc_taskred_modifier_init", TaskReduction, 5),
        row("__kmpc_task_reduction_modifier_fini", TaskReduction, 3),
        row("__kmpc_task_reduction_get_th_data", TaskReductionItem, 3),
        row("__kmpc_copyprivate", CopyPrivate, 6),
        row("__kmpc_doacross_init", DoacrossInit, 4),
        row("__kmpc_doacross_wait", DoacrossWait, 3),
        row("__kmpc_doacross_post", DoacrossPost, 3),
        row("__kmpc_doacross_fini", DoacrossFini, 2),
        row("__kmpc_master", Master, 2),
        row("__kmpc_end_master", EndMaster, 2),
        row("__kmpc_global_thread_num", GlobalThreadNum, 1),
        api("omp_in_final", InFinal),
        api("omp_get_thread_num", ThreadNum),
        api("omp_get_num_threads", NumThreads),
        api("omp_get_team_num", TeamNum),
        api("omp_get_num_teams", NumTeams),
        api("omp_get_schedule", GetSchedule),
        api("omp_set_schedule", SetControl),
        api("omp_set_num_threads", SetControl),
        api("omp_set_max_active_levels", SetControl),
        api("omp_in_parallel", ActiveQuery),
        api("omp_get_active_level", ActiveQuery),
        row("__tgt_target_kernel", TargetKernel, 6),
        row("__tgt_target_data_begin_mapper", TargetDataBegin, 9),
        row("__tgt_target_data_end_mapper", TargetDataEnd, 9),
        row("__tgt_target_data_update_mapper", TargetDataUpdate, 9),
        // Clang passes fewer arguments than LLVM describes.
        api("__tgt_target_data_begin_nowait_mapper", TargetDataBegin),
        api("__tgt_target_data_end_nowait_mapper", TargetDataEnd),
        api("__tgt_target_data_update_nowait_mapper", TargetDataUpdate),
        row("__kmpc_omp_target_task_alloc", TargetTaskAlloc, 7),
        row("__tgt_register_requires", RegisterRequires, 1).when(MAJOR < 19),
        row("__kmpc_fork_call", ForkCall, 3),
        row("__kmpc_fork_teams", ForkTeams, 3),
        row("__kmpc_push_num_threads", PushNumThreads, 3),
        row("__kmpc_reduce", HostReduce, 7),
        row("__kmpc_reduce_nowait", HostReduce, 7),
    ]
};

/// Each function that LLVM describes, with its parameter types between commas.
const DESCRIBED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runtime_list.rs"));

/// `==` cannot be used in a constant.
const fn is_same(a: &[u8], b: &[u8]) -> bool {
    match (a, b) {
        ([first, a @ ..], [other, b @ ..]) => *first == *other && is_same(a, b),
        _ => a.is_empty() && b.is_empty(),
    }
}

const fn described_parameters(name: &str) -> Option<usize> {
    let mut rest = DESCRIBED;
    while let [(known, types), later @ ..] = rest {
        if is_same(known.as_bytes(), name.as_bytes()) {
            let (mut count, mut letters) = (!types.is_empty() as usize, types.as_bytes());
            while let [letter, others @ ..] = letters {
                count += (*letter == b',') as usize;
                letters = others;
            }
            return Some(count);
        }
        rest = later;
    }
    None
}

const _: () = {
    let mut rest = TABLE;
    while let [row, later @ ..] = rest {
        if let (true, Some(parameters)) = (row.exists, row.parameters) {
            // The message is the function that LLVM describes otherwise, or not at all.
            assert!(matches!(described_parameters(row.name), Some(count) if count == parameters), "{}", row.name);
        }
        rest = later;
    }
};

static BY_NAME: LazyLock<HashMap<&str, &Row>> =
    LazyLock::new(|| TABLE.iter().filter(|row| row.exists).map(|row| (row.name, row)).collect());

impl Runtime {
    /// The runtime function that an instruction calls.
    pub fn of(call: Value) -> Option<Self> {
        call.as_call().and_then(|_| Self::named(&call.callee_name()))
    }

    pub fn named(name: &str) -> Option<Self> {
        BY_NAME.get(name).map(|row| row.function)
    }

    pub fn is_called_by(self, call: Value) -> bool {
        Self::of(call) == Some(self)
    }

    fn rows(self) -> impl Iterator<Item = &'static Row> {
        TABLE.iter().filter(move |row| row.exists && row.function == self)
    }

    /// The symbol of a function that has one width, and that this release has.
    pub fn name(self) -> &'static str {
        self.rows().next().expect("a function of this release").name
    }

    /// Whether a call of this function has as many arguments as the table says.
    pub fn fits(self, call: Value) -> bool {
        call.callee().is_some() && self.rows().any(|row| row.parameters == Some(call.arguments().len()))
    }

    /// The module's declarations or definitions of this function.
    pub fn functions<'c>(self, module: &Module<'c>) -> Vec<Function<'c>> {
        self.rows().filter_map(|row| module.function(row.name)).collect()
    }

    /// The module's calls of this function.
    pub fn calls<'c>(self, module: &Module<'c>) -> Vec<Value<'c>> {
        self.rows().flat_map(|row| module.calls_of(row.name)).collect()
    }

    /// A function's calls of this one, in the order of its blocks.
    pub fn calls_in(self, function: Function) -> Vec<Value> {
        function.instructions().into_iter().filter(|&call| call.is(Op::Call) && self.is_called_by(call)).collect()
    }
}

/// Whether a function is part of an OpenMP runtime. Clang may have linked the device's in.
pub fn is_runtime(name: &str) -> bool {
    ["omp_", "ompx_", "__kmpc_", "llvm_omp_", "_ZN4ompx"].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the device runtime is certain to define a symbol. Of the routines for programs it has only some.
pub fn is_defined_on_device(name: &str) -> bool {
    let is_simple_lock = name.starts_with("omp_") && name.ends_with("_lock") && !name.contains("nest");
    let prefixes = ["__kmpc_", "__llvm_omp_", "omp_get_", "omp_in_", "omp_is_initial_device"];
    is_simple_lock || state::is_variable(name) || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether a module is the device's side of an OpenMP compile.
pub fn is_device_compile(module: &Module) -> bool {
    module.get_flag("openmp-device").is_some()
}

/// Whether the loop that this call starts counts in a signed type.
pub fn counts_signed(init: Value) -> bool {
    !init.callee_name().ends_with('u')
}

/// The constant size of a variable that clang has the runtime allocate, so that other threads can reach it.
pub fn allocated_size(call: Value) -> Option<u64> {
    Some(call.arguments().first().filter(|_| Runtime::AllocShared.is_called_by(call))?.as_int()? as u64)
}

/// The device runtime's own variables, which the plugin reads where clang has linked the runtime in already.
pub mod state {
    use super::MAJOR;

    pub const SPMD_FLAG: &str = "IsSPMDMode";

    pub fn is_variable(name: &str) -> bool {
        PER_TEAM.contains(&name) || name.starts_with("_ZN4ompx") || name.starts_with("__omp_rtl_")
    }

    pub const TEAM: &str = "_ZN4ompx5state9TeamStateE";
    pub const THREADS: &str = "_ZN4ompx5state12ThreadStatesE";

    /// All that a kernel sets up for its team, apart from the stack for allocated variables.
    pub const PER_TEAM: [&str; 6] =
        [SPMD_FLAG, TEAM, THREADS, "_ZL20KernelEnvironmentPtr", "_ZL26KernelLaunchEnvironmentPtr", "_ZL9ThreadDST"];

    /// The size of [`TEAM`], and the offsets of its fields.
    pub const TEAM_BYTES: u64 = if MAJOR < 18 { 40 } else { 48 };
    pub const TEAM_SIZE: u64 = if MAJOR < 18 { 24 } else { 28 };
    pub const HAS_THREAD_STATES: u64 = TEAM_SIZE + 4;
    pub const REGION: u64 = TEAM_BYTES - 8;

    /// The array of dynamic shared memory.
    pub const DYNAMIC_SHARED_BUFFER: &str = "DynamicSharedBuffer";

    /// Whether a function gives the address or the size of that array.
    pub fn concerns_dynamic_share(name: &str) -> bool {
        const GETTERS: [&str; 4] = [
            "llvm_omp_target_dynamic_shared_alloc",
            "llvm_omp_get_dynamic_shared",
            "__kmpc_get_dynamic_shared",
            "omp_get_dyn_",
        ];
        GETTERS.iter().any(|getter| name.starts_with(getter))
            || (name.starts_with("llvm.nvvm.read.ptx.sreg.") && name.ends_with("_smem_size"))
    }
}
