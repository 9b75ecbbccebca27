//! Has a file call its own copy of each inline function that leads to a call with such an object.
//!
//! The linker could otherwise keep the copy from a file without the plugin, which passes bytes.

use llvm::{Function, FunctionExt, Linkage, Module, Value};

use super::addresses::{is_address_taken, is_alias};
use super::classes::Classes;
use crate::analysis::{CallGraph, Link};
use crate::gpu::linking;

pub fn make_private<'c>(module: &Module<'c>, classes: &Classes<'c>) {
    let mut copies = Vec::new();
    for function in find(module, classes) {
        let is_shared = function.get_linkage() == Linkage::WeakODR
            || is_address_taken(function)
            || Value::from(function).users().into_iter().any(is_alias);
        let copy = if is_shared { function.duplicate() } else { function };
        Value::from(copy).make_internal();
        copies.push((function, copy));
    }
    for (function, copy) in copies {
        function.direct_calls().into_iter().for_each(|call| call.set_callee(copy));
    }
}

/// One that takes such an object has a twin, which is private already.
fn find<'c>(module: &Module<'c>, classes: &Classes<'c>) -> Vec<Function<'c>> {
    let passes = |it: &Function| it.instructions().into_iter().any(|call| !classes.checked_in(call).is_empty());
    let is_inline = |it: Function| matches!(it.get_linkage(), Linkage::LinkOnceODR | Linkage::WeakODR);
    let roots = module.get_functions().filter(passes);
    let callers = CallGraph::above(roots, Link::Callback, |edge| is_inline(edge.to) || edge.to.is_local());
    let kernels = linking::kernels(module);
    let is_called = |it: Function| !it.direct_calls().is_empty() && !kernels.contains(&it);
    callers
        .functions()
        .filter(|&it| is_inline(it) && is_called(it) && classes.positions_in(it.into()).is_empty())
        .collect()
}
