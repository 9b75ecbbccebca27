//! Rewrites a virtual call into comparisons of the vtable pointer and direct calls.
//!
//! ```text
//! if (vptr == A || vptr == B || vptr == C)
//!     vptr == A ? A::f(this) : vptr == B ? B::f(this) : C::f(this);
//! else
//!     vptr[slot](this);
//! ```
//!
//! Unknown classes are tested for first, so the rest has the shape of a `switch`, and can be predicated like one.

use llvm::{AttributeLoc, Block, BlockExt, Emitter, IntPredicate, Module, Op, Value};

use super::targets::{AddressPoint, Dispatch, Target};
use crate::cxx::{SLOT_BYTES, VirtualCall};
use crate::gpu::counterparts::host_address;
use crate::marks::FALLBACK_CALL;

pub fn is_fallback(call: Value) -> bool {
    call.as_call().is_some_and(|call| call.get_string_attribute(AttributeLoc::Function, FALLBACK_CALL).is_some())
}

/// The way to the indirect call.
#[derive(Clone, Copy)]
pub struct Fallback<'c> {
    /// Goes to `block` if the class is unknown.
    pub branch: Value<'c>,
    pub block: Block<'c>,
}

/// An exhaustive dispatch leaves no fallback, and its call is erased.
pub fn emit<'c>(module: &Module<'c>, dispatch: &Dispatch<'c>) -> Option<Fallback<'c>> {
    let site = &dispatch.site;
    let call = site.call;
    let can_delay = can_delay_slot_load(site);
    let head = call.block().expect("a call in a block");
    let indirect = call.split_block();
    let join = call.next().expect("an instruction after a call").split_block();

    let emit = Emitter::before(module, call);
    head.terminator().expect("a branch").erase();
    emit.continue_in(head);
    let tests: Vec<_> = dispatch.targets.iter().map(|target| emit_test(&emit, site, target)).collect();
    let mut fallback = None;
    if !dispatch.is_exhaustive {
        let known = emit.new_block();
        let branch = emit.branch_if(emit_any(&emit, tests.iter().copied()), known, indirect);
        emit.continue_in(known);
        fallback = Some(Fallback { branch, block: indirect });
    }

    let mut results = Vec::new();
    let (last, others) = dispatch.targets.split_last().expect("a target");
    for (target, test) in others.iter().zip(tests) {
        let otherwise = emit.new_block();
        let then = emit.new_block();
        emit.branch_if(test, then, otherwise);
        emit.continue_in(then);
        results.push((emit_direct_call(&emit, call, target, join), then));
        emit.continue_in(otherwise);
    }
    results.push((emit_direct_call(&emit, call, last, join), emit.block()));

    if let Some(ty) = call.ty().filter(|_| call.is_used()) {
        let users = call.users();
        if fallback.is_some() {
            results.push((call, indirect));
        }
        let result = Emitter::before(module, join.instructions()[0]).phi(ty, &results);
        for user in users {
            user.replace_operand(call, result);
        }
    }
    if dispatch.is_exhaustive {
        for instruction in indirect.instructions().into_iter().rev() {
            instruction.erase();
        }
        Emitter::at_end(module, indirect).unreachable();
    } else {
        keep_as_fallback(module, site, can_delay);
    }
    fallback
}

/// Whether the object points to a vtable that holds the target.
fn emit_test<'c>(emit: &Emitter<'_, 'c>, site: &VirtualCall<'c>, target: &Target<'c>) -> Value<'c> {
    let points_to = |&AddressPoint { group, offset, host_record }: &AddressPoint<'c>| match host_record {
        None => emit.compare(IntPredicate::EQ, site.vtable_pointer, emit.offset(group, offset as u64)),
        Some(record) => {
            let held = emit.cast(Op::PtrToInt, site.vtable_pointer, emit.module.int_type(64));
            let on_host = emit.binary(Op::Add, host_address(emit, record), emit.module.i64(offset as u64));
            emit.compare(IntPredicate::EQ, held, on_host)
        }
    };
    emit_any(emit, target.address_points.iter().map(points_to))
}

fn emit_any<'c>(emit: &Emitter<'_, 'c>, conditions: impl Iterator<Item = Value<'c>>) -> Value<'c> {
    conditions.reduce(|left, right| emit.binary(Op::Or, left, right)).expect("a condition")
}

fn emit_direct_call<'c>(emit: &Emitter<'_, 'c>, call: Value<'c>, target: &Target<'c>, join: Block<'c>) -> Value<'c> {
    let direct = emit.replay(call);
    direct.set_callee(target.method);
    direct.mark_for_reoptimizing(emit.module);
    emit.branch(join);
    direct
}

/// Whether the slot can be loaded on the way to the indirect call alone. A real vtable never changes. Any other
/// table of functions might, between the load and the call.
fn can_delay_slot_load(site: &VirtualCall) -> bool {
    let load = site.call.called_value();
    let mut earlier = std::iter::successors(site.call.previous(), |instruction| instruction.previous());
    site.is_tagged || earlier.find(|&instruction| Some(instruction) == load || instruction.may_write_memory()) == load
}

fn keep_as_fallback<'c>(module: &Module<'c>, site: &VirtualCall<'c>, can_delay: bool) {
    let mark = module.context.create_string_attribute(FALLBACK_CALL, "");
    site.call.as_call().expect("a call").add_attribute(AttributeLoc::Function, mark);
    if can_delay {
        let emit = Emitter::before(module, site.call);
        let early = site.call.called_value().expect("a call");
        let table = site.translation.map_or(site.vtable_pointer, |translation| emit.replay(translation));
        let slot = emit.offset(table, site.slot as u64 * SLOT_BYTES as u64);
        site.call.replace_operand(early, emit.load_pointer(slot));
        if !early.is_used() {
            early.erase();
        }
    }
}
