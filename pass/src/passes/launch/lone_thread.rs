//! Has a region that falls back to the host run all its iterations in a team of one thread.
//!
//! For `distribute parallel for schedule(static, 1)` clang's loop runs one iteration at each step of the stride, and ignores
//! the chunk's end. The host runtime gives a lone thread one chunk of everything, and that chunk's length as the stride.

use llvm::{Emitter, IntPredicate, Module, Op, Value};
use remarks::LONE_THREAD_REPAIRED;

use crate::diagnostics::{Report, Switch};
use crate::openmp::Runtime;
use crate::openmp::calls::{Schedule, StaticInit};

/// A program may have declared `omp_get_num_threads` with a type of its own.
const TEAM_SIZE: &str = "__kmpc_bound_num_threads";

pub fn repair(module: &Module) -> bool {
    if module.is_nvptx() || !Switch::RepairLoneThread.is_on() {
        return false;
    }
    let loops = Runtime::ForInit.calls(module).into_iter().filter_map(StaticInit::of);
    let loops: Vec<_> = loops.filter(ignores_chunk_end).collect();
    for init in &loops {
        module.report(LONE_THREAD_REPAIRED, init.call, "on the host, a team of one thread runs every iteration");
        let emit = Emitter::before(module, init.call.next().expect("an instruction after a call"));
        let threads = emit.call_named(TEAM_SIZE, Some(module.int_type(32).into()), &init.call.arguments()[..1]);
        let is_alone = emit.compare(IntPredicate::EQ, threads, module.i32(1));
        let given = emit.load(init.chunk.basic().get_type(), init.stride);
        emit.store(emit.select(is_alone, init.chunk, given), init.stride);
    }
    !loops.is_empty()
}

fn ignores_chunk_end(init: &StaticInit) -> bool {
    let is_repaired = init.call.next().is_some_and(|next| next.calls(TEAM_SIZE));
    let may_read = |user: Value| user.is(Op::Load) || (user.is(Op::Store) && user.operand(0) == Some(init.upper));
    init.schedule == Schedule::StaticChunked
        && init.chunk.as_int() == Some(1)
        && init.is_normalised()
        && !init.upper.users().into_iter().any(may_read)
        && !is_repaired
}
