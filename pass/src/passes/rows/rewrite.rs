//! Binds a proven row to device/rows.h, and has the kernel run that.

use std::collections::HashMap;

use llvm::{AttributeLoc, Emitter, Function, FunctionExt, IntPredicate, Linkage, Module, Op, Type, Value};

use super::Plan;
use super::flatten::Row;
use super::length::{Lengths, in_first_row};
use super::zones::Marker;
use crate::analysis::{CallGraph, Link};
use crate::gpu::dynamic_share::launched;
use crate::gpu::storage::{self, SlotRequest};
use crate::gpu::{Binding, Hook, Hooks, Library, Purpose, configuration, define_helper, run_if};
use crate::marks::Mark;
use crate::openmp::Runtime;
use crate::openmp::kernel::Kernel;
use crate::openmp::requests::FittedRows;
use crate::openmp::runtime::is_runtime;
use crate::record::Record;

/// With a slot for every warp, the warps need one round.
const SLOTS_FOR_WARPS: SlotRequest =
    SlotRequest { fewest: 1, most: 32, buffer: "slots", purpose: Purpose::Scratch, wants_many: false };

/// Longer rows are all treated alike.
const MAX_LENGTH: u64 = 1 << 30;

pub fn apply<'c>(library: &Library<'_, 'c>, kernel: Kernel<'c>, row: &Row<'c>, plan: &Plan<'c>) {
    let module = library.module;
    let old = CallGraph::below([kernel.function], Link::Reference, |edge| !is_runtime(&edge.to.name())).bottom_up();
    let types: Vec<_> = kernel.function.parameters().iter().filter_map(|parameter| parameter.ty()).collect();
    let record = Parameters { ty: module.context.struct_type(&types, false).into() };
    let count = define_count(module, row.function);
    let hooks = Hooks::from([
        (Hook::RowLength, Binding::Function(define_length(module, &record, row.function, &plan.lengths))),
        (Hook::RowCount, Binding::Function(record.bind(module, count, &[]))),
        (Hook::RunRows, Binding::Function(record.bind(module, row.function, &[64, 32, 32]))),
        (Hook::TeamWord, Binding::Constant(storage::shared_word(module, "next_row"))),
    ]);
    let driver = library.instantiate("fit_rows", &hooks);

    let emit = Emitter::open_before(module, kernel.init.next().expect("not a terminator"));
    let parameters = Emitter::at_entry(module, kernel.function).alloca(record.ty, module.align_of(record.ty));
    for (at, parameter) in kernel.function.parameters().into_iter().enumerate() {
        emit.store(parameter, record.field(&emit, parameters, at));
    }
    let settings = [plan.share, plan.block_share, (!kernel.spmd).into(), plan.lengths.are_even.into()];
    emit.call(driver, &[&[parameters], &settings.map(|setting| module.i32(setting))[..]].concat());
    emit.replay(Runtime::TargetDeinit.calls_in(kernel.function)[0]);
    emit.ret(None);
    kernel.function.remove_unreachable_blocks();
    // LLVM takes a barrier to leave such a parameter's memory alone, and another lane now writes it.
    let wrappers = kernel.function.direct_calls().into_iter().filter_map(Value::function);
    for function in wrappers.chain([kernel.function]) {
        (0..function.count_params())
            .for_each(|at| Value::from(function).remove_attribute(AttributeLoc::Param(at), "noalias"));
    }
    if !kernel.spmd {
        configuration::make_spmd(module, kernel);
    }
    // The kernel leads to the row by now, so the budget of shared memory knows whom to charge.
    finish_row(library, row, plan);
    Mark::FitsRows.set(kernel.function);
    if let Some(launched) = launched(kernel) {
        let rows = FittedRows { are_light: plan.lengths.are_even && plan.block_share > 1 };
        storage::define_marker(module, &rows.symbol(&launched.name()));
    }
    [count, row.function, driver].into_iter().for_each(always_inline);

    for function in old.concat().into_iter().rev() {
        let may_go = matches!(function.get_linkage(), Linkage::Internal | Linkage::LinkOnceODR);
        if may_go && !Value::from(function).is_used() {
            Value::from(function).erase();
        }
    }
}

fn always_inline(function: Function) {
    function.add_flag("alwaysinline");
}

/// The record in which the driver passes the kernel's parameters on.
struct Parameters<'c> {
    ty: Type<'c>,
}

impl<'c> Parameters<'c> {
    fn field(&self, emit: &Emitter<'_, 'c>, record: Value<'c>, at: usize) -> Value<'c> {
        emit.offset(record, emit.module.offset_of(self.ty, at as u32).expect("a field"))
    }

    fn load(&self, emit: &Emitter<'_, 'c>, record: Value<'c>) -> Vec<Value<'c>> {
        let types = self.ty.into_struct_type().get_field_types().into_iter().enumerate();
        types.map(|(at, ty)| emit.load(ty, self.field(emit, record, at))).collect()
    }

    /// A hook that takes the record and integers of these widths. One that takes none gives the function's result.
    fn bind(&self, module: &Module<'c>, function: Function<'c>, bits: &[u32]) -> Function<'c> {
        let mut types = vec![module.pointer_type().into()];
        types.extend(bits.iter().map(|&bits| Type::from(module.int_type(bits))));
        let result = bits.is_empty().then(|| module.int_type(64).into());
        let hook = define_helper(module, "row_hook", result, &types, |emit, own| {
            let numbers = if bits.is_empty() { &[module.i64(0), module.i32(1), module.i32(0)] } else { &own[1..] };
            let given = emit.call(function, &[&self.load(emit, own[0]), numbers].concat());
            result.map(|_| given)
        });
        always_inline(hook);
        hook
    }
}

/// A copy of the row that stops where the distributed loop starts, and gives the number of rows.
fn define_count<'c>(module: &Module<'c>, row: Function<'c>) -> Function<'c> {
    let count = row.duplicate();
    let start = Marker::Row.calls_in(count)[0];
    Emitter::open_before(module, start).ret(Some(start.arguments()[0]));
    count.remove_unreachable_blocks();
    count
}

fn define_length<'c>(
    module: &Module<'c>,
    record: &Parameters<'c>,
    row: Function<'c>,
    lengths: &Lengths<'c>,
) -> Function<'c> {
    let (word, types) = (module.int_type(32).into(), [module.pointer_type().into(), module.int_type(64).into()]);
    let function = define_helper(module, "row_length", Some(word), &types, |emit, own| {
        let arguments = record.load(emit, own[0]).into_iter().chain([own[1]]);
        let mut copies: HashMap<_, _> = row.parameters().into_iter().zip(arguments).collect();
        for &at in &lengths.code {
            if let Some(first) = in_first_row(at) {
                copies.insert(at, *copies.get(&first).unwrap_or(&first));
                continue;
            }
            let copy = emit.replay(at);
            for (position, operand) in at.operands().iter().enumerate() {
                copies.get(operand).inspect(|&&new| copy.set_operand(position, new));
            }
            copies.insert(at, copy);
        }
        // The row may skip a loop, whose count is then any number.
        let counts = lengths.counts.iter().map(|count| emit.freeze(*copies.get(count).unwrap_or(count)));
        let first_if = |predicate, a, b| emit.select(emit.compare(predicate, a, b), a, b);
        let longest = counts.fold(module.i64(0), |a, b| first_if(IntPredicate::SGT, a, b));
        Some(emit.cast(Op::Trunc, first_if(IntPredicate::SLT, longest, module.i64(MAX_LENGTH)), word))
    });
    always_inline(function);
    function
}

/// Replaces the markers, and orders the row's writes.
fn finish_row<'c>(library: &Library<'_, 'c>, row: &Row<'c>, plan: &Plan<'c>) {
    let (module, function) = (library.module, row.function);
    let lanes = *function.parameters().last().expect("the number of lanes");
    let [rank, width, wait] = ["row_rank", "row_width", "sync_row"].map(|entry| {
        let instance = library.instantiate(entry, &Hooks::new());
        always_inline(instance);
        instance
    });
    let ask = |what: Function<'c>, before: Value<'c>| Emitter::before(module, before).call(what, &[lanes]);
    for &at in &plan.ordering.waits_before {
        ask(wait, at);
    }
    for at in &plan.ordering.waits_after {
        ask(wait, at.next().expect("not a terminator"));
    }
    for &at in &plan.ordering.guarded {
        let place = ask(rank, at);
        run_if(module, Emitter::before(module, at).compare(IntPredicate::EQ, place, module.i32(0)), at);
    }
    for fold in &plan.zones.folds {
        let &[number, list] = &fold.start.arguments()[..] else { panic!("a reduction's marker") };
        let combiner = &row.combiners[number.as_int().expect("a constant") as usize];
        let record = Record::new(&combiner.copies, |_| true);
        let mut hooks = record.byte_hooks(module, combiner.define(module));
        hooks.insert(Hook::Shuffle, Binding::Function(record.define_shuffle(module, "down")));
        hooks.insert(Hook::ShuffleFrom, Binding::Function(record.define_shuffle(module, "idx")));
        hooks.extend(library.team_hooks(true));
        storage::bind_slots(library, &mut hooks, function, (record.size, record.align), SLOTS_FOR_WARPS);
        let reduce = library.instantiate("reduce_row", &hooks);
        always_inline(reduce);
        Emitter::before(module, fold.start).call(reduce, &[list, lanes]);
    }
    for call in function.instructions() {
        match Marker::of(call) {
            None => continue,
            Some(Marker::Rank) => call.replace_uses_with(ask(rank, call)),
            Some(Marker::Width) => call.replace_uses_with(ask(width, call)),
            Some(Marker::AreEven) => call.replace_uses_with(module.i32(plan.lengths.are_even.into())),
            Some(Marker::Barrier | Marker::NextRow) => _ = ask(wait, call),
            Some(_) => {}
        }
        call.erase();
    }
}
