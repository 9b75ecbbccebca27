//! Refuses arithmetic on floating point of more than 64 bits, where the back end would crash.

use itertools::Itertools;
use llvm::{Module, Op, TypeExt, Value};
use remarks::UNSUPPORTED_TYPE;

use crate::diagnostics::Report;
use crate::gpu::{linking, unsupported};

/// The back end makes integer operations of those that only move the value or change its sign.
fn computes<'c>(module: &Module<'c>, instruction: Value<'c>) -> bool {
    let is_wide_float = |value: Value<'c>| value.ty().is_some_and(|ty| unsupported::is_wide_float(module, ty));
    use Op::{FAdd, FCmp, FDiv, FMul, FPExt, FPToSI, FPToUI, FPTrunc, FRem, FSub, SIToFP, UIToFP};
    let is_arithmetic = match instruction.op() {
        Some(FAdd | FSub | FMul | FDiv | FRem | FCmp | FPExt | FPTrunc | FPToSI | FPToUI | SIToFP | UIToFP) => true,
        Some(Op::Call) => instruction.callee_name().strip_prefix("llvm.").is_some_and(|name| !name.starts_with("fabs")),
        _ => false,
    };
    is_arithmetic && (is_wide_float(instruction) || instruction.operands().into_iter().any(is_wide_float))
}

pub fn refuse<'c>(module: &Module<'c>, code: &[Value<'c>]) -> bool {
    let mut found: Vec<_> = code.iter().copied().filter(|&at| computes(module, at)).collect();
    if !found.is_empty() && linking::is_for_lto(module) {
        // The link may drop the rest.
        let reached = linking::reached_from_kernels(module);
        found.retain(|at| at.function().is_some_and(|function| reached.contains(function)));
    }
    for &at in found.iter().unique_by(|at| at.function()) {
        let line = if at.has_location() { "" } else { "; -gline-tables-only shows its own line" };
        let text = format!("the device has no arithmetic on long double or __float128; use double{line}");
        module.report(UNSUPPORTED_TYPE, at, &text);
    }
    // Clang runs the back end even after an error.
    for &at in &found {
        if let Some(ty) = at.ty() {
            at.replace_uses_with(ty.zero());
        }
        at.erase();
    }
    !found.is_empty()
}
