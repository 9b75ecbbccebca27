//! Converts a generic kernel to SPMD mode, so that it runs without the runtime's worker threads, its state and most of its barriers.
//!
//! The kernel becomes an SPMD one in which thread 0 runs the sequential code, unchanged, a stretch at a time:
//!
//! ```text
//! if (thread == 0) run on to the next start of a region, or to the end
//! barrier
//! that region(); barrier
//! and so on, until the end
//! ```

use llvm::{Block, Emitter, Function, FunctionExt, IntPredicate, Module, Value};

use super::runtime_calls::Team;
use super::specialiser::Specialiser;
use super::spmd_plan::SpmdPlan;
use super::stretches::{self, END, Group};
use super::{parameter_copies, start};
use crate::gpu::homes::Home;
use crate::gpu::{Library, barrier, configuration, homes, storage, thread_id};
use crate::marks::Role;
use crate::openmp::Runtime;
use crate::openmp::private_copy::alignment_for;
use crate::openmp::region::Region;
use crate::openmp::runtime::{ALLOCATION_ALIGN, allocated_size};

pub fn apply<'c>(library: &Library<'_, 'c>, specialiser: &mut Specialiser<'_, 'c>, plan: &SpmdPlan<'c>) {
    let (module, body) = (library.module, plan.sequential[0]);
    // The first instruction may be a call that is about to be inlined, so hold on to its block.
    let emit = Emitter::open_before(module, plan.begin);
    let (before, start) = (emit.block(), plan.begin.block().expect("an instruction"));
    let placeholder = emit.branch(start);
    for &exposed in &plan.exposed {
        let home = homes::in_shared_memory(library, exposed.size.expect("a known size"), exposed.align);
        homes::move_capture(module, exposed, Home::Static, home);
    }
    inline_sequential_code(specialiser, plan);
    let own_copies = copy_parameters(module, plan);
    drop_runtime_calls(library, specialiser, body);

    let regions: Vec<_> =
        Region::all_in(module, body).into_iter().map(|region| region.expect("a recognised region")).collect();
    let most_captures = regions.iter().map(|region| region.captures().len()).max().unwrap_or(0);
    let mailbox = storage::own_shared(module, "captures", 8 * (most_captures as u64 + 1), 8);
    let entry_of = |at: usize| module.constant_address(mailbox, 8 * (at as u64 + 1));

    placeholder.erase();
    let pause_before = |instruction: Value<'c>| {
        let emit = Emitter::open_before(module, instruction);
        let pause = emit.new_block();
        emit.branch(pause);
        (pause, instruction.block().expect("an instruction"))
    };
    let (pause, exit) = pause_before(plan.end);
    let mut steps = Steps { entries: vec![before], begins: vec![start], pauses: vec![pause], runs: vec![exit] };
    for region in &regions {
        let (captures, send) = (region.captures(), Emitter::before(module, region.call));
        let run = Emitter::at_end(module, send.new_block());
        steps.runs.push(run.block());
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
        let (pause, resume) = pause_before(region.call);
        steps.entries.push(run.block());
        steps.pauses.push(pause);
        steps.begins.push(resume);
        specialiser.erase(region.call);
    }

    for group in stretches::group(&steps.begins, &steps.pauses) {
        steps.connect(module, &group, mailbox);
    }
    body.restore_dominance();
    configuration::make_spmd(module, plan.kernel);
    // OpenMPOpt would still take what follows this test for one thread's work, and give all threads one copy of its locals.
    plan.is_main.replace_uses_with(module.context.bool_type().const_all_ones().into());
    plan.is_main.erase();
}

/// The blocks around the [`stretches`], by their numbers.
struct Steps<'c> {
    /// Where all threads are before each stretch. These are open.
    entries: Vec<Block<'c>>,
    begins: Vec<Block<'c>>,
    /// Where thread 0 is at each stop. These are open.
    pauses: Vec<Block<'c>>,
    /// What all threads do after each stop.
    runs: Vec<Block<'c>>,
}

impl<'c> Steps<'c> {
    fn connect(&self, module: &Module<'c>, group: &Group, mailbox: Value<'c>) {
        let emit = Emitter::at_end(module, self.pauses[group.stops[0]]);
        let [top, sequential, meet] = [(); 3].map(|()| emit.new_block());
        let stretch = Emitter::at_entry(module, emit.function()).alloca(module.int_type(32), 4);
        gather(&emit, &group.stretches, &self.entries, stretch, top);
        emit.continue_in(top);
        emit.branch_if(emit.compare(IntPredicate::EQ, thread_id(&emit), module.i32(0)), sequential, meet);
        emit.continue_in(sequential);
        choose(&emit, &group.stretches, &self.begins, stretch);

        gather(&emit, &group.stops, &self.pauses, mailbox, meet);
        emit.continue_in(meet);
        if group.stops != [END] {
            barrier(&emit);
        }
        choose(&emit, &group.stops, &self.runs, mailbox);
    }
}

/// Leads the blocks with these numbers to one, and leaves in `record` which it was.
fn gather<'c>(emit: &Emitter<'_, 'c>, numbers: &[usize], blocks: &[Block<'c>], record: Value<'c>, to: Block<'c>) {
    for &number in numbers {
        emit.continue_in(blocks[number]);
        if numbers.len() > 1 {
            emit.store(emit.module.i32(number as u64), record);
        }
        emit.branch(to);
    }
}

/// Branches to the block whose number is in `record`.
fn choose<'c>(emit: &Emitter<'_, 'c>, numbers: &[usize], blocks: &[Block<'c>], record: Value<'c>) {
    // With no number, no thread gets here.
    let (&last, others) = numbers.split_last().unwrap_or((&END, &[]));
    for &number in others {
        let (recorded, otherwise) = (emit.load(emit.module.int_type(32), record), emit.new_block());
        let is_meant = emit.compare(IntPredicate::EQ, recorded, emit.module.i32(number as u64));
        emit.branch_if(is_meant, blocks[number], otherwise);
        emit.continue_in(otherwise);
    }
    emit.branch(blocks[last]);
}

fn inline_sequential_code<'c>(specialiser: &mut Specialiser<'_, 'c>, plan: &SpmdPlan<'c>) {
    let (body, callees) = plan.sequential.split_first().expect("a kernel body");
    let leads_on = |call: &Value<'c>| call.callee().is_some_and(|callee| callees.contains(&callee));
    while let Some(call) = body.instructions().into_iter().find(leads_on) {
        specialiser.release(call);
        call.inline();
    }
}

/// Gives each thread its own of the [`parameter_copies`].
fn copy_parameters<'c>(module: &Module<'c>, plan: &SpmdPlan<'c>) -> Vec<Value<'c>> {
    let body = plan.kernel.function;
    let copy = |(variable, parameter): (Value<'c>, Value<'c>)| {
        let own = Emitter::at_entry(module, body).alloca(parameter.ty().expect("a value"), ALLOCATION_ALIGN);
        Emitter::before(module, plan.kernel.init).store(parameter, own);
        homes::move_variable(variable, own);
        own
    };
    parameter_copies::find(module, body).into_iter().map(copy).collect()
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
