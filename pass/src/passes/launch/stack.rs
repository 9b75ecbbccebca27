//! Has a launch reserve the stack that its threads' copies of variable-length arrays take, or that its kernel asks for.
//!
//! The driver provides for a kernel's fixed frames itself. For the rest it gives a thread 1 KiB, unless told otherwise.

use std::collections::HashMap;

use llvm::{Emitter, Function, FunctionExt, Module, Op, Value};
use remarks::STACK_RESERVED;

use super::host_runtime;
use super::rewrite::address_in_list;
use crate::analysis::{CallGraph, Link, source};
use crate::contract::KERNEL_ARGS_BEGINS;
use crate::diagnostics::{Report, Switch};
use crate::openmp::launch::{self, Launch};
use crate::openmp::requests::Stack;

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-stack.bc"));

/// The size of a variable: the product of these bytes and of the values of these entries.
pub struct Size {
    bytes: u64,
    entries: Vec<usize>,
}

pub fn plan<'c>(module: &Module<'c>, launch: &Launch<'c>, requests: &HashMap<String, Stack>) -> Option<Vec<Size>> {
    (Switch::ReserveStack.is_on() && host_runtime::serves(module)).then_some(())?;
    let mut sizes = variables(module, launch).unwrap_or_default();
    if let Some(&Stack(bytes)) = launch::kernel_name(launch.call).and_then(|kernel| requests.get(&kernel)) {
        let text = format!("launch reserves {bytes} bytes of stack for an unoptimised kernel that may be recursive");
        module.report(STACK_RESERVED, launch::place(module, launch.call), &text);
        sizes.push(Size { bytes: bytes.into(), entries: Vec::new() });
    }
    (!sizes.is_empty()).then_some(sizes)
}

/// Those of the region's host version, if any has a length that is not fixed.
fn variables<'c>(module: &Module<'c>, launch: &Launch<'c>) -> Option<Vec<Size>> {
    let fallback = launch::host_fallback(module, launch.call)?;
    let regions = CallGraph::below([fallback], Link::Callback, |edge| edge.to.name().starts_with(&fallback.name()));
    let code: Vec<_> = regions.functions().flat_map(FunctionExt::instructions).collect();
    code.iter().find(|at| at.callee_name().starts_with("llvm.stacksave"))?;
    let entries = launch.parameter_entries();
    let entry_of = |length| entries.get(parameter(length, &regions, fallback)?).copied();
    let size = |&variable: &Value<'c>| {
        let mut size = Size { bytes: module.size_of(variable.allocated_type()?), entries: Vec::new() };
        size.multiply(variable.operand(0)?, &entry_of)?;
        Some(size)
    };
    let sizes: Vec<_> = code.iter().filter_map(size).collect();
    sizes.iter().find(|size| !size.entries.is_empty())?;
    module.report(STACK_RESERVED, fallback.into(), "launch reserves stack for its copies of variable-length arrays");
    Some(sizes)
}

impl Size {
    /// Fails for the copy of a reduction's array, which the device does not keep on the stack.
    fn multiply<'c>(&mut self, factor: Value<'c>, entry_of: &impl Fn(Value<'c>) -> Option<usize>) -> Option<()> {
        let factor = source(factor);
        match factor.as_int() {
            Some(constant) => self.bytes = self.bytes.checked_mul(constant as u64)?,
            None if factor.is(Op::Mul) => {
                factor.operands().into_iter().try_for_each(|it| self.multiply(it, entry_of))?
            }
            None => self.entries.push(entry_of(factor)?),
        }
        Some(())
    }
}

/// The parameter of the fallback that a region's value is.
fn parameter<'c>(value: Value<'c>, regions: &CallGraph<'c>, fallback: Function<'c>) -> Option<usize> {
    let (function, position) = source(value).as_parameter()?;
    if function == fallback {
        return Some(position);
    }
    let start = regions.edges().find(|edge| edge.to == function)?;
    // The runtime takes three arguments before the captures, and passes the region two.
    parameter(*start.at.arguments().get(position + usize::from(start.link == Link::Callback))?, regions, fallback)
}

pub fn apply<'c>(module: &Module<'c>, launch: &Launch<'c>, sizes: &[Size]) {
    let emit = Emitter::before(module, launch.call);
    let length =
        |&entry: &usize| emit.load(module.int_type(64), address_in_list(&emit, launch, KERNEL_ARGS_BEGINS, entry));
    let fixed = sizes.iter().filter(|size| size.entries.is_empty()).map(|size| size.bytes).sum();
    let total = sizes.iter().filter(|size| !size.entries.is_empty()).fold(module.i64(fixed), |total, size| {
        let bytes = size.entries.iter().map(length).fold(module.i64(size.bytes), |a, b| emit.binary(Op::Mul, a, b));
        emit.binary(Op::Add, total, bytes)
    });
    emit.call(host_runtime::entry_point(module, RUNTIME, "__warpfold_reserve_stack_v1"), &[launch.device, total]);
}
