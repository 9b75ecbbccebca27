//! Keeps the sequential code of a generic kernel from racing once OpenMPOpt has every thread run it. All releases need
//! this.
//!
//! OpenMPOpt has thread 0 alone run the stores of that code, with a barrier after them. It has none before, so a slower
//! thread can read a variable's next value. And it overlooks `memcpy` and `memset`, which every thread then runs: in
//! `totals[row] = sum; sum = Sum();` one could reset `sum` before another has copied it. Barriers at those places keep
//! all threads on the same values.
//!
//! That covers the kernel's own functions. If any other writes beyond the stack, the kernel stays generic. So it does for
//! an indirect call, which OpenMPOpt takes for no call at all if it knows of no callee.

use std::collections::HashSet;

use llvm::{Emitter, Function, FunctionExt, Op, Value};
use remarks::SEQUENTIAL_GUARDED;

use super::lent;
use crate::analysis::{CallGraph, as_store, is_assembly, object_of};
use crate::diagnostics::Report;
use crate::gpu::{Hook, Hooks, Library};
use crate::marks::Role;
use crate::openmp::calls::ParallelCall;
use crate::openmp::outside_calls::is_indirect;
use crate::openmp::runtime_use::is_provided;
use crate::openmp::writes::WriteAnalysis;

/// The instructions that need a barrier before them.
fn hazards<'c>(code: impl Iterator<Item = Value<'c>>) -> Vec<Value<'c>> {
    let mut places = Vec::new();
    for instruction in code {
        let is_shared = |to: Value| !object_of(to).is(Op::Alloca);
        let updated =
            instruction.operand(0).filter(|_| instruction.is(Op::AtomicRMW) || instruction.is(Op::AtomicCmpXchg));
        if as_store(instruction).map(|(_, to)| to).or(updated).is_some_and(is_shared) {
            places.push(instruction);
        } else if instruction.callee_name().starts_with("llvm.mem") && instruction.operand(0).is_some_and(is_shared) {
            places.extend([instruction, instruction.next().expect("not a terminator")]);
        }
    }
    places.dedup();
    places
}

/// Whether every thread making this call could go wrong in a way that no barrier before it prevents.
fn may_race<'c>(call: Value<'c>, callee: Function<'c>, analysis: &mut WriteAnalysis<'c>) -> bool {
    if let Some(start) = ParallelCall::of(call) {
        // If the runtime serialises a region, every thread that started it runs all of it.
        return !start.is_unconditional();
    }
    if is_provided(&callee.name()) || !callee.has_final_body() {
        return Role::PlaceAcrossTeams.is_called_by(call);
    }
    analysis.of(&[call]).leave_stack()
}

/// `own` are the kernel's own functions. `needs_spmd` says that it works only if every thread runs its sequential code, and
/// so fills its own stack.
pub fn guard<'c>(library: &Library<'_, 'c>, own: &[Function<'c>], lenders: &CallGraph<'c>, needs_spmd: bool) {
    let code = || own.iter().flat_map(|function| function.instructions());
    let is_own: HashSet<_> = own.iter().copied().collect();
    let mut analysis = WriteAnalysis::default();
    let mut races = |call: Value<'c>| {
        let other = call.callee().filter(|callee| !is_own.contains(callee));
        is_indirect(call)
            || is_assembly(call)
            || other.is_some_and(|callee| lenders.contains(callee) || may_race(call, callee, &mut analysis))
    };
    let racing = code().find(|&call| !needs_spmd && races(call));
    let module = library.module;
    if let Some(call) = racing.or_else(|| lent::share(library, own).err().filter(|_| !needs_spmd)) {
        module.report(
            SEQUENTIAL_GUARDED,
            call,
            "kernel is kept generic: all threads would race if they made this call",
        );
        Emitter::before(module, call).call(library.keep_generic(), &[]);
        return;
    }
    let places = hazards(code());
    let Some(&first) = places.first() else { return };
    let text = "writes of the kernel's sequential code get barriers, in case OpenMPOpt has all threads run it";
    module.report(SEQUENTIAL_GUARDED, first, text);
    let hooks = Hooks::from([(Hook::IsSpmd, library.is_spmd())]);
    let guard = Role::SequentialGuard.assign(library.instantiate("sequential_barrier", &hooks));
    for at in places {
        Emitter::before(module, at).call(guard, &[]);
    }
}
