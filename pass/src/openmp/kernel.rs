//! The kernel that a piece of teams-level code belongs to, and its launch configuration.

use llvm::{Function, FunctionExt, Module, Value};

use crate::analysis::only;
use crate::openmp::version;

/// The bits of `OMPTgtExecModeFlags`.
const GENERIC: i64 = 1;
const SPMD: i64 = 2;
/// Fields of `ConfigurationEnvironmentTy`.
const USE_STATE_MACHINE: u32 = 0;
const EXECUTION_MODE: u32 = 2;
const MAX_THREADS: u32 = 4;
const REDUCTION_DATA_SIZE: u32 = 7;
const REDUCTION_BUFFER_LENGTH: u32 = 8;

#[derive(Clone, Copy)]
pub struct Kernel<'c> {
    /// The function that initialises the runtime. With debug info, the kernel itself is a wrapper around it.
    pub function: Function<'c>,
    /// The constant that libomptarget reads before a launch. Old releases have none.
    environment: Option<Value<'c>>,
    /// Whether clang made it an SPMD kernel. OpenMPOpt may still turn a generic one into one.
    pub spmd: bool,
}

impl<'c> Kernel<'c> {
    /// The kernel whose one chain of direct calls leads to this function.
    pub fn running(mut function: Function<'c>) -> Option<Self> {
        // With debug info, clang puts a wrapper around both the kernel's body and the teams region.
        for _ in 0..4 {
            if let Some(init) = function.instructions().into_iter().find(|call| call.calls("__kmpc_target_init")) {
                return Self::initialised_by(init);
            }
            let call = only(Value::from(function).users()).filter(|call| call.callee() == Some(function))?;
            function = call.function()?;
        }
        None
    }

    fn initialised_by(init: Value<'c>) -> Option<Self> {
        let function = init.function()?;
        if !version::HAS_KERNEL_ENVIRONMENT {
            return Some(Self { function, environment: None, spmd: init.arguments().get(1)?.as_int()? & SPMD != 0 });
        }
        let environment = init.arguments().first()?.strip_casts();
        let configuration = environment.initializer()?.element(0)?;
        let field = |index: u32, bits: u32| configuration.element(index).filter(|field| field.bits() == Some(bits));
        field(USE_STATE_MACHINE, 8).and(field(REDUCTION_DATA_SIZE, 32)).and(field(REDUCTION_BUFFER_LENGTH, 32))?;
        Some(Self { function, environment: Some(environment), spmd: field(EXECUTION_MODE, 8)?.as_int()? & SPMD != 0 })
    }

    /// The most threads that a block of the kernel can have, if clang set a limit.
    pub fn max_threads(self) -> Option<i64> {
        self.environment?
            .initializer()?
            .element(0)?
            .element(MAX_THREADS)
            .filter(|most| most.bits() == Some(32))?
            .as_int()
            .filter(|&most| most > 0)
    }

    pub fn set_max_threads(self, module: &Module<'c>, threads: u32) {
        self.configure(MAX_THREADS, module.i32(threads.into()));
        self.function.set_max_threads(module, threads);
    }

    /// Has libomptarget allocate `count` records of `size` bytes for each launch, or nothing if either is 0.
    pub fn request_reduction_buffer(self, module: &Module<'c>, size: u64, count: u64) {
        self.configure(REDUCTION_DATA_SIZE, module.i32(size));
        self.configure(REDUCTION_BUFFER_LENGTH, module.i32(count));
    }

    pub fn can_change_mode(self) -> bool {
        self.environment.is_some()
    }

    /// Has every thread run the kernel. It is still launched with a team for each iteration of its `distribute` loop.
    pub fn make_spmd(self, module: &Module<'c>) {
        let byte = |value: i64| module.int_type(8).const_int(value as u64, false).into();
        self.configure(USE_STATE_MACHINE, byte(0));
        self.configure(EXECUTION_MODE, byte(GENERIC | SPMD));
    }

    fn configure(self, field: u32, value: Value<'c>) {
        let Some(environment) = self.environment else { return };
        let with = |aggregate: Value<'c>, index: u32, value: Value<'c>| -> Value<'c> {
            let ty = aggregate.basic().get_type().into_struct_type();
            let field = |at: u32| if at == index { value } else { aggregate.element(at).expect("a field") }.basic();
            ty.const_named_struct(&(0..ty.count_fields()).map(field).collect::<Vec<_>>()).into()
        };
        let old = environment.initializer().expect("a recognised environment");
        let new = with(old, 0, with(old.element(0).expect("a configuration"), field, value));
        environment.as_global_variable().expect("a global").set_initializer(&new.basic());
    }
}
