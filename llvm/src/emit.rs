//! inkwell's builder, taking and giving [`Value`]s.
//!
//! The builder fails only when it is misused. That is a fault of the caller, so it panics.

use std::cell::Cell;
use std::ffi::c_char;

use inkwell::builder::{Builder, BuilderError};
use inkwell::llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::{
    LLVMDIBuilderCreateDebugLocation, LLVMGetSubprogram, LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc,
};
use inkwell::llvm_sys::prelude::{LLVMBuilderRef, LLVMValueRef};
use inkwell::types::{AsTypeRef, BasicType, FunctionType};
use inkwell::values::{AsValueRef, BasicMetadataValueEnum, BasicValue, BasicValueEnum, IntValue, PointerValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp, FloatPredicate, IntPredicate};

use crate::types::holds_integers;
use crate::{Block, BlockExt, Function, FunctionExt, InlineAssembly, Module, Op, Type, Value};

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Emitter<'m, 'c> {
    pub module: &'m Module<'c>,
    pub builder: Builder<'c>,
    /// The instruction that new ones go before, or null at the end of a block.
    next: Cell<LLVMValueRef>,
}

fn built<'c>(result: Result<impl Into<Value<'c>>, BuilderError>) -> Value<'c> {
    result.expect("a well-formed instruction").into()
}

fn int(value: Value) -> IntValue {
    value.basic().into_int_value()
}

fn pointer(value: Value) -> PointerValue {
    value.basic().into_pointer_value()
}

fn live(block: Block) -> Block {
    assert!(block.get_parent().is_some(), "an erased block is used");
    block
}

impl<'m, 'c> Emitter<'m, 'c> {
    /// An emitter that has no position yet.
    pub fn new(module: &'m Module<'c>) -> Self {
        Self { module, builder: module.context.create_builder(), next: Cell::new(std::ptr::null_mut()) }
    }

    /// Emits before an instruction, at its source location.
    pub fn before(module: &'m Module<'c>, instruction: Value<'c>) -> Self {
        let emitter = Self::new(module);
        emitter.continue_before(instruction);
        emitter
    }

    pub fn at_end(module: &'m Module<'c>, block: Block<'c>) -> Self {
        let emitter = Self::new(module);
        emitter.continue_in(block);
        emitter.ensure_location();
        emitter
    }

    /// Cuts a block in two before an instruction, and emits at the open end of the first half.
    pub fn open_before(module: &'m Module<'c>, instruction: Value<'c>) -> Self {
        let block = instruction.block().expect("an instruction");
        instruction.split_block();
        block.terminator().expect("the branch that splitting adds").erase();
        let emit = Self::at_end(module, block);
        emit.locate_at(instruction);
        emit
    }

    /// Emits at the top of a function, where allocas belong.
    pub fn at_entry(module: &'m Module<'c>, function: Function<'c>) -> Self {
        Self::before(module, function.first_instruction().expect("a function with a body"))
    }

    /// The builder, once its position is known to be still in the module.
    fn positioned(&self) -> &Builder<'c> {
        let block = self.builder.get_insert_block().filter(|block| block.get_parent().is_some());
        // SAFETY: `next` is null or came from a `Value<'c>`.
        let next = unsafe { Value::optional(self.next.get()) };
        let is_valid = block.is_some() && next.is_none_or(|next| next.block() == block);
        assert!(is_valid, "the emitter has no position, or that has been erased or moved");
        &self.builder
    }

    /// For what inkwell builds only from scalar integers, or not at all.
    fn raw(&self) -> LLVMBuilderRef {
        self.positioned().as_mut_ptr()
    }

    /// Gives what follows the source location of an instruction of the same function.
    pub fn locate_at(&self, instruction: Value<'c>) {
        assert!(instruction.block().is_some());
        // SAFETY: the value is an instruction; a null location clears the builder's.
        unsafe {
            LLVMSetCurrentDebugLocation2(self.positioned().as_mut_ptr(), LLVMInstructionGetDebugLoc(instruction.raw()))
        };
        self.ensure_location();
    }

    /// The verifier wants a location on every call in a function that has debug info; line 0 means "no line".
    fn ensure_location(&self) {
        let builder = self.positioned().as_mut_ptr();
        // SAFETY: the builder and function are alive, and the scope is checked before it is used.
        unsafe {
            let scope = LLVMGetSubprogram(self.function().as_value_ref());
            if !scope.is_null() && LLVMGetCurrentDebugLocation2(builder).is_null() {
                let context = self.module.context.raw();
                let location = LLVMDIBuilderCreateDebugLocation(context, 0, 0, scope, std::ptr::null_mut());
                LLVMSetCurrentDebugLocation2(builder, location);
            }
        }
    }

    pub fn block(&self) -> Block<'c> {
        self.builder.get_insert_block().expect("a positioned builder")
    }

    pub fn function(&self) -> Function<'c> {
        self.block().get_parent().expect("a block in a function")
    }

    /// A new empty block after the current one.
    pub fn new_block(&self) -> Block<'c> {
        self.module.context.insert_basic_block_after(self.block(), "")
    }

    pub fn continue_in(&self, block: Block<'c>) {
        self.builder.position_at_end(block);
        self.next.set(std::ptr::null_mut());
    }

    /// Moves before an instruction, and to its source location.
    #[allow(clippy::disallowed_methods, reason = "`positioned` checks the instruction before each use")]
    pub fn continue_before(&self, instruction: Value<'c>) {
        self.builder.position_before(&instruction.as_instruction().expect("an instruction"));
        self.next.set(instruction.raw());
        self.locate_at(instruction);
    }

    pub fn alloca(&self, ty: impl BasicType<'c>, align: u64) -> Value<'c> {
        built(self.positioned().build_alloca(ty, "")).aligned(align)
    }

    pub fn load(&self, ty: impl BasicType<'c>, address: Value<'c>) -> Value<'c> {
        built(self.positioned().build_load(ty, pointer(address), ""))
    }

    pub fn load_pointer(&self, address: Value<'c>) -> Value<'c> {
        self.load(self.module.pointer_type(), address)
    }

    pub fn store(&self, value: Value<'c>, address: Value<'c>) -> Value<'c> {
        built(self.positioned().build_store(pointer(address), value.basic()))
    }

    pub fn copy_bytes(&self, to: Value<'c>, from: Value<'c>, size: u64, align: u64) {
        let (size, align) = (int(self.module.i64(size)), align as u32);
        built(self.positioned().build_memcpy(pointer(to), align, pointer(from), align, size));
    }

    pub fn zero_bytes(&self, at: Value<'c>, size: u64, align: u64) {
        let zero = self.module.context.i8_type().const_zero();
        built(self.positioned().build_memset(pointer(at), align as u32, zero, int(self.module.i64(size))));
    }

    /// `memmove`, with no alignment.
    pub fn move_bytes(&self, to: Value<'c>, from: Value<'c>, size: Value<'c>) {
        built(self.positioned().build_memmove(pointer(to), 1, pointer(from), 1, int(size)));
    }

    /// `memset`, with no alignment.
    pub fn fill_bytes(&self, at: Value<'c>, byte: Value<'c>, size: Value<'c>) {
        built(self.positioned().build_memset(pointer(at), 1, int(byte), int(size)));
    }

    /// An atomic update that orders nothing else. Gives the old value.
    pub fn atomic(&self, op: AtomicRMWBinOp, address: Value<'c>, value: Value<'c>) -> Value<'c> {
        assert!(address.is_pointer() && value.ty().is_some_and(|ty| ty.is_sized()));
        let order = LLVMAtomicOrderingMonotonic;
        // SAFETY: the operands are a pointer and a value that has a size.
        unsafe { Value::new(LLVMBuildAtomicRMW(self.raw(), op.into(), address.raw(), value.raw(), order, 0)) }
    }

    /// Orders nothing else. Gives the old value.
    pub fn compare_and_swap(&self, address: Value<'c>, expected: Value<'c>, value: Value<'c>) -> Value<'c> {
        let order = AtomicOrdering::Monotonic;
        let both = self.positioned().build_cmpxchg(pointer(address), expected.basic(), value.basic(), order, order);
        self.extract(built(both), 0)
    }

    /// Calls a function of the runtime or an intrinsic, declaring it if the module does not have it.
    pub fn call_named(&self, name: &str, result: Option<Type<'c>>, arguments: &[Value<'c>]) -> Value<'c> {
        let types: Vec<_> = arguments.iter().map(|argument| argument.basic().get_type().into()).collect();
        let void = self.module.context.void_type();
        let ty = result.map_or(void.fn_type(&types, false), |result| result.fn_type(&types, false));
        let function = self.module.function(name).unwrap_or_else(|| self.module.add_function(name, ty, None));
        assert!(function.get_type() == ty, "{name} has an unexpected type");
        self.call(function, arguments)
    }

    /// The address `bytes` after `base`.
    pub fn offset(&self, base: Value<'c>, bytes: u64) -> Value<'c> {
        if bytes == 0 { base } else { self.index(self.module.context.i8_type(), base, self.module.i64(bytes)) }
    }

    /// The address of element `index` of an array of `ty`.
    pub fn index(&self, ty: impl BasicType<'c>, base: Value<'c>, index: Value<'c>) -> Value<'c> {
        // SAFETY: inkwell cannot check that the indices fit the type; a single integer index fits every sized type.
        built(unsafe { self.positioned().build_in_bounds_gep(ty, pointer(base), &[int(index)], "") })
    }

    /// The pointer in the generic address space.
    pub fn generic(&self, address: Value<'c>) -> Value<'c> {
        built(self.positioned().build_pointer_cast(pointer(address), self.module.pointer_type(), ""))
    }

    pub fn binary(&self, op: Op, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        built(self.positioned().build_binop(op, left.basic(), right.basic(), ""))
    }

    /// An addition that is known not to overflow.
    pub fn add_exactly(&self, left: Value<'c>, right: Value<'c>, signed: bool) -> Value<'c> {
        let add = if signed { Builder::build_int_nsw_add } else { Builder::build_int_nuw_add };
        built(add(self.positioned(), int(left), int(right), ""))
    }

    pub fn cast(&self, op: Op, value: Value<'c>, ty: impl BasicType<'c>) -> Value<'c> {
        built(self.positioned().build_cast(op, value.basic(), ty, ""))
    }

    /// Truncates or zero-extends an integer.
    pub fn resize(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        self.int_cast(value, ty, false)
    }

    /// Truncates or extends an integer, or a vector of them.
    pub fn int_cast(&self, value: Value<'c>, ty: Type<'c>, signed: bool) -> Value<'c> {
        assert!(value.ty().is_some_and(holds_integers) && holds_integers(ty));
        // SAFETY: both types are checked.
        unsafe { Value::new(LLVMBuildIntCast2(self.raw(), value.raw(), ty.as_type_ref(), signed.into(), UNNAMED)) }
    }

    pub fn sign_extend(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        built(self.positioned().build_int_s_extend_or_bit_cast(int(value), ty.into_int_type(), ""))
    }

    /// Compares two integers, two pointers or two vectors of integers.
    pub fn compare(&self, predicate: IntPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        assert!(left.ty() == right.ty() && (left.is_pointer() || left.ty().is_some_and(holds_integers)));
        // SAFETY: the types are checked.
        unsafe { Value::new(LLVMBuildICmp(self.raw(), predicate.into(), left.raw(), right.raw(), UNNAMED)) }
    }

    pub fn compare_floats(&self, predicate: FloatPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let [left, right] = [left, right].map(|number| number.basic().into_float_value());
        built(self.positioned().build_float_compare(predicate, left, right, ""))
    }

    pub fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        let (builder, yes, no) = (self.positioned(), yes.basic(), no.basic());
        match condition.basic() {
            BasicValueEnum::VectorValue(lanes) => built(builder.build_select(lanes, yes, no, "")),
            _ => built(builder.build_select(int(condition), yes, no, "")),
        }
    }

    pub fn unsigned_min(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.select(self.compare(IntPredicate::ULT, left, right), left, right)
    }

    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        // SAFETY: any first-class value can be frozen.
        unsafe { Value::new(LLVMBuildFreeze(self.raw(), value.basic().as_value_ref(), UNNAMED)) }
    }

    /// A field of a structure.
    pub fn extract(&self, structure: Value<'c>, index: u32) -> Value<'c> {
        built(self.positioned().build_extract_value(structure.basic().into_struct_value(), index, ""))
    }

    /// The structure with one field changed.
    pub fn insert(&self, structure: Value<'c>, index: u32, value: Value<'c>) -> Value<'c> {
        built(self.positioned().build_insert_value(structure.basic().into_struct_value(), value.basic(), index, ""))
    }

    pub fn phi(&self, ty: Type<'c>, incoming: &[(Value<'c>, Block<'c>)]) -> Value<'c> {
        let phi = self.positioned().build_phi(ty, "").expect("a well-formed phi");
        for &(value, block) in incoming {
            phi.add_incoming(&[(&value.basic(), live(block))]);
        }
        phi.into()
    }

    pub fn call(&self, function: Function<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        self.call_pointer(function.get_type(), function.into(), arguments)
    }

    pub fn call_pointer(&self, ty: FunctionType<'c>, callee: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let arguments: Vec<BasicMetadataValueEnum> = arguments.iter().map(|value| value.basic().into()).collect();
        built(self.positioned().build_indirect_call(ty, pointer(callee), &arguments, ""))
    }

    /// Runs assembly that has side effects.
    pub fn call_assembly(&self, ty: FunctionType<'c>, assembly: InlineAssembly, arguments: &[Value<'c>]) -> Value<'c> {
        let InlineAssembly { code, constraints } = assembly;
        let callee = self.module.context.create_inline_asm(ty, code, constraints, true, false, None, false);
        self.call_pointer(ty, callee.into(), arguments)
    }

    pub fn branch(&self, target: Block<'c>) -> Value<'c> {
        built(self.positioned().build_unconditional_branch(live(target)))
    }

    pub fn branch_if(&self, condition: Value<'c>, yes: Block<'c>, no: Block<'c>) -> Value<'c> {
        built(self.positioned().build_conditional_branch(int(condition), live(yes), live(no)))
    }

    pub fn unreachable(&self) {
        built(self.positioned().build_unreachable());
    }

    pub fn ret(&self, value: Option<Value<'c>>) {
        let value = value.map(Value::basic);
        built(self.positioned().build_return(value.as_ref().map(|value| value as &dyn BasicValue)));
    }

    /// A copy of an instruction, from any function, with the same operands and the current source location.
    pub fn replay(&self, instruction: Value<'c>) -> Value<'c> {
        let builder = self.positioned();
        let copy = instruction.as_instruction().expect("an instruction").explicit_clone();
        // SAFETY: the clone is an instruction; a null location clears its own.
        unsafe { LLVMInstructionSetDebugLoc(copy.as_value_ref(), LLVMGetCurrentDebugLocation2(builder.as_mut_ptr())) };
        builder.insert_instruction(&copy, None);
        copy.into()
    }

    /// Runs `body` for each 64-bit index from 0 to `count`, which is at least 1. The current block must be open.
    /// Gives the branch that closes the loop.
    pub fn repeat(&self, count: u64, body: impl FnOnce(Value<'c>)) -> Value<'c> {
        let (before, header) = (self.block(), self.new_block());
        assert!(count > 0 && before.terminator().is_none());
        self.branch(header);
        self.continue_in(header);
        let index = self.positioned().build_phi(self.module.context.i64_type(), "").expect("a well-formed phi");
        body(index.into());
        let next = self.binary(Op::Add, index.into(), self.module.i64(1));
        index.add_incoming(&[(&self.module.i64(0).basic(), before), (&next.basic(), self.block())]);
        let after = self.new_block();
        let latch = self.branch_if(self.compare(IntPredicate::EQ, next, self.module.i64(count)), after, header);
        self.continue_in(after);
        latch
    }
}
