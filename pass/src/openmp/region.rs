//! Parallel regions: the call that starts one, and whether its code needs the OpenMP runtime.

use std::collections::HashSet;

use llvm::{Function, FunctionExt, Module, Op, Value};

use super::kernel::Kernel;
use crate::analysis::{array_stores, only, source};
use crate::openmp::version;

/// An outlined function takes two thread ids before what it captures.
pub const FIRST_CAPTURE: usize = 2;

pub struct Region<'c> {
    pub call: Value<'c>,
    /// What the runtime calls. With debug info, this is a wrapper around the function that holds the code.
    pub outlined: Function<'c>,
    /// The stores that put the captured values in the call's array.
    stores: Vec<Value<'c>>,
    /// Whether the region has no `if` clause.
    pub unconditional: bool,
    /// Whether the region has neither an `if` nor a `num_threads` clause.
    pub unconstrained: bool,
}

/// The function that only passes its parameters on to this one, or else the function itself.
fn without_debug_wrapper(function: Function) -> Function {
    let forwards = |call: &Value| {
        let Some(caller) = call.function().filter(|_| call.callee() == Some(function)) else { return false };
        let calls = caller.instructions().into_iter().filter(|i| i.is(Op::Call) && !crate::analysis::is_marker(*i));
        caller.count_basic_blocks() == 1
            && calls.count() == 1
            && call.arguments().into_iter().map(source).eq(caller.parameters())
    };
    // In generic mode the wrapper for worker threads is a second caller.
    let wrapper = only(Value::from(function).users()).filter(forwards);
    wrapper.and_then(Value::function).unwrap_or(function)
}

impl<'c> Region<'c> {
    /// The region whose code is in this function, if exactly one call starts it.
    pub fn around(module: &Module<'c>, function: Function<'c>) -> Option<Self> {
        let outlined = without_debug_wrapper(function);
        let call = only(Value::from(outlined).users().into_iter().filter(|user| user.calls(version::START_PARALLEL)))?;
        Self::started_by(module, call).filter(|region| region.outlined == outlined)
    }

    pub fn started_by(module: &Module<'c>, call: Value<'c>) -> Option<Self> {
        let &[_, _, condition, threads, _, target, _, array, count, ..] = &call.arguments()[..] else { return None };
        let (outlined, stores) = (target.as_function()?, array_stores(module, array, call)?);
        let fits = count.as_int() == Some(stores.len() as i64)
            && outlined.parameters().len() == stores.len() + FIRST_CAPTURE
            && outlined.parameters().iter().all(|value| value.is_pointer() || value.bits() == Some(64));
        let unconditional = condition.as_int().is_some_and(|value| value != 0);
        let unconstrained = unconditional && threads.as_int() == Some(-1);
        fits.then_some(Self { call, outlined, stores, unconditional, unconstrained })
    }

    /// The function that holds the region's code.
    pub fn code(&self) -> Function<'c> {
        let mut callees = self.outlined.instructions().into_iter().filter_map(Value::callee);
        let is_wrapped = |&callee: &Function<'c>| {
            callee.name().contains("_debug__") && without_debug_wrapper(callee) == self.outlined
        };
        callees.find(is_wrapped).unwrap_or(self.outlined)
    }

    /// Whether the region gets every thread that a block of the kernel has for it.
    pub fn takes_whole_block(&self, kernel: Kernel) -> bool {
        let arguments = self.call.arguments();
        // A further argument says whether `num_threads` is strict.
        let wanted = arguments[3].as_int().filter(|_| arguments[9..].iter().all(|strict| strict.is_null()));
        let covers = wanted.zip(kernel.max_threads()).is_some_and(|(wanted, most)| wanted >= most);
        self.unconstrained || (self.unconditional && covers)
    }

    /// Whether its `if` and `num_threads` clauses follow from its function's parameters, and so are the same in each team.
    pub fn has_uniform_size(&self) -> bool {
        fn is_uniform(value: Value) -> bool {
            let value = source(value);
            let is_test = value.is(Op::ICmp) && value.operand(1).is_some_and(Value::is_constant);
            let decider = value.operand(0).filter(|_| is_test).map_or(value, source);
            decider.as_int().is_some() || decider.as_parameter().is_some()
        }
        self.call.arguments()[2..4].iter().copied().all(is_uniform)
    }

    /// The captured values, as pointers.
    pub fn captures(&self) -> Vec<Value<'c>> {
        self.stores.iter().filter_map(|store| store.operand(0)).collect()
    }

    /// The value that the region's parameter was given.
    pub fn captured(&self, parameter: Value<'c>) -> Option<Value<'c>> {
        self.captures().get(parameter.as_parameter()?.1.checked_sub(FIRST_CAPTURE)?).copied()
    }
}

/// Functions that behave the same whether or not the runtime knows that a parallel region is running.
const STATELESS: &[&str] = &[
    "__kmpc_alloc_shared",
    "__kmpc_free_shared",
    "__kmpc_get_hardware_num_threads_in_block",
    "__llvm_omp_vprintf",
    "__nvvm_reflect",
    "free",
    "malloc",
    "omp_get_num_teams",
    "omp_is_initial_device",
    "printf",
    "vprintf",
];

pub fn is_stateless(name: &str) -> bool {
    name.starts_with("__nv_") || STATELESS.contains(&name)
}

/// Whether a function is part of the OpenMP device runtime, which clang may have linked in.
pub fn is_runtime(name: &str) -> bool {
    ["omp_", "ompx_", "__kmpc_", "llvm_omp_", "_ZN4ompx"].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether a function is an intrinsic, or part of the runtime or of the plugin's library, and so not the user's.
pub fn is_provided(name: &str) -> bool {
    is_runtime(name) || name.starts_with("llvm.") || name.starts_with("__warpfold_")
}

/// Whether an intrinsic shows which thread calls it, or which others run beside it, as a shuffle or a vote does.
fn tells_threads_apart(call: Value) -> bool {
    let name = call.callee_name();
    match name.strip_prefix("llvm.nvvm.read.ptx.sreg.") {
        Some(register) => !["ntid", "nctaid", "warpsize"].iter().any(|uniform| register.starts_with(uniform)),
        None => call.callee().is_some_and(|intrinsic| intrinsic.has_attribute("convergent")),
    }
}

/// Finds out whether code can tell that it runs in a parallel region, or in which thread. It remembers what cannot.
#[derive(Default)]
pub struct RuntimeUse<'c> {
    free: HashSet<Function<'c>>,
}

impl<'c> RuntimeUse<'c> {
    /// For a function whose remaining calls of the runtime are about to be removed.
    pub fn assume_free(&mut self, function: Function<'c>) {
        self.free.insert(function);
    }

    /// Whether a function reaches the runtime, or unknown code, by any call that is not `excepted`.
    pub fn reaches_runtime(&mut self, function: Function<'c>, excepted: &[Value<'c>]) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![function]);
        while let Some(caller) = pending.pop() {
            for call in caller.instructions().into_iter().filter(|i| i.as_call().is_some() && !excepted.contains(i)) {
                let Some(callee) = call.callee() else { return true };
                let name = callee.name();
                if (name.starts_with("llvm.") && !tells_threads_apart(call))
                    || is_stateless(&name)
                    || self.free.contains(&callee)
                {
                    continue;
                }
                if !callee.has_final_body() || is_runtime(&name) || name.starts_with("__warpfold_") {
                    return true;
                }
                if seen.insert(callee) {
                    pending.push(callee);
                }
            }
        }
        self.free.extend(seen);
        false
    }
}
