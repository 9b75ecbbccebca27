//! Deals out a static loop whose chunk size, times the number of threads or teams, does not fit its counter.
//!
//! The runtime's starts and stride then wrap around. Such a loop has one round of chunks, which are worked out here.

use llvm::{Emitter, IntPredicate, Op};
use remarks::LARGE_CHUNKS_DEALT;

use crate::diagnostics::Report;
use crate::gpu::{Bitcode, Library, team_count, team_id};
use crate::openmp::calls::{Schedule, StaticInit};
use crate::openmp::worksharing::asks_for_last_iteration;
use crate::openmp::{Model, Runtime};

/// No larger than a block, so a round of them is no longer than one of clang's own.
const SMALL_CHUNK: i64 = 1024;
/// Two shorter rounds fit a signed counter.
const LONG_ROUND: u64 = 1 << 30;

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let starts = [Runtime::ForInit, Runtime::DistributeInit].into_iter().flat_map(|start| start.calls(module));
    let loops: Vec<_> = starts.filter_map(StaticInit::of).filter(|&init| can_overflow(init)).collect();
    if loops.is_empty() {
        return false;
    }
    let library = Library::open(module, Bitcode::Team);
    for init in loops {
        module.report(LARGE_CHUNKS_DEALT, init.call, "loop deals out chunks so large that the runtime would overflow");
        correct(&library, init);
    }
    true
}

fn can_overflow(init: StaticInit) -> bool {
    let is_small =
        init.chunk.as_int().is_some_and(|it| it <= SMALL_CHUNK) || Runtime::BlockSize.is_called_by(init.chunk);
    matches!(init.schedule, Schedule::StaticChunked | Schedule::SimdChunked | Schedule::DistributeChunked)
        && init.is_normalised()
        && !is_small
}

fn correct<'c>(library: &Library<'_, 'c>, init: StaticInit<'c>) {
    let module = library.module;
    let (word, wide) = (init.chunk.basic().get_type(), module.int_type(64).into());
    let (emit, asks_for_last) = (Emitter::before(module, init.call), asks_for_last_iteration(init));
    let one = emit.resize(module.i64(1), word);
    let [own, count] = if init.schedule == Schedule::DistributeChunked {
        [team_id(&emit), team_count(&emit)]
    } else {
        ["own_thread", "loop_threads"].map(|name| emit.call(library.instantiate(name, &library.team_hooks(false)), &[]))
    };
    let lower = emit.load(word, init.lower);
    let span = emit.resize(emit.binary(Op::Sub, emit.load(word, init.upper), lower), wide);
    let (length, mut chunk) = (emit.binary(Op::Add, span, module.i64(1)), emit.sign_extend(init.chunk, wide));
    if init.schedule == Schedule::SimdChunked {
        chunk = emit.call(library.instantiate("simd_chunk", &library.team_hooks(false)), &[length, chunk]);
    }
    // Any size from the loop's length on gives one chunk.
    let most = emit.binary(Op::Add, length, module.i64(LONG_ROUND));
    chunk = emit.select(emit.compare(IntPredicate::SGT, chunk, most), most, chunk);
    let [start, round] = [own, count].map(|number| emit.binary(Op::Mul, emit.resize(number, wide), chunk));
    let [is_long, is_only] = [module.i64(LONG_ROUND), length].map(|it| emit.compare(IntPredicate::SGE, round, it));
    let is_large = emit.binary(Op::And, is_long, is_only);
    // The runtime divides by its stride.
    init.call.set_operand(StaticInit::CHUNK, emit.select(is_large, one, init.chunk));

    let emit = Emitter::before(module, init.call.next().expect("an instruction after a call"));
    let [first, end] = [start, emit.binary(Op::Add, start, chunk)].map(|at| emit.unsigned_min(at, length));
    let has_any = emit.compare(IntPredicate::ULT, first, end);
    let is_last = emit.binary(Op::And, has_any, emit.compare(IntPredicate::EQ, end, length));
    let counter = |offset| emit.binary(Op::Add, lower, emit.resize(offset, word));
    let results = [
        (init.is_last, emit.resize(is_last, module.int_type(32).into())),
        (init.lower, counter(first)),
        (init.upper, emit.binary(Op::Sub, counter(end), one)),
        (init.stride, emit.resize(emit.binary(Op::Sub, length, first), word)),
    ];
    // Later passes would take a load of the flag for a use.
    for (variable, value) in results.into_iter().skip(usize::from(!asks_for_last)) {
        emit.store(emit.select(is_large, value, emit.load(value.basic().get_type(), variable)), variable);
    }
}
