//! Values and types.

use super::{Opcode, TypeKind, take_message, text};
use llvm_sys::{LLVMAtomicOrdering, LLVMLinkage, LLVMUnnamedAddr, LLVMVisibility, core::*, prelude::*};
use std::{fmt, iter::successors, ptr::null_mut};

#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

impl Type {
    pub fn kind(self) -> TypeKind {
        ffi!(LLVMGetTypeKind(self.0))
    }

    pub fn address_space(self) -> u32 {
        ffi!(LLVMGetPointerAddressSpace(self.0))
    }

    /// The width of an integer or floating-point type.
    pub fn scalar_bits(self) -> Option<u32> {
        match self.kind() {
            TypeKind::LLVMIntegerTypeKind => Some(ffi!(LLVMGetIntTypeWidth(self.0))),
            TypeKind::LLVMHalfTypeKind | TypeKind::LLVMBFloatTypeKind => Some(16),
            TypeKind::LLVMFloatTypeKind => Some(32),
            TypeKind::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// Field `index` of a structure, or the element of an array or vector.
    pub fn element(self, index: u32) -> Type {
        Type(match self.kind() {
            TypeKind::LLVMStructTypeKind => ffi!(LLVMStructGetTypeAtIndex(self.0, index)),
            _ => ffi!(LLVMGetElementType(self.0)),
        })
    }

    /// The type of a function that returns `self`.
    pub fn function(self, parameters: &[Type]) -> Type {
        Type(ffi!(LLVMFunctionType(self.0, parameters.as_ptr().cast_mut().cast(), parameters.len() as u32, 0)))
    }

    /// A structure of `count` fields of this type.
    pub fn tuple(self, count: usize) -> Type {
        let mut fields = vec![self.0; count];
        Type(ffi!(LLVMStructTypeInContext(LLVMGetTypeContext(self.0), fields.as_mut_ptr(), count as u32, 0)))
    }

    /// Inline assembly with side effects, of this function type.
    pub fn assembly(self, code: &str, constraints: &str) -> Value {
        let dialect = llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        let (text, list) = (code.as_ptr().cast(), constraints.as_ptr().cast());
        Value(ffi!(LLVMGetInlineAsm(self.0, text, code.len(), list, constraints.len(), 1, 0, dialect, 0)))
    }

    /// The number of fixed parameters of a variadic function type.
    pub fn parameters_if_variadic(self) -> Option<usize> {
        ffi!((LLVMIsFunctionVarArg(self.0) != 0).then(|| LLVMCountParamTypes(self.0) as usize))
    }

    /// An integer or pointer with these bits.
    pub fn constant(self, bits: u64) -> Value {
        if self.kind() != TypeKind::LLVMPointerTypeKind {
            return Value(ffi!(LLVMConstInt(self.0, bits, 0)));
        }
        let word = Type(ffi!(LLVMInt64TypeInContext(LLVMGetTypeContext(self.0))));
        Value(ffi!(LLVMConstIntToPtr(word.constant(bits).0, self.0)))
    }

    pub fn zero(self) -> Value {
        Value(ffi!(LLVMConstNull(self.0)))
    }

    pub fn ones(self) -> Value {
        Value(ffi!(LLVMConstAllOnes(self.0)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

macro_rules! tests {
    ($($name:ident $test:ident,)*) => {
        $(pub fn $name(self) -> bool { !ffi!($test(self.0)).is_null() })*
    };
}

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Value> {
        (!raw.is_null()).then_some(Value(raw))
    }

    tests! {
        is_function LLVMIsAFunction,
        is_variable LLVMIsAGlobalVariable,
        is_instruction LLVMIsAInstruction,
        is_inline_asm LLVMIsAInlineAsm,
        is_undefined LLVMIsAUndefValue,
    }

    pub fn ty(self) -> Type {
        Type(ffi!(LLVMTypeOf(self.0)))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        text(ffi!(LLVMGetValueName2(self.0, &mut length)), length)
    }

    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// The opcode of an instruction or constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        if self.is_instruction() {
            Some(ffi!(LLVMGetInstructionOpcode(self.0)))
        } else {
            Value::new(ffi!(LLVMIsAConstantExpr(self.0))).map(|_| ffi!(LLVMGetConstOpcode(self.0)))
        }
    }

    pub fn as_int(self) -> Option<i64> {
        let is_int = !ffi!(LLVMIsAConstantInt(self.0)).is_null() && self.ty().scalar_bits()? <= 64;
        is_int.then(|| ffi!(LLVMConstIntGetSExtValue(self.0)))
    }

    pub fn is_zero(self) -> bool {
        ffi!(LLVMIsNull(self.0)) != 0
    }

    pub fn operand(self, index: u32) -> Value {
        Value(ffi!(LLVMGetOperand(self.0, index)))
    }

    pub fn operand_count(self) -> u32 {
        ffi!(LLVMGetNumOperands(self.0)) as u32
    }

    pub fn set_operand(self, index: u32, value: Value) {
        ffi!(LLVMSetOperand(self.0, index, value.0));
    }

    /// One entry for each use.
    pub fn users(self) -> Vec<Value> {
        let live = |usage: LLVMUseRef| (!usage.is_null()).then_some(usage);
        let uses = successors(live(ffi!(LLVMGetFirstUse(self.0))), |&usage| live(ffi!(LLVMGetNextUse(usage))));
        uses.map(|usage| Value(ffi!(LLVMGetUser(usage)))).collect()
    }

    pub fn replace_with(self, other: Value) {
        ffi!(LLVMReplaceAllUsesWith(self.0, other.0));
    }

    pub fn alignment(self) -> u64 {
        ffi!(LLVMGetAlignment(self.0)).into()
    }

    pub fn set_alignment(self, bytes: u64) {
        ffi!(LLVMSetAlignment(self.0, bytes as u32));
    }
}

/// Metadata.
impl Value {
    pub fn node_operands(self) -> Vec<Option<Value>> {
        let mut operands = vec![null_mut(); ffi!(LLVMGetMDNodeNumOperands(self.0)) as usize];
        ffi!(LLVMGetMDNodeOperands(self.0, operands.as_mut_ptr()));
        operands.into_iter().map(Value::new).collect()
    }

    pub fn metadata_text(self) -> String {
        let mut length = 0;
        text(ffi!(LLVMGetMDString(self.0, &mut length)), length as usize)
    }

    pub fn has_metadata(self, kind: u32) -> bool {
        !ffi!(LLVMGetMetadata(self.0, kind)).is_null()
    }

    pub fn set_metadata(self, kind: u32, node: Value) {
        ffi!(LLVMSetMetadata(self.0, kind, node.0));
    }

    /// Removes all of an instruction's metadata but its source location.
    pub fn clear_metadata(self) {
        let mut count = 0;
        let entries = ffi!(LLVMInstructionGetAllMetadataOtherThanDebugLoc(self.0, &mut count));
        for index in 0..count as u32 {
            // The list has the location, kind 0, in spite of the function's name.
            let kind = ffi!(LLVMValueMetadataEntriesGetKind(entries, index));
            if kind != 0 {
                ffi!(LLVMSetMetadata(self.0, kind, null_mut()));
            }
        }
        ffi!(LLVMDisposeValueMetadataEntries(entries));
    }

    pub fn source_line(self) -> Option<(String, u32)> {
        let (line, mut length) = (ffi!(LLVMGetDebugLocLine(self.0)), 0);
        (line != 0).then(|| (text(ffi!(LLVMGetDebugLocFilename(self.0, &mut length)), length as usize), line))
    }
}

/// Functions and global variables.
impl Value {
    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.0)) != 0
    }

    /// Whether the symbol may stay undefined, with a null address.
    pub fn is_optional(self) -> bool {
        ffi!(LLVMGetLinkage(self.0)) == LLVMLinkage::LLVMExternalWeakLinkage
    }

    /// Makes a definition an ordinary external or internal symbol.
    pub fn set_exported(self, exported: bool) {
        let linkage = if exported { LLVMLinkage::LLVMExternalLinkage } else { LLVMLinkage::LLVMInternalLinkage };
        ffi!({
            LLVMSetVisibility(self.0, LLVMVisibility::LLVMDefaultVisibility);
            LLVMSetLinkage(self.0, linkage);
            LLVMSetUnnamedAddress(self.0, LLVMUnnamedAddr::LLVMNoUnnamedAddr);
            LLVMSetSection(self.0, c"".as_ptr());
            llvm_sys::comdat::LLVMSetComdat(self.0, null_mut());
        });
    }

    pub fn value_type(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn initializer(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetInitializer(self.0)))
    }

    pub fn delete_variable(self) {
        ffi!(LLVMDeleteGlobal(self.0));
    }

    pub fn parameters(self) -> Vec<Value> {
        (0..ffi!(LLVMCountParams(self.0))).map(|index| Value(ffi!(LLVMGetParam(self.0, index)))).collect()
    }

    pub fn instructions(self) -> Vec<Value> {
        let mut all = Vec::new();
        let mut block = ffi!(LLVMGetFirstBasicBlock(self.0));
        while !block.is_null() {
            all.extend(successors(Value::new(ffi!(LLVMGetFirstInstruction(block))), |at| at.next()));
            block = ffi!(LLVMGetNextBasicBlock(block));
        }
        all
    }

    pub fn first_instruction(self) -> Value {
        Value(ffi!(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(self.0))))
    }

    pub fn has_kernel_convention(self) -> bool {
        ffi!(LLVMGetFunctionCallConv(self.0)) == llvm_sys::LLVMCallConv::LLVMPTXKernelCallConv as u32
    }
}

/// Attributes of functions and calls. Slot 0 is the result, slot `n` is parameter `n - 1`.
impl Value {
    pub const FUNCTION_SLOT: u32 = u32::MAX;

    fn attribute_kind(name: &str) -> u32 {
        ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
    }

    fn attribute(self, slot: u32, name: &str) -> Option<LLVMAttributeRef> {
        let get = if self.is_function() { LLVMGetEnumAttributeAtIndex } else { LLVMGetCallSiteEnumAttribute };
        Some(ffi!(get(self.0, slot, Value::attribute_kind(name)))).filter(|attribute| !attribute.is_null())
    }

    pub fn has_attribute(self, slot: u32, name: &str) -> bool {
        self.attribute(slot, name).is_some()
    }

    /// The type of a parameter that is passed by value through a pointer.
    pub fn by_value_type(self, parameter: u32) -> Option<Type> {
        self.attribute(parameter + 1, "byval").map(|attribute| Type(ffi!(LLVMGetTypeAttributeValue(attribute))))
    }

    pub fn parameter_alignment(self, parameter: u32) -> Option<u64> {
        self.attribute(parameter + 1, "align").map(|attribute| ffi!(LLVMGetEnumAttributeValue(attribute)))
    }

    pub fn remove_attribute(self, slot: u32, name: &str) {
        let remove = if self.is_function() { LLVMRemoveEnumAttributeAtIndex } else { LLVMRemoveCallSiteEnumAttribute };
        ffi!(remove(self.0, slot, Value::attribute_kind(name)));
    }

    /// Removes the attributes in `slot` whose values are strings, such as `target-cpu`, and if asked the others too.
    pub fn clear_attributes(self, slot: u32, all: bool) {
        let function = self.is_function();
        let count = if function { LLVMGetAttributeCountAtIndex } else { LLVMGetCallSiteAttributeCount };
        let list = if function { LLVMGetAttributesAtIndex } else { LLVMGetCallSiteAttributes };
        let remove = if function { LLVMRemoveEnumAttributeAtIndex } else { LLVMRemoveCallSiteEnumAttribute };
        let remove_string = if function { LLVMRemoveStringAttributeAtIndex } else { LLVMRemoveCallSiteStringAttribute };
        let mut attributes = vec![null_mut(); ffi!(count(self.0, slot)) as usize];
        ffi!(list(self.0, slot, attributes.as_mut_ptr()));
        for attribute in attributes {
            if ffi!(LLVMIsStringAttribute(attribute)) != 0 {
                let mut length = 0;
                let name = ffi!(LLVMGetStringAttributeKind(attribute, &mut length));
                ffi!(remove_string(self.0, slot, name, length));
            } else if all {
                ffi!(remove(self.0, slot, LLVMGetEnumAttributeKind(attribute)));
            }
        }
    }

    pub fn use_c_convention(self) {
        let set = if self.is_function() { LLVMSetFunctionCallConv } else { LLVMSetInstructionCallConv };
        ffi!(set(self.0, 0));
    }
}

/// Instructions.
impl Value {
    pub fn next(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetNextInstruction(self.0)))
    }

    pub fn function(self) -> Value {
        Value(ffi!(LLVMGetBasicBlockParent(LLVMGetInstructionParent(self.0))))
    }

    pub fn is_in_entry_block(self) -> bool {
        ffi!(LLVMGetInstructionParent(self.0) == LLVMGetEntryBasicBlock(self.function().0))
    }

    pub fn erase(self) {
        ffi!(LLVMInstructionEraseFromParent(self.0));
    }

    /// What a call calls. `None` for any other value.
    pub fn callee(self) -> Option<Value> {
        Value::new(ffi!(LLVMIsACallInst(self.0))).map(|_| Value(ffi!(LLVMGetCalledValue(self.0))))
    }

    pub fn set_callee(self, callee: Value) {
        self.set_operand(self.operand_count() - 1, callee);
    }

    pub fn called_type(self) -> Type {
        Type(ffi!(LLVMGetCalledFunctionType(self.0)))
    }

    pub fn arguments(self) -> Vec<Value> {
        (0..ffi!(LLVMGetNumArgOperands(self.0))).map(|index| self.operand(index)).collect()
    }

    pub fn clear_tail_call(self) {
        ffi!(LLVMSetTailCall(self.0, 0));
    }

    /// The text and constraints of inline assembly.
    pub fn assembly(self) -> (String, String) {
        let mut length = 0;
        let code = text(ffi!(LLVMGetInlineAsmAsmString(self.0, &mut length)), length);
        (code, text(ffi!(LLVMGetInlineAsmConstraintString(self.0, &mut length)), length))
    }

    pub fn allocated_type(self) -> Type {
        Type(ffi!(LLVMGetAllocatedType(self.0)))
    }

    /// The type that a `getelementptr` steps over first.
    pub fn indexed_type(self) -> Type {
        Type(ffi!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// Whether a load or store is volatile or atomic.
    pub fn is_ordered(self) -> bool {
        ffi!(LLVMGetVolatile(self.0) != 0 || LLVMGetOrdering(self.0) != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic)
    }

    pub fn set_volatile(self) {
        ffi!(LLVMSetVolatile(self.0, 1));
    }

    pub fn clear_fast_math(self) {
        if ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0 {
            ffi!(LLVMSetFastMathFlags(self.0, 0));
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(take_message(ffi!(LLVMPrintValueToString(self.0))).trim())
    }
}
