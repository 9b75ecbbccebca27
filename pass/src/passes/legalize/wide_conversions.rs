//! Converts between floating point and integers of 65 to 128 bits by calls of `device/abi_wide.h`. The back end would
//! call a library that the device lacks.

use llvm::{Emitter, Module, Op, Type, TypeExt, Value};
use remarks::CONVERSION_LOWERED;

use crate::diagnostics::Report;
use crate::gpu::abi_library;

const PREFIX: &str = "__warpfold_wide_";

/// Whether it converts to floating point, and whether its integer is signed.
fn direction(instruction: Value) -> Option<(bool, bool)> {
    let (to_float, signed) = match instruction.op()? {
        Op::SIToFP => (true, true),
        Op::UIToFP => (true, false),
        Op::FPToSI => (false, true),
        Op::FPToUI => (false, false),
        _ => return None,
    };
    let (integer, float) = (instruction.operand(0)?, instruction);
    let (integer, float) = if to_float { (integer, float) } else { (float, integer) };
    let is_lowered = (65..=128).contains(&integer.bits()?) && float.ty()?.scalar_bits()? <= 64;
    is_lowered.then_some((to_float, signed))
}

pub fn lower<'c>(module: &Module<'c>, code: &[Value<'c>]) -> bool {
    let conversions: Vec<_> = code.iter().filter_map(|&at| Some((at, direction(at)?))).collect();
    for &(at, (to_float, signed)) in &conversions {
        module.report(CONVERSION_LOWERED, at, "conversion of a 128-bit integer calls the plugin's library");
        let (emit, from, ty) = (Emitter::before(module, at), at.operand(0).expect("a cast"), at.ty().expect("a cast"));
        let converted = if to_float { to_floating(&emit, from, ty, signed) } else { to_integer(&emit, from, ty) };
        at.replace_uses_with(converted);
        at.erase();
    }
    !conversions.is_empty() && abi_library::supply(module, |name| name.starts_with(PREFIX))
}

fn to_floating<'c>(emit: &Emitter<'_, 'c>, integer: Value<'c>, ty: Type<'c>, signed: bool) -> Value<'c> {
    let (module, context) = (emit.module, &emit.module.context);
    let (long, wide) = (module.int_type(64).into(), module.int_type(128).into());
    let integer = emit.int_cast(integer, wide, signed);
    let high = emit.resize(emit.binary(Op::LShr, integer, emit.resize(module.i64(64), wide)), long);
    // Going through a double would round twice.
    let (name, result): (_, Type) = match ty.scalar_bits() {
        Some(64) => ("to_double", context.f64_type().into()),
        _ => ("to_float", context.f32_type().into()),
    };
    let arguments = [emit.resize(integer, long), high, module.i32(signed.into())];
    let value = emit.call_named(&format!("{PREFIX}{name}"), Some(result), &arguments);
    if result == ty { value } else { emit.cast(Op::FPTrunc, value, ty) }
}

/// A value that the type cannot hold is undefined, so signed and unsigned conversions are alike.
fn to_integer<'c>(emit: &Emitter<'_, 'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let (module, double) = (emit.module, emit.module.context.f64_type().into());
    let (long, wide) = (module.int_type(64).into(), module.int_type(128).into());
    let value = if value.ty() == Some(double) { value } else { emit.cast(Op::FPExt, value, double) };
    let [low, high] = [0, 1].map(|half| {
        emit.resize(emit.call_named(&format!("{PREFIX}half"), Some(long), &[value, module.i32(half)]), wide)
    });
    emit.resize(emit.binary(Op::Or, low, emit.binary(Op::Shl, high, emit.resize(module.i64(64), wide))), ty)
}
