//! Recognises the variables of `lastprivate(conditional:)`.
//!
//! ```text
//! if (load @iteration <= i) store i, @iteration;  store (load %copy), @pl_cond_NAME     ; after each assignment
//! ...
//! call void @__kmpc_barrier(...)                                                        ; unless the loop is `simd`
//! if (is_last) store (load @pl_cond_NAME), %copy;  store (load %copy), %original
//! ```

use std::iter::successors;

use itertools::Itertools;
use llvm::{BlockExt, Function, Module, Op, Value};

use super::Runtime;
use crate::analysis::{loaded_from, only};
use crate::diagnostics::{Reason, require};

const PREFIX: &str = "pl_cond_";

/// One variable of one construct.
pub struct Conditional<'c> {
    pub function: Function<'c>,
    /// Clang's global variables for the last value, the iteration that gave it, and the lock around them.
    pub value: Value<'c>,
    pub iteration: Value<'c>,
    pub lock: Option<Value<'c>>,
    /// The load of the last value, and the store that gives it to the original.
    pub result: Value<'c>,
    pub copy_out: Value<'c>,
    /// Where the team has finished the loop. `None` if one thread runs it.
    pub barrier: Option<Value<'c>>,
}

/// Each with a use of it, for a report.
pub fn all<'c>(module: &Module<'c>) -> Vec<(Value<'c>, Result<Conditional<'c>, Reason>)> {
    let values = module.get_globals().map(Value::from).filter(|global| global.name().starts_with(PREFIX));
    let in_functions = |value: Value<'c>| {
        let uses = value.users().into_iter().unique_by(|user| user.function());
        uses.map(move |at| (at, recognise(module, value, at))).collect::<Vec<_>>()
    };
    values.flat_map(in_functions).collect()
}

fn recognise<'c>(module: &Module<'c>, value: Value<'c>, at: Value<'c>) -> Result<Conditional<'c>, Reason> {
    const UNKNOWN: Reason = "it is not as clang emits it";
    const LARGE: Reason = "it is not one number or pointer of up to 8 bytes";
    let function = at.function().ok_or(LARGE)?;
    let ty = value.initializer().and_then(Value::ty);
    require(ty.is_some_and(|ty| !ty.is_struct_type() && module.size_of(ty) <= 8), LARGE)?;
    let uses = || value.users().into_iter().filter(|user| user.function() == Some(function));
    require(uses().any(|user| user.is(Op::Store)), UNKNOWN)?;
    let result = only(uses().filter(|user| user.is(Op::Load))).ok_or(UNKNOWN)?;

    let stores = successors(result.next(), |at| at.next()).filter(|at| at.is(Op::Store));
    let [to_copy, copy_out] = stores.take(2).collect_array().ok_or(LARGE)?;
    // A bool is converted on the way.
    let sources = successors(copy_out.operand(0), |it| it.operand(0).filter(|_| it.is(Op::ZExt) || it.is(Op::Trunc)));
    require(sources.last().and_then(loaded_from) == to_copy.operand(1), LARGE)?;

    let before = only(result.block().map(BlockExt::predecessors).unwrap_or_default()).and_then(BlockExt::terminator);
    let barrier = before.and_then(Value::previous).filter(|&call| Runtime::Barrier.is_called_by(call));
    let named = |name: String| module.get_global(&name).map(Value::from);
    let iteration = named(format!("_{}$iv", value.name())).ok_or(UNKNOWN)?;
    let lock = named(format!("_gomp_critical_user_{}$var", value.name()));
    Ok(Conditional { function, value, iteration, lock, result, copy_out, barrier })
}
