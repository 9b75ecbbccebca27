//! A kernel and its launch configuration.
//!
//! ```text
//! @kernel_environment = constant { { i8 1, i8 0, i8 MODE, i32 1, i32 MAX_THREADS, ... }, ... }
//!
//! %state = call i32 @__kmpc_target_init(ptr @kernel_environment, ptr %dynamic)
//! %is_main = icmp eq i32 %state, -1
//! br i1 %is_main, label %user_code, label %exit
//! ```

use llvm::{Function, FunctionExt, Value};

use super::runtime::HAS_KERNEL_ENVIRONMENT;
use super::runtime_use::is_provided;
use crate::analysis::{CallGraph, Edge, Link};
use crate::contract::MODE_SPMD;

/// The fields of the runtime's `ConfigurationEnvironmentTy` that the plugin uses, by position.
#[derive(Clone, Copy)]
pub enum Setting {
    UseStateMachine = 0,
    ExecutionMode = 2,
    MinThreads = 3,
    MaxThreads = 4,
    MinTeams = 5,
    MaxTeams = 6,
    ReductionDataSize = 7,
    ReductionBufferLength = 8,
}

impl Setting {
    pub fn bits(self) -> u32 {
        if matches!(self, Self::UseStateMachine | Self::ExecutionMode) { 8 } else { 32 }
    }

    fn read(self, environment: Value) -> Option<i64> {
        let field = environment.initializer()?.element(0)?.element(self as u32)?;
        field.as_int().filter(|_| field.bits() == Some(self.bits()))
    }
}

/// Whether the host launches the function.
pub fn is_kernel(function: Function) -> bool {
    !function.is_local() && function.name().starts_with("__omp_offloading_")
}

/// Whether a value comes from the host, and so leads to none of the kernel's own variables.
pub fn is_launch_argument(value: Value) -> bool {
    value.as_parameter().is_some_and(|(function, _)| is_kernel(function))
}

#[derive(Clone, Copy)]
pub struct Kernel<'c> {
    /// The function that initialises the runtime. With debug info, the kernel itself is a wrapper around it.
    pub function: Function<'c>,
    pub init: Value<'c>,
    /// The constant that libomptarget reads before a launch. Old releases have none.
    pub environment: Option<Value<'c>>,
    /// Whether it is an SPMD kernel. OpenMPOpt may still turn a generic one into one.
    pub spmd: bool,
}

impl<'c> Kernel<'c> {
    pub fn initialised_by(init: Value<'c>) -> Option<Self> {
        let (function, arguments) = (init.function()?, init.arguments());
        if !HAS_KERNEL_ENVIRONMENT {
            return Some(Self {
                function,
                init,
                environment: None,
                spmd: arguments.get(1)?.as_int()? & MODE_SPMD != 0,
            });
        }
        let environment = arguments.first()?.strip_casts();
        for setting in [Setting::UseStateMachine, Setting::ReductionDataSize, Setting::ReductionBufferLength] {
            setting.read(environment)?;
        }
        let spmd = Setting::ExecutionMode.read(environment)? & MODE_SPMD != 0;
        Some(Self { function, init, environment: Some(environment), spmd })
    }

    /// The most threads that a block of the kernel can have, if clang set a limit.
    pub fn max_threads(self) -> Option<i64> {
        Setting::MaxThreads.read(self.environment?).filter(|&most| most > 0)
    }

    /// Whether the kernel has a `teams` construct with no `num_teams` clause.
    pub fn leaves_teams_open(self) -> bool {
        let is_unset = |setting: Setting| self.environment.and_then(|environment| setting.read(environment)) == Some(0);
        is_unset(Setting::MinTeams) && is_unset(Setting::MaxTeams)
    }

    /// The kernel's body, and the functions that one chain of calls from it alone can reach, such as its teams region.
    /// In a generic kernel, only the main thread runs them.
    pub fn own_functions(self) -> Vec<Function<'c>> {
        let is_only_use = |edge: &Edge<'c>| {
            edge.to.is_local() && !is_provided(&edge.to.name()) && Value::from(edge.to).only_user() == Some(edge.at)
        };
        CallGraph::below([self.function], Link::Call, is_only_use).functions().collect()
    }
}
