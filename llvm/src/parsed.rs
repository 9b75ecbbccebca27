//! Modules that are ours, not a compiler's: for the emulator and for unit tests.

use std::cell::RefCell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;

use inkwell::llvm_sys::LLVMDiagnosticSeverity::LLVMDSError;
use inkwell::llvm_sys::core::{LLVMContextSetDiagnosticHandler, LLVMGetDiagInfoDescription, LLVMGetDiagInfoSeverity};
use inkwell::llvm_sys::linker::LLVMLinkModules2;
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;
use inkwell::support::LLVMString;

use crate::jit::Target;
use crate::text::take_message;
use crate::{Module, OwnedModule};

/// Lends a module that is parsed from IR text, for unit tests. Panics if the text is not valid.
pub fn with_parsed<T>(text: &str, body: impl FnOnce(&Module) -> T) -> T {
    Context::new().parse(text.as_bytes()).unwrap_or_else(|error| panic!("{error}")).edit(body)
}

pub(crate) fn describe(error: LLVMString) -> String {
    error.to_string_lossy().into_owned()
}

type Errors = RefCell<Vec<String>>;

pub struct Context {
    inner: inkwell::context::Context,
    /// Without a handler LLVM ends the process on an error.
    errors: Box<Errors>,
}

extern "C" fn record_error(info: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic and the list of `Context::new`, which is dropped after LLVM's context.
    unsafe {
        if LLVMGetDiagInfoSeverity(info) == LLVMDSError {
            (*errors.cast::<Errors>()).borrow_mut().push(take_message(LLVMGetDiagInfoDescription(info)));
        }
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Context {
    pub fn new() -> Self {
        let context = Self { inner: inkwell::context::Context::create(), errors: Box::default() };
        let errors = std::ptr::from_ref(&*context.errors).cast_mut().cast();
        // SAFETY: the handler gets the list that it expects, which is boxed and so does not move.
        unsafe { LLVMContextSetDiagnosticHandler(context.inner.raw(), Some(record_error), errors) };
        context
    }

    /// Reads bitcode or text.
    pub fn parse(&self, bytes: &[u8]) -> Result<ParsedModule<'_>, String> {
        let buffer = MemoryBuffer::create_from_memory_range_copy(bytes, "ir");
        Ok(ParsedModule { inner: self.inner.create_module_from_ir(buffer).map_err(describe)?, context: self })
    }

    /// The errors that LLVM has reported since the last call.
    pub(crate) fn take_errors(&self) -> Result<(), String> {
        let errors = self.errors.take();
        if errors.is_empty() { Ok(()) } else { Err(errors.join("; ")) }
    }
}

/// A whole module. Handles to its values exist only inside [`Self::edit`], so the other methods may free any value.
pub struct ParsedModule<'x> {
    pub(crate) inner: OwnedModule<'x>,
    pub context: &'x Context,
}

#[allow(clippy::disallowed_methods, reason = "`&mut self` shows that there are no handles")]
impl<'x> ParsedModule<'x> {
    pub fn edit<T>(&mut self, body: impl FnOnce(&Module) -> T) -> T {
        // SAFETY: `&mut self` keeps the module alive and ours, and `body` takes any `&Module`.
        body(&unsafe { Module::borrow(self.inner.as_mut_ptr()) })
    }

    pub fn triple(&self) -> String {
        self.inner.get_triple().as_str().to_string_lossy().into_owned()
    }

    pub fn verify(&self) -> Result<(), String> {
        self.inner.verify().map_err(describe)
    }

    pub fn bitcode(&self) -> Vec<u8> {
        self.inner.write_bitcode_to_memory().as_slice().to_vec()
    }

    /// Takes the triple and data layout of `target`, and drops assembly that was written for the old one.
    pub fn retarget(&mut self, target: &Target) {
        self.inner.set_triple(&target.machine.get_triple());
        self.inner.set_data_layout(&target.machine.get_target_data().get_data_layout());
        self.inner.set_inline_assembly("");
    }

    /// Links by the usual rules: a strong definition replaces a weak one.
    pub fn link(&mut self, other: ParsedModule<'x>) -> Result<(), String> {
        assert!(self.inner.get_context() == other.inner.get_context(), "the modules are of different contexts");
        // SAFETY: the modules share a context, and LLVM takes over the second. inkwell's method would remove the handler.
        unsafe { LLVMLinkModules2(self.inner.as_mut_ptr(), ManuallyDrop::new(other.inner).as_mut_ptr()) };
        self.context.take_errors()
    }

    /// `pipeline` is written as for `opt -passes=`.
    pub fn run_passes(&mut self, pipeline: &str, target: &Target) -> Result<(), String> {
        self.inner.run_passes(pipeline, &target.machine, PassBuilderOptions::create()).map_err(describe)
    }

    pub fn strip_debug_info(&mut self) {
        self.inner.strip_debug_info();
    }
}
