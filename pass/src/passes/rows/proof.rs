//! Proves that a row's threads can each run its sequential code, on their own copies of the team's variables.
//!
//! The threads start with the same values, and differ only in the iterations that they get of a shared loop. They stay
//! alike outside those loops, and so take the same branches there, if:
//!
//! - nothing that a loop computes is used after it, but a private copy once the threads have combined it;
//! - no stack address can be found in memory, so that each write is known to be to the stack or beyond it;
//! - what they read beyond the stack is the same. One thread makes the sequential code's writes there, and all wait
//!   for one another before and after any write. What another row writes meanwhile would be a race in any case.

use itertools::Itertools;
use llvm::{BlockExt, Dominators, Function, FunctionExt, Module, Op, TypeExt, Value};

use super::length::in_first_row;
use super::zones::{Marker, Zone, Zones, may_follow};
use crate::analysis::{
    Access, Pointers, array_stores, is_lifetime_marker, is_marker, object_of, reachable, referenced_globals,
};
use crate::diagnostics::{Reason, require};
use crate::gpu::storage::SHARED_SPACE;

/// Each thread has its own copy of these, which is slower than shared memory.
const MAX_STACK_BYTES: u64 = 256;

const OUTLIVES: Reason = "an inner loop sets a variable that is used after it, and is not a reduction's";

/// A read or a write through one pointer.
#[derive(Clone, Copy)]
pub struct Touch<'c> {
    pub at: Value<'c>,
    pub pointer: Value<'c>,
    pub writes: bool,
}

fn touches(at: Value) -> Vec<Touch> {
    let (operands, name) = (at.operands(), at.callee_name());
    let touch = |pointer, writes| Touch { at, pointer, writes };
    let both = |&pointer| [touch(pointer, false), touch(pointer, true)];
    match at.op() {
        Some(Op::Load) => vec![touch(operands[0], false)],
        Some(Op::Store) => vec![touch(operands[1], true)],
        Some(Op::AtomicRMW | Op::AtomicCmpXchg) => both(&operands[0]).into(),
        _ if name.starts_with("llvm.memset") => vec![touch(operands[0], true)],
        _ if name.starts_with("llvm.mem") => vec![touch(operands[0], true), touch(operands[1], false)],
        _ if is_marker(at) || Marker::of(at).is_some() => Vec::new(),
        _ => at.arguments().iter().filter(|argument| argument.is_pointer()).flat_map(both).collect(),
    }
}

/// What a row does with memory. Only the variables that could not become values are still on the stack.
pub struct Memory<'c> {
    variables: Vec<Value<'c>>,
    pub stack: Pointers<'c>,
    touches: Vec<Touch<'c>>,
}

impl<'c> Memory<'c> {
    pub fn of(module: &Module<'c>, function: Function<'c>) -> Result<Self, Reason> {
        let code = function.instructions();
        require(!code.iter().any(|at| at.is(Op::Fence) || at.is(Op::VAArg)), "it has a fence")?;
        let is_shared = |global: &Value| global.ty().and_then(TypeExt::address_space) == Some(SHARED_SPACE.into());
        require(!referenced_globals([function]).iter().any(is_shared), "it uses shared memory")?;

        let variables: Vec<_> = code.iter().copied().filter(|at| at.is(Op::Alloca)).collect();
        let lists: Vec<_> = Marker::Reduce.calls_in(function).iter().map(|call| call.arguments()[1]).collect();
        let size = |variable: &Value<'c>| {
            let count = u64::try_from(variable.operand(0)?.as_int()?).ok()?;
            let bytes = module.size_of(variable.allocated_type()?).checked_mul(count)?;
            (variable.block() == function.get_first_basic_block() && bytes <= MAX_STACK_BYTES).then_some(bytes)
        };
        let bytes: Option<u64> = variables.iter().filter(|it| !lists.contains(it)).map(size).sum();
        require(bytes.is_some_and(|bytes| bytes <= MAX_STACK_BYTES), "its arrays take more than 256 bytes")?;

        let stack = Pointers::across_calls(variables.iter().copied(), |_| false);
        for found in stack.uses() {
            require(
                found.access != Access::Atomic && !found.user.is_atomic(),
                "it has an atomic on a team's variable",
            )?;
            let escapes = match found.access {
                Access::StoredAt(to) => !lists.contains(&object_of(to)),
                access => matches!(access, Access::Return | Access::Other),
            };
            require(!escapes, "it keeps the address of a variable in memory, or makes a number of it")?;
        }
        let touches: Vec<_> = code.into_iter().flat_map(touches).collect();
        let is_doubtful = |it: &Touch<'c>| stack.may_point_into(it.pointer) && !stack.must_point_into(it.pointer);
        require(!touches.iter().any(|it| it.writes && is_doubtful(it)), "a write may go to a variable or elsewhere")?;
        Ok(Self { variables, stack, touches })
    }

    /// Those that may be beyond the stack.
    pub fn beyond_stack(&self) -> impl Iterator<Item = Touch<'c>> {
        self.touches.iter().copied().filter(|it| !self.stack.must_point_into(it.pointer))
    }
}

/// What keeps memory beyond the stack the same for all of a row's threads.
pub struct Ordering<'c> {
    /// The writes that only the first thread makes.
    pub guarded: Vec<Value<'c>>,
    /// The threads wait for one another before each of these.
    pub waits_before: Vec<Value<'c>>,
    pub waits_after: Vec<Value<'c>>,
}

pub fn check<'c>(module: &Module<'c>, zones: &Zones<'c>, memory: &Memory<'c>) -> Result<Ordering<'c>, Reason> {
    for zone in &zones.loops {
        let code = zones.function.instructions().into_iter().filter(|&at| zone.contains(at));
        require(code.flat_map(Value::users).all(|user| zone.contains(user)), OUTLIVES)?;
        memory.variables.iter().try_for_each(|&variable| check_variable(module, zones, memory, zone, variable))?;
    }

    check_rows_start_afresh(zones, memory)?;

    let outside: Vec<_> = memory.beyond_stack().collect();
    let mut ordering = Ordering { guarded: Vec::new(), waits_before: Vec::new(), waits_after: Vec::new() };
    for &Touch { at, .. } in outside.iter().filter(|it| it.writes && !zones.in_loop(it.at)) {
        require(zones.row.contains(at), "it writes memory outside its distributed loop")?;
        require(!zones.in_every_thread(at), "each thread of a region writes memory outside its loops")?;
        let writes_stack = touches(at).iter().any(|it| it.writes && memory.stack.may_point_into(it.pointer));
        require(!at.is_used() && !writes_stack, "it uses the result of a write outside its inner loops")?;
        if ordering.guarded.last() != Some(&at) {
            ordering.guarded.push(at);
        }
    }
    // The first thread's own writes are in order anyway.
    let matters_after =
        |at: Value<'c>| outside.iter().any(|it| !ordering.guarded.contains(&it.at) && may_follow(at, it.at));
    ordering.waits_before = ordering.guarded.clone();
    ordering.waits_after = ordering.guarded.iter().copied().filter(|&at| matters_after(at)).collect();
    for zone in zones.loops.iter().filter(|zone| outside.iter().any(|it| it.writes && zone.contains(it.at))) {
        ordering.waits_before.push(zone.start);
        ordering.waits_after.extend(Some(zone.end).filter(|&end| matters_after(end)));
    }
    Ok(ordering)
}

/// A variable that a team sets before its rows, and that those change, could count the teams.
fn check_rows_start_afresh<'c>(zones: &Zones<'c>, memory: &Memory<'c>) -> Result<(), Reason> {
    let passed_on = zones.function.instructions().into_iter().filter_map(in_first_row);
    let is_changed = |&variable: &Value<'c>| {
        let pointers = Pointers::derived_from(variable);
        let writes = memory.touches.iter().filter(|it| it.writes && pointers.may_point_into(it.pointer));
        !writes.map(|it| zones.row.contains(it.at)).all_equal()
    };
    // One is the count of the rows.
    let is_afresh = passed_on.filter(|first| !first.is_undefined()).count() <= 1;
    require(is_afresh && !memory.variables.iter().any(is_changed), "a variable passes from one row to the next")
}

/// Checks that what a loop writes in a stack variable, which differs between the threads, is not read as if it did not.
fn check_variable<'c>(
    module: &Module<'c>,
    zones: &Zones<'c>,
    memory: &Memory<'c>,
    zone: &Zone<'c>,
    variable: Value<'c>,
) -> Result<(), Reason> {
    let pointers = Pointers::derived_from(variable);
    let touches = || memory.touches.iter().filter(|it| pointers.may_point_into(it.pointer));
    // As the loop's own copy is, from which it restores a variable.
    let is_filled_first = |fill: Value<'c>| {
        let size = variable.allocated_type().map(|ty| module.size_of(ty) as i64);
        let dominates = |it: &Touch<'c>| zone.contains(it.at) && Dominators::new(zones.function).dominates(fill, it.at);
        fill.callee_name().starts_with("llvm.memcpy")
            && (fill.arguments()[0], fill.arguments()[2].as_int()) == (variable, size)
            && touches().filter(|it| !it.writes).all(dominates)
    };
    let mut inside = variable.users().into_iter().filter(|&user| zone.contains(user));
    let is_local = inside.any(|user| is_lifetime_marker(user) || is_filled_first(user));
    if is_local || !touches().any(|it| it.writes && zone.contains(it.at)) {
        return Ok(());
    }
    let combines = |fold: &&Zone<'c>| {
        let stores = array_stores(module, fold.start.arguments()[1], fold.start).unwrap_or_default();
        stores.iter().any(|store| store.operand(0).is_some_and(|copy| module.base_and_offset(copy) == (variable, 0)))
    };
    let combined: Vec<_> = zones.folds.iter().filter(combines).filter_map(|fold| fold.start.block()).collect();
    let stale = reachable(&[zone.end.block().expect("a call")], |block| combined.contains(&block));
    // A private copy belongs to its thread in further loops too.
    let is_read =
        |at: Value<'c>| touches().any(|it| it.at == at && !it.writes) && (combined.is_empty() || !zones.in_loop(at));
    require(!stale.into_iter().flat_map(BlockExt::instructions).any(is_read), OUTLIVES)
}
