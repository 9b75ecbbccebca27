//! A parallel region: the call that starts it, and what it captures.
//!
//! ```text
//! store ptr %variable, ptr %captured_entry                  ; for each captured value
//! call void @__kmpc_parallel_51(ptr @loc, i32 %id, i32 IF, i32 THREADS, i32 -1, ptr @outlined, ptr @wrapper,
//!                               ptr %captured, i64 COUNT)
//! ```

use llvm::{Function, FunctionExt, Module, Op, Value};

use super::Runtime;
use super::calls::ParallelCall;
use super::kernel::Kernel;
use crate::analysis::{Edge, Link, array_stores, is_marker, only, source};

/// An outlined function takes two thread ids before what it captures.
pub const FIRST_CAPTURE: usize = 2;

pub struct Region<'c> {
    pub call: Value<'c>,
    /// What the runtime calls. With debug info, this is a wrapper around the function that holds the code.
    pub outlined: Function<'c>,
    start: ParallelCall<'c>,
    /// The stores that put the captured values in the call's array.
    pub stores: Vec<Value<'c>>,
}

/// Whether one function runs the other: it calls it, or starts it as a region.
pub fn runs(edge: &Edge) -> bool {
    edge.link == Link::Call || Runtime::Parallel.is_called_by(edge.at)
}

/// The function that only passes its parameters on to this one, or else the function itself.
fn without_debug_wrapper(function: Function) -> Function {
    let forwards = |call: &Value| {
        let Some(caller) = call.function().filter(|_| call.callee() == Some(function)) else { return false };
        let calls = caller.instructions().into_iter().filter(|i| i.is(Op::Call) && !is_marker(*i));
        caller.count_basic_blocks() == 1
            && calls.count() == 1
            && call.arguments().into_iter().map(source).eq(caller.parameters())
    };
    // In generic mode the wrapper for worker threads is a second caller.
    let wrapper = Value::from(function).only_user().filter(forwards);
    wrapper.and_then(Value::function).unwrap_or(function)
}

impl<'c> Region<'c> {
    /// The region whose code is in this function, if exactly one call starts it.
    pub fn around(module: &Module<'c>, function: Function<'c>) -> Option<Self> {
        let outlined = without_debug_wrapper(function);
        let call =
            only(Value::from(outlined).users().into_iter().filter(|&user| Runtime::Parallel.is_called_by(user)))?;
        Self::started_by(module, call).filter(|region| region.outlined == outlined)
    }

    pub fn started_by(module: &Module<'c>, call: Value<'c>) -> Option<Self> {
        let start = ParallelCall::of(call)?;
        let (outlined, stores) = (start.outlined.as_function()?, array_stores(module, start.captures, call)?);
        let fits = start.count.as_int() == Some(stores.len() as i64)
            && outlined.parameters().len() == stores.len() + FIRST_CAPTURE
            && outlined.parameters().iter().all(|value| value.is_pointer() || value.bits() == Some(64));
        fits.then_some(Self { call, outlined, start, stores })
    }

    /// The regions that a function starts, each `None` if it is not recognised.
    pub fn all_in(module: &Module<'c>, function: Function<'c>) -> Vec<Option<Self>> {
        Runtime::Parallel.calls_in(function).into_iter().map(|call| Self::started_by(module, call)).collect()
    }

    /// Whether the region has no `if` clause.
    pub fn is_unconditional(&self) -> bool {
        self.start.is_unconditional()
    }

    /// The value of the `if` clause, as a 32-bit integer.
    pub fn condition(&self) -> Value<'c> {
        self.start.condition
    }

    /// The value of the `num_threads` clause, or -1.
    pub fn threads(&self) -> Value<'c> {
        self.start.threads
    }

    /// Whether it is an error if the region gets fewer threads than that.
    pub fn is_strict(&self) -> bool {
        self.start.strict
    }

    /// Whether the region has neither an `if` nor a `num_threads` clause.
    pub fn is_unconstrained(&self) -> bool {
        self.is_unconditional() && self.start.threads.as_int() == Some(-1)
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
        let wanted = self.start.threads.as_int().filter(|_| !self.start.strict);
        let covers = wanted.zip(kernel.max_threads()).is_some_and(|(wanted, most)| wanted >= most);
        self.is_unconstrained() || (self.is_unconditional() && covers)
    }

    /// Whether its `if` and `num_threads` clauses follow from its function's parameters, and so are the same in each team.
    pub fn has_uniform_size(&self) -> bool {
        fn is_uniform(value: Value) -> bool {
            let value = source(value);
            let is_test = value.is(Op::ICmp) && value.operand(1).is_some_and(Value::is_constant);
            let decider = value.operand(0).filter(|_| is_test).map_or(value, source);
            decider.as_int().is_some() || decider.as_parameter().is_some()
        }
        is_uniform(self.start.condition) && is_uniform(self.start.threads)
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
