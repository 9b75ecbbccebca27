//! Recognises one call of the runtime's reduction functions.
//!
//! The call takes a list of the private copies' addresses and callbacks that move them as bytes. It returns 1 in the
//! thread that must then fold its copies into the original variables.

use llvm::{Block, BlockExt, Dominators, Function, FunctionExt, Module, Op, Type, Value};

use super::item::Item;
use crate::analysis::{array_stores, branch_condition, only, reachable};
use crate::diagnostics::{Reason, require};
use crate::openmp::version::{PARALLEL_REDUCE, ReduceCall, TEAMS_REDUCE};

/// Gives the buffer that libomptarget allocated for this launch.
pub const GET_BUFFER: &str = "__kmpc_reduction_get_fixed_buffer";

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Parallel,
    Teams,
}

impl Level {
    pub fn runtime_call(self) -> ReduceCall {
        match self {
            Self::Parallel => PARALLEL_REDUCE,
            Self::Teams => TEAMS_REDUCE,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Parallel => "reduction within a team",
            Self::Teams => "reduction across teams",
        }
    }
}

pub struct Site<'c> {
    pub call: Value<'c>,
    pub level: Level,
    pub list: Value<'c>,
    pub items: Vec<Item<'c>>,
    /// Combines each variable of its second list into that of its first.
    pub reducer: Function<'c>,
    pub callbacks: Vec<Function<'c>>,
    pub buffer: Option<Value<'c>>,
    /// The blocks that fold into the originals, and the block in which all threads go on.
    pub fold: Vec<Block<'c>>,
    pub after: Block<'c>,
}

fn has_expected_signature(call: Value, expected: &ReduceCall) -> bool {
    let arguments = call.arguments();
    call.callee().is_some()
        && call.bits() == Some(32)
        && arguments.len() == expected.parameters
        && arguments[expected.list..].iter().chain(expected.buffer.map(|at| &arguments[at])).all(|a| a.is_pointer())
}

/// The shuffle callback has a list for the remote lane, and after it a temporary for each variable.
fn variable_types<'c>(shuffle: Function<'c>, list: Type<'c>) -> Vec<Type<'c>> {
    let allocated = shuffle.instructions().into_iter().filter_map(Value::allocated_type);
    allocated.skip_while(|&ty| ty != list).skip(1).collect()
}

fn fold_and_join(call: Value) -> Option<(Vec<Block>, Block)> {
    let test = only(call.users()).filter(|test| test.predicate() == Some(llvm::IntPredicate::EQ))?;
    let block = call.block().filter(|&block| branch_condition(block) == Some(test))?;
    let &[fold, after] = &block.successors()[..] else { return None };
    (test.operand(1)?.as_int() == Some(1)).then(|| (reachable(&[fold], |block| block == after), after))
}

impl<'c> Site<'c> {
    pub fn recognise(
        module: &Module<'c>,
        dominators: &Dominators,
        call: Value<'c>,
        level: Level,
    ) -> Result<Self, Reason> {
        const OPTIMISED: Reason = "the code is not as clang emits it; it may have been optimised already";
        let expected = level.runtime_call();
        require(has_expected_signature(call, &expected), "the runtime function has an unknown signature")?;
        let arguments = call.arguments();
        let callbacks = arguments[expected.shuffle..].iter().map(|callback| callback.as_function());
        let callbacks: Vec<_> = callbacks.collect::<Option<_>>().ok_or("a callback is not a known function")?;

        let reduces = |callee: &Function| callee.name().contains("reduction_func") && callee.has_final_body();
        let reducer = only(callbacks[0].instructions().into_iter().filter_map(Value::callee).filter(reduces));
        let two_lists = module.context.void_type().fn_type(&[module.pointer_type().into(); 2], false);
        let reducer = reducer.filter(|reducer| reducer.get_type() == two_lists).ok_or(OPTIMISED)?;

        let list = arguments[expected.list];
        let stores = array_stores(module, list, call).ok_or(OPTIMISED)?;
        require(
            stores.iter().all(|&store| store.block() == call.block() && dominators.dominates(store, call)),
            OPTIMISED,
        )?;
        let types = variable_types(callbacks[0], list.allocated_type().ok_or(OPTIMISED)?);
        require(types.len() == stores.len(), OPTIMISED)?;
        let (fold, after) = fold_and_join(call).ok_or(OPTIMISED)?;

        let privates = stores.into_iter().filter_map(|store| store.operand(0));
        let items = privates.zip(types).map(|(private, ty)| Item::recognise(module, dominators, private, ty, call));
        let items = items.collect::<Result<_, _>>()?;
        let buffer = expected.buffer.map(|at| arguments[at]);
        Ok(Self { call, level, list, items, reducer, callbacks, buffer, fold, after })
    }

    pub fn function(&self) -> Function<'c> {
        self.call.function().expect("a call in a function")
    }

    pub fn folds_in(&self, instruction: Value<'c>) -> bool {
        instruction.block().is_some_and(|block| self.fold.contains(&block))
    }
}

/// Whether an unrecognised call is known to reduce only single numbers, which clang gets right.
pub fn reduces_only_numbers<'c>(module: &Module<'c>, call: Value<'c>, level: Level) -> bool {
    let list = call.arguments().get(level.runtime_call().list).copied();
    let is_number = |store: Value| {
        let ty = store.operand(0).and_then(|private| private.when(Op::Alloca)?.allocated_type());
        ty.is_some_and(|ty| ty.is_int_type() || ty.is_float_type())
    };
    list.and_then(|list| array_stores(module, list, call)).is_some_and(|stores| stores.into_iter().all(is_number))
}
