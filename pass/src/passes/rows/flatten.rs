//! Makes one function of a kernel and all that it runs, for a team with any rows and any threads.
//!
//! Markers take the place of the runtime's calls, and the team's variables go on the stack. Nothing that was in the
//! module changes.

use llvm::{BlockExt, Dominators, Emitter, Function, FunctionExt, Module, Op, TypeExt, Value, demangle};

use super::operators::Combiner;
use super::zones::Marker;
use super::{control, counting};
use crate::analysis::{CallGraph, Link, is_marker, loaded_from, object_of, referenced_globals, stored_values};
use crate::diagnostics::{Reason, Switch, require};
use crate::gpu::{call_region, define_helper};
use crate::marks::Role;
use crate::openmp::Runtime;
use crate::openmp::calls::Schedule;
use crate::openmp::inner_loop::{self, InnerLoop};
use crate::openmp::kernel::Kernel;
use crate::openmp::private_copy::alignment_for;
use crate::openmp::reduction::Reduction;
use crate::openmp::region::Region;
use crate::openmp::runtime::{ALLOCATION_ALIGN, allocated_size};
use crate::openmp::runtime_use::{describe_call, is_provided};
use crate::openmp::worksharing::StaticLoop;
use crate::record::relocation;

/// Bounds the growth of the code, and ends a recursion.
const MAX_INSTRUCTIONS: usize = 8000;
const MAX_DEPTH: usize = 32;

/// Who would run a function.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Teams,
    /// The region of a combined construct, in which one thread has the row.
    Combined,
    Region,
}

pub struct Row<'c> {
    /// It takes the kernel's parameters, the number of a team's first row, how many it has, and its lanes. It gives 0.
    pub function: Function<'c>,
    /// By the numbers that [`Marker::Reduce`] has.
    pub combiners: Vec<Combiner<'c>>,
}

impl<'c> Row<'c> {
    pub fn of(module: &Module<'c>, kernel: Kernel<'c>) -> Result<Self, String> {
        let mut passed = kernel.function.direct_calls().into_iter().flat_map(Value::arguments);
        require(!passed.any(|it| it.is_pointer() && object_of(it).is(Op::Alloca)), "it gets a variable on the stack")?;
        let mut flattener = Flattener { module, kernel, combiners: Vec::new(), instructions: 0 };
        let flat = flattener.flatten(kernel.function, Place::Teams, 0)?;

        let mut types: Vec<_> = flat.parameters().iter().filter_map(|parameter| parameter.ty()).collect();
        let (own, wide) = (types.len(), module.int_type(64).into());
        types.extend([wide, module.int_type(32).into(), module.int_type(32).into()]);
        let outer = define_helper(module, "row", Some(wide), &types, |emit, parameters| {
            emit.call(flat, &parameters[..own]);
            Some(module.i64(0))
        });
        flat.direct_calls()[0].inline();
        for (marker, &parameter) in [Marker::Number, Marker::Count].into_iter().zip(&outer.parameters()[own..]) {
            for call in marker.calls_in(outer) {
                call.replace_uses_with(parameter);
                call.erase();
            }
        }
        outer.remove_unreachable_blocks();
        let function = outer.duplicate_in_registers();
        [flat, outer].map(Value::from).into_iter().for_each(Value::erase);
        for marker in function.instructions().into_iter().filter(|&at| Marker::of(at).is_some_and(|it| !it.has_value()))
        {
            marker.split_block();
        }
        Ok(Self { function, combiners: flattener.combiners })
    }
}

struct Flattener<'m, 'c> {
    module: &'m Module<'c>,
    kernel: Kernel<'c>,
    combiners: Vec<Combiner<'c>>,
    instructions: usize,
}

impl<'c> Flattener<'_, 'c> {
    /// A copy that calls only markers, intrinsics and mathematical functions.
    fn flatten(&mut self, original: Function<'c>, place: Place, depth: usize) -> Result<Function<'c>, String> {
        require(!original.has_attribute("optnone"), "it is not optimised")?;
        self.instructions += original.instructions().len();
        require(self.instructions <= MAX_INSTRUCTIONS && depth <= MAX_DEPTH, "its code is too long, or recursive")?;
        // Threads could read different values, or wait for one another. SROA would hide this for a team's variable.
        let may_wait = |at: &Value| at.is(Op::AtomicCmpXchg) || (at.is(Op::Load) && !at.is_simple_access());
        require(!original.instructions().iter().any(may_wait), "it has an atomic or volatile read")?;
        let copy = original.duplicate();
        Value::from(copy).make_internal();
        let flattened = self.replace_constructs(copy, place).and_then(|()| self.replace_calls(copy, place, depth));
        flattened.map(|()| copy).inspect_err(|_| Value::from(copy).erase())
    }

    fn mark_reduction(&mut self, emit: &Emitter<'_, 'c>, list: Value<'c>, combiner: Combiner<'c>) {
        Marker::Reduce.emit(emit, &[self.module.i32(self.combiners.len() as u64), list]);
        self.combiners.push(combiner);
    }

    fn replace_reduction(&mut self, reduction: &Reduction<'c>) {
        let module = self.module;
        let first = reduction.after.instructions().into_iter().find(|at| !at.is(Op::Phi)).expect("a terminator");
        Marker::FoldEnd.emit(&Emitter::before(module, first), &[]);
        self.mark_reduction(
            &Emitter::before(module, reduction.call),
            reduction.list,
            Combiner::of_reduction(reduction),
        );
        reduction.call.replace_uses_with(module.i32(1));
        reduction.call.erase();
    }

    fn check_loop(&self, work: &StaticLoop<'c>, place: Place) -> Result<(), Reason> {
        require(!work.needs_last_iteration(), "it has a lastprivate variable")?;
        require(place == Place::Combined || starts_at_zero(work), "it has a combined construct beside other code")?;
        let is_distributed = Runtime::DistributeInit.is_called_by(work.init.call);
        require(is_distributed == (place == Place::Teams), "a loop is not bound to a region of the row")?;
        let is_default = match (place, self.kernel.spmd) {
            (Place::Teams, true) => work.has_block_sized_chunks(),
            (Place::Teams, false) => work.init.schedule == Schedule::Distribute,
            _ => work.is_round_robin(),
        };
        require(is_default, "a loop has an explicit schedule")
    }

    fn replace_constructs(&mut self, function: Function<'c>, place: Place) -> Result<(), String> {
        let module = self.module;
        let calls = Runtime::ParallelReduce.calls_in(function);
        let is_outer =
            !Runtime::TeamsReduce.calls_in(function).is_empty() || (place != Place::Region && !calls.is_empty());
        require(!is_outer, "it reduces across its rows")?;
        let recognise = |call| Reduction::recognise(module, &Dominators::new(function), call);
        let reductions: Vec<_> = calls.into_iter().map(recognise).collect::<Result<_, _>>()?;
        reductions.iter().try_for_each(check_combiner)?;
        let starts = [Runtime::DistributeInit, Runtime::ForInit].map(|start| start.calls_in(function)).concat();
        let loops: Vec<_> = starts.into_iter().map(StaticLoop::recognise).collect::<Result<_, _>>()?;
        loops.iter().try_for_each(|work| self.check_loop(work, place))?;
        if place == Place::Region {
            counting::check(&loops, &reductions)?;
        }
        let shares_inner = place != Place::Region && Switch::ShareLoops.is_on();
        let inner = if shares_inner { InnerLoop::outermost_in(function) } else { Vec::new() };

        function.instructions().into_iter().filter(|&call| inner_loop::is_annotation(call)).for_each(Value::erase);
        reductions.iter().for_each(|reduction| self.replace_reduction(reduction));
        for work in &loops {
            match place {
                Place::Teams => control::take_rows(module, work),
                Place::Combined => control::take_chunk(module, work),
                Place::Region => control::share_for(module, work),
            }
        }
        for found in &inner {
            control::share_inner(module, found, |emit| self.reduce_inner(emit, found));
        }
        function.remove_unreachable_blocks();
        Ok(())
    }

    fn reduce_inner(&mut self, emit: &Emitter<'_, 'c>, inner: &InnerLoop<'c>) {
        if inner.copies.is_empty() {
            return;
        }
        let ty = self.module.pointer_type().array_type(inner.copies.len() as u32);
        let list = Emitter::at_entry(self.module, emit.function()).alloca(ty, 8);
        for (at, &(copy, _)) in inner.copies.iter().enumerate() {
            emit.store(copy, emit.offset(list, 8 * at as u64));
        }
        self.mark_reduction(emit, list, Combiner::of_loop(self.module, inner));
        Marker::FoldEnd.emit(emit, &[]);
    }

    fn replace_calls(&mut self, function: Function<'c>, place: Place, depth: usize) -> Result<(), String> {
        let module = self.module;
        for call in function.instructions().into_iter().filter(|at| at.as_call().is_some()) {
            let emit = Emitter::before(module, call);
            match Runtime::of(call) {
                Some(Runtime::TargetInit) => call.replace_uses_with(call.basic().get_type().ones()),
                // Clang asks for this only to pass it to the runtime.
                Some(Runtime::GlobalThreadNum) => call.replace_uses_with(module.i32(0)),
                Some(Runtime::TargetDeinit | Runtime::FreeShared) => {}
                // It was the size of a chunk, perhaps in a wider type.
                Some(Runtime::BlockSize) if call.users().iter().all(|user| is_dead_cast(*user)) => {
                    call.users().into_iter().for_each(Value::erase)
                }
                Some(Runtime::AllocShared) => {
                    let size = allocated_size(call).and_then(|size| u32::try_from(size).ok());
                    let size = size.ok_or("it has an array of variable length")?;
                    let (ty, align) = (module.int_type(8).array_type(size), alignment_for(size.into()));
                    call.replace_uses_with(Emitter::at_entry(module, function).alloca(ty, align.max(ALLOCATION_ALIGN)));
                }
                Some(Runtime::Parallel) => self.replace_region(call, place, depth)?,
                _ if is_barrier(call) && place == Place::Region => _ = Marker::Barrier.emit(&emit, &[]),
                _ => {
                    if !stays(call) {
                        self.inline(call, place, depth)?;
                    }
                    continue;
                }
            }
            call.erase();
        }
        Ok(())
    }

    fn replace_region(&mut self, call: Value<'c>, place: Place, depth: usize) -> Result<(), String> {
        let region = Region::started_by(self.module, call).ok_or("the start of a region was not recognised")?;
        require(place == Place::Teams, "it has a nested region")?;
        require(region.is_unconstrained(), "a region has an if or num_threads clause")?;
        let emit = Emitter::before(self.module, call);
        let direct = call_region(&emit, region.outlined, &region.captures());
        if self.kernel.spmd {
            let is_combined = !Runtime::ForInit.calls_in(region.code()).is_empty();
            require(is_combined, "it has a region outside its distributed loop")?;
            return self.inline(direct, Place::Combined, depth);
        }
        Marker::Region.emit(&Emitter::before(self.module, direct), &[]);
        Marker::RegionEnd.emit(&emit, &[]);
        self.inline(direct, Place::Region, depth)
    }

    fn inline(&mut self, call: Value<'c>, place: Place, depth: usize) -> Result<(), String> {
        let callee = call.callee().filter(|callee| callee.has_final_body() && !is_provided(&callee.name()));
        let callee = callee.ok_or_else(|| describe_call(call))?;
        let refusal = || format!("'{}' cannot be inlined", demangle(&callee.name()));
        if !call.can_inline() || (callee.has_attribute("noinline") && !callee.has_attribute("optnone")) {
            return Err(refusal());
        }
        let flat = self.flatten(callee, place, depth + 1)?;
        call.set_callee(flat);
        call.inline();
        Value::from(flat).erase();
        Ok(())
    }
}

fn check_combiner(reduction: &Reduction) -> Result<(), Reason> {
    relocation::check_destructors(&reduction.copies)?;
    relocation::check_combiner(reduction.reducer)?;
    // Several threads may combine the same two values.
    let globals = referenced_globals(CallGraph::below([reduction.reducer], Link::Call, |_| true).functions());
    let is_constant = |global: &Value| global.as_global_variable().is_some_and(|it| it.is_constant());
    require(globals.iter().all(is_constant), "a combiner uses a global variable")
}

fn starts_at_zero(work: &StaticLoop) -> bool {
    let advances =
        |value: &Value| value.when(Op::Add).and_then(|sum| loaded_from(sum.operand(0)?)) == Some(work.init.lower);
    stored_values(work.init.lower).iter().all(|value| value.as_int() == Some(0) || advances(value))
}

fn is_dead_cast(value: Value) -> bool {
    (value.is(Op::ZExt) || value.is(Op::SExt)) && !value.is_used()
}

fn is_barrier(call: Value) -> bool {
    (Runtime::Barrier.is_called_by(call) || Role::TeamBarrier.is_called_by(call)) && !call.is_used()
}

/// Whether a call cannot tell which thread makes it or how many there are, and has no effect but through its arguments.
fn stays(call: Value) -> bool {
    const HARMLESS: [&str; 4] = ["llvm.mem", "llvm.assume", "llvm.trap", "llvm.experimental.noalias"];
    let name = call.callee_name();
    let is_pure = || !call.may_write_memory() && !name.contains(".sreg.") && !call.callee().is_some_and(is_convergent);
    let is_known = match name.starts_with("llvm.") {
        true => is_marker(call) || HARMLESS.iter().any(|start| name.starts_with(start)) || is_pure(),
        false => name.starts_with("__nv_") || name == "__nvvm_reflect" || Marker::of(call).is_some(),
    };
    is_known && !call.is_pointer()
}

fn is_convergent(intrinsic: Function) -> bool {
    intrinsic.has_attribute("convergent")
}
