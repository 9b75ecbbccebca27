//! Leaves SPMD mode open to a generic kernel, for which OpenMPOpt would choose it with stock clang.
//!
//! That mode is faster, and a region in a file that was built without the plugin may read its caller's stack. So what would
//! make [`super::races`] keep the kernel generic is rewritten:
//!
//! ```text
//! call void @put(ptr %shared)           ; calls a copy of its own, in which barriers can go
//! parallel if(c) num_threads(n)         ; becomes parallel num_threads(c ? n : 1)
//! ```

use indexmap::IndexSet;
use llvm::{Emitter, Function, FunctionExt, IntPredicate, Module, Value};

use crate::analysis::CallGraph;
use crate::gpu::{Library, Purpose};
use crate::openmp::Runtime;
use crate::openmp::calls::ParallelCall;
use crate::openmp::kernel::Kernel;
use crate::openmp::runtime::allocated_size;
use crate::openmp::runtime_use::{is_provided, user_callees};
use crate::openmp::writes::WriteAnalysis;

/// Bounds the growth of the code.
const MAX_FUNCTIONS: usize = 256;

/// Gives the kernel's own functions afterwards. Nothing else may call what its sequential code calls.
pub fn allow_spmd<'c>(library: &Library<'_, 'c>, kernel: Kernel<'c>, lenders: &CallGraph<'c>) -> Vec<Function<'c>> {
    let recursive = user_callees([kernel.function]).recursive();
    let mut own = IndexSet::from([kernel.function]);
    let mut analysis = WriteAnalysis::default();
    let mut next = 0;
    while let Some(&function) = own.get_index(next) {
        for call in function.instructions() {
            let Some(callee) = call.callee().filter(|callee| !recursive.contains(callee)) else { continue };
            if Runtime::Parallel.is_called_by(call) {
                // The SPMD runtime calls a team of one active.
                if Runtime::ActiveQuery.calls(library.module).is_empty() {
                    serialise_by_size(library.module, call);
                }
            } else if is_provided(&callee.name()) || !callee.has_final_body() {
                continue;
            } else if callee.is_local() && Value::from(callee).only_user() == Some(call) {
                own.insert(callee);
            } else if own.len() < MAX_FUNCTIONS
                && (lenders.contains(callee) || analysis.of(&[call]).leave_stack())
                && has_room(library, kernel, callee)
            {
                let copy = callee.duplicate();
                Value::from(copy).make_internal();
                call.set_callee(copy);
                own.insert(copy);
            }
        }
        next += 1;
    }
    own.into_iter().collect()
}

/// Turns a region's `if` clause into a number of threads. In SPMD mode every thread would run a region whose `if` is
/// false, but only thread 0 runs a team of one.
fn serialise_by_size<'c>(module: &Module<'c>, call: Value<'c>) {
    let Some(start) = ParallelCall::of(call).filter(|start| !start.is_unconditional()) else { return };
    let emit = Emitter::before(module, call);
    let forks = emit.compare(IntPredicate::NE, start.condition, module.i32(0));
    call.set_operand(ParallelCall::THREADS, emit.select(forks, start.threads, module.i32(1)));
    call.set_operand(ParallelCall::CONDITION, module.i32(1));
}

/// OpenMPOpt gives each copy's variables shared memory of their own.
fn has_room<'c>(library: &Library<'_, 'c>, kernel: Kernel<'c>, callee: Function<'c>) -> bool {
    let bytes = callee.instructions().into_iter().filter_map(allocated_size).sum();
    bytes == 0 || library.grant_shared(kernel.function, Purpose::Variables, bytes)
}
