//! Recognises one call of the runtime's reduction functions.
//!
//! The call takes a list of the private copies' addresses and callbacks that move them as bytes. It returns 1 in the
//! thread that must then fold its copies into the original variables.
//!
//! ```text
//!        store ptr %copy, ptr %list_entry                ; for each variable
//!        %result = call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(..., ptr %list, ptr @shuffle, ptr @copy)
//!        br (icmp eq %result, 1), label %fold, label %after
//! fold:  store (OP (load %original), (load %copy)), ptr %original
//!        br label %after
//! ```

use llvm::{Block, BlockExt, Dominators, Function, FunctionExt, IntPredicate, Module, Op, Type, Value};

use super::Runtime;
use super::calls::ReduceCall;
use super::private_copy::{ArrayLoop, PrivateCopy};
use super::runtime::is_runtime;
use super::runtime_state::require_known_runtime;
use crate::analysis::{
    Access, Pointers, Use, array_stores, branch_condition, is_plain_variable, loaded_from, object_of, only, reachable,
};
use crate::diagnostics::{Reason, require};

/// Keeps every buffer size within the runtime's 32-bit fields.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Parallel,
    Teams,
}

impl Level {
    pub fn of(call: Value) -> Option<Self> {
        match Runtime::of(call)? {
            Runtime::ParallelReduce => Some(Self::Parallel),
            Runtime::TeamsReduce => Some(Self::Teams),
            _ => None,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Parallel => "reduction within a team",
            Self::Teams => "reduction across teams",
        }
    }
}

pub struct Reduction<'c> {
    pub call: Value<'c>,
    pub level: Level,
    pub list: Value<'c>,
    pub copies: Vec<PrivateCopy<'c>>,
    /// Combines each variable of its second list into that of its first.
    pub reducer: Function<'c>,
    /// The buffer that is allocated for each launch, if the release has one.
    pub buffer: Option<Value<'c>>,
    /// The blocks that fold into the originals, and the block in which all threads go on.
    pub fold: Vec<Block<'c>>,
    pub after: Block<'c>,
}

/// The module's calls of the runtime's two reductions.
pub fn reduce_calls<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    [Runtime::ParallelReduce.calls(module), Runtime::TeamsReduce.calls(module)].concat()
}

/// The program's calls of runtime functions that reduce, going by their names, but that this release should not have.
pub fn unknown_reduce_calls<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    let is_unknown = |function: &Function| {
        let name = function.name();
        is_runtime(&name) && name.contains("_reduce") && Runtime::named(&name).is_none()
    };
    let is_programs = |call: &Value| call.function().is_some_and(|caller| !is_runtime(&caller.name()));
    let gives_result = |call: &Value| call.ty().is_some();
    let calls = module.get_functions().filter(is_unknown).flat_map(FunctionExt::direct_calls);
    calls.filter(is_programs).filter(gives_result).collect()
}

/// Whether this is a function of clang's that combines two lists of addresses.
pub fn is_reducer(function: Function) -> bool {
    function.name().contains("reduction_func") && function.has_final_body()
}

/// The shuffle callback has a list for the remote lane, and after it a temporary for each variable.
fn variable_types<'c>(shuffle: Function<'c>, list: Type<'c>) -> Vec<Type<'c>> {
    let allocated = shuffle.instructions().into_iter().filter_map(Value::allocated_type);
    allocated.skip_while(|&ty| ty != list).skip(1).collect()
}

fn fold_and_join(call: Value) -> Option<(Vec<Block>, Block)> {
    let test = only(call.users()).filter(|test| test.predicate() == Some(IntPredicate::EQ))?;
    let block = call.block().filter(|&block| branch_condition(block) == Some(test))?;
    let &[fold, after] = &block.successors()[..] else { return None };
    (test.operand(1)?.as_int() == Some(1)).then(|| (reachable(&[fold], |block| block == after), after))
}

impl<'c> Reduction<'c> {
    pub fn recognise(module: &Module<'c>, dominators: &Dominators, call: Value<'c>) -> Result<Self, Reason> {
        const OPTIMISED: Reason = "the code is not as clang emits it; it may have been optimised already";
        require(module.is_nvptx(), "the target is not NVPTX")?;
        let ReduceCall { list, callbacks, buffer } =
            ReduceCall::of(call).ok_or("the runtime function has an unknown signature")?;
        let shuffle = callbacks.ok_or("a callback is not a known function")?[0];

        let reducer = only(shuffle.instructions().into_iter().filter_map(Value::callee).filter(|&it| is_reducer(it)));
        let two_lists = module.context.void_type().fn_type(&[module.pointer_type().into(); 2], false);
        let reducer = reducer.filter(|reducer| reducer.get_type() == two_lists).ok_or(OPTIMISED)?;

        let stores = array_stores(module, list, call).ok_or(OPTIMISED)?;
        require(
            stores.iter().all(|&store| store.block() == call.block() && dominators.dominates(store, call)),
            OPTIMISED,
        )?;
        let types = variable_types(shuffle, list.allocated_type().ok_or(OPTIMISED)?);
        require(types.len() == stores.len(), OPTIMISED)?;
        let (fold, after) = fold_and_join(call).ok_or(OPTIMISED)?;

        let privates = stores.into_iter().filter_map(|store| store.operand(0));
        let recognise = |(private, ty)| PrivateCopy::recognise(module, dominators, private, ty, call);
        let copies: Vec<_> = privates.zip(types).map(recognise).collect::<Result<_, _>>()?;
        require(
            copies.iter().map(|copy| copy.size).sum::<u64>() <= MAX_BYTES,
            "the variables are larger than 256 MiB",
        )?;
        require_known_runtime(module)?;
        let level = Level::of(call).expect("a reduction");
        Ok(Self { call, level, list, copies, reducer, buffer, fold, after })
    }

    /// The loop in which the combiner deals with the array at this position.
    pub fn combine_loop(&self, module: &Module<'c>, position: usize) -> Option<ArrayLoop<'c>> {
        let reads_first_list = |load: &Value<'c>| {
            loaded_from(*load).map(|from| module.base_and_offset(from)).is_some_and(|(list, offset)| {
                offset == position as i64 * 8
                    && !is_plain_variable(list)
                    && object_of(list) == self.reducer.parameters()[0]
            })
        };
        only(ArrayLoop::over(module, only(self.reducer.instructions().into_iter().filter(reads_first_list))?))
    }

    /// The instructions of the fold.
    pub fn fold_code(&self) -> impl Iterator<Item = Value<'c>> {
        self.fold.iter().flat_map(|block| block.instructions())
    }

    /// What the construct's own code may do with a private copy: all but clang's initialising loop, list and fold.
    pub fn accesses(&self, copy: &PrivateCopy<'c>, pointers: &Pointers<'c>) -> Vec<Value<'c>> {
        let initialises = |user: Value<'c>| {
            copy.init_loop
                .is_some_and(|init| init.guard.operand(0) == Some(user) || user.block() == Some(init.header()))
        };
        let is_clangs = |found: &Use<'c>| match found.access {
            Access::Marker => true,
            Access::StoredAt(to) if object_of(to) == self.list => true,
            _ => initialises(found.user) || self.folds_in(found.user),
        };
        pointers.uses().filter(|found| !is_clangs(found)).map(|found| found.user).collect()
    }

    pub fn function(&self) -> Function<'c> {
        self.call.function().expect("a call in a function")
    }

    pub fn folds_in(&self, instruction: Value<'c>) -> bool {
        instruction.block().is_some_and(|block| self.fold.contains(&block))
    }
}

/// Whether an unrecognised call is known to reduce only single numbers, which clang gets right.
pub fn reduces_only_numbers<'c>(module: &Module<'c>, call: Value<'c>) -> bool {
    let list = ReduceCall::of(call).map(|found| found.list);
    let is_number = |store: Value| {
        let ty = store.operand(0).and_then(|private| private.when(Op::Alloca)?.allocated_type());
        ty.is_some_and(|ty| ty.is_int_type() || ty.is_float_type())
    };
    list.and_then(|list| array_stores(module, list, call)).is_some_and(|stores| stores.into_iter().all(is_number))
}
