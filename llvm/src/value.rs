//! One handle for instructions, constants, globals, arguments and blocks, and what applies to all of them.
//!
//! A query that does not apply gives `None`, `false` or nothing. So does every query on an erased value.

use std::collections::HashSet;
use std::fmt;
use std::iter::successors;
use std::marker::PhantomData;

use inkwell::llvm_sys::LLVMTypeKind;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMUseRef, LLVMValueRef};
use inkwell::values::{self, AsValueRef, BasicValueEnum, CallSiteValue, GlobalValue, InstructionValue};

use crate::text::{borrowed_text, take_message};
use crate::{Block, Function, FunctionExt, Op, Type, bridge};

/// A value of a [`crate::Module`] that is borrowed for `'c`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'c> {
    raw: LLVMValueRef,
    /// LLVM frees a compound constant when an operand is replaced. This flag says whether it has; null for the rest.
    freed: *const bool,
    borrow: PhantomData<&'c ()>,
}

macro_rules! from_inkwell {
    ($($kind:ident)*) => {$(
        impl<'c> From<values::$kind<'c>> for Value<'c> {
            fn from(value: values::$kind<'c>) -> Self {
                // SAFETY: inkwell's handle is of the same borrow.
                unsafe { Self::new(value.as_value_ref()) }
            }
        }
    )*};
}
from_inkwell!(AggregateValueEnum ArrayValue BasicMetadataValueEnum BasicValueEnum CallSiteValue FloatValue FunctionValue);
from_inkwell!(GlobalValue InstructionValue IntValue MetadataValue PhiValue PointerValue StructValue VectorValue);

/// One of the `LLVMIsA` functions.
type KindTest = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

impl<'c> Value<'c> {
    /// # Safety
    /// `raw` must be a value, not freed, in the context of a module that is borrowed for `'c`.
    pub(crate) unsafe fn new(raw: LLVMValueRef) -> Self {
        // SAFETY: the caller's promise.
        Self { raw, freed: unsafe { bridge::warpfoldWatch(raw) }, borrow: PhantomData }
    }

    /// # Safety
    /// As for [`Self::new`], but `raw` may be null.
    pub(crate) unsafe fn optional(raw: LLVMValueRef) -> Option<Self> {
        // SAFETY: the caller's promise.
        (!raw.is_null()).then(|| unsafe { Self::new(raw) })
    }

    /// Whether the value has left the module: by [`Self::erase`], with its block or function, or by being replaced.
    pub fn is_erased(self) -> bool {
        // SAFETY: the flag lasts as long as the borrow, and so does the memory of a value that has none.
        unsafe { if self.freed.is_null() { bridge::warpfoldIsErased(self.raw) } else { *self.freed } }
    }

    pub(crate) fn live(self) -> Option<LLVMValueRef> {
        (!self.is_erased()).then_some(self.raw)
    }

    #[track_caller]
    pub(crate) fn raw(self) -> LLVMValueRef {
        self.live().expect("an erased value is used")
    }

    /// The raw value, if it is of the kind and not erased.
    pub(crate) fn of_kind(self, test: KindTest) -> Option<LLVMValueRef> {
        // SAFETY: the kind tests take any value.
        self.live().filter(|&raw| !unsafe { test(raw) }.is_null())
    }

    pub fn name(self) -> String {
        let Some(raw) = self.live() else { return String::new() };
        let mut length = 0;
        // SAFETY: any value has a name, possibly empty, of the returned length.
        unsafe { borrowed_text(LLVMGetValueName2(raw, &mut length), length) }
    }

    /// The value as LLVM prints it.
    pub fn text(self) -> String {
        // SAFETY: any value can be printed, and the message is ours.
        unsafe { take_message(LLVMPrintValueToString(self.raw())) }.trim().to_owned()
    }

    pub fn rename(self, name: &str) {
        assert!(self.ty().is_some() || self.as_block().is_some(), "{self:?} cannot have a name");
        // SAFETY: LLVM copies the bytes, and ignores a name for a constant.
        unsafe { LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()) }
    }

    /// The type, unless it is void, a label, a token or metadata.
    pub fn ty(self) -> Option<Type<'c>> {
        use LLVMTypeKind::*;
        // SAFETY: any value has a type; only kinds that `Type` covers are wrapped.
        unsafe {
            let ty = LLVMTypeOf(self.live()?);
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

    pub fn as_function(self) -> Option<Function<'c>> {
        // SAFETY: the kind is checked.
        self.of_kind(LLVMIsAFunction).and_then(|raw| unsafe { Function::new(raw) })
    }

    pub fn as_global_variable(self) -> Option<GlobalValue<'c>> {
        // SAFETY: the kind is checked.
        self.of_kind(LLVMIsAGlobalVariable).map(|raw| unsafe { GlobalValue::new(raw) })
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
        unsafe { BasicValueEnum::new(self.raw()) }
    }

    /// The function and position of an argument.
    pub fn as_parameter(self) -> Option<(Function<'c>, usize)> {
        // SAFETY: the kind is checked, and an argument has a parent.
        let function =
            self.of_kind(LLVMIsAArgument).and_then(|raw| unsafe { Function::new(LLVMGetParamParent(raw)) })?;
        Some((function, function.parameters().iter().position(|&other| other == self)?))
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

    pub fn operand_count(self) -> usize {
        // SAFETY: the kind is checked.
        self.of_kind(LLVMIsAUser).map_or(0, |raw| unsafe { LLVMGetNumOperands(raw) } as usize)
    }

    pub fn operand(self, index: usize) -> Option<Self> {
        if index >= self.operand_count() {
            return None;
        }
        // SAFETY: the value is a user with that many operands.
        unsafe { Self::optional(LLVMGetOperand(self.raw(), index as u32)) }
    }

    pub fn operands(self) -> Vec<Self> {
        (0..self.operand_count()).filter_map(|index| self.operand(index)).collect()
    }

    /// Each user once, oldest use first.
    pub fn users(self) -> Vec<Self> {
        let Some(raw) = self.live() else { return Vec::new() };
        let (mut users, mut seen) = (Vec::new(), HashSet::new());
        // SAFETY: the walk stops at null, and nothing changes the list meanwhile.
        unsafe {
            let mut next = LLVMGetFirstUse(raw);
            while !next.is_null() {
                users.extend(Some(Self::new(LLVMGetUser(next))).filter(|user| seen.insert(*user)));
                next = LLVMGetNextUse(next);
            }
        }
        users.reverse();
        users
    }

    /// Whether more than `count` operands name this value. It stops counting there.
    pub fn has_more_uses_than(self, count: usize) -> bool {
        let Some(raw) = self.live() else { return false };
        // SAFETY: the walk stops at null, and nothing changes the list meanwhile.
        unsafe {
            let next = |&at: &LLVMUseRef| Some(LLVMGetNextUse(at)).filter(|next| !next.is_null());
            successors(Some(LLVMGetFirstUse(raw)).filter(|first| !first.is_null()), next).nth(count).is_some()
        }
    }

    /// The user of a value that has exactly one use.
    pub fn only_user(self) -> Option<Self> {
        if self.has_more_uses_than(1) { None } else { self.users().pop() }
    }

    pub fn is_used(self) -> bool {
        // SAFETY: any value can be asked for its first use.
        self.live().is_some_and(|raw| !unsafe { LLVMGetFirstUse(raw) }.is_null())
    }

    /// Looks through address-space casts and bit casts of pointers.
    pub fn strip_casts(self) -> Self {
        let inner = |value: &Self| match value.op() {
            Some(Op::AddrSpaceCast | Op::BitCast) if value.is_pointer() => value.operand(0),
            _ => None,
        };
        successors(Some(self), inner).last().unwrap_or(self)
    }

    pub fn replace_uses_with(self, other: Self) {
        assert!(self.ty() == other.ty() && self != other, "cannot replace {self:?} with {other:?}");
        // SAFETY: the values differ and have one type.
        unsafe { LLVMReplaceAllUsesWith(self.raw(), other.raw()) }
    }

    /// Removes an unused instruction, function or global variable. Its memory stays until the module is given back.
    pub fn erase(self) {
        assert!(!self.is_used(), "{self:?} is still used");
        let is_erasable = self.block().is_some() || self.as_function().is_some() || self.as_global_variable().is_some();
        assert!(is_erasable, "cannot erase {self:?}");
        // SAFETY: the kind is checked, and nothing in the IR refers to the value.
        unsafe { bridge::warpfoldErase(self.raw()) }
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.is_erased() {
            formatter.write_str("an erased value")
        } else if self.as_instruction().is_some() {
            write!(formatter, "'{}'", self.text())
        } else {
            write!(formatter, "'{}'", self.name())
        }
    }
}
