//! inkwell's builder, taking and giving [`Value`]s.
//!
//! The builder fails only when it is misused. That is a fault of the plugin, so it panics and becomes an internal error.

use inkwell::builder::{Builder, BuilderError};
use inkwell::llvm_sys::core::{LLVMGetCurrentDebugLocation2, LLVMInstructionClone, LLVMSetCurrentDebugLocation2};
use inkwell::llvm_sys::debuginfo::{
    LLVMDIBuilderCreateDebugLocation, LLVMGetSubprogram, LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc,
};
use inkwell::types::BasicType;
use inkwell::values::{AsValueRef, BasicMetadataValueEnum, BasicValue, IntValue, PointerValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp, IntPredicate};

use super::{Block, BlockExt, Function, Module, Op, Type, Value};

pub struct Emitter<'m, 'c> {
    pub module: &'m Module<'c>,
    pub builder: Builder<'c>,
}

fn built<'c>(result: Result<impl AsValueRef, BuilderError>) -> Value<'c> {
    result.expect("a well-formed instruction").into()
}

fn int(value: Value) -> IntValue {
    value.basic().into_int_value()
}

fn pointer(value: Value) -> PointerValue {
    value.basic().into_pointer_value()
}

impl<'m, 'c> Emitter<'m, 'c> {
    /// Emits before an instruction, at its source location.
    pub fn before(module: &'m Module<'c>, instruction: Value<'c>) -> Self {
        let emitter = Self { module, builder: module.context.create_builder() };
        emitter.builder.position_before(&instruction.as_instruction().expect("an instruction"));
        emitter.locate_at(instruction);
        emitter
    }

    pub fn at_end(module: &'m Module<'c>, block: Block<'c>) -> Self {
        let emitter = Self { module, builder: module.context.create_builder() };
        emitter.builder.position_at_end(block);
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
        let first = function.get_first_basic_block().and_then(|entry| entry.get_first_instruction());
        Self::before(module, first.expect("a function with a body").into())
    }

    /// Gives what follows the source location of an instruction of the same function.
    pub fn locate_at(&self, instruction: Value<'c>) {
        assert!(instruction.block().is_some());
        // SAFETY: the value is an instruction; a null location clears the builder's.
        unsafe {
            LLVMSetCurrentDebugLocation2(self.builder.as_mut_ptr(), LLVMInstructionGetDebugLoc(instruction.raw()))
        };
        self.ensure_location();
    }

    /// The verifier wants a location on every call in a function that has debug info; line 0 means "no line".
    fn ensure_location(&self) {
        let builder = self.builder.as_mut_ptr();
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
    }

    pub fn alloca(&self, ty: impl BasicType<'c>, align: u64) -> Value<'c> {
        built(self.builder.build_alloca(ty, "")).aligned(align)
    }

    pub fn load(&self, ty: impl BasicType<'c>, address: Value<'c>) -> Value<'c> {
        built(self.builder.build_load(ty, pointer(address), ""))
    }

    pub fn load_pointer(&self, address: Value<'c>) -> Value<'c> {
        self.load(self.module.pointer_type(), address)
    }

    pub fn store(&self, value: Value<'c>, address: Value<'c>) -> Value<'c> {
        built(self.builder.build_store(pointer(address), value.basic()))
    }

    pub fn copy_bytes(&self, to: Value<'c>, from: Value<'c>, size: u64, align: u64) {
        let (size, align) = (int(self.module.i64(size)), align as u32);
        built(self.builder.build_memcpy(pointer(to), align, pointer(from), align, size));
    }

    pub fn zero_bytes(&self, at: Value<'c>, size: u64, align: u64) {
        let zero = self.module.context.i8_type().const_zero();
        built(self.builder.build_memset(pointer(at), align as u32, zero, int(self.module.i64(size))));
    }

    /// An atomic update that orders nothing else. Gives the old value.
    pub fn atomic(&self, op: AtomicRMWBinOp, address: Value<'c>, value: Value<'c>) -> Value<'c> {
        built(self.builder.build_atomicrmw(op, pointer(address), int(value), AtomicOrdering::Monotonic))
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
        built(unsafe { self.builder.build_in_bounds_gep(ty, pointer(base), &[int(index)], "") })
    }

    /// The pointer in the generic address space.
    pub fn generic(&self, address: Value<'c>) -> Value<'c> {
        built(self.builder.build_pointer_cast(pointer(address), self.module.pointer_type(), ""))
    }

    pub fn binary(&self, op: Op, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        built(self.builder.build_binop(op, left.basic(), right.basic(), ""))
    }

    /// An addition that is known not to overflow.
    pub fn add_exactly(&self, left: Value<'c>, right: Value<'c>, signed: bool) -> Value<'c> {
        let add = if signed { Builder::build_int_nsw_add } else { Builder::build_int_nuw_add };
        built(add(&self.builder, int(left), int(right), ""))
    }

    pub fn cast(&self, op: Op, value: Value<'c>, ty: impl BasicType<'c>) -> Value<'c> {
        built(self.builder.build_cast(op, value.basic(), ty, ""))
    }

    /// Truncates or zero-extends an integer.
    pub fn resize(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        built(self.builder.build_int_cast_sign_flag(int(value), ty.into_int_type(), false, ""))
    }

    pub fn sign_extend(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        built(self.builder.build_int_s_extend_or_bit_cast(int(value), ty.into_int_type(), ""))
    }

    /// Compares two integers or two pointers.
    pub fn compare(&self, predicate: IntPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        if left.is_pointer() {
            built(self.builder.build_int_compare(predicate, pointer(left), pointer(right), ""))
        } else {
            built(self.builder.build_int_compare(predicate, int(left), int(right), ""))
        }
    }

    pub fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        built(self.builder.build_select(int(condition), yes.basic(), no.basic(), ""))
    }

    pub fn phi(&self, ty: Type<'c>, incoming: &[(Value<'c>, Block<'c>)]) -> Value<'c> {
        let phi = self.builder.build_phi(ty, "").expect("a well-formed phi");
        for &(value, block) in incoming {
            phi.add_incoming(&[(&value.basic(), block)]);
        }
        phi.into()
    }

    pub fn call(&self, function: Function<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let arguments: Vec<BasicMetadataValueEnum> = arguments.iter().map(|value| value.basic().into()).collect();
        built(self.builder.build_call(function, &arguments, ""))
    }

    pub fn branch(&self, target: Block<'c>) -> Value<'c> {
        built(self.builder.build_unconditional_branch(target))
    }

    pub fn branch_if(&self, condition: Value<'c>, yes: Block<'c>, no: Block<'c>) -> Value<'c> {
        built(self.builder.build_conditional_branch(int(condition), yes, no))
    }

    pub fn ret(&self, value: Option<Value<'c>>) {
        let value = value.map(Value::basic);
        built(self.builder.build_return(value.as_ref().map(|value| value as &dyn BasicValue)));
    }

    /// A copy of an instruction, from any function, with the same operands and the current source location.
    pub fn replay(&self, instruction: Value<'c>) -> Value<'c> {
        assert!(instruction.block().is_some());
        // SAFETY: the value is an instruction, and so is its clone; a null location clears the clone's.
        let copy = unsafe {
            let copy = LLVMInstructionClone(instruction.raw());
            LLVMInstructionSetDebugLoc(copy, LLVMGetCurrentDebugLocation2(self.builder.as_mut_ptr()));
            Value::new(copy)
        };
        self.builder.insert_instruction(&copy.as_instruction().expect("a cloned instruction"), None);
        copy
    }

    /// Runs `body` for each 64-bit index from 0 to `count`, which is at least 1. The current block must be open.
    pub fn repeat(&self, count: u64, body: impl FnOnce(Value<'c>)) {
        let (before, header) = (self.block(), self.new_block());
        assert!(count > 0 && before.terminator().is_none());
        self.branch(header);
        self.continue_in(header);
        let index = self.builder.build_phi(self.module.context.i64_type(), "").expect("a well-formed phi");
        body(index.into());
        let next = self.binary(Op::Add, index.into(), self.module.i64(1));
        index.add_incoming(&[(&self.module.i64(0).basic(), before), (&next.basic(), self.block())]);
        let after = self.new_block();
        self.branch_if(self.compare(IntPredicate::EQ, next, self.module.i64(count)), after, header);
        self.continue_in(after);
    }
}
