//! Reads the map list of a launch, or of a construct that only maps or unmaps data.
//!
//! Clang fills an array each with the entries' bases and beginnings. For `nowait` or `depend` it copies those into a task,
//! which makes the call:
//!
//! ```text
//! store ptr %member, ptr %begins
//! %task = call ptr @__kmpc_omp_target_task_alloc(ptr @loc, i32 %id, i32 1, i64 SIZE, i64 SHARED_SIZE, ptr @entry, ...)
//! call void @llvm.memcpy(ptr %in_task, ptr %bases, ...)         ; and then the beginnings and the sizes
//! ```

use std::collections::HashMap;

use itertools::Itertools;
use llvm::{FunctionExt, Module, Op, Value};

use super::Runtime;
use super::calls::task_descriptor;
use super::launch::{Launch, numbers};
use crate::analysis::{Access, Pointers, only};
use crate::contract::{MAP_LITERAL, MAP_PARENT_SHIFT, MAP_POINTER_AND_OBJECT, MAP_PRIVATE, MAP_TO};

/// The place of the number of entries among the arguments of a call for data. The lists follow it.
pub const DATA_COUNT_POSITION: usize = 2;

pub struct MapList<'c> {
    /// The call of the runtime that takes it.
    pub call: Value<'c>,
    pub types: Vec<i64>,
    pub bases: Value<'c>,
    pub begins: Value<'c>,
    pub sizes: Value<'c>,
    /// The allocation of the task that makes the call, if one does.
    pub task: Option<Value<'c>>,
    /// Whether the construct both maps and unmaps, as `target` and `target data` do.
    pub is_paired: bool,
}

impl<'c> MapList<'c> {
    pub fn all(module: &Module<'c>, launches: &[Launch<'c>]) -> Vec<Self> {
        let of_launch = |launch: &Launch<'c>| Self::new(module, launch.call, launch.map_types.clone(), launch.lists);
        let of_data = |call: Value<'c>| {
            let &[bases, begins, sizes, types, ..] = call.arguments().get(DATA_COUNT_POSITION + 1..)? else {
                return None;
            };
            Self::new(module, call, numbers(types), [bases, begins, sizes])
        };
        let launches = launches.iter().filter_map(of_launch);
        let data = [Runtime::TargetDataBegin, Runtime::TargetDataEnd].into_iter().flat_map(|it| it.calls(module));
        let mut all: Vec<_> = launches.chain(data.filter_map(of_data)).collect();
        let uses = all.iter().counts_by(|list| list.begins);
        for list in &mut all {
            list.is_paired = uses[&list.begins] > 1 || Runtime::TargetKernel.is_called_by(list.call);
        }
        all
    }

    fn new(module: &Module<'c>, call: Value<'c>, types: Vec<i64>, lists: [Value<'c>; 3]) -> Option<Self> {
        let lists = lists.map(|list| module.base_and_offset(list).0);
        let task = if lists[0].is(Op::Load) { Some(task_around(call)?) } else { None };
        let [bases, begins, sizes] = task.map_or(Some(lists), |task| copied_into(module, task, types.len()))?;
        (bases.is(Op::Alloca) && begins.is(Op::Alloca)).then_some(Self {
            call,
            types,
            bases,
            begins,
            sizes,
            task,
            is_paired: false,
        })
    }

    /// The stores of each entry's base and beginning.
    pub fn stores(&self, module: &Module<'c>) -> Vec<(usize, [Value<'c>; 2])> {
        let [bases, begins] = [self.bases, self.begins].map(|list| {
            let stores =
                Pointers::derived_from(list).uses().filter(|it| matches!(it.access, Access::Store(_))).collect_vec();
            stores.into_iter().map(|it| (module.base_and_offset(it.pointer).1 / 8, it.user)).collect::<HashMap<_, _>>()
        });
        let both = |at: usize| Some((at, [*bases.get(&(at as i64))?, *begins.get(&(at as i64))?]));
        (0..self.types.len()).filter_map(both).collect()
    }

    /// The constant that has the sizes. One that is only known at run time is 0 there.
    pub fn constant_sizes(&self) -> Option<Value<'c>> {
        let filled_from = |user: Value<'c>| as_copy(user).filter(|copy| copy.0 == self.sizes).map(|copy| copy.1);
        let list = self.sizes.users().into_iter().find_map(filled_from).unwrap_or(self.sizes);
        list.initializer().map(|_| list)
    }
}

/// Whether an entry is a `firstprivate` variable that goes by its address.
pub fn is_firstprivate(map_type: i64) -> bool {
    map_type & (MAP_PRIVATE | MAP_TO | MAP_LITERAL) == MAP_PRIVATE | MAP_TO
}

/// Whether an entry maps what a pointer points to, and attaches it.
pub fn attaches(map_type: i64) -> bool {
    map_type & (MAP_POINTER_AND_OBJECT | MAP_LITERAL) == MAP_POINTER_AND_OBJECT
}

/// The entries for the members of an entry, or for what a lambda captures.
pub fn members_of(types: &[i64], entry: usize) -> impl Iterator<Item = usize> {
    (entry + 1..types.len()).filter(move |&at| types[at] >> MAP_PARENT_SHIFT == entry as i64 + 1)
}

/// The destination and the source of a `memcpy`.
fn as_copy(call: Value) -> Option<(Value, Value)> {
    call.operand(0).zip(call.operand(1)).filter(|_| call.callee_name().starts_with("llvm.memcpy"))
}

/// The task's entry calls its code.
fn task_around(call: Value) -> Option<Value> {
    let entry = only(Value::from(call.function()?).users())?.function()?;
    let allocates = |user: &Value| matches!(Runtime::of(*user), Some(Runtime::TaskAlloc | Runtime::TargetTaskAlloc));
    only(Value::from(entry).users().into_iter().filter(allocates))
}

/// The three lists are the last of the task's copies that have this length, apart from one of the mappers.
fn copied_into<'c>(module: &Module<'c>, task: Value<'c>, entries: usize) -> Option<[Value<'c>; 3]> {
    let is_start = |at: &Value<'c>| Runtime::of(*at).is_some() && task_descriptor(*at) == Some(task);
    let code = task.function()?.instructions();
    let sources = code.into_iter().skip_while(|&at| at != task).take_while(|at| !is_start(at)).filter_map(as_copy);
    let sources = sources.filter(|copy| module.base_and_offset(copy.0).0 == task);
    let [addresses, words] =
        [module.pointer_type().array_type(entries as u32), module.int_type(64).array_type(entries as u32)];
    let type_of = |list: Value<'c>| list.allocated_type().or(list.variable_type());
    let lists = sources.map(|copy| module.base_and_offset(copy.1).0).tuple_windows::<(_, _, _)>().map(<[_; 3]>::from);
    lists.filter(|lists| lists.map(type_of) == [addresses, addresses, words].map(|ty| Some(ty.into()))).last()
}
