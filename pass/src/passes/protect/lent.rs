//! Keeps OpenMPOpt from moving a variable of the sequential code to the stack while another function writes it.
//!
//! Each thread would get a copy, but OpenMPOpt has thread 0 alone run that function's stores, so the threads part ways:
//!
//! ```text
//! %t = call ptr @__kmpc_alloc_shared(i64 8)
//! call void @fill(ptr %t)
//! br (load %t), ...
//! ```

use llvm::{Function, FunctionExt, Value};

use crate::analysis::{CallGraph, Link};
use crate::gpu::{Library, Purpose, homes};
use crate::openmp::captures::lent_variables;
use crate::openmp::kernel::Kernel;
use crate::openmp::private_copy::alignment_for;
use crate::openmp::runtime::ALLOCATION_ALIGN;
use crate::openmp::runtime_use::user_callees;

/// The functions of the kernel's sequential code that have such a variable, or call one that has.
pub fn lenders(kernel: Kernel) -> CallGraph {
    let code = user_callees([kernel.function]);
    let lends = |&function: &Function| !function.has_attribute("optnone") && !lent_variables(function).is_empty();
    CallGraph::above(code.functions().filter(lends), Link::Call, |edge| code.contains(edge.from))
}

/// Gives those of a kernel's own functions one place in shared memory. An error is a variable for which there is no room.
pub fn share<'c>(library: &Library<'_, 'c>, own: &[Function<'c>]) -> Result<(), Value<'c>> {
    for &function in own.iter().filter(|function| !function.has_attribute("optnone")) {
        for (variable, size) in lent_variables(function) {
            if !library.grant_shared(function, Purpose::Variables, size) {
                return Err(variable);
            }
            let align = alignment_for(size).max(ALLOCATION_ALIGN);
            homes::move_variable(variable, homes::in_shared_memory(library, size, align));
        }
    }
    Ok(())
}
