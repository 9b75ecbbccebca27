//! Hides a fold that takes a minimum or a maximum from a fault of OpenMPOpt.
//!
//! In `original = original < own ? original : own`, it may see that `original` holds the identity or an earlier call's
//! `own`, take that for this call's, and drop the comparison.

use llvm::{BlockExt, Emitter, IntPredicate, Module, Op, Value};

use super::site::Site;
use crate::analysis::{branch_condition, loaded_from, only};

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

/// For the built-in operators. OpenMPOpt does not reason so about the intrinsics.
pub fn use_intrinsics<'c>(module: &Module<'c>, site: &Site<'c>) {
    for phi in site.fold.iter().flat_map(|block| block.instructions()) {
        let Some((test, name)) = choice(phi) else { continue };
        let (emit, operands) = (Emitter::before(module, test), test.operands());
        let bits = operands[0].bits().expect("an integer");
        let chosen = emit.call_named(&format!("llvm.{name}.i{bits}"), operands[0].ty(), &operands);
        phi.replace_uses_with(emit.resize(chosen, phi.basic().get_type()));
        phi.erase();
    }
}

/// For the user's combiner in a team of one, where no other call keeps OpenMPOpt from knowing its operands. A volatile
/// copy of the original onto itself does, and lets no address out.
pub fn obscure_originals<'c>(module: &Module<'c>, site: &Site<'c>) {
    for call in site.fold.iter().flat_map(|block| block.instructions()) {
        let &[original, own] = &call.arguments()[..] else { continue };
        // A reduction that is declared for a base class gets only that part of the object.
        let (object, offset) = module.base_and_offset(own);
        let Some(item) = site.items.iter().find(|item| item.private == object) else { continue };
        if call.callee_name().contains("omp_combiner") {
            let (size, volatile) = (
                module.i64(module.size_of(item.element).saturating_sub(offset as u64)),
                module.context.bool_type().const_all_ones(),
            );
            let arguments = [original, original, size, volatile.into()];
            Emitter::before(module, call).call_named("llvm.memcpy.p0.p0.i64", None, &arguments);
        }
    }
}
