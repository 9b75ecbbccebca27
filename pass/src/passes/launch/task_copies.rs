//! Has a deferred launch send the values that its `firstprivate` variables had at the construct.
//!
//! Clang's task takes a copy of each, but hands it only to the host fallback. The map list still has the variable's own
//! address, where by the time that the task runs there may be another value, or no variable.

use llvm::{Dominators, Emitter, FunctionExt, Module, Op, Value};
use remarks::TASK_COPY_PASSED;

use super::rewrite::address_in_list;
use crate::analysis::{only, source};
use crate::contract::{KERNEL_ARGS_BASES, KERNEL_ARGS_BEGINS};
use crate::diagnostics::{Report, Switch};
use crate::openmp::launch::{self, Launch, numbers};
use crate::openmp::map_list::{MapList, is_firstprivate, members_of};

/// The place of the size of a task's shared variables, among the arguments of its allocation.
const SHARED_SIZE: usize = 4;

pub struct TaskCopies<'a, 'c> {
    launch: &'a Launch<'c>,
    /// Entries of the map list, each with the task's copy of its variable.
    found: Vec<(usize, Value<'c>)>,
    /// Those whose copy is unknown, since there is no fallback, or is too small, since the length varies.
    to_take: Vec<usize>,
}

pub fn plan<'a, 'c>(module: &Module<'c>, list: &MapList<'c>, launches: &'a [Launch<'c>]) -> Option<TaskCopies<'a, 'c>> {
    list.task.filter(|_| Switch::RepairTaskCopies.is_on())?;
    let launch = launches.iter().find(|launch| launch.call == list.call)?;
    let sizes = list.constant_sizes().map_or(Vec::new(), numbers);
    let mut found = passed_to_fallback(module, launch).unwrap_or_default();
    found.retain(|&(entry, _)| is_firstprivate(list.types[entry]) && sizes.get(entry).is_some_and(|&size| size > 0));
    let lacks_copy = |&entry: &usize| is_firstprivate(list.types[entry]) && found.iter().all(|it| it.0 != entry);
    let to_take: Vec<_> = (0..list.types.len()).filter(lacks_copy).collect();
    (found.len() + to_take.len() > 0).then_some(())?;
    module.report(
        TASK_COPY_PASSED,
        launch::place(module, list.call),
        "firstprivate variables are passed from the task's copies",
    );
    Some(TaskCopies { launch, found, to_take })
}

fn passed_to_fallback<'c>(module: &Module<'c>, launch: &Launch<'c>) -> Option<Vec<(usize, Value<'c>)>> {
    let (task, fallback) = (launch.call.function()?, launch::host_fallback(module, launch.call)?);
    let on_host = only(fallback.direct_calls().into_iter().filter(|it| it.function() == Some(task)))?;
    let (entries, arguments, dominators) = (launch.parameter_entries(), on_host.arguments(), Dominators::new(task));
    (entries.len() == arguments.len()).then_some(())?;
    // A reference gets there through a variable.
    let copies = entries.into_iter().zip(arguments.into_iter().map(source));
    Some(copies.filter(|&(_, copy)| copy.is_pointer() && dominators.dominates(copy, launch.call)).collect())
}

pub fn apply<'c>(module: &Module<'c>, list: &MapList<'c>, copies: &TaskCopies<'_, 'c>) {
    let emit = Emitter::before(module, list.call);
    for &(entry, copy) in &copies.found {
        let address = |list, entry| address_in_list(&emit, copies.launch, list, entry);
        pass_copy(&emit, &list.types, entry, copy, |at| {
            [KERNEL_ARGS_BASES, KERNEL_ARGS_BEGINS].map(|it| address(it, at))
        });
    }
    for &entry in &copies.to_take {
        take_copy(module, list, entry);
    }
}

/// Puts the variable's bytes after the task's shared variables, so that they live as long as it does.
fn take_copy<'c>(module: &Module<'c>, list: &MapList<'c>, entry: usize) {
    let (task, word) = (list.task.expect("a task"), module.int_type(64));
    let (before, after) = (Emitter::before(module, task), Emitter::before(module, task.next().expect("a call")));
    let (used, offset) = (task.arguments()[SHARED_SIZE], 8 * entry as u64);
    let bytes = before.load(word, before.offset(list.sizes, offset));
    let room = before.binary(Op::And, before.binary(Op::Add, bytes, module.i64(7)), module.i64(!7));
    task.set_operand(SHARED_SIZE, before.binary(Op::Add, used, room));
    let copy = after.index(module.int_type(8), after.load_pointer(task), used);
    after.move_bytes(copy, after.load_pointer(after.offset(list.begins, offset)), bytes);
    pass_copy(&after, &list.types, entry, copy, |at| {
        [list.bases, list.begins].map(|it| after.offset(it, 8 * at as u64))
    });
}

/// `addresses` gives the places of an entry's base and beginning.
fn pass_copy<'c>(
    emit: &Emitter<'_, 'c>,
    types: &[i64],
    entry: usize,
    copy: Value<'c>,
    addresses: impl Fn(usize) -> [Value<'c>; 2],
) {
    let (word, [base, begin]) = (emit.module.int_type(64), addresses(entry));
    let variable = emit.load(word, begin);
    // Each of these has the address of a field of the lambda.
    for [field, _] in members_of(types, entry).map(&addresses) {
        let offset = emit.binary(Op::Sub, emit.load(word, field), variable);
        emit.store(emit.index(emit.module.int_type(8), copy, offset), field);
    }
    emit.store(copy, base);
    emit.store(copy, begin);
}
