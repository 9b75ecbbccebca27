//! Looks up the pointers of a `target data` construct that maps nothing, in less time than libomptarget takes.
//!
//! ```text
//! #pragma omp target data use_device_ptr(a, b)
//! ```
//!
//! For data that is present, libomptarget also holds a reference until the end of the region. That shows only if the
//! data's other references go meanwhile. So the region must unmap nothing, and must not tell another thread that it has
//! begun. Both calls stay, for profilers to see, with entries of which libomptarget takes no notice.

use itertools::Itertools;
use llvm::{BlockExt, Dominators, Emitter, Function, FunctionExt, Module, Op, Value};
use remarks::{POINTERS_FOUND, POINTERS_LEFT};

use super::host_runtime;
use crate::analysis::{CallGraph, Link, only, reachable};
use crate::contract::{MAP_LITERAL, MAP_RETURN};
use crate::diagnostics::{Reason, Report, Switch, require};
use crate::openmp::Runtime;
use crate::openmp::launch::requires_unified_memory;
use crate::openmp::map_list::{DATA_COUNT_POSITION, MapList};

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-device_pointers.bc"));
const TYPES_POSITION: usize = DATA_COUNT_POSITION + 4;
const MAPPERS_POSITION: usize = DATA_COUNT_POSITION + 6;

/// Gives the call that ends the region.
pub fn plan<'c>(module: &Module<'c>, list: &MapList<'c>, all: &[MapList<'c>]) -> Option<Value<'c>> {
    let only_asks = !list.types.is_empty() && list.types.iter().all(|&map_type| map_type == MAP_RETURN);
    (only_asks && Runtime::TargetDataBegin.is_called_by(list.call) && Switch::FindPointers.is_on()).then_some(())?;
    (host_runtime::serves(module) && !requires_unified_memory(module)).then_some(())?;
    let end = end_of_region(list, all);
    // The call has no source location, but the load of a pointer before it has the directive's.
    let before = list.call.block().into_iter().flat_map(BlockExt::instructions).take_while(|&at| at != list.call);
    let place = before.filter(|at| at.has_location()).last().unwrap_or(list.call);
    match end {
        Ok(_) => module.report(POINTERS_FOUND, place, "device addresses are looked up if their data is present"),
        Err(reason) => {
            module.report(POINTERS_LEFT, place, &format!("libomptarget finds the device addresses: {reason}"))
        }
    }
    end.ok()
}

fn end_of_region<'c>(list: &MapList<'c>, all: &[MapList<'c>]) -> Result<Value<'c>, Reason> {
    let (begin, function) = (list.call, list.call.function().expect("a call in a function"));
    let ends = all.iter().filter(|other| other.bases == list.bases && Runtime::TargetDataEnd.is_called_by(other.call));
    let end = only(ends.map(|other| other.call)).ok_or("the end of the region was not found")?;
    require(Dominators::new(function).dominates(begin, end), "the construct has an if clause")?;
    require(begin.operand(MAPPERS_POSITION).is_some_and(Value::is_null), "the construct uses a mapper")?;

    let region = between(begin, end);
    let is_entered = |callee: &Function| callee.has_final_body() && !is_fallback(*callee);
    let callees = region.iter().filter(|at| !ends_program(**at)).filter_map(|at| at.callee()).filter(is_entered);
    let below =
        CallGraph::below(callees.collect_vec(), Link::Call, |edge| is_entered(&edge.to) && !ends_program(edge.at));
    let mut code = region.into_iter().chain(below.functions().flat_map(FunctionExt::instructions));
    require(code.all(is_quiet), "the region may unmap data, or synchronise with a thread that does")?;
    Ok(end)
}

fn between<'c>(begin: Value<'c>, end: Value<'c>) -> Vec<Value<'c>> {
    let [first, last] = [begin, end].map(|call| call.block().expect("an instruction"));
    let blocks = reachable(&[first], |block| block == last).into_iter().chain([last]);
    let all = blocks.flat_map(BlockExt::instructions);
    all.skip_while(|&at| at != begin).skip(1).take_while(|&at| at != end).collect()
}

/// A target region cannot unmap data, wherever it runs.
fn is_fallback(function: Function) -> bool {
    function.name().starts_with("__omp_offloading_")
}

fn ends_program(call: Value) -> bool {
    call.calls("__clang_call_terminate") || call.calls("__assert_fail")
}

/// Whether an instruction neither unmaps data nor synchronises, apart from what the body of its callee does.
fn is_quiet(at: Value) -> bool {
    match at.op() {
        Some(Op::Load | Op::Store) => at.is_simple_access(),
        Some(Op::Call | Op::Invoke) => {
            let is_known = |callee: Function| callee.has_final_body() || callee.name().starts_with("llvm.");
            ends_program(at) || Runtime::TargetKernel.is_called_by(at) || at.callee().is_some_and(is_known)
        }
        Some(Op::CallBr) => false,
        _ => !at.is_atomic(),
    }
}

/// This comes before the repairs of the list, which then find nothing to do if all the data is present.
pub fn apply<'c>(module: &Module<'c>, list: &MapList<'c>, end: Value<'c>) {
    let find = host_runtime::entry_point(module, RUNTIME, "__warpfold_find_pointers_v1");
    let (emit, given) = (Emitter::before(module, list.call), list.call.arguments());
    let found = emit.call(find, &given[1..TYPES_POSITION]);
    let literals =
        host_runtime::constant_words(module, "__warpfold_literals", vec![MAP_LITERAL as u64; list.types.len()]);
    for call in [list.call, end] {
        let types = call.operand(TYPES_POSITION).expect("a list of map types");
        call.set_operand(TYPES_POSITION, Emitter::before(module, call).select(found, literals, types));
    }
}
