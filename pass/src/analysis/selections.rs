//! Recognises a statement that keeps the greater or the lesser of a variable and another value, and does nothing else.
//!
//! ```text
//! x = x > e ? x : e;      if (e > x) x = e;      x = fmax(x, e);      x = std::max(x, e);
//! ```

use llvm::{Block, BlockExt, FloatPredicate, Function, FunctionExt, IntPredicate, Op, Value, demangle};

use super::updates::{quiet_before, same_expression, undisturbed_before};
use super::{as_store, branch_condition, is_marker, is_plain_variable, loaded_from, only, source};

/// How many functions that only pass their parameters on may stand before `fmax`.
const MAX_WRAPPERS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Extremum {
    pub greatest: bool,
    pub order: Order,
}

pub struct Selection<'c> {
    pub keeps: Extremum,
    /// The store, and the loads or the call that read the variable.
    pub accesses: Vec<Value<'c>>,
    /// The value that competes with the variable, or its address.
    pub rival: Value<'c>,
    /// The branch that decides whether the store runs, if one does.
    pub guard: Option<Value<'c>>,
}

/// What a comparison selects if its first operand is taken when it holds.
fn favours(test: Value) -> Option<Extremum> {
    use FloatPredicate as F;
    use IntPredicate as I;
    let (greatest, order) = match (test.predicate(), test.as_instruction()?.get_fcmp_predicate()) {
        (Some(I::SGT | I::SGE), _) => (true, Order::Signed),
        (Some(I::SLT | I::SLE), _) => (false, Order::Signed),
        (Some(I::UGT | I::UGE), _) => (true, Order::Unsigned),
        (Some(I::ULT | I::ULE), _) => (false, Order::Unsigned),
        (_, Some(F::OGT | F::OGE)) => (true, Order::Float),
        (_, Some(F::OLT | F::OLE)) => (false, Order::Float),
        _ => return None,
    };
    Some(Extremum { greatest, order })
}

fn is_quiet(block: Block) -> bool {
    block.instructions().into_iter().all(|at| !at.may_write_memory())
}

fn is_used_once(value: Value) -> bool {
    value.users().len() == 1
}

/// The one call of a function that does nothing but pass its two parameters on and return the result.
fn forwarded_call(function: Function) -> Option<Value> {
    let code = Some(function).filter(|f| f.has_final_body() && f.count_basic_blocks() == 1)?.instructions();
    let is_local = |at: &Value| is_marker(*at) || as_store(*at).is_some_and(|(_, to)| is_plain_variable(to));
    let call = only(code.iter().copied().filter(|at| !is_local(at) && (at.may_write_memory() || at.is(Op::Call))))?;
    let passes_on = call.arguments().into_iter().map(source).eq(function.parameters());
    (passes_on && code.last()?.operand(0).map(source) == Some(call)).then_some(call)
}

impl<'c> Selection<'c> {
    pub fn recognise(store: Value<'c>) -> Option<Self> {
        let (value, _) = as_store(store).filter(|(value, _)| value.is_constant() || is_used_once(*value))?;
        let by_value = match value.op() {
            Some(Op::Phi) => Self::by_conditional(store),
            Some(Op::Call) => Self::by_math_function(store),
            Some(Op::Load) => Self::by_standard_template(store),
            _ => None,
        };
        by_value.or_else(|| Self::by_branch(store))
    }

    /// `chosen` is the new value if the block's condition holds, and `otherwise` if it does not. `None` is no change.
    fn by_comparison(
        store: Value<'c>,
        fork: Block<'c>,
        (chosen, otherwise): (Value<'c>, Option<Value<'c>>),
        later: Vec<Value<'c>>,
    ) -> Option<Self> {
        let (test, address) = (branch_condition(fork).filter(|&test| is_used_once(test))?, store.operand(1)?);
        let quiet = [quiet_before(fork.terminator()?), later].concat();
        let same = |a: Value<'c>, b: Value<'c>| same_expression(a, b, &quiet);
        let is_own =
            |value: &Value<'c>| quiet.contains(value) && loaded_from(*value).is_some_and(|at| same(at, address));
        let (left, right, Extremum { greatest, order }) = (test.operand(0)?, test.operand(1)?, favours(test)?);

        let (greatest, unchosen) = if same(chosen, left) {
            (greatest, right)
        } else if same(chosen, right) {
            (!greatest, left)
        } else {
            return None;
        };
        let rival = only([left, right].into_iter().filter(|side| !is_own(side)))?;
        let own: Vec<_> = [left, right, chosen].into_iter().chain(otherwise).filter(is_own).collect();
        let fits = otherwise.map_or(is_own(&unchosen), |otherwise| same(otherwise, unchosen))
            && own.iter().all(|&load| is_used_once(load));
        let (keeps, guard) = (Extremum { greatest, order }, fork.terminator().filter(|_| otherwise.is_none()));
        fits.then(|| Self { keeps, accesses: [own, vec![store]].concat(), rival, guard })
    }

    fn by_conditional(store: Value<'c>) -> Option<Self> {
        let phi = store.operand(0).filter(|phi| phi.block() == store.block())?;
        let &[(yes, when_true), (no, when_false)] = &phi.incoming()[..] else { return None };
        let fork = only(when_true.predecessors()).filter(|fork| fork.successors() == [when_true, when_false])?;
        let joined = quiet_before(store);
        let is_first_write = joined.last().map_or(store, |&first| first).previous() == Some(phi);
        if !is_first_write || !is_quiet(when_true) || !is_quiet(when_false) || when_false.predecessors() != [fork] {
            return None;
        }
        let later = [when_true.instructions(), when_false.instructions(), joined].concat();
        Self::by_comparison(store, fork, (yes, Some(no)), later)
    }

    fn by_branch(store: Value<'c>) -> Option<Self> {
        let (block, before) = (store.block()?, quiet_before(store));
        let (fork, join) = (only(block.predecessors())?, only(block.successors())?);
        // The block holds nothing else, and nothing after it can tell whether it ran.
        let is_alone = before.len() + 2 == block.instructions().len()
            && fork.successors() == [block, join]
            && !join.instructions().first()?.is(Op::Phi);
        is_alone.then(|| Self::by_comparison(store, fork, (store.operand(0)?, None), before))?
    }

    fn by_math_function(store: Value<'c>) -> Option<Self> {
        let ((call, address), quiet) = (as_store(store)?, quiet_before(store.operand(0)?));
        let names = std::iter::successors(Some(call), |call| forwarded_call(call.callee()?)).take(MAX_WRAPPERS);
        let greatest = names.map(Value::callee_name).find_map(|name| match name.as_str() {
            "fmax" | "fmaxf" | "__nv_fmax" | "__nv_fmaxf" | "llvm.maxnum.f32" | "llvm.maxnum.f64" => Some(true),
            "fmin" | "fminf" | "__nv_fmin" | "__nv_fminf" | "llvm.minnum.f32" | "llvm.minnum.f64" => Some(false),
            _ => None,
        })?;
        let steady = undisturbed_before(store);
        let is_own = |value: &Value<'c>| loaded_from(*value).is_some_and(|at| same_expression(at, address, &steady));
        let own = only(call.arguments().into_iter().filter(is_own)).filter(|&own| is_used_once(own))?;
        let rival = only(call.arguments().into_iter().filter(|value| !is_own(value)))?;
        // The other argument may call a function, which cannot reach the variable. Only an assignment here can.
        let between = std::iter::successors(own.next(), |at| at.next()).take_while(|&at| at != store);
        let is_current = quiet.contains(&own)
            || (own.block() == store.block() && between.filter_map(as_store).all(|(_, to)| to != address));
        let keeps = Extremum { greatest, order: Order::Float };
        let is_next = call.next() == Some(store) || steady.contains(&own);
        (is_current && is_next).then(|| Self { keeps, accesses: vec![own, store], rival, guard: None })
    }

    fn by_standard_template(store: Value<'c>) -> Option<Self> {
        let (result, address) = as_store(store)?;
        let call = loaded_from(result).filter(|&call| is_used_once(call) && call.next() == Some(result))?;
        let name = demangle(&call.callee_name());
        let (ty, function) = name.split_once(" const& std::")?;
        let greatest = match function.split_once('<')?.0 {
            "max" => true,
            "min" => false,
            _ => return None,
        };
        let order = match ty {
            "float" | "double" => Order::Float,
            "int" | "long" | "long long" => Order::Signed,
            "unsigned int" | "unsigned long" | "unsigned long long" => Order::Unsigned,
            _ => return None,
        };
        let steady = undisturbed_before(store);
        let rival =
            only(call.arguments().into_iter().filter(|&argument| !same_expression(argument, address, &steady)))?;
        let fits = call.arguments().len() == 2 && quiet_before(store).contains(&result);
        fits.then(|| Self { keeps: Extremum { greatest, order }, accesses: vec![call, store], rival, guard: None })
    }
}
