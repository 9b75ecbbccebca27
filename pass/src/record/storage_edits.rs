//! Changes to clang's code for private copies that reductions and scans have in common.

use itertools::Itertools;
use llvm::{BlockExt, Emitter, Module, Value};
use remarks::COPY_ZEROED;

use crate::analysis::{Pointers, is_filler};
use crate::diagnostics::Report;
use crate::gpu::erase_if_unused;
use crate::openmp::Runtime;
use crate::openmp::private_copy::PrivateCopy;

/// With no `initializer` clause, OpenMP starts a private copy like a static variable: zeroed. `start` gives the first
/// instruction of its life, once what `-ftrivial-auto-var-init` would overwrite the zeros with has gone.
pub fn zero<'c>(module: &Module<'c>, copy: &PrivateCopy<'c>, construct: Value<'c>, start: impl FnOnce() -> Value<'c>) {
    let text = format!("private copy of {} bytes starts zeroed, as it has no initializer clause", copy.size);
    module.report(COPY_ZEROED, construct, &text);
    let users = Pointers::derived_from(copy.address).uses().map(|found| found.user).unique().collect::<Vec<_>>();
    users.into_iter().filter(|&user| is_filler(user)).for_each(Value::erase);
    Emitter::before(module, start()).zero_bytes(copy.address, copy.size, copy.known_align);
}

/// Has the code use a private copy of `size` bytes where it names the original, which is a constant address.
pub fn privatise<'c>(module: &Module<'c>, code: &[Value<'c>], original: Value<'c>, private: Value<'c>, size: u64) {
    let (object, start) = module.base_and_offset(original);
    for &instruction in code {
        for (index, operand) in instruction.operands().into_iter().enumerate() {
            let (base, offset) = module.base_and_offset(operand);
            if operand.is_constant() && base == object && (0..size as i64).contains(&(offset - start)) {
                // The operand of a phi is computed on the way in.
                let edge = instruction.incoming().get(index).and_then(|(_, from)| from.terminator());
                let emit = Emitter::before(module, edge.unwrap_or(instruction));
                instruction.set_operand(index, emit.offset(private, (offset - start) as u64));
            }
        }
    }
}

/// Removes a call of the runtime's reductions, and what only it used. `result` is 1 in the thread that must fold.
pub fn remove_reduce_call<'c>(call: Value<'c>, result: Value<'c>) {
    let operands = call.operands();
    call.replace_uses_with(result);
    call.erase();
    for operand in operands.into_iter().unique() {
        if Runtime::ReductionBuffer.is_called_by(operand) && !operand.is_used() {
            operand.erase();
        } else if let Some(function) = operand.as_function() {
            erase_if_unused(function);
        }
    }
}
