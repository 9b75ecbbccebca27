//! Replaces the control code of the loops in a row's copy of a function.
//!
//! ```text
//! for (next = 0; count - next >= 8 * width; next += 8 * width)      // a shared loop: with no branch between
//!   for (k = 0; k < 8; k++) BODY(next + rank + k * width);          // the iterations, their loads overlap
//! for (; count - next > width; next += min(count - next, 4 * width))
//!   up to 4 iterations, after as many rehearsals of the first as make 4;
//! for (; count - next > rank; next += min(count - next, width))
//!   BODY(next + rank);
//! ```
//!
//! A thread runs its iterations in ascending order. A *rehearsal* takes the place of a branch. It is only for a body that
//! writes nothing but its function's variables, and those are then put back. So it starts as the real iteration will,
//! reads what that reads, and leaves no trace.

use llvm::{Block, BlockExt, Dominators, Emitter, FunctionExt, IntPredicate, Module, Op, TypeExt, Value, clone_blocks};

use super::zones::Marker;
use crate::analysis::{CallGraph, Link, is_marker, starts_afresh};
use crate::gpu::emit_if;
use crate::openmp::inner_loop::InnerLoop;
use crate::openmp::worksharing::StaticLoop;
use crate::openmp::writes::WriteAnalysis;

const LARGE_BATCH: u64 = 8;
/// The sizes of the padded batches, each with the iterations for each thread that it leaves to the next.
const PADDING: &[(u64, u64)] = &[(4, 1)];
/// With these, most short rows wait for memory once. Rows of different lengths would make a warp run both.
const EVEN_PADDING: &[(u64, u64)] = &[(6, 3), (3, 1)];
/// Before optimisation. A longer body keeps the GPU busy by itself.
const MAX_BATCHED_INSTRUCTIONS: usize = 400;
/// With the functions that it calls. Rehearsing a longer body costs more than a branch.
const MAX_REHEARSED_INSTRUCTIONS: usize = 250;
/// With more of the math library than this, a large batch only costs registers.
const MAX_MATH_INSTRUCTIONS: usize = 64;
const MAX_RESTORED_BYTES: u64 = 32;

/// A loop's body, which reads its iteration from `counter` and ends by branching to `step`.
struct Body<'a, 'c> {
    blocks: &'a [Block<'c>],
    step: Block<'c>,
    counter: Value<'c>,
    signed: bool,
    /// Whether it pays to overlap the loads of many iterations. None can pass a store.
    is_light: bool,
    /// If iterations are rehearsed, the variables that it may leave for the next.
    carried: Option<Vec<Value<'c>>>,
}

impl<'a, 'c> Body<'a, 'c> {
    fn new(module: &Module<'c>, blocks: &'a [Block<'c>], step: Block<'c>, counter: Value<'c>, signed: bool) -> Self {
        let code: Vec<_> = blocks.iter().flat_map(|block| block.instructions()).collect();
        let callees = CallGraph::below(code.iter().filter_map(|call| call.callee()), Link::Call, |_| true);
        let length = code.len() + callees.functions().flat_map(FunctionExt::instructions).count();

        let (writes, function) = (WriteAnalysis::default().of(&code), counter.function().expect("a variable"));
        let (dominators, mut carried) = (Dominators::new(function), function.instructions());
        let in_body = |at: Value<'c>| at.block().is_some_and(|block| blocks.contains(&block));
        carried.retain(|at| writes.objects.contains(at) && !starts_afresh(*at, &dominators, in_body));
        let is_small = |it: &Value<'c>| it.allocated_type().is_some_and(|ty| module.size_of(ty) <= MAX_RESTORED_BYTES);
        // Saving a variable that starts with no value would make it look as if an earlier row had left one.
        let is_set = |it: &Value<'c>| it.users().into_iter().any(|at| !in_body(at) && !is_marker(at));
        let batches = !writes.leave_stack() && code.len() <= MAX_BATCHED_INSTRUCTIONS;
        let rehearses =
            batches && length <= MAX_REHEARSED_INSTRUCTIONS && carried.iter().all(|it| is_small(it) && is_set(it));
        let math = callees.functions().filter(|it| it.name().starts_with("__nv_")).flat_map(FunctionExt::instructions);
        let mut loops = llvm::loops(function);
        loops.retain(|inner| inner.iter().all(|block| blocks.contains(block)));
        loops.extend(callees.functions().filter(|it| it.has_final_body()).flat_map(llvm::loops));
        let is_light = batches && math.count() <= MAX_MATH_INSTRUCTIONS && loops.iter().all(|it| may_unroll(it[0]));
        Self { blocks, step, counter, signed, is_light, carried: rehearses.then_some(carried) }
    }
}

/// Whether a loop's header compares with a constant. No load can pass a loop that stays.
fn may_unroll(header: Block) -> bool {
    header.instructions().iter().any(|at| at.is(Op::ICmp) && at.operands().iter().any(|it| it.as_int().is_some()))
}

/// Leaves the loop's blocks unreachable, and gives an open block in their place.
fn open<'m, 'c>(module: &'m Module<'c>, work: &StaticLoop<'c>) -> Emitter<'m, 'c> {
    let emit = Emitter::open_before(module, work.init.call);
    work.init.call.erase();
    emit
}

fn close<'c>(emit: &Emitter<'_, 'c>, work: &StaticLoop<'c>) {
    emit.branch(work.fini.block().expect("a call in a block"));
    work.fini.erase();
}

fn at_least_zero<'c>(emit: &Emitter<'_, 'c>, count: Value<'c>, signed: bool) -> Value<'c> {
    let zero = count.basic().get_type().zero();
    if signed { emit.select(emit.compare(IntPredicate::SLT, count, zero), zero, count) } else { count }
}

/// For a loop that starts at 0. An unsigned one with no iterations has the largest number as its bound.
fn count<'c>(emit: &Emitter<'_, 'c>, work: &StaticLoop<'c>) -> Value<'c> {
    let ty = work.init.chunk.basic().get_type();
    at_least_zero(emit, emit.binary(Op::Add, emit.load(ty, work.init.upper), ty.constant(1)), work.init.signed)
}

fn run_once<'c>(emit: &Emitter<'_, 'c>, work: &StaticLoop<'c>, iteration: Value<'c>) {
    for variable in [work.init.lower, work.init.upper, work.counter] {
        emit.store(iteration, variable);
    }
    run_body(emit, &work.body, work.step);
}

/// The blocks must be as they were recognised.
fn run_body<'c>(emit: &Emitter<'_, 'c>, blocks: &[Block<'c>], step: Block<'c>) {
    emit.branch(blocks[0]);
    let after = emit.new_block();
    for end in blocks.iter().filter_map(|block| block.terminator()) {
        end.replace_operand(step.value(), after.value());
    }
    emit.continue_in(after);
}

/// The distributed loop runs the rows that the team is given, one at a time.
pub fn take_rows<'c>(module: &Module<'c>, work: &StaticLoop<'c>) {
    let (emit, word, ty) = (open(module, work), module.int_type(32), work.init.chunk.basic().get_type());
    Marker::Row.emit(&emit, &[emit.resize(count(&emit, work), module.int_type(64).into())]);
    let done = Emitter::at_entry(module, emit.function()).alloca(word, 4);
    emit.store(module.i32(0), done);
    let [end, again, row] = [(); 3].map(|()| emit.new_block());
    emit.branch(row);
    emit.continue_in(row);
    let (first, before) = (Marker::Number.emit(&emit, &[]), emit.load(word, done));
    run_once(&emit, work, emit.binary(Op::Add, emit.resize(first, ty), emit.resize(before, ty)));
    let after = emit.binary(Op::Add, before, module.i32(1));
    emit.store(after, done);
    emit.branch_if(emit.compare(IntPredicate::ULT, after, Marker::Count.emit(&emit, &[])), again, end);
    emit.continue_in(again);
    Marker::NextRow.emit(&emit, &[]);
    emit.branch(row);
    emit.continue_in(end);
    Marker::RowEnd.emit(&emit, &[]);
    close(&emit, work);
}

/// The inner half of a combined construct gets one row as its chunk.
pub fn take_chunk<'c>(module: &Module<'c>, work: &StaticLoop<'c>) {
    let emit = open(module, work);
    Marker::Chunk.emit(&emit, &[]);
    run_once(&emit, work, emit.load(work.init.chunk.basic().get_type(), work.init.lower));
    close(&emit, work);
}

pub fn share_for<'c>(module: &Module<'c>, work: &StaticLoop<'c>) {
    let body = Body::new(module, &work.body, work.step, work.counter, work.init.signed);
    let emit = open(module, work);
    share(&emit, &body, count(&emit, work));
    close(&emit, work);
}

/// `reduce` emits what comes between the loop and its fold.
pub fn share_inner<'c>(module: &Module<'c>, inner: &InnerLoop<'c>, reduce: impl FnOnce(&Emitter<'_, 'c>)) {
    let signed = matches!(inner.test.predicate(), Some(IntPredicate::SLT | IntPredicate::SLE));
    let is_last = matches!(inner.test.predicate(), Some(IntPredicate::SLE | IntPredicate::ULE));
    let body = Body::new(module, &inner.body, inner.step, inner.counter, signed);
    let emit = Emitter::open_before(module, inner.test);
    let bound = inner.test.operands()[1];
    let count = emit.binary(Op::Add, bound, bound.basic().get_type().constant(is_last.into()));
    share(&emit, &body, at_least_zero(&emit, count, signed));
    reduce(&emit);
    emit.branch(inner.exit);
}

fn share<'c>(emit: &Emitter<'_, 'c>, body: &Body<'_, 'c>, count: Value<'c>) {
    let (module, ty) = (emit.module, count.basic().get_type());
    Marker::Loop.emit(emit, &[emit.int_cast(count, module.int_type(64).into(), true)]);
    let [rank, width] = [Marker::Rank, Marker::Width].map(|marker| marker.emit(emit, &[]));
    let next = Emitter::at_entry(module, emit.function()).alloca(ty, 8);
    emit.store(ty.zero(), next);
    let shared = Shared { emit, body, count, rank, width, next };
    if body.is_light {
        shared.whole_batches();
    }
    if let Some(carried) = &body.carried {
        let pad = |sizes: &[(u64, u64)]| sizes.iter().for_each(|&it| shared.padded_batches(carried, it));
        if body.is_light {
            let are_even = Marker::AreEven.emit(emit, &[]);
            emit_if(emit, emit.compare(IntPredicate::NE, are_even, module.i32(0)), || pad(EVEN_PADDING));
            emit_if(emit, emit.compare(IntPredicate::EQ, are_even, module.i32(0)), || pad(PADDING));
        } else {
            pad(PADDING);
        }
    }
    shared.batches(1, rank, |first, _| shared.run(body.blocks, first, module.i32(0)));
    Marker::LoopEnd.emit(emit, &[]);
}

/// The control of a shared loop. `next` is the same in all threads that go on, and stops at the count. Numbers within a batch
/// have 32 bits, which saves registers.
struct Shared<'a, 'm, 'c> {
    emit: &'a Emitter<'m, 'c>,
    body: &'a Body<'a, 'c>,
    count: Value<'c>,
    rank: Value<'c>,
    width: Value<'c>,
    next: Value<'c>,
}

impl<'c> Shared<'_, '_, 'c> {
    fn widen(&self, value: Value<'c>) -> Value<'c> {
        self.emit.resize(value, self.count.basic().get_type())
    }

    fn strides(&self, count: Value<'c>) -> Value<'c> {
        self.emit.binary(Op::Mul, self.width, self.emit.resize(count, self.width.basic().get_type()))
    }

    fn run(&self, blocks: &[Block<'c>], first: Value<'c>, distance: Value<'c>) {
        let add = |a, b| self.emit.add_exactly(a, self.widen(b), self.body.signed);
        self.emit.store(add(add(first, self.rank), distance), self.body.counter);
        run_body(self.emit, blocks, self.body.step);
    }

    /// Emits `batch`, for as long as more iterations than `least` are left. It gets the first, and how many it takes.
    fn batches(&self, size: u64, least: Value<'c>, batch: impl FnOnce(Value<'c>, Value<'c>)) {
        let emit = self.emit;
        let [done, run, test] = [(); 3].map(|()| emit.new_block());
        emit.branch(test);
        emit.continue_in(test);
        let first = emit.load(self.count.basic().get_type(), self.next);
        let left = emit.binary(Op::Sub, self.count, first);
        emit.branch_if(emit.compare(IntPredicate::UGT, left, self.widen(least)), run, done);
        emit.continue_in(run);
        let most = self.widen(self.strides(emit.module.i32(size)));
        let taken = emit.unsigned_min(most, left);
        batch(first, emit.resize(taken, self.width.basic().get_type()));
        emit.store(emit.add_exactly(first, taken, self.body.signed), self.next);
        emit.branch(test).keep_loop_rolled();
        emit.continue_in(done);
    }

    fn whole_batches(&self) {
        let (emit, blocks, size) = (self.emit, clone_blocks(self.body.blocks), LARGE_BATCH);
        let least = emit.binary(Op::Sub, self.strides(emit.module.i32(size)), emit.module.i32(1));
        self.batches(size, least, |first, _| {
            emit.repeat(size, |index| self.run(&blocks, first, self.strides(index)));
        });
    }

    fn padded_batches(&self, carried: &[Value<'c>], (size, least): (u64, u64)) {
        let (emit, blocks, word) = (self.emit, clone_blocks(self.body.blocks), self.emit.module.int_type(32));
        let distance = Emitter::at_entry(emit.module, emit.function()).alloca(word, 4);
        let turn = |first, own, index| {
            let later = self.strides(emit.binary(Op::Sub, emit.module.i64(size - 1), index));
            let (is_real, so_far) = (emit.compare(IntPredicate::UGT, own, later), emit.load(word, distance));
            let before: Vec<_> = carried.iter().map(|&variable| save(emit, variable)).collect();
            self.run(&blocks, first, so_far);
            carried.iter().zip(before).for_each(|(&variable, old)| restore_unless(emit, is_real, variable, old));
            emit.store(emit.select(is_real, emit.binary(Op::Add, so_far, self.width), so_far), distance);
        };
        // More than `width` are left, so each thread has one.
        self.batches(size, self.strides(emit.module.i32(least)), |first, taken| {
            let own = emit.binary(Op::Sub, taken, self.rank);
            emit.store(emit.module.i32(0), distance);
            emit.repeat(size, |index| turn(first, own, index));
        });
    }
}

/// Gives the value of a number, or else a copy of the variable.
fn save<'c>(emit: &Emitter<'_, 'c>, variable: Value<'c>) -> Value<'c> {
    let ty = variable.allocated_type().expect("a variable");
    if ty.scalar_bits().is_some() {
        return emit.load(ty, variable);
    }
    let align = variable.alignment().unwrap_or(1);
    let copy = Emitter::at_entry(emit.module, emit.function()).alloca(ty, align);
    emit.copy_bytes(copy, variable, emit.module.size_of(ty), align);
    copy
}

fn restore_unless<'c>(emit: &Emitter<'_, 'c>, keeps: Value<'c>, variable: Value<'c>, saved: Value<'c>) {
    let ty = variable.allocated_type().expect("a variable");
    if ty.scalar_bits().is_some() {
        emit.store(emit.select(keeps, emit.load(ty, variable), saved), variable);
    } else {
        let restores = emit.compare(IntPredicate::EQ, keeps, keeps.basic().get_type().zero());
        let align = variable.alignment().unwrap_or(1);
        emit_if(emit, restores, || emit.copy_bytes(variable, saved, emit.module.size_of(ty), align));
    }
}
