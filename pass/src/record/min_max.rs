//! Hides a fold that takes a minimum or a maximum from a fault of OpenMPOpt. It was seen in LLVM 19, and no release is
//! known to be free of it.
//!
//! In `original = original < own ? original : own`, OpenMPOpt may see that `original` holds the identity or an earlier
//! call's `own`, take that for this call's, and drop the comparison. The runtime's call hid the operands from it.

use llvm::{BlockExt, Emitter, IntPredicate, Module, Op, Value};
use remarks::MIN_MAX_PROTECTED;

use crate::analysis::{branch_condition, loaded_from, only};
use crate::diagnostics::{Report, Switch};
use crate::openmp::reduction::Reduction;

/// The address that a value is read from, whatever its width has become since.
fn address_of(mut value: Value) -> Option<Value> {
    while matches!(value.op(), Some(Op::SExt | Op::ZExt | Op::Trunc)) {
        value = value.operand(0)?;
    }
    loaded_from(value)
}

/// The comparison by which a phi chooses one of its two operands, and the intrinsic that does the same.
fn choice(phi: Value) -> Option<(Value, &'static str)> {
    let &[(yes, when_true), (no, when_false)] = &phi.incoming()[..] else { return None };
    let fork = only(when_true.predecessors()).filter(|fork| fork.successors() == [when_true, when_false])?;
    let test = branch_condition(fork).filter(|test| test.operand(0).and_then(Value::bits).is_some())?;
    let name = match test.predicate()? {
        IntPredicate::SLT => "smin",
        IntPredicate::ULT => "umin",
        IntPredicate::SGT => "smax",
        IntPredicate::UGT => "umax",
        _ => return None,
    };
    let compared = (address_of(test.operand(0)?)?, address_of(test.operand(1)?)?);
    (compared == (address_of(yes)?, address_of(no)?) && phi.bits()? <= test.operand(0)?.bits()?).then_some((test, name))
}

/// For a reduction whose call of the runtime is about to go. `alone` says that nothing will take that call's place.
pub fn protect_fold<'c>(module: &Module<'c>, reduction: &Reduction<'c>, alone: bool) {
    if !Switch::RepairMinMax.is_on() {
        return;
    }
    let mut changed = false;
    for instruction in reduction.fold_code().collect::<Vec<_>>() {
        changed |= use_intrinsic(module, instruction) || (alone && obscure_original(module, reduction, instruction));
    }
    if changed {
        let text = "the final step of the reduction is written so that OpenMPOpt cannot drop its comparison";
        module.report(MIN_MAX_PROTECTED, reduction.call, text);
    }
}

/// For the built-in operators. OpenMPOpt does not reason so about the intrinsics.
fn use_intrinsic<'c>(module: &Module<'c>, phi: Value<'c>) -> bool {
    let Some((test, name)) = choice(phi) else { return false };
    let (emit, operands) = (Emitter::before(module, test), test.operands());
    let bits = operands[0].bits().expect("an integer");
    let chosen = emit.call_named(&format!("llvm.{name}.i{bits}"), operands[0].ty(), &operands);
    phi.replace_uses_with(emit.resize(chosen, phi.basic().get_type()));
    phi.erase();
    true
}

/// For the user's combiner. After a volatile copy of the original onto itself, OpenMPOpt does not know its value. Unlike
/// a call, that copy does not make the original's address escape.
fn obscure_original<'c>(module: &Module<'c>, reduction: &Reduction<'c>, call: Value<'c>) -> bool {
    let &[original, own] = &call.arguments()[..] else { return false };
    // A reduction that is declared for a base class gets only that part of the object.
    let (object, offset) = module.base_and_offset(own);
    let copy = reduction.copies.iter().find(|copy| copy.address == object);
    let Some(copy) = copy.filter(|_| call.callee_name().contains("omp_combiner")) else { return false };
    let size = module.i64(module.size_of(copy.element).saturating_sub(offset as u64));
    let volatile = module.context.bool_type().const_all_ones().into();
    Emitter::before(module, call).call_named("llvm.memcpy.p0.p0.i64", None, &[original, original, size, volatile]);
    true
}
