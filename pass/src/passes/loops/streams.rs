//! Finds the loads of a loop that walk through arrays of 1- or 2-byte elements, one element in each iteration.
//!
//! The loop must carry nothing, and so writes no memory but its own variables. Every iteration makes a stream's load, so
//! a wide load for several iterations reads just the bytes that they would, with the same values.

use std::collections::HashSet;

use llvm::{Block, BlockExt, Dominators, FunctionExt, Module, Op, Type, Value};

use crate::analysis::{as_store, is_filler, is_marker, is_plain_variable, loaded_from, loads_element, object_of, only};
use crate::diagnostics::{Reason, require};
use crate::openmp::Runtime;
use crate::openmp::accumulation::{Accumulation, Step};
use crate::openmp::private_copy::PrivateCopy;
use crate::openmp::reduction::Reduction;
use crate::openmp::runtime_use::user_callees;
use crate::openmp::worksharing::StaticLoop;

/// The body is unrolled many times. This counts the instructions of its callees too, before optimisation.
const MAX_BODY: usize = 200;
const MAX_STREAMS: usize = 4;
/// The most instructions in one address.
const MAX_TERMS: u32 = 64;

/// A value of the body, in a form that can be computed before the loop for any iteration.
pub enum Term<'c> {
    Counter,
    /// A constant, or a value from before the loop.
    Known(Value<'c>),
    /// This instruction, with other operands.
    Like(Value<'c>, Vec<Term<'c>>),
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Counter, Self::Counter) => true,
            (Self::Known(one), Self::Known(other)) => one == other,
            (Self::Like(one, these), Self::Like(other, those)) => one.same_operation(*other) && these == those,
            _ => false,
        }
    }
}

impl<'c> Term<'c> {
    fn varies(&self) -> bool {
        match self {
            Self::Like(_, operands) => operands.iter().any(Self::varies),
            _ => *self == Self::Counter,
        }
    }

    /// The instruction, and the place and term of its one operand that varies.
    fn varying(&self) -> Option<(Value<'c>, usize, &Self)> {
        let Self::Like(instruction, operands) = self else { return None };
        let (at, operand) = only(operands.iter().enumerate().filter(|(_, it)| it.varies()))?;
        Some((*instruction, at, operand))
    }

    /// Whether an integer grows by 1 in each iteration unless it wraps around. It can do so in only one width, so a wrap
    /// shows in the distance from its first value to its last.
    fn counts(&self, is_extended: bool) -> bool {
        let Some((instruction, at, operand)) = self.varying() else { return *self == Self::Counter };
        let is_by_one =
            || matches!(self, Self::Like(_, both) if matches!(both[1 - at], Self::Known(by) if by.as_int() == Some(1)));
        match instruction.op() {
            Some(Op::Add) => operand.counts(is_extended),
            Some(Op::Sub) => at == 0 && operand.counts(is_extended),
            Some(Op::Mul) => is_by_one() && operand.counts(is_extended),
            Some(Op::Trunc) => is_extended && operand.counts(true),
            Some(Op::SExt | Op::ZExt) => !is_extended && operand.counts(true),
            _ => false,
        }
    }

    /// The bytes by which such an integer moves an address.
    fn stride(&self, module: &Module<'c>) -> Option<u64> {
        let (address, at, operand) = self.varying().filter(|(address, ..)| address.is(Op::GetElementPtr))?;
        if at == 0 {
            return operand.stride(module);
        }
        let inner = |ty: Type<'c>| ty.is_array_type().then(|| ty.into_array_type().get_element_type());
        let element = (1..at).try_fold(address.indexed_type()?, |ty, _| inner(ty))?;
        (address.operand(at)?.bits() == Some(64) && operand.counts(false)).then(|| module.size_of(element))
    }
}

pub struct Stream<'c> {
    pub address: Term<'c>,
    pub size: u64,
    /// All that read the element.
    pub loads: Vec<Value<'c>>,
}

/// What a loop over narrow elements can make use of.
pub struct Narrow<'c> {
    pub streams: Vec<Stream<'c>>,
    /// The private copies of 64-bit sums whose terms have at most 16 bits. A batch's part of one fits 32.
    pub counts: Vec<Value<'c>>,
}

impl<'c> Narrow<'c> {
    /// Every iteration is known to run the `certain` blocks.
    pub fn find(
        module: &Module<'c>,
        reduction: &Reduction<'c>,
        work: &StaticLoop<'c>,
        certain: &[Block<'c>],
    ) -> Result<Self, Reason> {
        let adds_little =
            |step: &Step| matches!(step, Step::Update(update) if update.applies(Op::Add) && is_small(update.operand));
        let is_count = |copy: &&PrivateCopy<'c>| {
            copy.address.allocated_type() == Some(module.int_type(64).into())
                && Accumulation::in_loop(reduction, copy, work).is_some_and(|found| found.steps.iter().all(adds_little))
        };
        let counts = reduction.copies.iter().filter(is_count).map(|copy| copy.address).collect();
        Ok(Self { streams: find_streams(module, work, certain)?, counts })
    }
}

fn is_small(term: Value) -> bool {
    let operands = term.operands();
    match term.op() {
        Some(Op::SExt | Op::ZExt) if operands[0].bits().is_some_and(|bits| bits <= 16) => true,
        Some(Op::SExt) => is_small(operands[0]),
        Some(Op::Select) => operands[1..].iter().copied().all(is_small),
        _ => term.as_int().is_some_and(|number| (0..1 << 16).contains(&number)),
    }
}

/// Whether the loop has any use for wide loads.
pub fn has_narrow_loads<'c>(module: &Module<'c>, work: &StaticLoop<'c>) -> bool {
    work.code().any(|load| narrow_size(module, load).is_some())
}

fn narrow_size<'c>(module: &Module<'c>, load: Value<'c>) -> Option<u64> {
    let ty = load.ty().filter(|ty| loads_element(load) && (ty.is_int_type() || ty.is_float_type()))?;
    Some(module.size_of(ty)).filter(|&size| size <= 2 && load.is_simple_access())
}

fn find_streams<'c>(
    module: &Module<'c>,
    work: &StaticLoop<'c>,
    certain: &[Block<'c>],
) -> Result<Vec<Stream<'c>>, Reason> {
    let dominators = Dominators::new(work.fini.function().expect("a call in a function"));
    let mut streams: Vec<Stream> = Vec::new();
    for (load, size) in work.code().filter_map(|load| Some((load, narrow_size(module, load)?))) {
        let address = loaded_from(load).and_then(|from| term(from, work, &dominators, &mut { MAX_TERMS }));
        let Some(address) = address.filter(|address| address.stride(module) == Some(size)) else { continue };
        match streams.iter_mut().find(|stream| stream.address == address) {
            Some(stream) => stream.loads.push(load),
            None => streams.push(Stream { address, size, loads: vec![load] }),
        }
    }
    require(!streams.is_empty(), "they are not consecutive elements of an array")?;
    let always_runs = |&load: &Value<'c>| {
        dominators.dominates(load, work.step.instructions()[0])
            || load.block().is_some_and(|block| certain.contains(&block))
    };
    require(streams.iter().all(|stream| stream.loads.iter().any(always_runs)), "not every iteration loads them")?;
    require(streams.len() <= MAX_STREAMS, "it reads more than four such arrays")?;
    require(!has_other_walks(work, &streams), "it also uses its counter to reach other memory")?;

    let called = user_callees(work.code().filter_map(Value::callee));
    let code = work.code().chain(called.functions().flat_map(FunctionExt::instructions));
    let is_short = code.filter(|&at| !is_marker(at)).count() <= MAX_BODY;
    require(is_short && !work.body.iter().any(|&block| work.repeats(block)), "its body is long, or has a loop")?;
    Ok(streams)
}

fn term<'c>(value: Value<'c>, work: &StaticLoop<'c>, dominators: &Dominators, fuel: &mut u32) -> Option<Term<'c>> {
    *fuel = fuel.checked_sub(1)?;
    if !work.contains(value) {
        return (!is_private(value)).then_some(Term::Known(value));
    }
    match loaded_from(value) {
        Some(from) if from == work.counter => return Some(Term::Counter),
        Some(from) if is_plain_variable(from) => {
            let mut stores = from.users();
            stores.retain(|&user| user.is(Op::Store) && work.contains(user) && !is_filler(user));
            if let Some(&store) = stores.first() {
                let is_only = stores.len() == 1 && dominators.dominates(store, value);
                let stored = store.operand(0).filter(|stored| is_only && stored.ty() == value.ty())?;
                return term(stored, work, dominators, fuel);
            }
            return (!is_private(value)).then(|| Term::Like(value, vec![Term::Known(from)]));
        }
        Some(_) if !value.is_simple_access() => return None,
        _ if value.is(Op::Phi) || value.is(Op::Alloca) || value.as_call().is_some() || value.may_write_memory() => {
            return None;
        }
        _ => {}
    }
    let operands = value.operands().into_iter().map(|operand| term(operand, work, dominators, fuel));
    Some(Term::Like(value, operands.collect::<Option<_>>()?))
}

/// Whether the address is in a variable that the loop may write. No term is made from one, by whatever arithmetic.
fn is_private(address: Value) -> bool {
    let object = object_of(address);
    object.is(Op::Alloca) || Runtime::AllocShared.is_called_by(object)
}

/// Whether the counter may pick other elements. Neighbouring threads would no longer load neighbouring ones.
fn has_other_walks<'c>(work: &StaticLoop<'c>, streams: &[Stream<'c>]) -> bool {
    let (mut pending, mut seen) = (vec![work.counter], HashSet::new());
    while let Some(value) = pending.pop() {
        for user in value.users().into_iter().filter(|&user| work.contains(user) && !is_marker(user)) {
            match as_store(user) {
                _ if !seen.insert(user) || streams.iter().any(|stream| stream.loads.contains(&user)) => {}
                Some((_, to)) if is_plain_variable(to) => pending.push(to),
                Some(_) => return true,
                None if user.is(Op::Load) && !value.is(Op::Alloca) => return true,
                None if user.as_call().is_some() && !user.callee_name().starts_with("llvm.") => return true,
                None => pending.push(user),
            }
        }
    }
    false
}
