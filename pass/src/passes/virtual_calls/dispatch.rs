//! Rewrites a virtual call into comparisons of the vtable pointer and direct calls.
//!
//! ```text
//! if (vptr == A || vptr == B || vptr == C)
//!     vptr == A ? A::f(this) : vptr == B ? B::f(this) : C::f(this);
//! else
//!     vptr[slot](this);
//! ```
//!
//! With the unknown classes turned away first, what remains has the shape of a `switch`, and can be predicated like one.

use llvm::{AttributeLoc, Block, BlockExt, Emitter, IntPredicate, Module, Op, Value};

use super::plan::{Plan, Target};
use super::site::Site;
use super::vtables::SLOT_BYTES;

/// Marks the indirect call that is kept, so that a second run leaves it alone.
const FALLBACK: &str = "warpfold-fallback";

pub fn is_fallback(call: Value) -> bool {
    call.as_call().is_some_and(|call| call.get_string_attribute(AttributeLoc::Function, FALLBACK).is_some())
}

/// The way to the indirect call.
#[derive(Clone, Copy)]
pub struct Fallback<'c> {
    /// Goes to `block` if the class is unknown.
    pub branch: Value<'c>,
    pub block: Block<'c>,
}

/// A closed plan leaves no fallback, and its call is erased.
pub fn emit<'c>(module: &Module<'c>, plan: &Plan<'c>) -> Option<Fallback<'c>> {
    let (site, call) = (&plan.site, plan.site.call);
    let can_delay = can_delay_slot_load(site);
    let head = call.block().expect("a call in a block");
    let (indirect, join) = (call.split_block(), call.next().expect("an instruction after a call").split_block());

    let emit = Emitter::before(module, call);
    head.terminator().expect("a branch").erase();
    emit.continue_in(head);
    let either = |left, right| emit.binary(Op::Or, left, right);
    let matches = |target: &Target<'c>| {
        let points = target.address_points.iter().map(|&(global, offset)| emit.offset(global, offset as u64));
        points.map(|point| emit.compare(IntPredicate::EQ, site.vtable_pointer, point)).reduce(either).expect("a vtable")
    };
    let tests: Vec<_> = plan.targets.iter().map(matches).collect();
    let fallback = (!plan.closed).then(|| {
        let known = emit.new_block();
        let branch = emit.branch_if(tests.iter().copied().reduce(either).expect("a target"), known, indirect);
        emit.continue_in(known);
        Fallback { branch, block: indirect }
    });

    let mut results = Vec::new();
    for (index, target) in plan.targets.iter().enumerate() {
        let otherwise = (index + 1 < tests.len()).then(|| {
            let (otherwise, then) = (emit.new_block(), emit.new_block());
            emit.branch_if(tests[index], then, otherwise);
            emit.continue_in(then);
            otherwise
        });
        let direct = emit.replay(call);
        direct.set_callee(target.function);
        direct.mark_for_reoptimizing(module);
        results.push((direct, emit.block()));
        emit.branch(join);
        otherwise.inspect(|&block| emit.continue_in(block));
    }

    if let Some(ty) = call.ty().filter(|_| call.is_used()) {
        let users = call.users();
        results.extend(fallback.map(|_| (call, indirect)));
        let result = Emitter::before(module, join.instructions()[0]).phi(ty, &results);
        users.into_iter().for_each(|user| user.replace_operand(call, result));
    }
    if plan.closed {
        indirect.instructions().into_iter().rev().for_each(Value::erase);
        Emitter::at_end(module, indirect).builder.build_unreachable().expect("a positioned builder");
    } else {
        keep_as_fallback(module, site, can_delay);
    }
    fallback
}

/// A real vtable never changes. Any other table of functions might, between the load and the call.
fn can_delay_slot_load(site: &Site) -> bool {
    let load = site.call.called_value();
    let mut earlier = std::iter::successors(site.call.previous(), |instruction| instruction.previous());
    site.is_tagged || earlier.find(|&instruction| Some(instruction) == load || instruction.may_write_memory()) == load
}

fn keep_as_fallback<'c>(module: &Module<'c>, site: &Site<'c>, can_delay: bool) {
    let mark = module.context.create_string_attribute(FALLBACK, "");
    site.call.as_call().expect("a call").add_attribute(AttributeLoc::Function, mark);
    if can_delay {
        let (emit, early) = (Emitter::before(module, site.call), site.call.called_value().expect("a call"));
        let slot = emit.offset(site.vtable_pointer, site.slot as u64 * SLOT_BYTES as u64);
        site.call.replace_operand(early, emit.load_pointer(slot));
        if !early.is_used() {
            early.erase();
        }
    }
}
