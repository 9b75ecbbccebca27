//! Finds integer arrays of a fused construct that threads can share, because they only ever apply the operator to them.
//!
//! Integer addition and the bitwise operators are exact and commute, so atomic updates of one copy give the same
//! result as a copy for each thread, and no thread can see the difference if none reads an element.

use inkwell::AtomicRMWBinOp;

use super::item::{ArrayLoop, Construction, Item};
use super::site::Site;
use super::tune::Fusion;
use crate::ir::{BlockExt, Dominators, FunctionExt, Op, Unit, Value};
use crate::openmp::flow::{as_store, derived_pointers, is_marker, is_plain_variable, loaded_from, object_of};
use crate::openmp::{Reason, only, require};

const OTHER_USE: Reason = "it is used other than by updating an element with the reduction's operator";

/// `element = element OP operand`.
pub struct Update<'c> {
    pub store: Value<'c>,
    pub op: AtomicRMWBinOp,
    pub operand: Value<'c>,
    /// The instructions from the stored value back to the load.
    pub chain: Vec<Value<'c>>,
}

/// One level's private copy of the array.
pub struct PrivateArray<'c> {
    pub position: usize,
    pub init: ArrayLoop<'c>,
    pub fold: ArrayLoop<'c>,
    /// The loop in the site's reducer.
    pub combine: ArrayLoop<'c>,
}

pub struct Histogram<'c> {
    pub inner: PrivateArray<'c>,
    pub outer: PrivateArray<'c>,
    pub op: AtomicRMWBinOp,
    pub identity: Value<'c>,
    pub updates: Vec<Update<'c>>,
}

impl<'c> PrivateArray<'c> {
    fn find(unit: &Unit<'c>, site: &Site<'c>, position: usize) -> Option<Self> {
        let item = &site.items[position];
        let fold = only(ArrayLoop::over(unit, item.private).into_iter().filter(|found| site.folds_in(found.guard)))?;
        let is_entry = |load: &Value<'c>| {
            let Some((list, offset)) = loaded_from(*load).map(|from| unit.base_and_offset(from)) else { return false };
            offset == position as i64 * 8
                && !is_plain_variable(list)
                && object_of(list).as_parameter().is_some_and(|p| p.1 == 0)
        };
        let entry = only(site.reducer.instructions().into_iter().filter(is_entry))?;
        let copy = Self { position, init: item.init_loop?, fold, combine: only(ArrayLoop::over(unit, entry))? };
        (item.private.is(Op::Alloca) && fold.other.is_some()).then_some(copy)
    }

    /// The start of the array that this copy is folded into.
    pub fn target(&self) -> Value<'c> {
        self.fold.other.expect("a loop over two arrays").0
    }

    /// The loads, stores and calls that involve the copy, apart from clang's own.
    fn accesses(&self, site: &Site<'c>) -> Vec<Value<'c>> {
        let pointers = derived_pointers(site.items[self.position].private);
        let is_clangs = |user: Value<'c>| {
            let keeps_pointer = as_store(user).is_some_and(|(_, to)| {
                object_of(to) == site.list
                    || (is_plain_variable(to) && to.users().iter().any(|load| pointers.contains(load)))
            });
            pointers.contains(&user)
                || keeps_pointer
                || is_marker(user)
                || self.init.guard.operand(0) == Some(user)
                || user.block() == Some(self.init.header())
                || site.folds_in(user)
        };
        pointers.iter().flat_map(|pointer| pointer.users()).filter(|&user| !is_clangs(user)).collect()
    }

    /// Whether the target is known wherever the copy is used.
    fn can_become_target(&self, site: &Site<'c>) -> bool {
        let dominators = Dominators::new(site.function());
        let users = site.items[self.position].private.users();
        users.into_iter().all(|user| is_marker(user) || dominators.dominates(self.target(), user))
    }
}

fn atomic_op(op: Op) -> Option<AtomicRMWBinOp> {
    Some(match op {
        Op::Add => AtomicRMWBinOp::Add,
        Op::Sub => AtomicRMWBinOp::Sub,
        Op::And => AtomicRMWBinOp::And,
        Op::Or => AtomicRMWBinOp::Or,
        Op::Xor => AtomicRMWBinOp::Xor,
        _ => return None,
    })
}

/// The value that a one-block array loop stores.
fn stored_in(found: ArrayLoop) -> Option<Value> {
    only(found.header().instructions().into_iter().filter_map(as_store)).map(|(value, _)| value)
}

/// Whether two expressions compute the same address, if nothing is written while they are evaluated.
fn same_expression<'c>(a: Value<'c>, b: Value<'c>, quiet: &[Value<'c>]) -> bool {
    a == b
        || (quiet.contains(&a)
            && quiet.contains(&b)
            && a.same_operation(b)
            && a.operands().into_iter().zip(b.operands()).all(|(a, b)| same_expression(a, b, quiet)))
}

fn update(store: Value) -> Option<Update> {
    let (value, address) = as_store(store)?;
    let is_quiet =
        |i: &Value| !matches!(i.op(), Some(Op::Store | Op::Call | Op::AtomicRMW | Op::AtomicCmpXchg | Op::Phi));
    let quiet: Vec<_> = std::iter::successors(store.previous(), |i| i.previous()).take_while(is_quiet).collect();
    // Arithmetic in a wider type gives the same low bits.
    let mut chain = vec![value];
    chain.extend(value.when(Op::Trunc).and_then(|narrowed| narrowed.operand(0)));
    let operation = *chain.last()?;
    let op = atomic_op(operation.op()?)?;
    (0..if op == AtomicRMWBinOp::Sub { 1 } else { 2 }).find_map(|side| {
        let mut chain = [&chain[..], &[operation.operand(side)?]].concat();
        chain.extend(
            chain.last().filter(|wide| wide.is(Op::SExt) || wide.is(Op::ZExt)).and_then(|wide| wide.operand(0)),
        );
        let load = *chain.last()?;
        let private = chain.iter().all(|link| quiet.contains(link) && link.users().len() == 1);
        let operand = operation.operand(1 - side).filter(|operand| !chain.contains(operand))?;
        (private && load.ty() == value.ty() && same_expression(loaded_from(load)?, address, &quiet)).then_some(Update {
            store,
            op,
            operand,
            chain,
        })
    })
}

pub fn is_integer_array(item: &Item) -> bool {
    item.init_loop.is_some() && item.element.is_int_type() && matches!(item.construction, Construction::Number)
}

impl<'c> Histogram<'c> {
    /// `inner` is the site in the fused region, and `outer` the one across its teams.
    pub fn find(
        unit: &Unit<'c>,
        fusion: &Fusion<'c>,
        inner: &Site<'c>,
        outer: &Site<'c>,
        position: usize,
    ) -> Result<Self, Reason> {
        const UNEXPECTED: Reason = "its reduction does not have the form that clang gives it";
        let item = &inner.items[position];
        require(matches!(unit.size_of(item.element), 4 | 8), "the GPU has no atomics for elements of its size")?;
        require(
            fusion.whole_block,
            "the construct has an if clause or a variable num_threads, or shares its teams region",
        )?;
        let copy = PrivateArray::find(unit, inner, position).ok_or(UNEXPECTED)?;
        let captured = fusion.region.captured(object_of(copy.target())).ok_or(UNEXPECTED)?;
        let matches = |other: &Item<'c>| {
            other.private == object_of(captured) && (other.element, other.count) == (item.element, item.count)
        };
        let outer_position = outer.items.iter().position(matches).ok_or("it is not reduced across the teams")?;
        let outer_copy = PrivateArray::find(unit, outer, outer_position).ok_or(UNEXPECTED)?;

        let operator = |copy: &PrivateArray<'c>| {
            let combined = stored_in(copy.fold).filter(|value| value.operands().iter().all(|o| o.is(Op::Load)))?;
            atomic_op(combined.op()?).zip(stored_in(copy.init).filter(|value| value.is_constant()))
        };
        let (op, identity) = operator(&copy).ok_or("its operator is not +, -, &, | or ^")?;
        require(operator(&outer_copy) == Some((op, identity)), UNEXPECTED)?;
        require(copy.can_become_target(inner) && outer_copy.can_become_target(outer), UNEXPECTED)?;
        let is_capture = |access: &Value<'c>| as_store(*access).is_some_and(|(value, _)| value == captured);
        require(only(outer_copy.accesses(outer)).is_some_and(|access| is_capture(&access)), OTHER_USE)?;

        let accesses = copy.accesses(inner);
        let pointers = derived_pointers(item.private);
        let writes_element = |access: &&Value<'c>| {
            as_store(**access).is_some_and(|(value, to)| value.ty() == Some(item.element) && pointers.contains(&to))
        };
        let updates = accesses.iter().filter(writes_element).map(|&store| update(store));
        let updates: Vec<_> = updates.collect::<Option<_>>().ok_or(OTHER_USE)?;
        let applies =
            |update: &Update| update.op == op || (update.op, op) == (AtomicRMWBinOp::Sub, AtomicRMWBinOp::Add);
        let explained =
            |access: &Value<'c>| updates.iter().any(|u| u.store == *access || u.chain.last() == Some(access));
        require(updates.iter().all(applies) && accesses.iter().all(explained), OTHER_USE)?;
        Ok(Self { inner: copy, outer: outer_copy, op, identity, updates })
    }
}
