//! Scratch in a kernel's dynamic shared memory, which the host asks for at each launch.
//!
//! Static shared memory adds to whatever a launch requests, and a request can come from the environment. A kernel that
//! never touches its dynamic share can use that instead: the launch then needs only the larger of the two. The device
//! compares `%dynamic_smem_size` with what it needs and otherwise takes global memory, so a launch from a file that was
//! built without the plugin is right too.

use std::cell::RefCell;
use std::collections::HashMap;

use llvm::{AttributeLoc, Function, FunctionExt, Linkage, Module, Value};

use super::budget::{roots_of, shared_size};
use super::library::symbol;
use super::storage::SHARED_SPACE;
use super::{Budget, Hooks, Library};
use crate::analysis::{CallGraph, Link, is_assembly, referenced_globals};
use crate::diagnostics::Switch;
use crate::marks::PREFIX;
use crate::openmp::Runtime;
use crate::openmp::kernel::{Kernel, is_kernel};
use crate::openmp::runtime::{is_defined_on_device, state};
use crate::openmp::runtime_use::ignores_regions;

/// The attribute that gives how much of its dynamic share a kernel can use.
const BORROWED: &str = "warpfold-dynamic-share";
const ALIGN: u64 = 16;

/// A place in the dynamic share.
#[derive(Clone, Copy)]
pub struct Borrowed<'c> {
    pub address: Value<'c>,
    pub start: u64,
    /// The place is there only if the launch has this many bytes.
    pub end: u64,
}

/// What one pass has learnt and given out, by the name of a kernel.
#[derive(Default)]
pub struct Loans {
    can_lend: RefCell<HashMap<String, bool>>,
    /// The offsets of the buffers that several sites use in turn.
    buffers: RefCell<HashMap<(String, String), u64>>,
}

impl<'c> Library<'_, 'c> {
    /// Takes a place in every kernel that can run the function. Sites that name the same `buffer` may get the same one.
    pub fn borrow(
        &self,
        function: Function<'c>,
        (bytes, align): (u64, u64),
        buffer: Option<&str>,
    ) -> Option<Borrowed<'c>> {
        let kernels = self.lenders(function).filter(|_| align <= ALIGN)?;
        let mut buffers = self.loans.buffers.borrow_mut();
        let key = |kernel: &Function| Some((kernel.name(), buffer?.to_owned()));
        let known = |kernel: &Function| buffers.get(&key(kernel)?).copied();
        let reused = known(&kernels[0]).filter(|&offset| kernels.iter().all(|kernel| known(kernel) == Some(offset)));
        let offset = reused.or(kernels.iter().map(|&kernel| borrowed_by(kernel).next_multiple_of(ALIGN)).max())?;
        let end = offset.saturating_add(bytes);
        if kernels.iter().any(|&kernel| end > self.budget.unused_by(self.module, kernel)) {
            return None;
        }
        for kernel in kernels {
            let total = end.max(borrowed_by(kernel)).to_string();
            kernel.add_attribute(AttributeLoc::Function, self.module.context.create_string_attribute(BORROWED, &total));
            buffers.extend(key(&kernel).map(|key| (key, offset)));
        }
        Some(Borrowed { address: self.module.constant_address(start(self.module), offset), start: offset, end })
    }

    /// The function that gives the size of the running launch's dynamic share.
    pub fn dynamic_bytes(&self) -> Function<'c> {
        self.once("dynamic_bytes", || self.instantiate("dynamic_bytes", &Hooks::new()))
    }

    /// The kernels that can run the function, if they are all known and none can touch its dynamic share.
    fn lenders(&self, function: Function<'c>) -> Option<Vec<Function<'c>>> {
        // Without optimisation the runtime's indirect calls stay, so the host would never be told to ask.
        if !Switch::DynamicShare.is_on() || function.has_attribute("optnone") {
            return None;
        }
        let mut known = self.loans.can_lend.borrow_mut();
        let kernels = roots_of(function);
        let all_lend = is_closed_to_other_files(function)
            && kernels.iter().all(|&kernel| {
                *known.entry(kernel.name()).or_insert_with(|| is_kernel(kernel) && !may_touch(self.module, kernel))
            });
        all_lend.then_some(kernels)
    }
}

/// Whether only this file's kernels can come to run the function.
pub fn is_closed_to_other_files(function: Function) -> bool {
    let callers = CallGraph::above([function], Link::Reference, |_| true);
    callers.functions().all(|caller| caller.is_local() || is_kernel(caller))
}

/// With debug info, the function that is launched is a wrapper.
pub fn launched(kernel: Kernel) -> Option<Function> {
    let wrapper = || Value::from(kernel.function).only_user()?.function();
    Some(kernel.function).filter(|&it| is_kernel(it)).or_else(wrapper).filter(|&it| is_kernel(it))
}

/// How much of its dynamic share a kernel can use.
pub fn borrowed_by(kernel: Function) -> u64 {
    let attribute = kernel.get_string_attribute(AttributeLoc::Function, BORROWED);
    attribute.and_then(|bytes| bytes.get_string_value().to_str().ok()?.parse().ok()).unwrap_or(0)
}

/// Every shared array of unknown length starts where the dynamic share does.
fn start<'c>(module: &Module<'c>) -> Value<'c> {
    let name = symbol("dynamic_share");
    let declare = || {
        let global = module.add_global(module.int_type(8).array_type(0), Some(SHARED_SPACE.into()), &name);
        global.set_linkage(Linkage::External);
        global.set_alignment(ALIGN as u32);
        global
    };
    module.get_global(&name).unwrap_or_else(declare).into()
}

/// Whether the program may use the kernel's dynamic share, or ask for its size.
fn may_touch<'c>(module: &Module<'c>, kernel: Function<'c>) -> bool {
    let code = CallGraph::below([kernel], Link::Reference, |edge| !is_defined_on_device(&edge.to.name()));
    let is_share = |global: Value<'c>| shared_size(module, global) == Some(0) && !global.name().starts_with(PREFIX);
    let asks = |call: Value<'c>| {
        let name = call.callee_name();
        // Other assembly could name the share.
        let is_own = || call.function().is_some_and(|function| function.name().starts_with(PREFIX));
        state::concerns_dynamic_share(&name) || (is_assembly(call) && !is_own()) || runs_unknown_code(call)
    };
    referenced_globals(code.functions()).into_iter().any(is_share) || calls_in(&code).any(asks)
}

/// Whether the linker is certain to leave an optimised kernel room for what it has borrowed.
pub fn has_room<'c>(module: &Module<'c>, kernel: Function<'c>) -> bool {
    // The linker charges a kernel with an indirect call for the shared memory of other files. Before LTO the runtime's
    // calls cannot be seen, and only a generic kernel keeps one.
    let code = CallGraph::below([kernel], Link::Reference, |_| true);
    let is_generic = |call: Value<'c>| {
        Runtime::TargetInit.is_called_by(call) && !Kernel::initialised_by(call).is_some_and(|kernel| kernel.spmd)
    };
    !calls_in(&code).any(|call| runs_unknown_code(call) || is_generic(call))
        && borrowed_by(kernel) <= Budget::unused_by_optimised(module, &code)
}

fn calls_in<'c>(code: &CallGraph<'c>) -> impl Iterator<Item = Value<'c>> {
    code.functions().flat_map(FunctionExt::instructions).filter(|instruction| instruction.as_call().is_some())
}

fn runs_unknown_code(call: Value) -> bool {
    let Some(callee) = call.callee() else { return !is_assembly(call) };
    let name = callee.name();
    let is_known = name.starts_with("llvm.") || is_defined_on_device(&name) || ignores_regions(&name);
    !callee.has_final_body() && !is_known && !name.starts_with(PREFIX) && name != "__assertfail"
}
