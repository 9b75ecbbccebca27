//! Linking, loops, SSA repair and the facts about calls that rewriting optimised code needs.

use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::llvm_sys::bit_reader::LLVMParseBitcodeInContext2;
use inkwell::llvm_sys::comdat::LLVMSetComdat;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMModuleRef, LLVMValueRef};
use inkwell::module::{Linkage, Module as OwnedModule};
use inkwell::values::AsValueRef;

use super::{Block, Function, Module, Op, Value};

/// Mirrors `Mark` in the plugin's bridge/reoptimize.h.
const REOPTIMIZE: &str = "warpfold-reoptimize";

type LoopVisitor = unsafe extern "C" fn(*mut c_void, usize, LLVMBasicBlockRef);

unsafe extern "C" {
    fn warpfoldLinkInto(into: LLVMModuleRef, library: LLVMModuleRef) -> bool;
    fn warpfoldVisitLoops(function: LLVMValueRef, state: *mut c_void, visit: LoopVisitor);
    fn warpfoldDemoteUses(instruction: LLVMValueRef) -> LLVMValueRef;
    fn warpfoldDemotePhi(phi: LLVMValueRef) -> LLVMValueRef;
    fn warpfoldPromote(function: LLVMValueRef, slots: *mut LLVMValueRef, count: usize);
    fn warpfoldCanInline(call: LLVMValueRef) -> bool;
    fn warpfoldInline(call: LLVMValueRef) -> bool;
    fn warpfoldMayWrite(instruction: LLVMValueRef) -> bool;
    fn warpfoldIsConvergent(call: LLVMValueRef) -> bool;
    fn warpfoldIsMustTail(call: LLVMValueRef) -> bool;
    fn warpfoldAccessesVtablePointer(instruction: LLVMValueRef) -> c_int;
    fn warpfoldMarkUsed(global: LLVMValueRef);
    fn warpfoldSetCallee(call: LLVMValueRef, callee: LLVMValueRef);
}

impl<'c> Module<'c> {
    /// Reads bitcode that the build made, as a separate module in this context.
    pub fn read_bitcode(&self, bitcode: &[u8]) -> OwnedModule<'c> {
        let mut module = std::ptr::null_mut();
        // SAFETY: the buffer copies the bytes and outlives the parse, which reads the whole module.
        unsafe {
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRangeCopy(bitcode.as_ptr().cast(), bitcode.len(), c"".as_ptr());
            let failed = LLVMParseBitcodeInContext2(self.context.raw(), buffer, &mut module) != 0;
            LLVMDisposeMemoryBuffer(buffer);
            assert!(!failed, "cannot read the embedded bitcode");
            OwnedModule::new(module)
        }
    }

    /// Links a module in. Each declaration that it defines is replaced, so handles to those die.
    pub fn link_module(&self, library: OwnedModule<'c>) {
        // SAFETY: both modules are alive and share a context; the bridge takes over the library.
        let linked = unsafe { warpfoldLinkInto(self.as_mut_ptr(), ManuallyDrop::new(library).as_mut_ptr()) };
        assert!(linked, "cannot link the embedded bitcode");
    }
}

/// The blocks of each loop, header first. A loop comes after the loops around it.
pub fn loops<'c>(function: Function<'c>) -> Vec<Vec<Block<'c>>> {
    unsafe extern "C" fn visit(state: *mut c_void, number: usize, block: LLVMBasicBlockRef) {
        // SAFETY: `state` is the vector below, and the bridge passes live blocks.
        let (loops, block) = unsafe { (&mut *state.cast::<Vec<Vec<Block>>>(), Block::new(block)) };
        loops.resize_with(number + 1, Vec::new);
        loops[number].extend(block);
    }
    assert!(function.get_first_basic_block().is_some());
    let mut loops = Vec::new();
    // SAFETY: the function has a body, and `visit` gets the vector that it expects.
    unsafe { warpfoldVisitLoops(function.as_value_ref(), (&raw mut loops).cast(), visit) };
    loops
}

/// Values that are kept on the stack while control flow is rearranged.
#[derive(Default)]
pub struct Demoted(Vec<LLVMValueRef>);

impl Demoted {
    /// Makes each user of an instruction load it from the stack.
    pub fn uses_of(&mut self, instruction: Value) {
        assert!(instruction.block().is_some() && instruction.is_used() && instruction.ty().is_some());
        // SAFETY: the value is a used instruction of a type that can be stored, so it gets a slot.
        self.0.push(unsafe { warpfoldDemoteUses(instruction.raw()) });
    }

    /// Replaces a phi, which is erased, with stores in the predecessors and a load.
    pub fn phi(&mut self, phi: Value) {
        assert!(phi.is(Op::Phi));
        // SAFETY: the value is a phi. An unused one is erased and gives null.
        let slot = unsafe { warpfoldDemotePhi(phi.raw()) };
        self.0.extend((!slot.is_null()).then_some(slot));
    }

    /// Brings the values, all of this function, back to SSA form.
    pub fn promote(mut self, function: Function) {
        // SAFETY: each slot is a live value, and the bridge checks that it can be promoted.
        unsafe { warpfoldPromote(function.as_value_ref(), self.0.as_mut_ptr(), self.0.len()) }
    }
}

impl<'c> Value<'c> {
    pub fn rename(self, name: &str) {
        // SAFETY: LLVM copies the bytes, and ignores a name for a value that cannot have one.
        unsafe { LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()) }
    }

    /// Makes a defined function local to the module, outside any group that the linker merges.
    pub fn make_internal(self) {
        self.as_function().expect("a function").set_linkage(Linkage::Internal);
        // SAFETY: the value is a function, and null means no comdat.
        unsafe { LLVMSetComdat(self.raw(), std::ptr::null_mut()) }
    }

    /// Lists a global variable in `llvm.compiler.used`, so that no pass takes itself to know all accesses to it.
    pub fn mark_used(self) {
        assert!(self.as_global_variable().is_some());
        // SAFETY: the value is a global variable.
        unsafe { warpfoldMarkUsed(self.raw()) }
    }

    /// An operand of a metadata node.
    pub fn metadata_operand(self, index: usize) -> Option<Self> {
        // SAFETY: the kind is checked, the buffer has room for every operand, and a null one is left out.
        unsafe {
            let node = self.of_kind(LLVMIsAMDNode)?;
            let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            operands.get(index).filter(|operand| !operand.is_null()).map(|&operand| Self::new(operand))
        }
    }

    /// Whether an instruction has a source location.
    pub fn has_location(self) -> bool {
        // SAFETY: the value is an instruction.
        self.block().is_some() && !unsafe { LLVMInstructionGetDebugLoc(self.raw()) }.is_null()
    }

    /// Whether a global variable is described in the debug info.
    pub fn has_debug_variable(self, module: &Module<'c>) -> bool {
        let (Some(global), debug) = (self.of_kind(LLVMIsAGlobalVariable), module.context.get_kind_id("dbg")) else {
            return false;
        };
        let mut count = 0;
        // SAFETY: the kind is checked, each index is below the count, and the copy is freed once.
        unsafe {
            let entries = LLVMGlobalCopyAllMetadata(global, &mut count);
            let found = (0..count as u32).any(|index| LLVMValueMetadataEntriesGetKind(entries, index) == debug);
            LLVMDisposeValueMetadataEntries(entries);
            found
        }
    }

    /// Whether an instruction has metadata of this kind, such as `annotation`.
    pub fn has_metadata(self, kind: &str) -> bool {
        let kind = |block: Block| block.get_context().get_kind_id(kind);
        self.as_instruction().zip(self.block()).is_some_and(|(at, block)| at.get_metadata(kind(block)).is_some())
    }

    pub fn is_inline_assembly(self) -> bool {
        self.of_kind(LLVMIsAInlineAsm).is_some()
    }

    pub fn can_inline(self) -> bool {
        // SAFETY: the value is a call.
        self.as_call().is_some() && unsafe { warpfoldCanInline(self.raw()) }
    }

    /// Replaces a call, which is erased, by the callee's code.
    pub fn inline(self) {
        // SAFETY: the value is a call of a function with a body.
        assert!(self.can_inline() && unsafe { warpfoldInline(self.raw()) });
    }

    pub fn may_write_memory(self) -> bool {
        // SAFETY: the value is an instruction.
        self.block().is_some() && unsafe { warpfoldMayWrite(self.raw()) }
    }

    pub fn is_convergent_call(self) -> bool {
        // SAFETY: the value is a call.
        self.as_call().is_some() && unsafe { warpfoldIsConvergent(self.raw()) }
    }

    pub fn is_must_tail_call(self) -> bool {
        // SAFETY: the value is a call.
        self.as_call().is_some() && unsafe { warpfoldIsMustTail(self.raw()) }
    }

    /// Whether an instruction's type tag says that it accesses a vtable pointer; `None` if it has no tag.
    pub fn accesses_vtable_pointer(self) -> Option<bool> {
        // SAFETY: the value is an instruction.
        let answer = self.block().map(|_| unsafe { warpfoldAccessesVtablePointer(self.raw()) })?;
        (answer >= 0).then_some(answer > 0)
    }

    /// An attribute of a function's parameter, or of a call's argument.
    pub fn parameter_attribute(self, index: usize, name: &str) -> Option<Attribute> {
        let (place, kind) = (AttributeLoc::Param(index as u32), Attribute::get_named_enum_kind_id(name));
        match self.as_function() {
            Some(function) => function.get_enum_attribute(place, kind),
            None => self.as_call()?.get_enum_attribute(place, kind),
        }
    }

    /// Makes a call direct. The function must have the call's type.
    pub fn set_callee(self, function: Function<'c>) {
        assert!(self.called_type() == Some(function.get_type()));
        // SAFETY: the value is a call, and the types agree.
        unsafe { warpfoldSetCallee(self.raw(), function.as_value_ref()) }
    }

    /// Asks for a call made after LLVM's inliner to be considered for inlining, and for its function to be simplified.
    pub fn mark_for_reoptimizing(self, module: &Module<'c>) {
        let mark = module.context.create_string_attribute(REOPTIMIZE, "");
        self.as_call().expect("a call").add_attribute(AttributeLoc::Function, mark);
    }
}
