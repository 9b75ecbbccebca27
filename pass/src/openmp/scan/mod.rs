//! Recognises one `reduction(inscan)` loop as a whole.
//!
//! ```text
//! T buffer[length]                                                       // see `buffer.rs`
//! for (i in a worksharing loop) { T copy; INPUT; buffer[i] = copy; }     // see `phases.rs`
//! if (master) scan the buffer                                            // see `serial.rs`
//! for (i in a worksharing loop) { T copy = buffer[i]; SCAN; }
//! original = buffer[length - 1]
//! ```

pub mod buffer;
pub mod phases;
pub mod serial;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use llvm::{Block, BlockExt, Dominators, Function, FunctionExt, Module, Op, Value};

use self::buffer::Buffer;
use self::phases::Phases;
use self::serial::{Combiners, SerialScan};
use super::fragment::{Fragment, rest_of_block};
use crate::analysis::{as_store, branch_condition, is_plain_variable, object_of, only, reachable, stored_values};
use crate::diagnostics::{Reason, require};
use crate::openmp::Runtime;
use crate::openmp::calls::{DispatchNext, StaticInit};
use crate::openmp::runtime::counts_signed;

const NO_PRIVATE: Reason = "the private copy of a variable was not found";

pub struct Scan<'c> {
    pub function: Function<'c>,
    /// The number of iterations, in 64 bits.
    pub length: Value<'c>,
    pub combiners: Combiners<'c>,
    pub variables: Vec<Variable<'c>>,
    /// The calls that have one thread run the serial scan and the others wait for it.
    pub guards: Vec<Value<'c>>,
    /// Clang emits no loops if it can tell that they have no iterations.
    pub loops: Option<Loops<'c>>,
}

pub struct Variable<'c> {
    pub buffer: Buffer<'c>,
    /// The buffer as the scan's own function sees it.
    pub pointer: Value<'c>,
    /// The instructions that give the original's address, to be repeated before the loop or the parallel region.
    pub address_steps: Vec<Value<'c>>,
}

pub struct Loops<'c> {
    pub first: Worksharing<'c>,
    pub second: Worksharing<'c>,
    pub phases: Phases<'c>,
    /// The first loop's private copy of each variable.
    pub privates: Vec<Value<'c>>,
    /// The global variables that the body names where it should name these private copies.
    pub unprivatised: Vec<(Value<'c>, Value<'c>)>,
}

/// A loop from the runtime call that starts it to where the code goes on. Its clauses' code lies outside.
pub struct Worksharing<'c> {
    pub start: Value<'c>,
    pub resume: Value<'c>,
    /// The stack variable that tells a thread whether it ran the last iteration.
    pub is_last: Value<'c>,
    pub signed: bool,
}

fn starts_loop(call: &Value) -> bool {
    matches!(Runtime::of(*call), Some(Runtime::ForInit | Runtime::DispatchInit))
}

impl<'c> Worksharing<'c> {
    /// `code` is the rest of the function, from the starting call on.
    fn recognise(code: &[Value<'c>]) -> Option<Self> {
        let start = *code.first()?;
        let find = |function: Runtime| code.iter().copied().find(|&call| function.is_called_by(call));
        let (is_last, resume) = if let Some(init) = StaticInit::of(start) {
            (init.is_last, find(Runtime::ForFini)?.next()?)
        } else {
            let next = DispatchNext::of(find(Runtime::DispatchNext)?)?;
            let exit = *next.call.block()?.successors().get(1)?;
            let resume = find(Runtime::DispatchDeinit).map_or(exit.instructions().first().copied(), Value::next);
            (next.is_last, resume?)
        };

        // The code in between is dropped, so nothing that stays may need a value from it.
        let inside: HashSet<_> = Fragment::between(start, resume)?.instructions.into_iter().collect();
        let live: HashSet<_> = reachable(&[resume.block()?], |_| false).into_iter().collect();
        let stays =
            |user: Value<'c>| !inside.contains(&user) && user.block().is_some_and(|block| live.contains(&block));
        let contained = !inside.iter().flat_map(|value| value.users()).any(stays) && !resume.is(Op::Phi);
        contained.then_some(Self { start, resume, is_last, signed: counts_signed(start) })
    }
}

/// What the code between two instructions stores to the buffer at `element`: a private copy, or a global variable.
fn variable_stored<'c>(
    module: &Module<'c>,
    phases: &Phases<'c>,
    element: Value<'c>,
    end: Value<'c>,
) -> Option<Value<'c>> {
    let private = |&input: &Value<'c>| {
        // A reference or a data member is reached through a variable that holds the copy's address.
        let held = only(stored_values(input)).filter(|value| value.is_pointer() && is_plain_variable(input));
        Some(object_of(held.unwrap_or(input))).filter(|&copy| could_be_private(phases, copy, element))
    };
    let mut inputs = Fragment::between(element.next()?, end)?.inputs();
    inputs.retain(|&input| input != element);
    let global = || {
        let first = inputs.iter().copied().min_by_key(|&input| module.base_and_offset(input).1)?;
        let (object, _) = module.base_and_offset(first);
        let is_part = |&input: &Value<'c>| input.is_constant() && module.base_and_offset(input).0 == object;
        inputs.iter().all(is_part).then_some(first)
    };
    only(inputs.iter().filter_map(private).unique()).or_else(global)
}

/// Whether this is a stack variable of the buffer's type that only the body uses.
fn could_be_private<'c>(phases: &Phases<'c>, variable: Value<'c>, element: Value<'c>) -> bool {
    let ty = element.as_instruction().and_then(|gep| gep.get_gep_source_element_type().ok());
    variable.is(Op::Alloca)
        && variable.allocated_type() == ty
        && variable.users().into_iter().all(|user| phases.contains(user))
}

/// The stack variables that an iteration initialises other than from its number, in order: the private copies.
fn constructed<'c>(phases: &Phases<'c>) -> Vec<Value<'c>> {
    let target = |instruction: Value<'c>| match as_store(instruction) {
        Some((value, to)) => value.is_constant().then_some(to),
        None => instruction.arguments().into_iter().find(|argument| argument.is_pointer()),
    };

    let targets = phases.construction().instructions().into_iter().filter_map(target).map(object_of);
    targets.filter(|&variable| variable.is(Op::Alloca)).unique().collect()
}

impl<'c> Scan<'c> {
    pub fn recognise(module: &Module<'c>, serial: &SerialScan<'c>) -> Result<Self, Reason> {
        let function = serial.log2.function().expect("an instruction");
        let combiners = serial.combiners().ok_or("a combiner needs more than its two operands")?;
        let code = function.instructions();
        let position: HashMap<_, _> = code.iter().enumerate().map(|(index, &value)| (value, index)).collect();
        let (before, after) = code.split_at(position[&serial.log2]);

        let pointers: Vec<_> = combiners.operands.iter().filter_map(|pair| pair.0.operand(0)).collect();
        // The loops and the serial scan index a buffer with a variable. The total is read at `length - 1`.
        let elements = |pointer: Value<'c>| -> Vec<Value<'c>> {
            let mut all = pointer.users();
            all.retain(|user| user.is(Op::GetElementPtr) && user.operand(1).is_some_and(is_iteration_number));
            all.sort_by_key(|element| position[element]);
            all
        };
        let stores: Vec<_> = pointers.iter().filter_map(|&pointer| elements(pointer).first().copied()).collect();
        let loops = match stores.first() {
            Some(first) if before.contains(first) => Some(Self::loops(module, before, after, &stores)?),
            _ => None,
        };

        let variable = |&pointer: &Value<'c>| {
            let buffer = Buffer::behind(module, pointer, &elements(pointer))?;
            let at = buffer.capture.or(loops.as_ref().map(|loops| loops.first.start)).unwrap_or(serial.log2);
            let dominators = Dominators::new(at.function()?);
            let in_same_block = |value: Value<'c>| value.block() == at.block();
            // Everything dominates unreachable code, which is where a region in another scan's skipped phase lies.
            let is_known = |value: Value<'c>| match in_same_block(value) {
                true => rest_of_block(value).any(|later| later == at),
                false => dominators.dominates(value, at),
            };
            let address_steps = buffer.address_steps(is_known)?;
            Some(Variable { buffer, pointer, address_steps })
        };
        let variables = pointers
            .iter()
            .map(variable)
            .collect::<Option<_>>()
            .ok_or("a variable is an array, or its buffer is used in a way that is not recognised")?;
        let length = serial.length(module).ok_or("the number of iterations was not found")?;
        Ok(Self { function, length, combiners, variables, guards: guards(serial), loops })
    }

    fn loops(
        module: &Module<'c>,
        before: &[Value<'c>],
        after: &[Value<'c>],
        stores: &[Value<'c>],
    ) -> Result<Loops<'c>, Reason> {
        let phases = Phases::around(stores[0])?;
        let first = before.iter().rposition(starts_loop).and_then(|at| Worksharing::recognise(&before[at..]));
        let second = after.iter().position(starts_loop).and_then(|at| Worksharing::recognise(&after[at..]));
        let (first, second) = first.zip(second).ok_or("one of the two loops that clang makes of it was not found")?;
        let function = first.start.function().expect("an instruction");
        require(
            Dominators::new(function).dominates(first.start, phases.cut),
            "clang emitted the loop in two versions",
        )?;

        require(
            stores.iter().all(|store| store.block() == phases.cut.block()),
            "assigning a variable takes a loop or a branch, as it does for an array",
        )?;
        let ends = stores[1..].iter().copied().chain(phases.cut.block().and_then(BlockExt::terminator));
        let stored = stores.iter().zip(ends).map(|(&store, end)| variable_stored(module, &phases, store, end));
        let mut privates: Vec<_> = stored.collect::<Option<_>>().ok_or(NO_PRIVATE)?;
        // For a `declare target` variable, clang constructs a private copy but goes on naming the original.
        let (mut spare, mut unprivatised) = (constructed(&phases), Vec::new());
        spare.retain(|copy| !privates.contains(copy));
        let globals: Vec<_> = privates.iter_mut().zip(stores).filter(|(variable, _)| variable.is_constant()).collect();
        require(globals.is_empty() || globals.len() == spare.len(), NO_PRIVATE)?;
        for ((variable, &store), private) in globals.into_iter().zip(spare) {
            require(could_be_private(&phases, private, store), NO_PRIVATE)?;
            unprivatised.push((std::mem::replace(variable, private), private));
        }
        Ok(Loops { first, second, phases, privates, unprivatised })
    }
}

/// Whether a buffer's index is a loop's counter, or one less, or the serial scan's.
fn is_iteration_number(mut index: Value) -> bool {
    for op in [Op::Sub, Op::ZExt] {
        index = index.when(op).and_then(|outer| outer.operand(0)).unwrap_or(index);
    }
    index.is(Op::Phi) || index.is(Op::Load)
}

/// For `parallel for`: the calls of `__kmpc_master` and `__kmpc_end_master`, and of the barrier after them.
fn guards<'c>(serial: &SerialScan<'c>) -> Vec<Value<'c>> {
    let find = |block: Block<'c>, function: Runtime| {
        block.instructions().into_iter().find(|&call| function.is_called_by(call))
    };
    let all = || {
        let test = branch_condition(only(serial.log2.block()?.predecessors())?)?;
        let master = test.operand(0).filter(|&call| Runtime::Master.is_called_by(call))?;
        let barrier = find(only(serial.exit.successors())?, Runtime::Barrier)?;
        Some(vec![master, find(serial.exit, Runtime::EndMaster)?, barrier])
    };
    all().unwrap_or_default()
}
