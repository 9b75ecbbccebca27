//! Makes a scan that is otherwise left alone compile and terminate.
//!
//! NVPTX has no `log2` for doubles, and cannot restore the stack after the buffer. Clang's serial scan runs 2^32
//! rounds if the loop has one iteration.

use llvm::{BlockExt, Emitter, FunctionExt, IntPredicate, Module, Op, Value};

use super::rewrite::{forget_stack, grows_stack};
use crate::analysis::only;
use crate::openmp::region::Region;
use crate::openmp::scan::serial::SerialScan;

/// LLVM 19 prints an alignment of 0, which ptxas rejects, unless a dynamic alloca asks for more than the stack has.
const DYNAMIC_ALIGN: u64 = 16;

pub fn apply<'c>(module: &Module<'c>, serial: &SerialScan<'c>) {
    let function = serial.log2.function().expect("an instruction");
    let around = Region::around(module, function).and_then(|region| region.call.function());
    for owner in around.into_iter().chain([function]) {
        forget_stack(module, owner);
        for buffer in owner.instructions().into_iter().filter(|&alloca| grows_stack(alloca)) {
            buffer.aligned(buffer.alignment().unwrap_or(0).max(DYNAMIC_ALIGN));
        }
    }
    count_rounds_in_integers(module, serial);
}

fn count_rounds_in_integers<'c>(module: &Module<'c>, serial: &SerialScan<'c>) {
    // `last` may be computed after the logarithm, at the end of the block.
    let end = serial.log2.block().and_then(BlockExt::terminator).expect("a complete block");
    let emit = Emitter::before(module, end);
    let arguments = [serial.last, module.int_type(1).const_zero().into()];
    let zeros = emit.call_named("llvm.ctlz.i64", Some(module.int_type(64).into()), &arguments);
    let rounds = emit.resize(emit.binary(Op::Sub, module.i64(64), zeros), serial.rounds.ty().expect("an integer"));
    let needed = emit.compare(IntPredicate::SGT, serial.last, module.i64(0));
    let emit = Emitter::open_before(module, end);
    emit.branch_if(needed, end.block().expect("an instruction"), serial.exit);

    serial.rounds.replace_uses_with(rounds);
    let ceil = only(serial.log2.users()).expect("the rounding of the logarithm");
    [serial.rounds, ceil, serial.log2].into_iter().for_each(Value::erase);
}
