//! `warpfold-hide`: keeps OpenMPOpt from taking what an earlier call has stored for this call's value. It was seen in
//! LLVM 19, and no release is known to be free of it.
//!
//! ```c
//! void raise(long *most, const long *next) { long x = *next; *most = *most > x ? *most : x; }
//! ```
//!
//! If it sees all uses of the caller's variable, it finds that `*most` is its first value or `x`, and drops the comparison.
//! So both what is loaded and what is stored go through a move that it cannot read. `warpfold-reveal` removes those as
//! soon as OpenMPOpt has run. An LTO link runs it again, so `warpfold-hide-late` leaves them in what was not inlined.

use std::iter::successors;

use indexmap::IndexMap;
use llvm::{Emitter, Function, FunctionExt, InlineAssembly, Module, Op, TypeExt, Value};
use remarks::UPDATE_HIDDEN;

use crate::analysis::{as_store, loaded_from, source};
use crate::diagnostics::Report;
use crate::gpu::linking::is_for_lto;
use crate::openmp::runtime::is_device_compile;
use crate::openmp::runtime_use::is_provided;

const TAG: &str = " // warpfold";

pub fn hide(module: &Module) -> bool {
    if !module.is_nvptx() || !is_device_compile(module) {
        return false;
    }
    // A kernel runs once.
    let may_repeat =
        |it: &Function| !it.has_attribute("optnone") && !it.has_attribute("kernel") && !is_provided(&it.name());
    let mut changed = false;
    for function in module.definitions().into_iter().filter(may_repeat) {
        let accesses = exposed_accesses(module, function);
        if let Some(&first) = accesses.first() {
            module.report(UPDATE_HIDDEN, first, "what this function keeps from call to call is hidden from OpenMPOpt");
            changed = true;
        }
        accesses.into_iter().for_each(|access| obscure(module, access));
    }
    changed
}

pub fn hide_for_link(module: &Module) -> bool {
    is_for_lto(module) && hide(module)
}

pub fn reveal(module: &Module) -> bool {
    let code = module.definitions().into_iter().filter(|_| module.is_nvptx()).flat_map(FunctionExt::instructions);
    let moves: Vec<_> = code
        .filter(|at| at.called_value().and_then(Value::as_inline_assembly).is_some_and(|it| it.code.ends_with(TAG)))
        .collect();
    for &call in &moves {
        call.replace_uses_with(call.arguments()[0]);
        call.erase();
    }
    !moves.is_empty()
}

/// The loads and stores of each number outside the function that it both reads and writes.
fn exposed_accesses<'c>(module: &Module<'c>, function: Function<'c>) -> Vec<Value<'c>> {
    let mut places: IndexMap<_, (Vec<_>, Vec<_>)> = IndexMap::new();
    for access in function.instructions() {
        if let Some(place) = loaded_from(access).filter(|_| is_number(access)).and_then(|at| place_of(module, at)) {
            places.entry(place).or_default().0.push(access);
        }
        let store = as_store(access).filter(|&(value, _)| is_number(value) && !value.is_constant());
        if let Some(place) = store.and_then(|(_, at)| place_of(module, at)) {
            places.entry(place).or_default().1.push(access);
        }
    }
    let is_exposed = |(loads, stores): &(Vec<Value<'c>>, Vec<_>)| {
        !stores.is_empty() && loads.iter().any(|&load| !only_accumulates(load, stores))
    };
    places.into_values().filter(is_exposed).flat_map(|(loads, stores)| loads.into_iter().chain(stores)).collect()
}

fn is_number(value: Value) -> bool {
    value.ty().and_then(TypeExt::scalar_bits).is_some_and(|bits| matches!(bits, 8 | 16 | 32 | 64))
}

/// A parameter or a variable, and the offsets of the pointers that lead from there. OpenMPOpt follows no other address.
fn place_of<'c>(module: &Module<'c>, address: Value<'c>) -> Option<(Value<'c>, Vec<i64>)> {
    const MOST_STEPS: usize = 16;
    let next = |&(base, _): &(Value<'c>, i64)| {
        let pointer = Some(source(base)).filter(|&it| it != base).or(loaded_from(base))?;
        Some(module.base_and_offset(pointer))
    };
    let steps: Vec<_> = successors(Some(module.base_and_offset(address)), next).take(MOST_STEPS).collect();
    let root = steps.last()?.0;
    let is_outside = root.block().is_none() || (root.is(Op::Alloca) && steps.len() > 1);
    is_outside.then(|| (root, steps.into_iter().map(|step| step.1).filter(|&offset| offset != 0).collect()))
}

/// Whether a load only goes through arithmetic into one of the stores, as in `*sum += x`.
fn only_accumulates<'c>(load: Value<'c>, stores: &[Value<'c>]) -> bool {
    let computes = |at: &Value| at.as_call().is_none_or(|_| at.callee_name().starts_with("llvm.")) && at.ty().is_some();
    let goes_on = |at: &Value| computes(at) && !matches!(at.op(), Some(Op::ICmp | Op::FCmp | Op::Phi | Op::Select));
    successors(Some(load), |at| at.only_user()).find(|at| !goes_on(at)).is_some_and(|end| stores.contains(&end))
}

fn obscure<'c>(module: &Module<'c>, access: Value<'c>) {
    let value = as_store(access).map_or(access, |store| store.0);
    let (ty, users) = (value.basic().get_type(), if value == access { access.users() } else { vec![access] });
    let bits = ty.scalar_bits().expect("a number").max(16);
    let register = match (bits, ty.is_float_type()) {
        (16, _) => 'h',
        (32, false) => 'r',
        (32, true) => 'f',
        (_, false) => 'l',
        (_, true) => 'd',
    };
    let assembly =
        InlineAssembly { code: format!("mov.b{bits} $0, $1;{TAG}"), constraints: format!("={register},{register}") };
    let emit = Emitter::before(module, if value == access { access.next().expect("not a terminator") } else { access });
    let moved = emit.compute_in_assembly(assembly, value);
    users.into_iter().for_each(|user| user.replace_operand(value, moved));
}
