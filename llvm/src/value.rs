//! One handle for instructions, constants, globals, arguments and blocks. A query that does not apply gives `None`.

use std::collections::HashSet;
use std::ffi::c_char;
use std::fmt;
use std::iter::successors;
use std::marker::PhantomData;

use inkwell::IntPredicate;
use inkwell::llvm_sys::LLVMTypeKind;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::types::FunctionType;
use inkwell::values::{AsValueRef, BasicValueEnum, CallSiteValue, GlobalValue, InstructionValue};

use super::{Block, Function, Op, Type, bridge};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'c>(LLVMValueRef, PhantomData<&'c ()>);

impl<T: AsValueRef> From<T> for Value<'_> {
    fn from(value: T) -> Self {
        Self(value.as_value_ref(), PhantomData)
    }
}

/// One of the `LLVMIsA` functions.
type KindTest = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

impl<'c> Value<'c> {
    /// # Safety
    /// `raw` must be a live value.
    pub(super) unsafe fn new(raw: LLVMValueRef) -> Self {
        Self(raw, PhantomData)
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0
    }

    fn optional(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }

    /// The raw value, if it is of the kind.
    pub(super) fn of_kind(self, test: KindTest) -> Option<LLVMValueRef> {
        // SAFETY: the kind tests take any value.
        (!unsafe { test(self.0) }.is_null()).then_some(self.0)
    }

    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: any value has a name, possibly empty, of the returned length.
        let start: *const c_char = unsafe { LLVMGetValueName2(self.0, &mut length) };
        if length == 0 {
            return String::new();
        }
        // SAFETY: LLVM has just returned this range, and it is copied at once.
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into_owned()
    }

    /// The type, unless it is void, a label, a token or metadata.
    pub fn ty(self) -> Option<Type<'c>> {
        use LLVMTypeKind::*;
        // SAFETY: any value has a type; only kinds that `Type` covers are wrapped.
        unsafe {
            let ty = LLVMTypeOf(self.0);
            matches!(
                LLVMGetTypeKind(ty),
                LLVMIntegerTypeKind
                    | LLVMPointerTypeKind
                    | LLVMHalfTypeKind
                    | LLVMBFloatTypeKind
                    | LLVMFloatTypeKind
                    | LLVMDoubleTypeKind
                    | LLVMX86_FP80TypeKind
                    | LLVMFP128TypeKind
                    | LLVMStructTypeKind
                    | LLVMArrayTypeKind
                    | LLVMVectorTypeKind
            )
            .then(|| Type::new(ty))
        }
    }

    pub fn is_pointer(self) -> bool {
        self.ty().is_some_and(|ty| ty.is_pointer_type())
    }

    /// The width of an integer value.
    pub fn bits(self) -> Option<u32> {
        self.ty().filter(|ty| ty.is_int_type()).map(|ty| ty.into_int_type().get_bit_width())
    }

    pub fn is_constant(self) -> bool {
        self.of_kind(LLVMIsAConstant).is_some()
    }

    /// Whether this is zero, a null pointer or an all-zero aggregate.
    pub fn is_null(self) -> bool {
        // SAFETY: `LLVMIsNull` takes any value.
        unsafe { LLVMIsNull(self.0) != 0 }
    }

    /// The sign-extended value of an integer constant of at most 64 bits.
    pub fn as_int(self) -> Option<i64> {
        let raw = self.of_kind(LLVMIsAConstantInt).filter(|_| self.bits().is_some_and(|bits| bits <= 64))?;
        // SAFETY: kind and width are checked.
        Some(unsafe { LLVMConstIntGetSExtValue(raw) })
    }

    /// An element of a constant structure, array or vector.
    pub fn element(self, index: u32) -> Option<Self> {
        let aggregate = self.ty().is_some_and(|ty| ty.is_struct_type() || ty.is_array_type() || ty.is_vector_type());
        let raw = self.of_kind(LLVMIsAConstant).filter(|_| aggregate)?;
        // SAFETY: the kind is checked, and an index out of range gives null.
        Self::optional(unsafe { LLVMGetAggregateElement(raw, index) })
    }

    pub fn as_function(self) -> Option<Function<'c>> {
        // SAFETY: the kind is checked.
        self.of_kind(LLVMIsAFunction).and_then(|raw| unsafe { Function::new(raw) })
    }

    pub fn as_global_variable(self) -> Option<GlobalValue<'c>> {
        // SAFETY: the kind is checked.
        self.of_kind(LLVMIsAGlobalVariable).map(|raw| unsafe { GlobalValue::new(raw) })
    }

    pub fn initializer(self) -> Option<Self> {
        // SAFETY: the kind is checked; a declaration gives null.
        self.of_kind(LLVMIsAGlobalVariable).and_then(|raw| Self::optional(unsafe { LLVMGetInitializer(raw) }))
    }

    pub fn as_instruction(self) -> Option<InstructionValue<'c>> {
        // SAFETY: the kind is checked.
        self.of_kind(LLVMIsAInstruction).map(|raw| unsafe { InstructionValue::new(raw) })
    }

    /// A call or an invoke.
    pub fn as_call(self) -> Option<CallSiteValue<'c>> {
        // SAFETY: the kind is checked.
        self.of_kind(LLVMIsACallInst).or(self.of_kind(LLVMIsAInvokeInst)).map(|raw| unsafe { CallSiteValue::new(raw) })
    }

    pub fn as_block(self) -> Option<Block<'c>> {
        // SAFETY: the kind is checked.
        self.of_kind(LLVMIsABasicBlock).and_then(|raw| unsafe { Block::new(LLVMValueAsBasicBlock(raw)) })
    }

    /// inkwell's typed view. Panics if the value has no [`Self::ty`].
    pub fn basic(self) -> BasicValueEnum<'c> {
        assert!(self.ty().is_some(), "{self:?} is not a first-class value");
        // SAFETY: the type is one that the enum covers.
        unsafe { BasicValueEnum::new(self.0) }
    }

    /// The function and position of an argument.
    pub fn as_parameter(self) -> Option<(Function<'c>, usize)> {
        // SAFETY: the kind is checked, and an argument has a parent.
        let function =
            self.of_kind(LLVMIsAArgument).and_then(|raw| unsafe { Function::new(LLVMGetParamParent(raw)) })?;
        Some((function, super::FunctionExt::parameters(function).iter().position(|&other| other == self)?))
    }

    /// The opcode of an instruction or a constant expression.
    pub fn op(self) -> Option<Op> {
        // SAFETY: the kind is checked.
        let expression = || self.of_kind(LLVMIsAConstantExpr).map(|raw| Op::from(unsafe { LLVMGetConstOpcode(raw) }));
        self.as_instruction().map(InstructionValue::get_opcode).or_else(expression)
    }

    pub fn is(self, op: Op) -> bool {
        self.op() == Some(op)
    }

    /// The value itself, if it has this opcode.
    pub fn when(self, op: Op) -> Option<Self> {
        self.is(op).then_some(self)
    }

    /// Whether this is a `br`, with or without a condition. Releases differ in its opcodes.
    pub fn is_branch(self) -> bool {
        self.op().is_some_and(|op| crate::release::BRANCHES.contains(&op))
    }

    /// The condition of a two-way `br`.
    pub fn branch_condition(self) -> Option<Self> {
        // SAFETY: the value is a branch, and only a conditional one has more operands than its target.
        (self.is_branch() && self.operand_count() > 1).then(|| unsafe { Self::new(LLVMGetCondition(self.0)) })
    }

    /// Whether two instructions, neither volatile, would do the same if they had the same operands.
    pub fn same_operation(self, other: Self) -> bool {
        // SAFETY: both are checked to be instructions.
        self.block().is_some() && other.block().is_some() && unsafe { bridge::warpfoldSameOperation(self.0, other.0) }
    }

    pub fn predicate(self) -> Option<IntPredicate> {
        self.as_instruction()?.get_icmp_predicate()
    }

    fn operand_count(self) -> usize {
        // SAFETY: the kind is checked.
        self.of_kind(LLVMIsAUser).map_or(0, |raw| unsafe { LLVMGetNumOperands(raw) } as usize)
    }

    pub fn operand(self, index: usize) -> Option<Self> {
        // SAFETY: the value is a user with that many operands.
        (index < self.operand_count()).then(|| unsafe { LLVMGetOperand(self.0, index as u32) }).and_then(Self::optional)
    }

    pub fn operands(self) -> Vec<Self> {
        (0..self.operand_count()).filter_map(|index| self.operand(index)).collect()
    }

    /// Each user once, oldest use first.
    pub fn users(self) -> Vec<Self> {
        let (mut users, mut seen) = (Vec::new(), HashSet::new());
        // SAFETY: the walk stops at null, and nothing changes the list meanwhile.
        unsafe {
            let mut next = LLVMGetFirstUse(self.0);
            while !next.is_null() {
                users.extend(Self::optional(LLVMGetUser(next)).filter(|user| seen.insert(*user)));
                next = LLVMGetNextUse(next);
            }
        }
        users.reverse();
        users
    }

    pub fn is_used(self) -> bool {
        // SAFETY: any value has a use list.
        !unsafe { LLVMGetFirstUse(self.0) }.is_null()
    }

    /// Looks through address-space casts and bit casts of pointers.
    pub fn strip_casts(self) -> Self {
        let inner = |value: &Self| match value.op() {
            Some(Op::AddrSpaceCast | Op::BitCast) if value.is_pointer() => value.operand(0),
            _ => None,
        };
        successors(Some(self), inner).last().unwrap_or(self)
    }

    /// What a call calls, direct or not.
    pub fn called_value(self) -> Option<Self> {
        self.as_call().and_then(|_| self.operand(self.operand_count() - 1))
    }

    /// The function that a call calls directly, with that function's own type.
    pub fn callee(self) -> Option<Function<'c>> {
        let called = self.called_value()?;
        let target = if called.of_kind(LLVMIsAGlobalAlias).is_some() { called.operand(0)? } else { called };
        target.as_function().filter(|function| Some(function.get_type()) == self.called_type())
    }

    pub fn called_type(self) -> Option<FunctionType<'c>> {
        // SAFETY: the kind is checked.
        self.as_call().map(|_| unsafe { FunctionType::new(LLVMGetCalledFunctionType(self.0)) })
    }

    /// The name of the symbol that a call calls; empty for anything else.
    pub fn callee_name(self) -> String {
        self.called_value().filter(|called| called.is_constant()).map(Self::name).unwrap_or_default()
    }

    pub fn calls(self, name: &str) -> bool {
        self.callee_name() == name
    }

    /// The arguments of a call; empty for anything else.
    pub fn arguments(self) -> Vec<Self> {
        let count = self.as_call().map_or(0, |call| call.count_arguments() as usize);
        (0..count).filter_map(|index| self.operand(index)).collect()
    }

    /// The incoming values of a phi, each with its block; empty for anything else.
    pub fn incoming(self) -> Vec<(Self, Block<'c>)> {
        let values = self.when(Op::Phi).map(Self::operands).unwrap_or_default();
        // SAFETY: the value is a phi, which has a block for each operand.
        let block = |index: usize| unsafe { Block::new(LLVMGetIncomingBlock(self.0, index as u32)) };
        values.into_iter().enumerate().filter_map(|(index, value)| Some((value, block(index)?))).collect()
    }

    pub fn allocated_type(self) -> Option<Type<'c>> {
        self.as_instruction()?.get_allocated_type().ok()
    }

    /// The alignment of an alloca, a load or a store.
    pub fn alignment(self) -> Option<u64> {
        self.as_instruction()?.get_alignment().ok().map(u64::from)
    }

    /// Sets the alignment of an alloca, a load or a store.
    pub fn aligned(self, align: u64) -> Self {
        let result = self.as_instruction().map(|instruction| instruction.set_alignment(align as u32));
        assert!(matches!(result, Some(Ok(()))), "cannot align {self:?} to {align}");
        self
    }

    pub fn block(self) -> Option<Block<'c>> {
        self.as_instruction()?.get_parent()
    }

    /// The function that holds an instruction.
    pub fn function(self) -> Option<Function<'c>> {
        self.block()?.get_parent()
    }

    pub fn next(self) -> Option<Self> {
        self.as_instruction()?.get_next_instruction().map(Self::from)
    }

    pub fn previous(self) -> Option<Self> {
        self.as_instruction()?.get_previous_instruction().map(Self::from)
    }

    pub fn set_operand(self, index: usize, value: Self) {
        assert!(self.as_instruction().is_some() && index < self.operand_count());
        // SAFETY: the value is an instruction with that many operands.
        unsafe { LLVMSetOperand(self.0, index as u32, value.0) }
    }

    /// Replaces each operand of an instruction that is `old`.
    pub fn replace_operand(self, old: Self, new: Self) {
        for index in (0..self.operand_count()).filter(|&index| self.operand(index) == Some(old)) {
            self.set_operand(index, new);
        }
    }

    pub fn replace_uses_with(self, other: Self) {
        assert!(self.ty() == other.ty() && self != other, "cannot replace {self:?} with {other:?}");
        // SAFETY: the values differ and have one type.
        unsafe { LLVMReplaceAllUsesWith(self.0, other.0) }
    }

    /// Deletes an unused instruction, function or global variable.
    pub fn erase(self) {
        assert!(!self.is_used(), "{self:?} is still used");
        // SAFETY: each kind is checked, and nothing in the IR refers to the value.
        unsafe {
            if self.block().is_some() {
                LLVMInstructionEraseFromParent(self.0);
            } else if self.as_function().is_some() {
                LLVMDeleteFunction(self.0);
            } else {
                LLVMDeleteGlobal(self.of_kind(LLVMIsAGlobalVariable).expect("an erasable value"));
            }
        }
    }

    pub fn move_before(self, other: Self) {
        let (instruction, other) = self.as_instruction().zip(other.as_instruction()).expect("two instructions");
        let builder = other.get_parent().expect("a block").get_context().create_builder();
        builder.position_before(&other);
        builder.unset_current_debug_location();
        instruction.remove_from_basic_block();
        builder.insert_instruction(&instruction, None);
    }

    /// Tells LLVM and ptxas not to unroll the loop that this branch closes.
    pub fn keep_loop_rolled(self) {
        assert!(self.is_branch());
        // SAFETY: the value is an instruction.
        unsafe { bridge::warpfoldKeepLoopRolled(self.0) }
    }

    /// Moves this instruction and the rest of its block to a new block, which the old one then branches to.
    pub fn split_block(self) -> Block<'c> {
        assert!(self.block().is_some() && !self.is(Op::Phi));
        // SAFETY: the value is an instruction in a block.
        unsafe { Block::new(bridge::warpfoldSplitBlock(self.0)) }.expect("a new block")
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.as_instruction() {
            Some(instruction) => write!(formatter, "{}", inkwell::values::AnyValue::print_to_string(&instruction)),
            None => write!(formatter, "'{}'", self.name()),
        }
    }
}
