//! Aligns a private copy that the runtime allocates, if its type asks for more than 16 bytes.
//!
//! In all releases, clang asks the runtime for it as for any other. This asks for more, and skips the start.

use llvm::{Emitter, Module, Op};
use remarks::COPY_ALIGNED;

use crate::diagnostics::Report;
use crate::openmp::private_copy::PrivateCopy;
use crate::openmp::runtime::ALLOCATION_ALIGN;
use crate::openmp::{Model, Runtime};

pub fn run(model: &Model) -> bool {
    let mut changed = false;
    for reduction in model.reductions() {
        for copy in reduction.copies.iter().filter(|copy| is_misaligned(copy)) {
            let text =
                format!("private copy is aligned to {} bytes, which the runtime would not do", copy.promised_align);
            model.module.report(COPY_ALIGNED, reduction.call, &text);
            align(model.module, copy);
            changed = true;
        }
    }
    changed
}

fn is_misaligned(copy: &PrivateCopy) -> bool {
    copy.promised_align > ALLOCATION_ALIGN && Runtime::AllocShared.is_called_by(copy.address)
}

fn align<'c>(module: &Module<'c>, copy: &PrivateCopy<'c>) {
    let allocation = copy.address;
    let users = allocation.users();
    let size = module.i64(copy.size + copy.promised_align);
    let emit = Emitter::before(module, allocation.next().expect("not a terminator"));
    let address = emit.cast(Op::PtrToInt, allocation, module.int_type(64));
    let skip = emit.binary(Op::And, emit.binary(Op::Sub, module.i64(0), address), module.i64(copy.promised_align - 1));
    let aligned = emit.index(module.int_type(8), allocation, skip);
    allocation.set_operand(0, size);
    for user in users {
        if Runtime::FreeShared.is_called_by(user) {
            user.set_operand(1, size);
        } else {
            user.replace_operand(allocation, aligned);
        }
    }
}
