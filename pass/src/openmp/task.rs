//! An explicit task: its descriptor, its code, and the calls that run it.
//!
//! ```text
//! %task = call ptr @__kmpc_omp_task_alloc(ptr @loc, i32 %id, i32 FLAGS, i64 SIZE, i64 SHARED_SIZE, ptr @entry)
//! ...                                                       ; fills in the shared variables and the private copies
//! call i32 @__kmpc_omp_task(ptr @loc, i32 %id, ptr %task)   ; or with a false `if`: begin_if0, @entry, complete_if0
//! ```

use std::iter::successors;

use llvm::{Block, BlockExt, Function, FunctionExt, Module, Op, Value};

use super::Runtime;
use super::calls::{TaskAlloc, task_descriptor};
use crate::analysis::{Access, Pointers, as_store, source};
use crate::contract::TASK_DESTRUCTOR_OFFSET;

/// The parameters of a task's code, and the one that is the function which finds its private copies.
const PARAMETERS: usize = 6;
const FINDER: usize = 3;

pub struct Task<'c> {
    pub alloc: TaskAlloc<'c>,
    /// What the entry calls, or the entry itself once that has been inlined.
    pub code: Function<'c>,
    /// It destroys the private copies.
    pub destructor: Option<Function<'c>>,
    /// The indirect call by which the code finds its private copies, and its callee.
    pub finder: Option<(Value<'c>, Function<'c>)>,
}

impl<'c> Task<'c> {
    pub fn all(module: &Module<'c>) -> Vec<Self> {
        Runtime::TaskAlloc.calls(module).into_iter().filter_map(|call| Self::recognise(module, call)).collect()
    }

    fn recognise(module: &Module<'c>, call: Value<'c>) -> Option<Self> {
        let alloc = TaskAlloc::of(call)?;
        let forward = alloc.entry.instructions().into_iter().find(|at| at.callee_name().contains("omp_outlined"));
        let forward = forward.filter(|call| call.arguments().len() == PARAMETERS);
        let code = forward.and_then(Value::callee).unwrap_or(alloc.entry);
        let is_finder = |callee: Value<'c>| source(callee).as_parameter() == Some((code, FINDER));
        let finds = code.instructions().into_iter().find(|at| at.called_value().is_some_and(is_finder));
        let destructor = Pointers::across_calls([call], |_| false).uses().find_map(|found| {
            let (value, to) = as_store(found.user)?;
            value.as_function().filter(|_| module.base_and_offset(to) == (call, TASK_DESTRUCTOR_OFFSET as _))
        });
        let finder = finds.zip(forward.and_then(|call| call.arguments()[FINDER].as_function()));
        Some(Self { alloc, code, destructor, finder })
    }

    /// The runtime calls of this kind that are given the descriptor.
    pub fn calls(&self, function: Runtime) -> Vec<Value<'c>> {
        let is_given =
            |&user: &Value<'c>| function.is_called_by(user) && task_descriptor(user) == Some(self.alloc.call);
        self.alloc.call.users().into_iter().filter(is_given).collect()
    }

    /// The instructions with which the code goes on once the runtime has run the task.
    pub fn ends(&self) -> Vec<Value<'c>> {
        let kinds = [Runtime::TaskStart, Runtime::TaskLoop, Runtime::TaskEnd];
        kinds.into_iter().flat_map(|kind| self.calls(kind)).filter_map(Value::next).collect()
    }

    /// The calls by which an untied task asks to be run again, each with the block that its next part starts in.
    ///
    /// ```text
    /// switch i32 %part, label %done [ i32 0, label %first  i32 1, label %second ... ]
    /// store i32 1, ptr %part_address
    /// call i32 @__kmpc_omp_task(ptr @loc, i32 %id, ptr %own_descriptor)
    /// ```
    pub fn resumptions(&self) -> Vec<(Value<'c>, Block<'c>)> {
        let switch = self.code.instructions().into_iter().find(|at| at.is(Op::Switch));
        let parts = switch.and_then(Value::block).map_or(Vec::new(), BlockExt::successors);
        let resume = |start: Value<'c>| {
            source(task_descriptor(start)?).as_parameter()?;
            let (part, _) = successors(start.previous(), |at| at.previous()).find_map(as_store)?;
            Some((start, *parts.get(usize::try_from(part.as_int()?).ok()? + 1)?))
        };
        Runtime::TaskStart.calls_in(self.code).into_iter().filter_map(resume).collect()
    }

    /// Whether the code may do more with a private copy than load and store it.
    pub fn lends_copies(&self) -> bool {
        let holders = self.finder.iter().flat_map(|(call, _)| call.arguments().into_iter().skip(1));
        let copies = holders.flat_map(Value::users).filter(|user| user.is(Op::Load));
        let pointers = Pointers::across_calls(copies, |callee| callee.has_final_body());
        pointers.uses().any(|found| !matches!(found.access, Access::Load | Access::Store(_) | Access::Marker))
    }
}
