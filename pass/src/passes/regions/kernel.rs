//! Recognises a generic kernel that needs the runtime for nothing but starting its parallel regions.

use llvm::{BlockExt, Function, FunctionExt, IntPredicate, Op, Value};

use super::questions::{Survey, Team};
use crate::analysis::{branch_condition, only};
use crate::gpu::{ACROSS_TEAMS, SEQUENTIAL_GUARD};
use crate::openmp::kernel::Kernel;
use crate::openmp::region::Region;
use crate::openmp::runtime::allocated_size;
use crate::openmp::version;
use crate::passes::sequential::exposed;

/// The functions that lead to a region are inlined, so this bounds the kernel's growth, and ends a recursion.
const MAX_CALLS: usize = 32;

/// These work the same for the main thread of a generic kernel and for thread 0 of an SPMD one.
const NEUTRAL: &[&str] = &[
    "__kmpc_distribute_static_",
    "__kmpc_global_thread_num",
    "__kmpc_reduction_get_",
    ACROSS_TEAMS,
    "omp_get_team_num",
    SEQUENTIAL_GUARD,
];

pub struct DirectKernel<'c> {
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
    /// The size of the variables that the runtime allocates so that a region's threads can reach them, and of the
    /// regions' captures.
    pub shared_bytes: u64,
}

impl<'c> DirectKernel<'c> {
    /// `init` is the kernel's call of `__kmpc_target_init`.
    pub fn recognise(survey: &mut Survey<'_, 'c>, init: Value<'c>) -> Option<Self> {
        let body = init.function()?;
        let kernel = Kernel::running(body).filter(|kernel| !kernel.spmd && kernel.can_change_mode())?;
        let is_main = only(init.users()).filter(|test| test.predicate() == Some(IntPredicate::EQ))?;
        let block = init.block().filter(|&block| branch_condition(block) == Some(is_main))?;
        let begin = *block.successors().first()?.instructions().first().filter(|first| !first.is(Op::Phi))?;
        let end = only(body.instructions().into_iter().filter(|call| call.calls("__kmpc_target_deinit")))?;

        let mut found =
            Self { kernel, is_main, begin, end, sequential: Vec::new(), starts: Vec::new(), shared_bytes: 0 };
        found.add(survey, body, &[init, end])?;
        (!found.starts.is_empty()).then_some(found)
    }

    /// The `known` calls need no check.
    fn add(&mut self, survey: &mut Survey<'_, 'c>, function: Function<'c>, known: &[Value<'c>]) -> Option<()> {
        let (code, mut expected) = (function.instructions(), known.to_vec());
        let entry = function.get_first_basic_block();
        let is_fixed = |alloca: &Value| alloca.block() == entry && alloca.operand(0).is_some_and(Value::is_constant);
        self.sequential.push(function);
        if function.has_attribute("optnone")
            || self.sequential.len() + self.starts.len() > MAX_CALLS
            || !code.iter().filter(|i| i.is(Op::Alloca)).all(is_fixed)
            // Only thread 0 will fill its stack, which no other thread can read.
            || !exposed(function).is_empty()
        {
            return None;
        }
        for call in code.into_iter().filter(|call| call.is(Op::Call) && !known.contains(call)) {
            let name = call.callee_name();
            if name == version::START_PARALLEL {
                let region = Region::started_by(survey.module, call)?;
                region.takes_whole_block(self.kernel).then_some(())?;
                survey.asks(region.outlined, Team::Block)?;
                self.starts.push(call);
                self.shared_bytes = self.shared_bytes.saturating_add(8 * (region.captures().len() as u64 + 1));
            } else if name == "__kmpc_alloc_shared" {
                self.shared_bytes = self.shared_bytes.saturating_add(allocated_size(call)?.next_multiple_of(16));
            } else if let Some(callee) = call.callee().filter(|callee| survey.forking.contains(callee)) {
                if !callee.has_final_body() || callee.has_attribute("noinline") || !call.can_inline() {
                    return None;
                }
                self.add(survey, callee, &[])?;
            } else if !NEUTRAL.iter().any(|prefix| name.starts_with(prefix)) {
                continue;
            }
            expected.push(call);
        }
        (!survey.runtime.reaches_runtime(function, &expected)).then_some(())
    }
}
