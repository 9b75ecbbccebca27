//! One variable of a reduction or a scan: its private copy, and how clang's code makes and unmakes that.
//!
//! ```text
//! %copy = alloca %struct.S                              ; or a call of __kmpc_alloc_shared
//! call void @_omp_initializer$(ptr %copy, ptr %original) ; or a default constructor, or a store of the identity
//! ...                                                   ; the construct, and its reduction
//! call void @_ZN1SD1Ev(ptr %copy)
//! ```
//!
//! For an array, each of these steps is an [`ArrayLoop`].

use itertools::Itertools;
use llvm::{
    Attribute, Block, BlockExt, Dominators, Function, FunctionExt, IntPredicate, Module, Op, Structor, Type, Value,
    structor,
};

use super::Runtime;
use super::lifetime::manages_storage;
use super::runtime::{ALLOCATION_ALIGN, allocated_size};
use crate::analysis::{
    Access, CallGraph, Link, Pointers, Use, as_store, branch_condition, is_marker, is_plain_variable, object_of, only,
    source,
};
use crate::diagnostics::{Reason, require};

/// How one element gets its first value.
#[derive(Clone, Copy, PartialEq)]
pub enum Construction<'c> {
    /// A number or a pointer with no `initializer` clause.
    Number,
    /// This call runs the `initializer` clause.
    Initializer(Value<'c>),
    /// A class with no `initializer` clause.
    Default,
}

#[derive(Clone)]
pub struct PrivateCopy<'c> {
    pub address: Value<'c>,
    /// The type of the variable, or of the innermost elements of an array.
    pub element: Type<'c>,
    pub count: u64,
    pub size: u64,
    /// An alignment that is enough for the type, and one that the private copy is known to have.
    pub align: u64,
    pub known_align: u64,
    /// The alignment that the functions called on an element are told it has.
    pub promised_align: u64,
    pub construction: Construction<'c>,
    /// The loop that initialises an array.
    pub init_loop: Option<ArrayLoop<'c>>,
    /// The call that destroys one element.
    pub destructor: Option<Value<'c>>,
}

/// One of the loops in which clang initialises or combines arrays, an element at a time.
#[derive(Clone, Copy)]
pub struct ArrayLoop<'c> {
    /// The branch that skips the loop when it is true.
    pub guard: Value<'c>,
    /// The current element of the array that the loop was found from.
    pub element: Value<'c>,
    /// The start and current element of the other array, if there is one.
    pub other: Option<(Value<'c>, Value<'c>)>,
}

impl<'c> ArrayLoop<'c> {
    /// The loops that walk from the start of this array.
    pub fn over(module: &Module<'c>, array: Value<'c>) -> Vec<Self> {
        let start = |pointer: &Value<'c>| module.base_and_offset(*pointer) == (array.strip_casts(), 0);
        let from = |element: Value<'c>| {
            let header = element.block()?;
            let (_, before) = only(element.incoming().into_iter().filter(|(value, _)| start(value)))?;
            let is_empty = branch_condition(before)?.predicate() == Some(IntPredicate::EQ);
            let guarded = is_empty && before.successors()[1] == header && element.incoming().len() == 2;
            let other = header.instructions().into_iter().find(|&phi| phi.is(Op::Phi) && phi != element);
            let entering = |phi: Value<'c>| Some((phi.incoming().into_iter().find(|(_, b)| *b == before)?.0, phi));
            guarded.then_some(Self { guard: before.terminator()?, element, other: other.and_then(entering) })
        };
        Pointers::derived_from(array).all().filter(|pointer| pointer.is(Op::Phi)).filter_map(from).collect()
    }

    /// The address after the last element.
    pub fn end(self) -> Option<Value<'c>> {
        self.guard.operand(0)?.operand(1)?.when(Op::GetElementPtr).filter(|end| end.operand_count() == 2)
    }

    pub fn skip(self, module: &Module<'c>) {
        self.guard.set_operand(0, module.context.bool_type().const_all_ones().into());
    }

    /// The one value that the loop's first block stores.
    pub fn stored(self) -> Option<Value<'c>> {
        only(self.header().instructions().into_iter().filter_map(as_store)).map(|(value, _)| value)
    }

    pub fn header(self) -> Block<'c> {
        self.element.block().expect("a phi")
    }
}

/// An alignment that is enough for a type of this size, which is always a multiple of it, within reason.
pub fn alignment_for(size: u64) -> u64 {
    (1 << size.max(1).trailing_zeros()).min(256)
}

fn elements(ty: Type) -> (Type, u64) {
    match ty {
        Type::ArrayType(array) => {
            let (element, count) = elements(array.get_element_type());
            (element, count * u64::from(array.len()))
        }
        _ => (ty, 1),
    }
}

/// Classes are named structures; complex numbers are unnamed ones.
fn is_class(ty: Type) -> bool {
    ty.is_struct_type() && ty.into_struct_type().get_name().is_some()
}

pub fn is_initializer(call: Value) -> bool {
    call.callee().is_some() && call.callee_name().starts_with("_omp_initializer$") && call.arguments().len() == 2
}

/// The direct calls that have `object` as their first argument.
fn calls_on(object: Value) -> impl Iterator<Item = Value> {
    object.users().into_iter().filter(move |call| call.callee().is_some() && call.arguments().first() == Some(&object))
}

impl<'c> PrivateCopy<'c> {
    /// `end` is the instruction at which the private copy is complete, and `dominators` its function's.
    pub fn recognise(
        module: &Module<'c>,
        dominators: &Dominators,
        private: Value<'c>,
        ty: Type<'c>,
        end: Value<'c>,
    ) -> Result<Self, Reason> {
        let (element, count) = elements(ty);
        let size = module.size_of(ty);
        // LLVM's type may understate the alignment.
        let guess = alignment_for(module.size_of(element));
        let (align, known_align, room) = match private.allocated_type().zip(private.alignment()) {
            Some((allocated, align)) => (align, align, Some(module.size_of(allocated))),
            None if Runtime::AllocShared.is_called_by(object_of(private)) => {
                (guess, guess.min(ALLOCATION_ALIGN), allocated_size(object_of(private)))
            }
            None => (guess, module.align_of(ty), Some(size)),
        };
        require(room.is_some_and(|room| room >= size), "a private copy does not have the size of its type")?;

        let earliest = |values: Vec<Value<'c>>| {
            let before_end = values.into_iter().filter(|&value| dominators.dominates(value, end));
            before_end.reduce(|a, b| if dominators.dominates(a, b) { a } else { b })
        };
        let mut init_loop = None;
        if ty.is_array_type() && size > 0 {
            let loops = ArrayLoop::over(module, private);
            let first = earliest(loops.iter().map(|found| found.guard).collect());
            let found = loops.into_iter().find(|found| Some(found.guard) == first);
            init_loop = Some(found.ok_or("the initialisation of a private array was not found")?);
        }
        let pointers = Pointers::derived_from(private);
        let calls: Vec<_> = pointers.all().filter(|&at| pointers.must_point_into(at)).flat_map(calls_on).collect();
        let construction = match calls.iter().find(|&&call| is_initializer(call)) {
            Some(&call) => Construction::Initializer(call),
            None if is_class(element) => Construction::Default,
            None => Construction::Number,
        };

        let destroys = |&call: &Value<'c>| {
            structor(&call.callee_name()) == Some(Structor::Destructor) && dominators.dominates(end, call)
        };
        let destructors: Vec<_> = calls.into_iter().filter(destroys).collect();
        require(destructors.len() <= 1, "a private copy is destroyed in several places")?;
        let destructor = destructors.first().copied();
        let promised_align =
            promised_align(calls_on(init_loop.map_or(private, |found| found.element)).chain(destructor));
        let align = align.max(promised_align);
        Ok(Self {
            address: private,
            element,
            count,
            size,
            align,
            known_align,
            promised_align,
            construction,
            init_loop,
            destructor,
        })
    }

    /// Whether an element's lifetime can end without a call that has any effect.
    pub fn is_trivially_destroyed(&self) -> bool {
        self.destructor.and_then(Value::callee).is_none_or(does_nothing)
    }

    /// Checks that the call that destroys an element can be repeated in a helper function.
    pub fn check_destructor(&self) -> Result<(), Reason> {
        let constant = |call: Value| call.arguments().iter().skip(1).all(|argument| argument.is_constant());
        require(self.destructor.is_none_or(constant), "the destructor takes a computed argument")
    }
}

/// The largest alignment that these calls, or the constructor within an initializer, claim for their first argument.
fn promised_align<'c>(calls: impl Iterator<Item = Value<'c>>) -> u64 {
    let within = |call: Value<'c>| {
        let Some(function) = call.callee().filter(|_| is_initializer(call)) else { return vec![call] };
        let builds = |call: &Value<'c>| call.arguments().first().map(|&a| source(a)) == Some(function.parameters()[0]);
        function.instructions().into_iter().filter(builds).collect()
    };
    let promised = calls.flat_map(within).filter_map(|call| call.parameter_attribute(0, "align"));
    promised.map(Attribute::get_enum_value).max().unwrap_or(1)
}

fn does_nothing(function: Function) -> bool {
    let is_idle = |instruction: Value| match instruction.op() {
        Some(Op::Alloca | Op::Load | Op::GetElementPtr | Op::Return) => true,
        Some(Op::Store) => as_store(instruction).is_some_and(|(_, to)| is_plain_variable(to)),
        _ => instruction.is_branch() || is_marker(instruction) || instruction.callee().is_some(),
    };
    let graph = CallGraph::below([function], Link::Call, |edge| !is_marker(edge.at));
    graph.functions().all(|function| function.has_final_body() && function.instructions().into_iter().all(is_idle))
}

/// The stores and calls by which code that has the address of a variable may change it. A teams region is not among them.
pub fn writes_to(address: Value) -> Vec<Value> {
    let is_teams = |call: Value| call.callee_name().contains("omp_outlined");
    let writes = |found: &Use| match found.access {
        Access::Store(_) => true,
        Access::Argument(_) => !found.user.is_used() && !manages_storage(found.user) && !is_teams(found.user),
        _ => false,
    };
    Pointers::derived_from(address).uses().filter(writes).map(|found| found.user).unique().collect()
}
