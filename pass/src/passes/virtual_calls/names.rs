//! Works out which method a pure or deleted slot stands for, from the classes that override it.

use std::collections::HashSet;

use llvm::{Function, FunctionExt, Module, Op, Value, demangle};

use super::variables::origin;
use super::vtables::{Table, Vtables};

/// Splits `ns::Class::method(int) const` into `ns::Class` and `method(int) const`.
pub fn split_method(function: Function) -> Option<(String, String)> {
    let name = demangle(&function.name());
    let mut depth = 0;
    let parameters = name[..=name.rfind(')')?].rfind(|letter| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0
    })?;
    let head = &name[..parameters];
    // Template arguments of a constructor may hold `::` too.
    let mut depth = 0;
    let outside_brackets = head.rfind(|letter| {
        depth += i32::from(letter == '>') - i32::from(letter == '<');
        depth == 0 && letter == ':'
    });
    let end = head.rfind("::operator").or(outside_brackets.and_then(|at| at.checked_sub(1)))?;
    Some((name.get(..end)?.to_owned(), name.get(end + 2..)?.to_owned()))
}

/// `Class::method(int) const`, or failing that the slot's number.
pub fn describe<'c>(module: &Module<'c>, vtables: &Vtables<'c>, table: &Table<'c>, slot: usize) -> String {
    let class = table.class();
    let (mut pending, mut seen) = (vec![table], HashSet::new());
    while let Some(table) = pending.pop() {
        match table.method(slot).and_then(split_method) {
            Some((_, method)) if method.starts_with('~') => return format!("the destructor of {class}"),
            Some((_, method)) => return format!("{class}::{method}"),
            None if seen.insert((table.global, table.part)) => pending.extend(derived(module, vtables, table)),
            None => {}
        }
    }
    format!("slot {slot} of {class}")
}

/// The tables of the same subobject in classes derived from this table's.
fn derived<'v, 'c>(module: &Module<'c>, vtables: &'v Vtables<'c>, table: &Table<'c>) -> Vec<&'v Table<'c>> {
    if table.is_for_construction() {
        return Vec::from_iter(completed(vtables, table));
    }
    // A derived class's constructor calls the base's, and each stores its own vtable.
    let stores = table.global.users().into_iter().flat_map(Value::users).filter(|user| user.is(Op::Store));
    let calls = stores.filter_map(Value::function).flat_map(|constructor| Value::from(constructor).users());
    let in_caller = |call: Value<'c>| {
        let (this, base) = origin(module, *call.arguments().first()?);
        let stores = this.as_parameter()?.0.instructions().into_iter().filter(|it| it.is(Op::Store));
        let mut own = stores.filter(|store| store.operand(1).is_some_and(|to| origin(module, to).0 == this));
        let installed = own.find_map(|store| vtables.at(module, store.operand(0)?))?;
        vtables.of_subobject(installed.global, base + table.subobject)
    };
    calls.filter_map(in_caller).collect()
}

/// A construction vtable is named `_ZTC <complete class> <offset of the base> _ <base>`.
fn completed<'v, 'c>(vtables: &'v Vtables<'c>, table: &Table<'c>) -> Option<&'v Table<'c>> {
    let name = table.global.name();
    vtables.tables.iter().find(|complete| {
        let rest =
            complete.global.name().strip_prefix("_ZTV").and_then(|class| name["_ZTC".len()..].strip_prefix(class));
        let base = rest.and_then(|rest| rest.split_once('_')?.0.parse::<i64>().ok());
        base.is_some_and(|base| complete.subobject == base + table.subobject)
    })
}
