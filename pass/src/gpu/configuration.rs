//! Changes what libomptarget reads before it launches a kernel.

use llvm::{FunctionExt, Module, Value};

use crate::contract::{MODE_GENERIC, MODE_SPMD};
use crate::openmp::kernel::{Kernel, Setting};

pub fn set_max_threads<'c>(module: &Module<'c>, kernel: Kernel<'c>, threads: u32) {
    configure(module, kernel, Setting::MaxThreads, threads.into());
    kernel.function.set_max_threads(module, threads);
}

/// Has a launch that sets no limit get this many threads.
pub fn prefer_threads<'c>(module: &Module<'c>, kernel: Kernel<'c>, threads: u32) {
    set_max_threads(module, kernel, threads);
    configure(module, kernel, Setting::MinThreads, threads.into());
}

/// Has libomptarget allocate `count` records of `size` bytes for each launch, or nothing if either is 0.
pub fn request_reduction_buffer<'c>(module: &Module<'c>, kernel: Kernel<'c>, size: u64, count: u64) {
    configure(module, kernel, Setting::ReductionDataSize, size);
    configure(module, kernel, Setting::ReductionBufferLength, count);
}

/// Has every thread run the kernel. It is still launched with a team for each iteration of its `distribute` loop.
pub fn make_spmd<'c>(module: &Module<'c>, kernel: Kernel<'c>) {
    configure(module, kernel, Setting::UseStateMachine, 0);
    configure(module, kernel, Setting::ExecutionMode, (MODE_GENERIC | MODE_SPMD) as u64);
}

fn configure<'c>(module: &Module<'c>, kernel: Kernel<'c>, setting: Setting, value: u64) {
    let Some(environment) = kernel.environment else { return };
    let old = environment.initializer().expect("a recognised environment");
    let value = module.int_type(setting.bits()).const_int(value, false).into();
    let configuration = with_field(old.element(0).expect("a configuration"), setting as u32, value);
    environment.as_global_variable().expect("a global").set_initializer(&with_field(old, 0, configuration).basic());
}

fn with_field<'c>(structure: Value<'c>, index: u32, value: Value<'c>) -> Value<'c> {
    let ty = structure.basic().get_type().into_struct_type();
    let field = |at: u32| if at == index { value } else { structure.element(at).expect("a field") }.basic();
    ty.const_named_struct(&(0..ty.count_fields()).map(field).collect::<Vec<_>>()).into()
}
