//! Whether code can tell that it runs in a parallel region, or in which thread.

use std::collections::HashMap;

use llvm::{Function, FunctionExt, Value, demangle};

use super::Runtime;
use super::runtime::is_runtime;
use crate::analysis::{CallGraph, Link, SECTIONS_MARKER, TRANSLATE};
use crate::marks::{PREFIX, Role};

/// Whether a function behaves the same whether or not the runtime knows that a parallel region is running.
pub fn ignores_regions(name: &str) -> bool {
    use Runtime::{AllocShared, BlockSize, FreeShared, NumTeams};
    const OTHERS: &[&str] = &[
        "__llvm_omp_vprintf",
        "__nvvm_reflect",
        "__warpfold_dynamic_bytes",
        SECTIONS_MARKER,
        TRANSLATE,
        "free",
        "malloc",
        "omp_is_initial_device",
        "printf",
        "vprintf",
    ];
    name.starts_with("__nv_")
        || OTHERS.contains(&name)
        || matches!(Runtime::named(name), Some(AllocShared | FreeShared | BlockSize | NumTeams))
}

/// Whether a function is an intrinsic, or part of the runtime or of the plugin's library, and so not the user's.
pub fn is_provided(name: &str) -> bool {
    is_runtime(name) || name.starts_with("llvm.") || name.starts_with(PREFIX)
}

/// The roots, and all that they call at any depth apart from the runtime and code that is not visible.
pub fn user_callees<'c>(roots: impl IntoIterator<Item = Function<'c>>) -> CallGraph<'c> {
    CallGraph::below(roots, Link::Call, |edge| edge.to.has_final_body() && !is_runtime(&edge.to.name()))
}

/// Whether an intrinsic shows which thread calls it, or which others run beside it, as a shuffle or a vote does.
pub fn tells_threads_apart(intrinsic: Function) -> bool {
    match intrinsic.name().strip_prefix("llvm.nvvm.read.ptx.sreg.") {
        Some(register) => !["ntid", "nctaid", "warpsize"].iter().any(|uniform| register.starts_with(uniform)),
        None => intrinsic.has_attribute("convergent"),
    }
}

/// The answer for a function whose code need not or cannot be read.
fn is_known_to_use_runtime(function: Function) -> Option<bool> {
    let name = function.name();
    if name.starts_with("llvm.") {
        Some(tells_threads_apart(function))
    } else if ignores_regions(&name) {
        Some(false)
    } else {
        (!function.has_final_body() || is_provided(&name)).then_some(true)
    }
}

/// Finds the calls that reach the runtime, or unknown code. The functions must not change while it is in use.
#[derive(Default)]
pub struct RuntimeUse<'c> {
    summaries: HashMap<Function<'c>, bool>,
}

impl<'c> RuntimeUse<'c> {
    /// The first such call of a function, apart from those that are `excepted`.
    pub fn first_in(&mut self, function: Function<'c>, excepted: &[Value<'c>]) -> Option<Value<'c>> {
        calls_in(function)
            .find(|call| !excepted.contains(call) && call.callee().is_none_or(|callee| self.is_in(callee)))
    }

    pub fn is_in(&mut self, function: Function<'c>) -> bool {
        if let Some(known) = self.known(function) {
            return known;
        }
        for cycle in CallGraph::below([function], Link::Call, |edge| self.known(edge.to).is_none()).bottom_up() {
            let mut calls = cycle.iter().flat_map(|&member| calls_in(member));
            let uses = calls.any(|call| call.callee().is_none_or(|callee| self.known(callee) == Some(true)));
            self.summaries.extend(cycle.into_iter().map(|member| (member, uses)));
        }
        self.summaries[&function]
    }

    fn known(&self, function: Function<'c>) -> Option<bool> {
        self.summaries.get(&function).copied().or_else(|| is_known_to_use_runtime(function))
    }
}

/// The instructions of a function that may order one thread's accesses before another's, themselves or in what they call.
pub fn synchronisations(function: Function) -> impl Iterator<Item = Value> {
    use Runtime::{GlobalThreadNum, NumThreads, TeamNum, ThreadNum};
    let is_visible = |callee: &Function| callee.has_final_body() && is_known_to_use_runtime(*callee).is_none();
    let does_itself = move |at: Value| match at.callee() {
        None => at.is_atomic() || at.as_call().is_some(),
        Some(callee) if callee.name().starts_with("llvm.") => {
            at.may_write_memory() && callee.name().starts_with("llvm.nvvm.")
        }
        Some(callee) => {
            let is_question = matches!(Runtime::of(at), Some(ThreadNum | GlobalThreadNum | NumThreads | TeamNum));
            !is_question && !is_visible(&callee) && !ignores_regions(&callee.name())
        }
    };
    function.instructions().into_iter().filter(move |&at| {
        let called = CallGraph::below(at.callee().filter(is_visible), Link::Call, |edge| is_visible(&edge.to));
        does_itself(at) || called.functions().flat_map(FunctionExt::instructions).any(does_itself)
    })
}

fn calls_in(function: Function) -> impl Iterator<Item = Value> {
    function.instructions().into_iter().filter(|instruction| instruction.as_call().is_some())
}

/// What a call that needs the runtime does, for a remark.
pub fn describe_call(call: Value) -> String {
    let Some(callee) = call.callee() else {
        return "it makes an indirect call or has inline assembly".into();
    };
    let name = callee.name();
    let which = match Role::of(callee) {
        Some(Role::TeamBarrier) => return "it has a barrier".into(),
        Some(Role::Dispatch) => return "it has a loop that is ordered or has a dynamic schedule".into(),
        _ if Runtime::Parallel.is_called_by(call) || name.contains("omp_outlined") => {
            return "it has a nested region that uses OpenMP".into();
        }
        _ if name.starts_with(PREFIX) => return "it has another reduction or a scan".into(),
        _ if is_provided(&name) => "depends on the team or the thread",
        _ if callee.has_final_body() => "uses OpenMP or code that is not visible",
        _ => "has no definition in this file",
    };
    format!("it calls '{}', which {which}", demangle(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_uses_the_runtime_if_any_member_does() {
        let text = "
            declare i32 @omp_get_thread_num()
            declare double @__nv_exp(double)
            define void @a() { call void @b()  ret void }
            define void @b() { call void @a()  call i32 @omp_get_thread_num()  ret void }
            define void @pure() { call void @pure()  call double @__nv_exp(double 0.0)  ret void }
            define void @indirect(ptr %f) { call void %f()  ret void }
            define weak void @replaceable() { ret void }";
        llvm::with_parsed(text, |module| {
            let mut analysis = RuntimeUse::default();
            let names = ["a", "b", "pure", "indirect", "replaceable"];
            assert_eq!(
                names.map(|name| analysis.is_in(module.function(name).unwrap())),
                [true, true, false, true, true]
            );
        });
    }
}
