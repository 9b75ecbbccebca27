//! Creates instructions.

use super::{Compare, Context, Opcode, Rmw, Type, Value};
use llvm_sys::{LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic as RELAXED, core::*, prelude::*};
use std::ffi::c_char;

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder<'c> {
    raw: LLVMBuilderRef,
    context: &'c Context,
}

macro_rules! binary {
    ($($name:ident $build:ident,)*) => {
        $(pub fn $name(&self, a: Value, b: Value) -> Value { Value(ffi!($build(self.raw, a.0, b.0, UNNAMED))) })*
    };
}

impl<'c> Builder<'c> {
    pub fn new(context: &'c Context) -> Builder<'c> {
        Builder { raw: ffi!(LLVMCreateBuilderInContext(context.raw)), context }
    }

    pub fn before(&self, instruction: Value) {
        ffi!(LLVMPositionBuilderBefore(self.raw, instruction.0));
    }

    /// Gives an empty function its body, and continues there.
    pub fn begin(&self, function: Value) {
        ffi!({
            LLVMPositionBuilderAtEnd(self.raw, LLVMAppendBasicBlockInContext(self.context.raw, function.0, UNNAMED));
            LLVMSetCurrentDebugLocation2(self.raw, std::ptr::null_mut());
        });
    }

    binary! {
        add LLVMBuildAdd,
        sub LLVMBuildSub,
        mul LLVMBuildMul,
        and LLVMBuildAnd,
        or LLVMBuildOr,
        shl LLVMBuildShl,
        shr LLVMBuildLShr,
    }

    pub fn binary(&self, opcode: Opcode, a: Value, b: Value) -> Value {
        Value(ffi!(LLVMBuildBinOp(self.raw, opcode, a.0, b.0, UNNAMED)))
    }

    pub fn compare(&self, predicate: Compare, a: Value, b: Value) -> Value {
        Value(ffi!(LLVMBuildICmp(self.raw, predicate, a.0, b.0, UNNAMED)))
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        Value(ffi!(LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, UNNAMED)))
    }

    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(ffi!(LLVMBuildCast(self.raw, opcode, value.0, to.0, UNNAMED)))
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Value, to: Type, signed: bool) -> Value {
        Value(ffi!(LLVMBuildIntCast2(self.raw, value.0, to.0, signed.into(), UNNAMED)))
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFreeze(self.raw, value.0, UNNAMED)))
    }

    pub fn extract(&self, aggregate: Value, index: u32) -> Value {
        Value(ffi!(LLVMBuildExtractValue(self.raw, aggregate.0, index, UNNAMED)))
    }

    pub fn insert(&self, aggregate: Value, index: u32, value: Value) -> Value {
        Value(ffi!(LLVMBuildInsertValue(self.raw, aggregate.0, value.0, index, UNNAMED)))
    }

    pub fn alloca(&self, ty: Type, alignment: u64) -> Value {
        let slot = Value(ffi!(LLVMBuildAlloca(self.raw, ty.0, UNNAMED)));
        slot.set_alignment(alignment);
        slot
    }

    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        Value(ffi!(LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED)))
    }

    pub fn store(&self, value: Value, pointer: Value) -> Value {
        Value(ffi!(LLVMBuildStore(self.raw, value.0, pointer.0)))
    }

    pub fn atomic(&self, operation: Rmw, pointer: Value, value: Value) -> Value {
        Value(ffi!(LLVMBuildAtomicRMW(self.raw, operation, pointer.0, value.0, RELAXED, 0)))
    }

    /// Returns the old value.
    pub fn compare_and_swap(&self, pointer: Value, expected: Value, value: Value) -> Value {
        self.extract(
            Value(ffi!(LLVMBuildAtomicCmpXchg(self.raw, pointer.0, expected.0, value.0, RELAXED, RELAXED, 0))),
            0,
        )
    }

    pub fn copy(&self, to: Value, from: Value, size: Value, alignment: u64) -> Value {
        Value(ffi!(LLVMBuildMemMove(self.raw, to.0, alignment as u32, from.0, alignment as u32, size.0)))
    }

    pub fn fill(&self, to: Value, byte: Value, size: Value) -> Value {
        Value(ffi!(LLVMBuildMemSet(self.raw, to.0, byte.0, size.0, 1)))
    }

    pub fn call(&self, ty: Type, callee: Value, arguments: &[Value]) -> Value {
        let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        Value(ffi!(LLVMBuildCall2(self.raw, ty.0, callee.0, start, count, UNNAMED)))
    }

    pub fn return_void(&self) {
        ffi!(LLVMBuildRetVoid(self.raw));
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.raw));
    }
}
