//! Keeps the sequential code of a generic kernel from racing once OpenMPOpt has every thread run it.
//!
//! OpenMPOpt has thread 0 alone run the stores of that code, with a barrier after them. It has none before, so a slower
//! thread can read a variable's next value. And it overlooks `memcpy` and `memset`, which every thread then runs: in
//! `totals[row] = sum; sum = Sum();` one could reset `sum` before another has copied it. Barriers at those places keep
//! all threads on the same values.
//!
//! That covers the kernel's own functions. If any other writes beyond the stack, the kernel stays generic.

use llvm::{Emitter, Function, FunctionExt, Op, Value};

use crate::analysis::{as_store, object_of};
use crate::gpu::{Hooks, Library, PLACE_ACROSS_TEAMS, SEQUENTIAL_GUARD};
use crate::openmp::region::is_provided;
use crate::openmp::version;
use crate::openmp::writes::WriteAnalysis;

/// The instructions that need a barrier before them.
fn hazards<'c>(code: &[Value<'c>]) -> Vec<Value<'c>> {
    let mut places = Vec::new();
    for &instruction in code {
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
fn may_race<'c>(call: Value<'c>, own: &[Function<'c>], analysis: &mut WriteAnalysis<'c>) -> bool {
    let Some(callee) = call.callee().filter(|callee| !own.contains(callee)) else { return false };
    if call.calls(version::START_PARALLEL) {
        // If the runtime serialises a region, every thread that started it runs all of it.
        return call.operand(2).and_then(Value::as_int).is_none_or(|condition| condition == 0);
    }
    if is_provided(&callee.name()) || !callee.has_final_body() {
        return callee.name().starts_with(PLACE_ACROSS_TEAMS);
    }
    let writes = analysis.of([call]);
    writes.unknown || !writes.objects.iter().all(|object| object.is(Op::Alloca))
}

/// `own` are the functions of one kernel that nothing else calls.
pub fn apply<'c>(library: &Library<'_, 'c>, own: &[Function<'c>], needs_spmd: bool) {
    let mut code: Vec<_> = own.iter().flat_map(|function| function.instructions()).collect();
    // A kernel that both scans and reduces comes here twice.
    for guard in code.extract_if(.., |call| !call.is_used() && call.callee_name().starts_with(SEQUENTIAL_GUARD)) {
        guard.erase();
    }
    let mut analysis = WriteAnalysis::default();
    let racing = code.iter().copied().find(|&call| may_race(call, own, &mut analysis));
    let (entry, places) = match racing.filter(|_| !needs_spmd) {
        Some(call) => ("sequential_only", vec![call]),
        None => ("sequential_barrier", hazards(&code)),
    };
    if !places.is_empty() {
        let function = library.instantiate(entry, &Hooks::from([("is_spmd", library.is_spmd())]));
        for at in places {
            Emitter::before(library.module, at).call(function, &[]);
        }
    }
}
