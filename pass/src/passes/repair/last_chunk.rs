//! Says which thread or team runs a loop's last chunk, for `lastprivate` and `linear`. All releases need this.
//!
//! The runtime takes chunks to start at multiples of their size, which a team's part of a combined loop need not. With an
//! unsigned counter its test also wraps around, so one that gets no chunk can claim the last.
//!
//! ```text
//! call void @__kmpc_for_static_init_4(..., i32 SCHEDULE, ptr %is_last, ptr %lower, ptr %upper, ..., i32 %chunk)
//! ...
//! if (load %is_last) store (load %copy), ptr %original
//! ```

use std::iter::successors;

use llvm::{Emitter, IntPredicate, Op, Value};
use remarks::LAST_CHUNK_FOUND;

use crate::analysis::as_store;
use crate::diagnostics::Report;
use crate::gpu::{Bitcode, Library};
use crate::openmp::calls::{Schedule, StaticInit};
use crate::openmp::worksharing::asks_for_last_iteration;
use crate::openmp::{Model, Runtime};

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let starts = [Runtime::ForInit, Runtime::DistributeInit].into_iter().flat_map(|start| start.calls(module));
    let mut loops: Vec<_> = starts.filter_map(StaticInit::of).collect();
    loops.retain(|&init| can_be_misjudged(init) && asks_for_last_iteration(init));
    if loops.is_empty() {
        return false;
    }
    let library = Library::open(module, Bitcode::Team);
    for init in loops {
        module.report(
            LAST_CHUNK_FOUND,
            init.call,
            "loop finds its last iteration without the runtime, which can miss it",
        );
        correct(&library, init);
    }
    true
}

fn can_be_misjudged(init: StaticInit) -> bool {
    let mut earlier_stores = successors(init.call.previous(), |at| at.previous()).filter_map(as_store);
    let starts_at_zero = earlier_stores.find(|store| store.1 == init.lower).is_some_and(|store| store.0.is_null());
    matches!(init.schedule, Schedule::StaticChunked | Schedule::SimdChunked | Schedule::DistributeChunked)
        && init.is_normalised()
        && !(init.signed
            && (starts_at_zero || (init.chunk.as_int() == Some(1) && init.schedule != Schedule::SimdChunked)))
}

/// The runtime's flag stays in use, because later passes learn from its loads that the last iteration matters.
fn correct<'c>(library: &Library<'_, 'c>, init: StaticInit<'c>) {
    let module = library.module;
    let (ty, wide, word) = (init.chunk.basic().get_type(), module.int_type(64).into(), module.int_type(32));
    let emit = Emitter::before(module, init.call);
    let span = emit.resize(emit.binary(Op::Sub, emit.load(ty, init.upper), emit.load(ty, init.lower)), wide);
    let length = emit.binary(Op::Add, span, module.i64(1));
    // Without a positive size the runtime makes no chunks, and is right.
    let chunk = emit.sign_extend(init.chunk, wide);
    let has_chunks = emit.compare(IntPredicate::SGT, chunk, module.i64(0));
    let chunk = emit.select(has_chunks, chunk, module.i64(1));
    let hooks = library.team_hooks(false);
    let runs_last = if init.schedule == Schedule::DistributeChunked {
        emit.call(library.instantiate("team_runs_last", &hooks), &[length, chunk])
    } else {
        let is_simd = module.i32((init.schedule == Schedule::SimdChunked).into());
        emit.call(library.instantiate("thread_runs_last", &hooks), &[length, chunk, is_simd])
    };
    for flag in init.is_last.users().into_iter().filter(|user: &Value| user.is(Op::Load)) {
        let emit = Emitter::before(module, flag);
        emit.store(emit.select(has_chunks, runs_last, emit.load(word, init.is_last)), init.is_last);
    }
}
