//! Gives a thread runs of consecutive iterations, and loads the narrow elements of each run together.
//!
//! ```text
//! | head | run | run | ... | run | tail |
//! ```
//!
//! The head leads up to the first aligned element. The ordinary loops that follow take the tail, or everything if the
//! streams do not line up.

use llvm::{BlockExt, Emitter, IntPredicate, Op, Value, clone_blocks};

use super::rewrite::{Range, run_iteration};
use super::streams::{Narrow, Stream, Term};
use crate::openmp::worksharing::StaticLoop;

/// The GPU's widest load.
pub const RUN_BYTES: u64 = 16;
/// The wide loads that a thread has in flight.
const IN_FLIGHT: u64 = 4;

/// Emits the loops over the head and the runs. Gives the iterations that are left.
pub fn apply<'c>(emit: &Emitter<'_, 'c>, work: &StaticLoop<'c>, narrow: &Narrow<'c>, range: Range<'c>) -> Range<'c> {
    let Narrow { streams, counts } = narrow;
    let (module, long) = (emit.module, emit.module.int_type(64));
    let widest = streams.iter().enumerate().max_by_key(|(_, stream)| stream.size).expect("a stream").0;
    let run = RUN_BYTES / streams[widest].size;
    let [add, subtract, multiply, and] =
        [Op::Add, Op::Sub, Op::Mul, Op::And].map(|op| move |left, right| emit.binary(op, left, right));
    let start = subtract(range.first, range.rank);
    let length = subtract(range.end, start);
    let (before, done, wide, test) = (emit.block(), emit.new_block(), emit.new_block(), emit.new_block());
    emit.branch_if(emit.compare(IntPredicate::SGE, length, module.i64(2 * run)), test, done);

    emit.continue_in(test);
    let steps = subtract(length, module.i64(1));
    let number = |address| emit.cast(Op::PtrToInt, address, long);
    let firsts: Vec<_> = streams.iter().map(|stream| evaluate(emit, work, &stream.address, start)).collect();
    let gap = and(subtract(module.i64(0), number(firsts[widest])), module.i64(RUN_BYTES - 1));
    let head = emit.binary(Op::UDiv, gap, module.i64(streams[widest].size));
    let mut faults = module.i64(0);
    let mut aligned = Vec::new();
    for (stream, &first) in streams.iter().zip(&firsts) {
        let (size, last) = (module.i64(stream.size), evaluate(emit, work, &stream.address, add(start, steps)));
        let wrapped = subtract(subtract(number(last), number(first)), multiply(steps, size));
        let skipped = multiply(head, size);
        let misaligned = and(add(number(first), skipped), module.i64(run * stream.size - 1));
        faults = emit.binary(Op::Or, faults, emit.binary(Op::Or, wrapped, misaligned));
        aligned.push((first, skipped));
    }
    emit.branch_if(emit.compare(IntPredicate::EQ, faults, module.i64(0)), wide, done);

    emit.continue_in(wide);
    let entry = Emitter::at_entry(module, emit.function());
    let next = entry.alloca(long, 8);
    emit.store(range.rank, next);
    stride_to(emit, next, head, range.stride, |index| {
        run_iteration(emit, work, &clone_blocks(&work.body), counter_at(emit, work, add(start, index)));
    });

    let bases = aligned.into_iter().map(|(first, skipped)| emit.index(module.int_type(8), first, skipped)).collect();
    let runs = Runs { work, streams, bases, first: add(start, head), length: run, stride: range.stride };
    let count = emit.binary(Op::UDiv, subtract(length, head), module.i64(run));
    emit.store(range.rank, next);
    for batch in [(IN_FLIGHT / streams.len() as u64).max(2), 1] {
        let limit = subtract(count, multiply(range.stride, module.i64(batch - 1)));
        stride_to(emit, next, limit, multiply(range.stride, module.i64(batch)), |index| {
            count_in_words(emit, counts, || runs.emit(emit, index, batch));
        });
    }
    let (taken, last) = (add(head, multiply(count, module.i64(run))), emit.block());
    emit.branch(done);

    emit.continue_in(done);
    let taken = emit.phi(long.into(), &[(module.i64(0), before), (module.i64(0), test), (taken, last)]);
    Range { first: add(range.first, taken), ..range }
}

struct Runs<'a, 'c> {
    work: &'a StaticLoop<'c>,
    streams: &'a [Stream<'c>],
    /// Where the first run starts, in each stream and among the iterations.
    bases: Vec<Value<'c>>,
    first: Value<'c>,
    length: u64,
    /// The runs from one of a thread's to its next.
    stride: Value<'c>,
}

impl<'c> Runs<'_, 'c> {
    /// Loads `batch` runs from the one at `index`, and goes through their iterations.
    fn emit(&self, emit: &Emitter<'_, 'c>, index: Value<'c>, batch: u64) {
        let (module, byte) = (emit.module, emit.module.int_type(8));
        let times = |value, factor| emit.binary(Op::Mul, value, module.i64(factor));
        let start_of = |nth| times(emit.binary(Op::Add, index, emit.binary(Op::Mul, nth, self.stride)), self.length);
        let mut buffers = Vec::new();
        for (stream, &base) in self.streams.iter().zip(&self.bases) {
            let bytes = self.length * stream.size;
            let words = module.int_type(32).vec_type(bytes as u32 / 4);
            let buffer = Emitter::at_entry(module, emit.function()).alloca(words.array_type(batch as u32), RUN_BYTES);
            for nth in 0..batch {
                let from = emit.index(byte, base, times(start_of(module.i64(nth)), stream.size));
                emit.store(emit.load(words, from).aligned(bytes), emit.offset(buffer, nth * bytes));
            }
            buffers.push(buffer);
        }

        // Once this loop is unrolled, the buffers are registers.
        let body = clone_blocks(&self.work.body);
        let copies: Vec<_> = self.work.code().zip(body.iter().flat_map(|block| block.instructions())).collect();
        let latch = emit.repeat(batch * self.length, |place| {
            for (stream, &buffer) in self.streams.iter().zip(&buffers) {
                let element = emit.index(byte, buffer, times(place, stream.size));
                for (_, load) in copies.iter().filter(|(original, _)| stream.loads.contains(original)) {
                    load.set_operand(0, element);
                    load.clear_metadata();
                }
            }
            let [nth, within] = [Op::UDiv, Op::URem].map(|op| emit.binary(op, place, module.i64(self.length)));
            let iteration = emit.binary(Op::Add, emit.binary(Op::Add, self.first, start_of(nth)), within);
            run_iteration(emit, self.work, &body, counter_at(emit, self.work, iteration));
        });
        latch.unroll_loop();
    }
}

/// Has `batch` add to each count from 0, and tells LLVM that it gets no further than 32 bits.
fn count_in_words<'c>(emit: &Emitter<'_, 'c>, counts: &[Value<'c>], batch: impl FnOnce()) {
    let (module, long) = (emit.module, emit.module.int_type(64));
    let earlier: Vec<_> = counts.iter().map(|&count| emit.load(long, count)).collect();
    for &count in counts {
        emit.store(module.i64(0), count);
    }
    batch();
    for (&count, earlier) in counts.iter().zip(earlier) {
        let part = emit.resize(emit.load(long, count), module.int_type(32).into());
        emit.store(emit.binary(Op::Add, earlier, emit.sign_extend(part, long.into())), count);
    }
}

fn counter_at<'c>(emit: &Emitter<'_, 'c>, work: &StaticLoop<'c>, iteration: Value<'c>) -> Value<'c> {
    emit.resize(iteration, work.counter.allocated_type().expect("a stack variable"))
}

fn evaluate<'c>(emit: &Emitter<'_, 'c>, work: &StaticLoop<'c>, term: &Term<'c>, iteration: Value<'c>) -> Value<'c> {
    match term {
        Term::Counter => counter_at(emit, work, iteration),
        Term::Known(value) => *value,
        Term::Like(instruction, operands) => {
            let operands: Vec<_> = operands.iter().map(|operand| evaluate(emit, work, operand, iteration)).collect();
            let copy = emit.replay(*instruction);
            copy.clear_metadata();
            operands.into_iter().enumerate().for_each(|(at, operand)| copy.set_operand(at, operand));
            copy
        }
    }
}

/// Runs `body` with the variable `next`, and advances that, for as long as it is below `limit`.
fn stride_to<'c>(
    emit: &Emitter<'_, 'c>,
    next: Value<'c>,
    limit: Value<'c>,
    step: Value<'c>,
    body: impl FnOnce(Value<'c>),
) {
    let (done, run, test) = (emit.new_block(), emit.new_block(), emit.new_block());
    emit.branch(test);
    emit.continue_in(test);
    let current = emit.load(emit.module.int_type(64), next);
    emit.branch_if(emit.compare(IntPredicate::SLT, current, limit), run, done);
    emit.continue_in(run);
    body(current);
    emit.store(emit.binary(Op::Add, current, step), next);
    emit.branch(test).keep_loop_rolled();
    emit.continue_in(done);
}
