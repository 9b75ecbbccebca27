//! Recognises a kernel with no `teams` whose one region is a loop, and proves that several teams can stand in for its one.
//!
//! ```text
//! kernel:   PRELUDE; __kmpc_parallel_51(@region, ...); SEQUEL
//! @region:  SETUP; for (...) BODY; the reduction, or the scan's total
//! ```
//!
//! OpenMP leaves the size of such a team open, for each construct anew, so the threads of all blocks may form it. That needs:
//!
//! - No code asks for a number or a count of threads or teams, waits for another thread, or uses a block's shared memory.
//! - Each block can run the prelude for itself. It writes only the kernel's own variables, and gives them the same values
//!   in each. So it reads nothing that the loop may write, except where a clause has it do so: OpenMP calls that a race.
//! - The region changes none of those variables, of which each block has its own, except by the reduction.
//! - The last block to finish runs the sequel, which has the reduction's result. In an SPMD kernel it must have no effect.

use std::collections::HashSet;

use indexmap::IndexSet;
use llvm::{BlockExt, Dominators, Function, FunctionExt, Op, Value};

use super::fragment::rest_of_block;
use super::kernel::Kernel;
use super::region::{FIRST_CAPTURE, Region};
use super::runtime_use::{describe_call, is_provided, tells_threads_apart, user_callees};
use super::writes::WriteAnalysis;
use super::{Model, Runtime};
use crate::analysis::{
    Access, Pointers, SECTIONS_MARKER, Use, as_store, is_marker, is_plain_variable, loaded_from, object_of, only,
    reachable, referenced_globals,
};
use crate::diagnostics::require;

const SHARED_SPACE: u16 = 3;

pub struct LoneLoop<'c> {
    pub kernel: Kernel<'c>,
    pub region: Region<'c>,
}

/// What the caller knows of the loop.
pub struct Parts<'c> {
    /// The call that starts it.
    pub start: Value<'c>,
    /// The instructions of its iterations.
    pub body: HashSet<Value<'c>>,
    /// Clang's own code for the loop and its reduction, which the caller removes or has only the last block run.
    pub replaced: HashSet<Value<'c>>,
}

impl<'c> LoneLoop<'c> {
    /// `None` unless a kernel's own body starts the region whose code is in this function.
    pub fn around(model: &Model<'_, 'c>, function: Function<'c>) -> Option<Self> {
        let region = Region::around(model.module, function)?;
        let &kernel = model.kernels().iter().find(|kernel| Some(kernel.function) == region.call.function())?;
        Some(Self { kernel, region })
    }

    /// The call with which the kernel ends.
    pub fn end(&self) -> Option<Value<'c>> {
        only(Runtime::TargetDeinit.calls_in(self.kernel.function))
    }

    /// An error says why the kernel needs to be one team.
    pub fn check(&self, parts: &Parts<'c>) -> Result<(), String> {
        let (kernel, code) = (self.kernel.function, self.region.code());
        require(self.kernel.environment.is_some(), "this LLVM release is too old")?;
        require(![kernel, code].iter().any(|it| it.has_attribute("optnone")), "it is not optimised")?;
        require(self.region.is_unconstrained(), "its region has an if or num_threads clause")?;
        require(Runtime::Parallel.calls_in(kernel).len() == 1, "its kernel has another parallel region")?;
        let is_certain = self.end().is_some_and(|end| Dominators::new(kernel).dominates(self.region.call, end));
        let repeats = |at: Value<'c>| following(at).contains(&at);
        require(is_certain && !repeats(self.region.call) && !repeats(parts.start), "it may not run exactly once")?;

        let (body, outside): (Vec<_>, Vec<_>) = code.instructions().into_iter().partition(|at| parts.body.contains(at));
        self.check_blind(&body, parts, true)?;
        self.check_blind(&[outside.clone(), kernel.instructions()].concat(), parts, false)?;

        let mut writes = WriteAnalysis::default();
        let kept = |code: Vec<Value<'c>>| -> Vec<_> {
            code.into_iter().filter(|at| !parts.replaced.contains(at) && !self.is_frame(*at)).collect()
        };
        let (after_loop, after_region) = (following(parts.start), following(self.region.call));
        let ending = kept(outside.into_iter().filter(|at| after_loop.contains(at)).collect());
        require(
            !writes.of(&ending).leave_function(),
            "its threads write memory after the loop, as for a lastprivate variable",
        )?;
        let (sequel, prelude): (Vec<_>, Vec<_>) =
            kept(kernel.instructions()).into_iter().partition(|at| after_region.contains(at));
        require(!writes.of(&prelude).leave_function(), "the code before its region writes memory or prints")?;
        require(!self.kernel.spmd || !writes.of(&sequel).leave_function(), "a clause writes memory after its region")?;

        if writes.of(&kept(code.instructions())).leave_function() {
            let mut variables = kernel.instructions().into_iter().filter(|&at| is_own(at));
            require(
                variables.all(|variable| parts.replaced.contains(&variable) || self.region_only_reads(variable, parts)),
                "its threads may change a variable of the target region that is not mapped",
            )?;
            let is_harmless = |&read: &Value<'c>| {
                !reads_elsewhere(read) || (writes.of(&[read]).objects.is_empty() && self.is_unobserved(read, parts))
            };
            require(
                self.kernel.spmd || prelude.iter().all(is_harmless),
                "the code before its region reads memory that the loop may write",
            )?;
        }
        Ok(())
    }

    /// Whether this is one of the calls with which clang starts and ends the kernel and its region.
    fn is_frame(&self, call: Value<'c>) -> bool {
        use Runtime::{AllocShared, EndReduce, FreeShared, GlobalThreadNum, TargetDeinit, TargetInit};
        call == self.region.call
            || call.callee_name().starts_with("llvm.stack")
            || matches!(
                Runtime::of(call),
                Some(TargetInit | TargetDeinit | GlobalThreadNum | AllocShared | FreeShared | EndReduce)
            )
    }

    /// Checks that code, with all that it calls, cannot tell one block from several. Atomics that give nothing back cannot
    /// within an iteration. Elsewhere they could count the threads, also those of blocks that then take no part.
    fn check_blind(&self, code: &[Value<'c>], parts: &Parts<'c>, is_body: bool) -> Result<(), String> {
        let callees = user_callees(code.iter().filter_map(|call| call.callee()).filter(|&callee| is_users(callee)));
        let callees: Vec<_> = callees.functions().filter(|&callee| is_users(callee)).collect();
        for at in code.iter().copied().chain(callees.iter().flat_map(|callee| callee.instructions())) {
            require(!at.calls(SECTIONS_MARKER), "it reduces an array section of run-time length")?;
            if at.as_call().is_some() {
                let is_blind = at.callee().is_some_and(|callee| is_users(callee) || is_blind(callee));
                if !is_blind && !self.is_frame(at) && !parts.replaced.contains(&at) {
                    return Err(describe_call(at));
                }
            } else if at.is_atomic() || (at.is(Op::Load) && !at.is_simple_access()) {
                let only_writes = at.is(Op::Store) || (at.is(Op::AtomicRMW) && !at.is_used());
                require(
                    is_body && only_writes,
                    "its threads may wait for one another, by atomic or volatile accesses",
                )?;
            }
        }
        let is_shared = |global: &Value<'c>| {
            let space = global.as_global_variable().map(|it| it.as_pointer_value().get_type().get_address_space());
            space == Some(SHARED_SPACE.into())
        };
        let functions = callees.into_iter().chain([self.kernel.function, self.region.code()]);
        Ok(require(!referenced_globals(functions).iter().any(is_shared), "it uses a team's shared memory")?)
    }

    /// The region's parameter that this instruction fills.
    fn parameter_filled_by(&self, store: Value<'c>) -> Option<Value<'c>> {
        let at = self.region.stores.iter().position(|&capture| capture == store)?;
        self.region.code().parameters().get(FIRST_CAPTURE + at).copied()
    }

    /// Whether the region can reach one of the kernel's variables only by name, and then only to load from it.
    fn region_only_reads(&self, variable: Value<'c>, parts: &Parts<'c>) -> bool {
        let reads = |found: Use<'c>| match found.access {
            Access::Load | Access::Compare | Access::Marker => true,
            Access::Argument(1) if copies_bytes(found.user) => true,
            _ => parts.replaced.contains(&found.user),
        };
        // The fold may hand it to a function that writes it, so each call is followed on its own.
        let callee_reads = |found: Use<'c>| {
            let (Access::Argument(position), Some(callee)) = (found.access, found.user.callee()) else { return false };
            let parameter = callee.parameters().get(position).copied().filter(|_| is_users(callee));
            parameter.is_some_and(|parameter| Pointers::across_calls([parameter], is_users).uses().all(reads))
        };
        let is_read = |parameter| Pointers::derived_from(parameter).uses().all(|it| reads(it) || callee_reads(it));
        Pointers::across_calls([variable], is_users).uses().all(|found| match found.access {
            _ if reads(found) || self.is_frame(found.user) => true,
            Access::StoredAt(_) => self.parameter_filled_by(found.user).is_some_and(is_read),
            Access::Argument(_) => found.user.callee_name().starts_with("llvm.mem"),
            access => matches!(access, Access::Store(_)),
        })
    }

    /// Whether nothing depends on a value. Clang finds a scan's length before the region, for a buffer that goes.
    fn is_unobserved(&self, read: Value<'c>, parts: &Parts<'c>) -> bool {
        let mut values = IndexSet::from([read]);
        let mut next = 0;
        while let Some(&value) = values.get_index(next) {
            next += 1;
            // The fold stays, and so does the address of a scan's total.
            let goes = |user: Value<'c>| {
                parts.replaced.contains(&user) && user.function() == Some(self.kernel.function) && !value.is_pointer()
            };
            for user in value.users().into_iter().filter(|&user| !goes(user) && !is_marker(user)) {
                match (self.parameter_filled_by(user), as_store(user)) {
                    (Some(parameter), _) => _ = values.insert(parameter),
                    (_, Some((_, to))) if is_plain_variable(to) => {
                        values.extend(to.users().into_iter().filter(|user| user.is(Op::Load)));
                    }
                    _ if user.is_branch() || user.may_write_memory() || user.as_call().is_some() => return false,
                    _ if user.ty().is_some() => _ = values.insert(user),
                    _ => return false,
                }
            }
        }
        true
    }
}

/// The instructions that can run after this one.
fn following(at: Value) -> HashSet<Value> {
    let blocks = reachable(&at.block().map(BlockExt::successors).unwrap_or_default(), |_| false);
    rest_of_block(at).skip(1).chain(blocks.into_iter().flat_map(BlockExt::instructions)).collect()
}

fn is_users(function: Function) -> bool {
    function.has_final_body() && !is_provided(&function.name()) && !is_library(&function.name())
}

/// The functions of the C library that do the same in any thread. Not `malloc`: more threads could exhaust the heap.
fn is_library(name: &str) -> bool {
    const OTHERS: [&str; 7] = [
        "__assert_fail",
        "__assertfail",
        "__llvm_omp_vprintf",
        "__nvvm_reflect",
        "omp_is_initial_device",
        "printf",
        "vprintf",
    ];
    name.starts_with("__nv_") || OTHERS.contains(&name)
}

fn is_blind(function: Function) -> bool {
    let name = function.name();
    let reads_register = name.starts_with("llvm.nvvm.read.") || name == "llvm.readcyclecounter";
    is_library(&name) || (name.starts_with("llvm.") && !reads_register && !tells_threads_apart(function))
}

fn copies_bytes(call: Value) -> bool {
    ["llvm.memcpy", "llvm.memmove"].iter().any(|name| call.callee_name().starts_with(name))
}

fn is_own(object: Value) -> bool {
    object.is(Op::Alloca) || Runtime::AllocShared.is_called_by(object)
}

/// Whether an instruction of the kernel may read other memory than constants and the kernel's own variables.
fn reads_elsewhere(at: Value) -> bool {
    let reads_itself = |at: Value, trusts_parameters: bool| {
        let is_elsewhere = |pointer: Value| {
            let object = object_of(pointer);
            let is_constant = object.as_global_variable().is_some_and(|global| global.is_constant());
            // A call is judged by the pointers that it passes, and not by an address in an integer.
            let is_passed = trusts_parameters && object.as_parameter().is_some() && object.is_pointer();
            !(is_own(object) || is_constant || is_passed)
        };
        let passed = at.arguments().into_iter().filter(|argument| argument.is_pointer() && !is_marker(at));
        loaded_from(at).into_iter().chain(passed).any(is_elsewhere)
    };
    let callees = user_callees(at.callee().filter(|&callee| is_users(callee)));
    let mut inner = callees.functions().filter(|&callee| is_users(callee)).flat_map(FunctionExt::instructions);
    reads_itself(at, false) || inner.any(|at| reads_itself(at, true))
}
