//! Judges how many iterations a lane should get. None of this bears on the result.
//!
//! Rows that have a thread each gain from more only if a loop walks along memory of the row's own, since neighbouring threads are then far apart. If it walks
//! across the rows, or all rows read the same, neighbouring threads share their loads already.

use std::collections::HashSet;

use llvm::{BlockExt, FunctionExt, Module, Op, TypeExt, Value};

use super::proof::Memory;
use super::zones::{Marker, Zones};
use crate::analysis::is_marker;
use crate::diagnostics::{Reason, require};
use crate::gpu::overlap::innermost_loops;

/// With this many iterations a lane, enough loads are in flight and few threads share the step that combines.
const SHARE: u64 = 4;
const MAX_SHARE: u64 = 256;

/// Up to these, a step from one element to the next stays near.
const NEAR_BYTES: u64 = 64;
const NEAR_FACTOR: i64 = 4;
/// The operations that a division or a mathematical function stands for.
const CALL_WORK: u64 = 32;
const QUICK_CALLS: [&str; 3] = ["__nv_fabs", "__nv_fmin", "__nv_fmax"];

/// How values change with one number.
struct Dependence<'c> {
    all: HashSet<Value<'c>>,
    /// Those that are computed from a large multiple of it.
    scaled: HashSet<Value<'c>>,
    /// Those that are computed from what is read at an address that depends on it.
    loaded: HashSet<Value<'c>>,
}

fn closure<'c>(mut pending: Vec<Value<'c>>, through_loads: bool) -> HashSet<Value<'c>> {
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(value.users().into_iter().filter(|user| through_loads || !user.is(Op::Load)));
        }
    }
    found
}

impl<'c> Dependence<'c> {
    fn on(module: &Module<'c>, roots: Vec<Value<'c>>) -> Self {
        let (all, computed) = (closure(roots.clone(), true), closure(roots, false));
        let is_small = |factor: &Value| factor.as_int().is_some_and(|it| (-NEAR_FACTOR..=NEAR_FACTOR).contains(&it));
        let scales = |at: &Value<'c>| match at.op() {
            Some(Op::Mul) => !at.operands().iter().any(is_small),
            Some(Op::Shl) => at.operands()[1].as_int().is_none_or(|bits| bits > NEAR_FACTOR.ilog2().into()),
            Some(Op::GetElementPtr) => {
                let types = std::iter::successors(at.indexed_type(), |ty| ty.element(0));
                let mut steps = at.operands().into_iter().skip(1).zip(types);
                steps.any(|(index, ty)| computed.contains(&index) && module.size_of(ty) > NEAR_BYTES)
            }
            _ => false,
        };
        let scaled = closure(computed.iter().copied().filter(scales).collect(), false);
        let loaded = closure(all.iter().copied().filter(|at| at.is(Op::Load)).collect(), true);
        Self { all, scaled, loaded }
    }

    fn is_far(&self, address: Value<'c>) -> bool {
        self.scaled.contains(&address) || self.loaded.contains(&address)
    }
}

fn work(at: Value) -> u64 {
    match at.op() {
        _ if at.is_branch() || is_marker(at) || Marker::of(at).is_some() => 0,
        _ if QUICK_CALLS.iter().any(|start| at.callee_name().starts_with(start)) => 1,
        _ if at.callee_name().starts_with("__nv_") => CALL_WORK,
        Some(Op::FDiv | Op::FRem) => CALL_WORK,
        Some(Op::FAdd | Op::FSub | Op::FMul | Op::Call | Op::Load | Op::Store) => 1,
        _ => 0,
    }
}

/// Whether an iteration takes so long that a block's barriers cost little beside it.
pub fn is_heavy(zones: &Zones) -> bool {
    // A loop has several copies of its body. One is directly in a rolled loop, which is innermost unless the body loops.
    let (code, innermost) = (zones.function.instructions(), innermost_loops(zones.function));
    let mut rolled: Vec<_> = innermost.iter().flatten().filter_map(|block| block.terminator()).collect();
    rolled.retain(|end| end.keeps_loop_rolled());
    zones.loops.iter().any(|zone| {
        let each = || code.iter().filter(|&&at| zone.contains(at)).map(|&at| work(at));
        each().any(|work| work == CALL_WORK)
            || each().sum::<u64>() >= 3 * CALL_WORK
            || !rolled.iter().any(|&end| zone.contains(end))
    })
}

/// For rows that had a block each.
pub fn share<'c>(module: &Module<'c>, zones: &Zones<'c>, memory: &Memory<'c>) -> u64 {
    let touches: Vec<_> = memory.beyond_stack().filter(|it| zones.in_loop(it.at)).collect();
    // Stores that fill only a part of a sector are slow.
    if touches.iter().any(|it| it.writes) {
        return 1;
    }
    let is_wide = |ty: llvm::Type<'c>| !ty.is_pointer_type() && module.size_of(ty) >= 8;
    if touches.iter().filter_map(|it| it.at.ty()).any(is_wide) { SHARE } else { 2 * SHARE }
}

/// The same for rows that had a thread each, or why they keep that.
pub fn share_in_threads<'c>(module: &Module<'c>, zones: &Zones<'c>, memory: &Memory<'c>) -> Result<u64, Reason> {
    let function = zones.function;
    let (row, iteration) =
        (Dependence::on(module, vec![zones.row_number()]), Dependence::on(module, Marker::Rank.calls_in(function)));
    let mut addresses: Vec<_> = memory.beyond_stack().filter(|it| zones.in_loop(it.at)).map(|it| it.pointer).collect();
    addresses.retain(|address| row.all.contains(address) && iteration.all.contains(address));
    require(
        !addresses.iter().any(|&address| iteration.scaled.contains(&address)),
        "an inner loop strides through memory, which suits one thread for each row",
    )?;
    require(
        addresses.iter().any(|&address| row.is_far(address) && !iteration.is_far(address)),
        "no inner loop walks along memory of the row's own, so one thread for each row does as well",
    )?;

    // Every lane repeats the sequential code, so it needs as much work in the loops.
    let is_sequential =
        |blocks: &Vec<llvm::Block<'c>>| !blocks.iter().any(|block| zones.in_loop(block.instructions()[0]));
    require(!llvm::loops(function).iter().any(is_sequential), "each lane would repeat a serial loop of the row")?;
    let code = function.instructions();
    let total = |inside: bool| code.iter().filter(|&&at| zones.in_loop(at) == inside).map(|&at| work(at)).sum::<u64>();
    Ok((2 * total(false) / total(true).max(1)).clamp(share(module, zones, memory), MAX_SHARE))
}
