//! What a target region does, judged from its host fallback: whether it reduces, its kind of loop, and its weight.

use std::collections::HashMap;
use std::rc::Rc;

use llvm::{Block, BlockExt, Function, FunctionExt, Module, Op, Value};

use super::layout::{self, Layout};
use super::library;
use crate::analysis::{loads_element, stores_element};

/// Mirrors `Loop` in host/shape.h.
#[derive(Clone, Copy, PartialEq)]
pub enum Loop {
    Other,
    /// `teams distribute parallel for`: iterations are spread over all threads.
    Flat,
    /// `teams distribute` around a parallel region: an iteration takes a team.
    Rows,
    /// Rows whose only OpenMP construct is one parallel region.
    SimpleRows,
}

/// Facts about a function and all that it calls.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    /// It has a reduction or a scan.
    pub combines: bool,
    /// The calls that start a parallel region, and whether one runs inside another.
    forks: u32,
    pub nests: bool,
    /// It calls code that is not visible, and that may therefore nest regions or allocate.
    pub is_opaque: bool,
    pub reads_shape: bool,
    /// An estimate of the operations that one call executes.
    work: u32,
}

/// The work of a call whose body is not visible, such as `exp`, and the trips of a loop whose bound is not.
const UNKNOWN_CALL: u32 = 64;
const UNKNOWN_TRIPS: u32 = 64;
/// A load cannot pass the store of the iteration before it, so such an iteration waits for memory as long as this work.
const MEMORY_LATENCY: u32 = 256;
/// Calls nested deeper than this count as not visible, which bounds the recursion.
const DEEPEST_CALL: usize = 64;

/// The schedule of a `distribute` loop that has no chunk size.
const ONE_CHUNK_EACH: i64 = 92;
/// A team's variables beyond this many bytes may come from the device's heap.
const TEAM_STACK_BYTES: u64 = 512;

/// Remembers each function's facts, since many regions call the same functions.
#[derive(Default)]
pub struct Regions<'c> {
    summaries: HashMap<Function<'c>, Summary>,
    layouts: HashMap<Function<'c>, Rc<Layout<'c>>>,
    depth: usize,
}

impl<'c> Regions<'c> {
    pub fn layout(&mut self, function: Function<'c>) -> Rc<Layout<'c>> {
        self.layouts.entry(function).or_insert_with(|| Rc::new(Layout::new(function))).clone()
    }

    pub fn summary(&mut self, function: Function<'c>) -> Summary {
        if let Some(&known) = self.summaries.get(&function) {
            return known;
        }
        let unknown = Summary { work: UNKNOWN_CALL, is_opaque: true, ..Summary::default() };
        if self.depth == DEEPEST_CALL {
            return unknown;
        }
        // A recursive call finds this entry.
        self.summaries.insert(function, unknown);
        self.depth += 1;
        let mut summary = Summary::default();
        for call in function.instructions().into_iter().filter(|instruction| instruction.as_call().is_some()) {
            let inner = layout::target(call).map(|target| self.summary(target)).unwrap_or_default();
            summary.combines |= inner.combines || layout::is_reduce(call) || is_scan_step_count(call);
            let forks = call.calls(layout::FORK_PARALLEL);
            summary.forks = summary.forks.saturating_add(inner.forks).saturating_add(forks.into());
            summary.nests |= inner.nests || (forks && inner.forks > 0);
            summary.is_opaque |= inner.is_opaque || (layout::target(call).is_none() && !library::is_harmless(call));
            summary.reads_shape |= inner.reads_shape || library::concerns_shape(call);
        }
        let layout = self.layout(function);
        summary.work = self.work(&layout, 0, layout.blocks.len() - 1, false);
        self.depth -= 1;
        self.summaries.insert(function, summary);
        summary
    }

    /// The region's distributed loop, and for a flat one the work of an iteration.
    pub fn outer_loop(&mut self, module: &Module<'c>, fallback: Function<'c>) -> (Loop, u32) {
        let Some(distribute) = distribute(fallback) else { return (Loop::Other, 0) };
        let (Some(teams), lower) = (distribute.function(), distribute.operand(4)) else { return (Loop::Other, 0) };
        // In the combined construct, the parallel region's first argument is the lower bound of the team's chunk.
        let takes_chunk = |call: Value<'c>| {
            let first = call.operand(3).map(|value| value.when(Op::ZExt).and_then(|v| v.operand(0)).unwrap_or(value));
            call.calls(layout::FORK_PARALLEL) && first.and_then(|value| value.when(Op::Load)?.operand(0)) == lower
        };
        match find_call(teams, takes_chunk).and_then(layout::target) {
            Some(parallel) => (Loop::Flat, self.iteration_work(parallel).unwrap_or(u32::MAX)),
            // Smaller teams put more teams on the device at once, each with its own variables.
            None if self.summary(teams).forks == 1
                && find_call(teams, layout::is_reduce).is_none()
                && local_bytes(module, teams) <= TEAM_STACK_BYTES =>
            {
                (Loop::SimpleRows, 0)
            }
            None if self.summary(teams).forks > 0 => (Loop::Rows, 0),
            None => (Loop::Other, 0),
        }
    }

    /// The work of one trip of the worksharing loop, which is the first loop after the call that sets its bounds.
    fn iteration_work(&mut self, parallel: Function<'c>) -> Option<u32> {
        let bounds = find_call(parallel, is_static_init)?;
        let layout = self.layout(bounds.function()?);
        let after = layout.position(bounds);
        let body = layout.loops.iter().filter(|range| *range.start() > after).min_by_key(|range| range.start())?;
        let code = || layout.blocks[body.clone()].iter().flat_map(|block| block.instructions());
        let wait = if code().any(loads_element) && code().any(stores_element) { MEMORY_LATENCY } else { 0 };
        Some(self.work(&layout, *body.start(), *body.end(), true).max(wait))
    }

    /// The work of the blocks from `first` to `last`. With `is_loop` they are a loop, of which one trip is counted.
    fn work(&mut self, layout: &Layout<'c>, first: usize, last: usize, is_loop: bool) -> u32 {
        let mut repeats = vec![1u32; last + 1 - first];
        for range in &layout.loops {
            if *range.start() >= first + usize::from(is_loop) && *range.end() <= last {
                let trips = constant_bound(layout.blocks[*range.start()]).unwrap_or(UNKNOWN_TRIPS);
                for count in &mut repeats[range.start() - first..=range.end() - first] {
                    *count = count.saturating_mul(trips);
                }
            }
        }
        let mut total = 0u32;
        for (block, count) in layout.blocks[first..=last].iter().zip(repeats) {
            for instruction in block.instructions() {
                total = total.saturating_add(self.cost(instruction).saturating_mul(count));
            }
        }
        total
    }

    fn cost(&mut self, instruction: Value<'c>) -> u32 {
        let is_local = |index| instruction.operand(index).is_some_and(|address: Value| address.is(Op::Alloca));
        match instruction.op() {
            // These vanish once the code is optimised.
            Some(Op::Alloca | Op::Br | Op::Phi | Op::Return | Op::GetElementPtr | Op::SExt | Op::ZExt) => 0,
            Some(Op::Load) if is_local(0) => 0,
            Some(Op::Store) if is_local(1) => 0,
            Some(Op::FDiv | Op::FRem) => 16,
            Some(Op::Call | Op::Invoke) => match layout::target(instruction) {
                Some(target) => self.summary(target).work,
                None => intrinsic_cost(&instruction.callee_name()).unwrap_or(UNKNOWN_CALL),
            },
            _ => 1,
        }
    }
}

/// The call that sets the bounds of the region's `distribute` loop.
fn distribute(fallback: Function) -> Option<Value> {
    find_call(layout::target(find_call(fallback, |call| call.calls(layout::FORK_TEAMS))?)?, is_static_init)
}

pub fn has_chunked_distribution(fallback: Function) -> bool {
    let is_plain = |call: Value| call.operand(2).and_then(Value::as_int) == Some(ONE_CHUNK_EACH);
    distribute(fallback).is_some_and(|call| !is_plain(call))
}

/// The size of a function's arrays and structures.
fn local_bytes<'c>(module: &Module<'c>, function: Function<'c>) -> u64 {
    let types = function.instructions().into_iter().filter_map(Value::allocated_type);
    types.filter(|ty| ty.is_array_type() || ty.is_struct_type()).map(|ty| module.size_of(ty)).sum()
}

fn intrinsic_cost(name: &str) -> Option<u32> {
    match name.strip_prefix("llvm.")?.split('.').next()? {
        "dbg" | "lifetime" => Some(0),
        "sin" | "cos" | "tan" | "exp" | "exp2" | "log" | "log2" | "log10" | "pow" | "sqrt" => None,
        _ => Some(1),
    }
}

/// The constant that a loop's header compares its counter with.
fn constant_bound(header: Block) -> Option<u32> {
    let bound = header.terminator()?.operand(0)?.when(Op::ICmp)?.operand(1)?.as_int()?;
    u32::try_from(bound).ok().filter(|&bound| bound > 0)
}

fn is_static_init(call: Value) -> bool {
    call.callee_name().starts_with("__kmpc_for_static_init_")
}

/// clang's scan takes ceil(log2(n)) steps.
fn is_scan_step_count(call: Value) -> bool {
    call.calls("llvm.ceil.f64") && call.operand(0).is_some_and(|operand| operand.calls("llvm.log2.f64"))
}

/// The first call in an outlined function that passes `test`. With debug info, clang moves the body to a second function.
fn find_call<'c>(function: Function<'c>, test: impl Fn(Value<'c>) -> bool) -> Option<Value<'c>> {
    let moved_body = function.instructions().into_iter().filter_map(layout::target).find(|target| {
        function.count_basic_blocks() == 1
            && target.name().trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()).ends_with("_debug__")
    });
    let mut candidates = [Some(function), moved_body].into_iter().flatten().flat_map(FunctionExt::instructions);
    candidates.find(|&instruction| instruction.as_call().is_some() && test(instruction))
}
