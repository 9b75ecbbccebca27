//! Finds integer arrays of a fused construct that threads can share, because they only ever apply the operator to them.
//!
//! Integer addition and the bitwise operators are exact and commute, so atomic updates of one copy give the same
//! result as a copy for each thread, and no thread can see the difference if none reads an element.

use llvm::{AtomicRMWBinOp, BlockExt, Dominators, FunctionExt, Module, Op, Value};

use super::item::{ArrayLoop, Construction, Item};
use super::site::Site;
use super::tune::Fusion;
use super::updates::{Update, accesses};
use crate::analysis::{as_store, is_marker, is_plain_variable, loaded_from, object_of, only};
use crate::diagnostics::{Reason, require};

const OTHER_USE: Reason = "it is used other than by updating an element with the reduction's operator";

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
    fn find(module: &Module<'c>, site: &Site<'c>, position: usize) -> Option<Self> {
        let item = &site.items[position];
        let fold = only(ArrayLoop::over(module, item.private).into_iter().filter(|found| site.folds_in(found.guard)))?;
        let is_entry = |load: &Value<'c>| {
            let Some((list, offset)) = loaded_from(*load).map(|from| module.base_and_offset(from)) else {
                return false;
            };
            offset == position as i64 * 8
                && !is_plain_variable(list)
                && object_of(list).as_parameter().is_some_and(|p| p.1 == 0)
        };
        let entry = only(site.reducer.instructions().into_iter().filter(is_entry))?;
        let copy = Self { position, init: item.init_loop?, fold, combine: only(ArrayLoop::over(module, entry))? };
        (item.private.is(Op::Alloca) && fold.other.is_some()).then_some(copy)
    }

    /// The start of the array that this copy is folded into.
    pub fn target(&self) -> Value<'c> {
        self.fold.other.expect("a loop over two arrays").0
    }

    /// Whether the target is known wherever the copy is used.
    fn can_become_target(&self, site: &Site<'c>) -> bool {
        let dominators = Dominators::new(site.function());
        let users = site.items[self.position].private.users();
        users.into_iter().all(|user| is_marker(user) || dominators.dominates(self.target(), user))
    }
}

pub fn atomic_op(op: Op) -> Option<AtomicRMWBinOp> {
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

/// Whether the address is in a stack variable of this function or, by way of its parameters, of a caller.
fn is_on_stack(address: Value) -> bool {
    let object = object_of(address);
    let Some((function, position)) = object.as_parameter() else { return object.is(Op::Alloca) };
    function.direct_calls().into_iter().any(|call| is_on_stack(call.arguments()[position]))
}

pub fn is_integer_array(item: &Item) -> bool {
    item.init_loop.is_some() && item.element.is_int_type() && matches!(item.construction, Construction::Number)
}

impl<'c> Histogram<'c> {
    /// `inner` is the site in the fused region, and `outer` the one across its teams.
    pub fn find(
        module: &Module<'c>,
        fusion: &Fusion<'c>,
        inner: &Site<'c>,
        outer: &Site<'c>,
        position: usize,
    ) -> Result<Self, Reason> {
        const UNEXPECTED: Reason = "its reduction does not have the form that clang gives it";
        let item = &inner.items[position];
        require(matches!(module.size_of(item.element), 4 | 8), "the GPU has no atomics for elements of its size")?;
        require(
            fusion.whole_block,
            "the construct has an if clause or a variable num_threads, or shares its teams region",
        )?;
        let copy = PrivateArray::find(module, inner, position).ok_or(UNEXPECTED)?;
        let captured = fusion.region.captured(object_of(copy.target())).ok_or(UNEXPECTED)?;
        let matches = |other: &Item<'c>| {
            other.private == object_of(captured) && (other.element, other.count) == (item.element, item.count)
        };
        let outer_position = outer.items.iter().position(matches).ok_or("it is not reduced across the teams")?;
        let outer_copy = PrivateArray::find(module, outer, outer_position).ok_or(UNEXPECTED)?;

        let operator = |copy: &PrivateArray<'c>| {
            let combined = stored_in(copy.fold).filter(|value| value.operands().iter().all(|o| o.is(Op::Load)))?;
            combined.op().zip(stored_in(copy.init).filter(|value| value.is_constant()))
        };
        let (operator, identity) = operator(&copy).filter(|&found| Some(found) == operator(&outer_copy)).unzip();
        let found = operator.and_then(atomic_op).zip(identity);
        let (op, identity) = found.ok_or("its operator is not +, -, &, | or ^")?;
        require(!is_on_stack(outer_copy.target()), "the original is on a thread's stack, where there are no atomics")?;
        require(copy.can_become_target(inner) && outer_copy.can_become_target(outer), UNEXPECTED)?;
        let is_capture = |access: &Value<'c>| as_store(*access).is_some_and(|(value, _)| value == captured);
        require(
            only(accesses(outer, &outer.items[outer_position])).is_some_and(|access| is_capture(&access)),
            OTHER_USE,
        )?;

        let accesses = accesses(inner, item);
        // A pointer that only may lead into the array may also lead to the stack.
        let writes_element = |access: &&Value<'c>| {
            as_store(**access)
                .is_some_and(|(value, to)| value.ty() == Some(item.element) && object_of(to) == item.private)
        };
        let updates = accesses.iter().filter(writes_element).map(|&store| Update::recognise(store));
        let updates: Vec<_> = updates.collect::<Option<_>>().ok_or(OTHER_USE)?;
        let applies = |update: &Update| operator.is_some_and(|operator| update.applies(operator));
        let explained = |access: &Value<'c>| updates.iter().any(|update| update.accesses().contains(access));
        require(updates.iter().all(applies) && accesses.iter().all(explained), OTHER_USE)?;
        Ok(Self { inner: copy, outer: outer_copy, op, identity, updates })
    }
}
