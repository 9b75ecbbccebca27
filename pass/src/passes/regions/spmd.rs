//! Converts a generic kernel to SPMD mode, so that it runs without the runtime's worker threads, its state and most of its barriers.
//!
//! The kernel becomes an SPMD one in which thread 0 runs the sequential code, unchanged, a stretch at a time:
//!
//! ```text
//! for (;;) {
//!   if (thread == 0) run on to the next start of a region, or to the end
//!   barrier
//!   if (at the end) return
//!   that region(); barrier
//! }
//! ```

use llvm::{Block, Emitter, Function, FunctionExt, IntPredicate, Module, Value};

use super::runtime_calls::Team;
use super::specialiser::Specialiser;
use super::spmd_plan::SpmdPlan;
use super::{fixed_pointers, start};
use crate::gpu::homes::Home;
use crate::gpu::{Library, barrier, configuration, homes, storage, thread_id};
use crate::marks::Role;
use crate::openmp::Runtime;
use crate::openmp::private_copy::alignment_for;
use crate::openmp::region::Region;
use crate::openmp::runtime::{ALLOCATION_ALIGN, allocated_size};

/// What thread 0 posts when no region is left. The regions are numbered from 1.
const FINISHED: u64 = 0;

pub fn apply<'c>(library: &Library<'_, 'c>, specialiser: &mut Specialiser<'_, 'c>, plan: &SpmdPlan<'c>) {
    let (module, body) = (library.module, plan.sequential[0]);
    let word = module.int_type(32);
    // The first instruction may be a call that is about to be inlined, so hold on to its block.
    let emit = Emitter::open_before(module, plan.begin);
    let (before, start) = (emit.block(), plan.begin.block().expect("an instruction"));
    let placeholder = emit.branch(start);
    for &exposed in &plan.exposed {
        let home = homes::in_shared_memory(library, exposed.size.expect("a known size"), exposed.align);
        homes::move_capture(module, exposed, Home::Static, home);
    }
    inline_sequential_code(specialiser, plan);
    let own_copies = copy_fixed_pointers(module, plan);
    drop_runtime_calls(library, specialiser, body);

    let regions: Vec<_> =
        Region::all_in(module, body).into_iter().map(|region| region.expect("a recognised region")).collect();
    let most_captures = regions.iter().map(|region| region.captures().len()).max().unwrap_or(0);
    let mailbox = storage::own_shared(module, "captures", 8 * (most_captures as u64 + 1), 8);
    let entry_of = |at: usize| module.constant_address(mailbox, 8 * (at as u64 + 1));
    let last_run = Emitter::at_entry(module, body).alloca(word, 4);

    placeholder.erase();
    let emit = Emitter::at_end(module, before);
    emit.store(module.i32(0), last_run);
    let [meet, sequential, top] = [(); 3].map(|()| emit.new_block());
    emit.branch(top);
    emit.continue_in(top);
    emit.branch_if(emit.compare(IntPredicate::EQ, thread_id(&emit), module.i32(0)), sequential, meet);

    let pause_before = |instruction: Value<'c>, message: u64| {
        let emit = Emitter::open_before(module, instruction);
        emit.store(module.i32(message), mailbox);
        emit.branch(meet);
        instruction.block().expect("an instruction")
    };
    let (mut resumes, mut runs) = (vec![start], vec![pause_before(plan.end, FINISHED)]);
    for (number, region) in (1..).zip(&regions) {
        let (captures, send) = (region.captures(), Emitter::before(module, region.call));
        runs.push(emit.new_block());
        let run = Emitter::at_end(module, runs[runs.len() - 1]);
        run.locate_at(region.call);
        let pass = |(at, value): (usize, Value<'c>)| {
            if value.is_constant() || own_copies.contains(&value) {
                return value;
            }
            send.store(value, entry_of(at));
            run.load_pointer(entry_of(at))
        };
        let received: Vec<_> = captures.into_iter().enumerate().map(pass).collect();
        let team = Team::of(region, plan.kernel);
        if team == Team::Part {
            start::post_size(&send, region);
        }
        start::run_team(&run, specialiser, (region, team), &received);
        run.store(module.i32(number), last_run);
        run.branch(top);
        resumes.push(pause_before(region.call, number));
        specialiser.erase(region.call);
    }

    emit.continue_in(sequential);
    choose(&emit, emit.load(word, last_run), &resumes);
    emit.continue_in(meet);
    barrier(&emit);
    choose(&emit, emit.load(word, mailbox), &runs);
    body.restore_dominance();
    configuration::make_spmd(module, plan.kernel);
    // OpenMPOpt would still take what follows this test for one thread's work, and give all threads one copy of its locals.
    plan.is_main.replace_uses_with(module.context.bool_type().const_all_ones().into());
    plan.is_main.erase();
}

/// Branches to the block with this index.
fn choose<'c>(emit: &Emitter<'_, 'c>, index: Value<'c>, blocks: &[Block<'c>]) {
    let (last, others) = blocks.split_last().expect("a block to choose");
    for (number, &block) in (0..).zip(others) {
        let otherwise = emit.new_block();
        emit.branch_if(emit.compare(IntPredicate::EQ, index, emit.module.i32(number)), block, otherwise);
        emit.continue_in(otherwise);
    }
    emit.branch(*last);
}

fn inline_sequential_code<'c>(specialiser: &mut Specialiser<'_, 'c>, plan: &SpmdPlan<'c>) {
    let (body, callees) = plan.sequential.split_first().expect("a kernel body");
    let leads_on = |call: &Value<'c>| call.callee().is_some_and(|callee| callees.contains(&callee));
    while let Some(call) = body.instructions().into_iter().find(leads_on) {
        specialiser.release(call);
        call.inline();
    }
}

/// Gives each thread its own copy of the [`fixed_pointers`].
fn copy_fixed_pointers<'c>(module: &Module<'c>, plan: &SpmdPlan<'c>) -> Vec<Value<'c>> {
    let body = plan.kernel.function;
    let copy = |(variable, parameter)| {
        let own = Emitter::at_entry(module, body).alloca(module.pointer_type(), ALLOCATION_ALIGN);
        Emitter::before(module, plan.kernel.init).store(parameter, own);
        homes::move_variable(variable, own);
        own
    };
    fixed_pointers::find(module, body).into_iter().map(copy).collect()
}

/// Gives the sequential code's variables static places in shared memory, and removes what only the runtime needed.
fn drop_runtime_calls<'c>(library: &Library<'_, 'c>, specialiser: &mut Specialiser<'_, 'c>, body: Function<'c>) {
    let module = library.module;
    Runtime::FreeShared.calls_in(body).into_iter().for_each(Value::erase);
    for call in Runtime::AllocShared.calls_in(body) {
        let size = allocated_size(call).expect("a recognised variable");
        call.replace_uses_with(homes::in_shared_memory(library, size, alignment_for(size).max(ALLOCATION_ALIGN)));
        call.erase();
    }
    for call in Runtime::GlobalThreadNum.calls_in(body) {
        call.replace_uses_with(module.i32(0));
        call.erase();
    }
    for guard in
        body.instructions().into_iter().filter(|&call| Role::of_callee(call).is_some_and(Role::guards_sequential_code))
    {
        // One that has a result asks whether all threads run the sequential code.
        if let Some(ty) = guard.ty() {
            guard.replace_uses_with(ty.const_zero().into());
        }
        specialiser.erase(guard);
    }
}
