//! Recognises a generic kernel that needs the runtime for nothing but starting its parallel regions.
//!
//! ```text
//!         %is_main = icmp eq (call i32 @__kmpc_target_init(...)), -1
//!         br i1 %is_main, label %begin, label %exit
//! begin:  ...                                   ; sequential code, and calls of __kmpc_parallel_51 at any depth
//!         call void @__kmpc_target_deinit()
//! ```

use llvm::{BlockExt, Function, FunctionExt, IntPredicate, Op, Value, demangle};

use super::runtime_calls::CallAnalysis;
use crate::analysis::{branch_condition, only};
use crate::diagnostics::{Reason, require};
use crate::marks::Role;
use crate::openmp::captures::{Exposed, exposed_variables};
use crate::openmp::kernel::Kernel;
use crate::openmp::region::Region;
use crate::openmp::runtime::{ALLOCATION_ALIGN, allocated_size};
use crate::openmp::runtime_use::describe_call;
use crate::openmp::{Model, Runtime};

/// The functions that lead to a region are inlined, so this bounds the kernel's growth, and ends a recursion.
const MAX_CALLS: usize = 32;
/// Less than the shared memory of the runtime's own state, which such a kernel no longer has.
const MAX_MOVED_BYTES: u64 = 1 << 10;

pub struct SpmdPlan<'c> {
    pub kernel: Kernel<'c>,
    /// The test that lets only the main thread run the user's code.
    pub is_main: Value<'c>,
    /// The first instruction of the user's code, and the one after its last.
    pub begin: Value<'c>,
    pub end: Value<'c>,
    /// The kernel's body and the functions between it and its regions, once for each call.
    pub sequential: Vec<Function<'c>>,
    /// The calls in those functions that start a region.
    pub starts: Vec<Value<'c>>,
    /// Their stack variables that a region could reach. Only thread 0 will fill its stack, so these have to move.
    pub exposed: Vec<Exposed<'c>>,
    /// The size of those variables and of the regions' captures.
    moved_bytes: u64,
    /// The size of the variables that the runtime allocates.
    allocated_bytes: u64,
}

/// Whether a call works the same for the main thread of a generic kernel and for thread 0 of an SPMD one.
fn is_neutral(call: Value) -> bool {
    use Runtime::{DistributeFini, DistributeInit, GlobalThreadNum, ReductionBuffer, TeamNum};
    matches!(Runtime::of(call), Some(DistributeInit | DistributeFini | GlobalThreadNum | ReductionBuffer | TeamNum))
        || Role::of_callee(call).is_some_and(|role| role.is_across_teams() || role.guards_sequential_code())
}

impl<'c> SpmdPlan<'c> {
    /// An error says why the kernel stays generic.
    pub fn new(model: &Model<'_, 'c>, calls: &mut CallAnalysis<'_, 'c>, kernel: Kernel<'c>) -> Result<Self, String> {
        require(kernel.environment.is_some(), "this LLVM release is too old")?;
        let mut plan =
            Self::outline(kernel).ok_or("its entry is not as clang emits it; it may have been optimised already")?;
        let mut next = 0;
        while let Some(&function) = plan.sequential.get(next) {
            plan.add_variables(model, function)?;
            plan.add_calls(calls, function)?;
            require(
                plan.sequential.len() + plan.starts.len() <= MAX_CALLS,
                "over 32 calls lead to its regions, or they recurse",
            )?;
            next += 1;
        }
        Ok(plan)
    }

    fn outline(kernel: Kernel<'c>) -> Option<Self> {
        let is_main = kernel.init.only_user().filter(|test| test.predicate() == Some(IntPredicate::EQ))?;
        let block = kernel.init.block().filter(|&block| branch_condition(block) == Some(is_main))?;
        Some(Self {
            kernel,
            is_main,
            begin: *block.successors().first()?.instructions().first().filter(|first| !first.is(Op::Phi))?,
            end: only(Runtime::TargetDeinit.calls_in(kernel.function))?,
            sequential: vec![kernel.function],
            starts: Vec::new(),
            exposed: Vec::new(),
            moved_bytes: 0,
            allocated_bytes: 0,
        })
    }

    fn need(&mut self, bytes: u64) {
        self.moved_bytes = self.moved_bytes.saturating_add(bytes);
    }

    /// The static shared memory that the kernel needs, unless that is more than it replaces.
    pub fn shared_bytes(&self) -> Option<u64> {
        (self.moved_bytes <= MAX_MOVED_BYTES).then(|| self.moved_bytes.saturating_add(self.allocated_bytes))
    }

    fn add_variables(&mut self, model: &Model<'_, 'c>, function: Function<'c>) -> Result<(), Reason> {
        require(!function.has_attribute("optnone"), "it is not optimised")?;
        let entry = function.get_first_basic_block();
        let is_fixed = |alloca: Value| alloca.block() == entry && alloca.operand(0).is_some_and(Value::is_constant);
        let mut allocas = function.instructions().into_iter().filter(|at| at.is(Op::Alloca));
        require(allocas.all(is_fixed), "it has an array of variable length")?;
        for exposed in exposed_variables(model.module, function) {
            let size = exposed.size.filter(|_| model.kernel_of(function).is_some());
            self.need(size.ok_or("a function that other code can call too lets a region reach its stack")?);
            self.exposed.push(exposed);
        }
        Ok(())
    }

    fn add_calls(&mut self, calls: &mut CallAnalysis<'_, 'c>, function: Function<'c>) -> Result<(), String> {
        let mut expected = vec![self.kernel.init, self.end];
        for call in function.instructions().into_iter().filter(|call| call.is(Op::Call)) {
            if Runtime::Parallel.is_called_by(call) {
                self.add_region(calls, call)?;
            } else if Runtime::AllocShared.is_called_by(call) {
                let size = allocated_size(call).ok_or("it shares an array of variable length with a region")?;
                self.allocated_bytes = self.allocated_bytes.saturating_add(size.next_multiple_of(ALLOCATION_ALIGN));
            } else if let Some(callee) = call.callee().filter(|&callee| calls.leads_to_region(callee)) {
                if !callee.has_final_body() || callee.has_attribute("noinline") || !call.can_inline() {
                    return Err(format!("'{}', which leads to a region, cannot be inlined", demangle(&callee.name())));
                }
                self.sequential.push(callee);
            } else if !is_neutral(call) {
                continue;
            }
            expected.push(call);
        }
        let other = calls.runtime.first_in(function, &expected);
        other.map_or(Ok(()), |call| Err(format!("outside its regions {}", describe_call(call))))
    }

    fn add_region(&mut self, calls: &mut CallAnalysis<'_, 'c>, start: Value<'c>) -> Result<(), String> {
        let region = Region::started_by(calls.module, start).ok_or("the start of a region was not recognised")?;
        calls.team_for(&region, self.kernel)?;
        self.starts.push(start);
        self.need(8 * (region.captures().len() as u64 + 1));
        Ok(())
    }
}
