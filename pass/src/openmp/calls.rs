//! Typed views of calls of the runtime. No other file takes their arguments by position.

use llvm::{Function, Value};

use super::runtime::{HAS_KERNEL_ENVIRONMENT, Runtime, counts_signed};
use crate::contract::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    /// `schedule(static)`: one run of iterations for each thread.
    Static,
    StaticChunked,
    /// The same with the `simd` modifier.
    SimdChunked,
    /// `dynamic` or `guided`, which the device runtime runs alike.
    Dynamic,
    Auto,
    /// The one that `omp_set_schedule` has set.
    AsSet,
    /// One chunk for each team.
    Distribute,
    DistributeChunked,
    Other,
}

impl Schedule {
    /// The device runtime ignores `monotonic` and `nonmonotonic`.
    fn number(value: Value) -> Option<i64> {
        value.as_int().map(|number| number & !SCHEDULE_MODIFIERS)
    }

    fn of(number: Option<i64>) -> Self {
        match number {
            Some(SCHEDULE_STATIC) => Self::Static,
            Some(SCHEDULE_STATIC_CHUNKED) => Self::StaticChunked,
            Some(SCHEDULE_DYNAMIC | SCHEDULE_GUIDED) => Self::Dynamic,
            Some(SCHEDULE_SIMD_CHUNKED) => Self::SimdChunked,
            Some(SCHEDULE_AUTO) => Self::Auto,
            Some(SCHEDULE_RUNTIME) => Self::AsSet,
            Some(SCHEDULE_DISTRIBUTE) => Self::Distribute,
            Some(SCHEDULE_DISTRIBUTE_CHUNKED) => Self::DistributeChunked,
            _ => Self::Other,
        }
    }
}

/// The start of a statically scheduled `for` or `distribute` loop.
#[derive(Clone, Copy)]
pub struct StaticInit<'c> {
    pub call: Value<'c>,
    pub schedule: Schedule,
    /// The variables that the call reads and writes.
    pub is_last: Value<'c>,
    pub lower: Value<'c>,
    pub upper: Value<'c>,
    pub stride: Value<'c>,
    pub increment: Value<'c>,
    pub chunk: Value<'c>,
    pub signed: bool,
}

impl<'c> StaticInit<'c> {
    /// The positions of the arguments that say how iterations are dealt out.
    pub const SCHEDULE: usize = 2;
    pub const CHUNK: usize = 8;

    pub fn of(call: Value<'c>) -> Option<Self> {
        Runtime::of(call).filter(|function| matches!(function, Runtime::ForInit | Runtime::DistributeInit))?;
        let &[_, _, schedule, is_last, lower, upper, stride, increment, chunk] = &call.arguments()[..] else {
            return None;
        };
        let (schedule, signed) = (Schedule::of(Schedule::number(schedule)), counts_signed(call));
        Some(Self { call, schedule, is_last, lower, upper, stride, increment, chunk, signed })
    }

    /// Whether the loop counts by 1 in stack variables of 32 or 64 bits, as all of clang's do.
    pub fn is_normalised(&self) -> bool {
        self.increment.as_int() == Some(1)
            && self.is_last.is_pointer()
            && matches!(self.chunk.bits(), Some(32 | 64))
            && [self.lower, self.upper, self.stride].iter().all(|variable| variable.allocated_type() == self.chunk.ty())
    }
}

/// The start of a loop whose chunks the runtime hands out.
#[derive(Clone, Copy)]
pub struct DispatchInit<'c> {
    pub call: Value<'c>,
    pub schedule: Schedule,
    pub ordered: bool,
    pub lower: Value<'c>,
    pub upper: Value<'c>,
    pub step: Value<'c>,
    pub chunk: Value<'c>,
    pub signed: bool,
}

impl<'c> DispatchInit<'c> {
    pub fn of(call: Value<'c>) -> Option<Self> {
        let &[_, _, schedule, lower, upper, step, chunk] = &arguments(Runtime::DispatchInit, call)?[..] else {
            return None;
        };
        // The ordered schedules are numbered like the others.
        let number = Schedule::number(schedule);
        let ordered = number.is_some_and(|number| (SCHEDULE_FIRST_ORDERED..=SCHEDULE_LAST_ORDERED).contains(&number));
        let offset = if ordered { SCHEDULE_FIRST_ORDERED - SCHEDULE_STATIC_CHUNKED } else { 0 };
        let schedule = Schedule::of(number.map(|number| number - offset));
        Some(Self { call, schedule, ordered, lower, upper, step, chunk, signed: counts_signed(call) })
    }
}

/// The request for such a loop's next chunk. The fields are the variables that it writes.
#[derive(Clone, Copy)]
pub struct DispatchNext<'c> {
    pub call: Value<'c>,
    pub is_last: Value<'c>,
    pub lower: Value<'c>,
    pub upper: Value<'c>,
    pub stride: Value<'c>,
}

impl<'c> DispatchNext<'c> {
    pub fn of(call: Value<'c>) -> Option<Self> {
        let &[_, _, is_last, lower, upper, stride] = &arguments(Runtime::DispatchNext, call)?[..] else { return None };
        Some(Self { call, is_last, lower, upper, stride })
    }
}

/// The allocation of a task's descriptor.
#[derive(Clone, Copy)]
pub struct TaskAlloc<'c> {
    pub call: Value<'c>,
    pub flags: Value<'c>,
    /// The bytes of the descriptor with its private copies, and of the addresses of its shared variables.
    pub sizes: Option<(u64, u64)>,
    pub entry: Function<'c>,
}

impl<'c> TaskAlloc<'c> {
    pub fn of(call: Value<'c>) -> Option<Self> {
        let &[_, _, flags, own, shared, entry] = &arguments(Runtime::TaskAlloc, call)?[..] else { return None };
        let sizes = own.as_int().zip(shared.as_int()).map(|(own, shared)| (own as u64, shared as u64));
        Some(Self { call, flags, sizes, entry: entry.as_function()? })
    }
}

/// How a `taskloop` with `grainsize` or `num_tasks` is to be split.
pub struct Split<'c> {
    pub counts_tasks: bool,
    pub amount: Value<'c>,
    /// It constructs the private copies of another descriptor.
    pub duplicate: Option<Function<'c>>,
}

impl<'c> Split<'c> {
    pub fn of(call: Value<'c>) -> Option<Self> {
        const NUM_TASKS: i64 = 2;
        let given = arguments(Runtime::TaskLoop, call)?;
        let kind = given[8].as_int().filter(|&kind| kind != 0)?;
        Some(Self { counts_tasks: kind == NUM_TASKS, amount: given[9], duplicate: given.last()?.as_function() })
    }
}

/// The descriptor that a call starts, begins or ends.
pub fn task_descriptor(call: Value) -> Option<Value> {
    call.arguments().get(2).copied()
}

/// The list item of which a task asks for its copy.
pub fn task_item(call: Value) -> Option<Value> {
    arguments(Runtime::TaskReductionItem, call)?.get(2).copied()
}

/// The end of a `single` construct that has a `copyprivate` clause.
#[derive(Clone, Copy)]
pub struct CopyPrivate<'c> {
    /// The array of this thread's variables.
    pub list: Value<'c>,
    /// Assigns the variables of one such array to those of another.
    pub assign: Function<'c>,
    /// Whether this thread has run the construct.
    pub is_source: Value<'c>,
}

impl<'c> CopyPrivate<'c> {
    pub fn of(call: Value<'c>) -> Option<Self> {
        let &[_, _, _, list, assign, is_source] = &arguments(Runtime::CopyPrivate, call)?[..] else { return None };
        Some(Self { list, assign: assign.as_function()?, is_source })
    }
}

/// The start of a parallel region on the device.
#[derive(Clone, Copy)]
pub struct ParallelCall<'c> {
    /// The `if` clause, or 1.
    pub condition: Value<'c>,
    /// The `num_threads` clause, or -1.
    pub threads: Value<'c>,
    /// Whether the clause has the `strict` modifier.
    pub strict: bool,
    pub outlined: Value<'c>,
    /// The function through which a generic kernel's workers enter it, or null.
    pub wrapper: Value<'c>,
    /// The array of captured values, and its length.
    pub captures: Value<'c>,
    pub count: Value<'c>,
}

impl<'c> ParallelCall<'c> {
    /// The positions of two arguments.
    pub const CONDITION: usize = 2;
    pub const THREADS: usize = 3;

    pub fn of(call: Value<'c>) -> Option<Self> {
        let [_, _, condition, threads, _, outlined, wrapper, captures, count, ref rest @ ..] =
            arguments(Runtime::Parallel, call)?[..]
        else {
            return None;
        };
        Some(Self {
            condition,
            threads,
            strict: rest.iter().any(|strict| !strict.is_null()),
            outlined,
            wrapper,
            captures,
            count,
        })
    }

    /// Whether the region has no `if` clause that could be false.
    pub fn is_unconditional(&self) -> bool {
        self.condition.as_int().is_some_and(|value| value != 0)
    }
}

/// A reduction within a team or across teams, on the device.
pub struct ReduceCall<'c> {
    /// The array of the private copies' addresses.
    pub list: Value<'c>,
    /// The functions that move the variables. The first shuffles and combines. `None` if one is not a function.
    pub callbacks: Option<Vec<Function<'c>>>,
    /// The buffer that is allocated for each launch. Old releases pass a static one, which launches would race for.
    pub buffer: Option<Value<'c>>,
}

impl<'c> ReduceCall<'c> {
    pub fn of(call: Value<'c>) -> Option<Self> {
        let function = Runtime::of(call).filter(|_| call.bits() == Some(32))?;
        let arguments = arguments(function, call)?;
        let (callbacks, buffer) = match function {
            Runtime::ParallelReduce => (2, None),
            Runtime::TeamsReduce => (6, HAS_KERNEL_ENVIRONMENT.then_some(arguments[1])),
            _ => return None,
        };
        let (&list, callbacks) = arguments[arguments.len() - callbacks - 1..].split_first()?;
        let are_pointers = callbacks.iter().chain(&buffer).chain([&list]).all(|argument| argument.is_pointer());
        let callbacks = callbacks.iter().map(|callback| callback.as_function()).collect();
        are_pointers.then_some(Self { list, callbacks, buffer })
    }
}

fn arguments(function: Runtime, call: Value) -> Option<Vec<Value>> {
    (function.is_called_by(call) && function.fits(call)).then(|| call.arguments())
}
