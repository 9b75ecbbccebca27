//! Targets, and machine code in this process. inkwell has no ORC JIT, so that part uses LLVM's C API.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::sync::{Once, OnceLock};

use inkwell::OptimizationLevel;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use inkwell::llvm_sys::orc2::lljit::*;
use inkwell::llvm_sys::support::LLVMLoadLibraryPermanently;
use inkwell::llvm_sys::target::*;
use inkwell::targets::{CodeModel, FileType, RelocMode, TargetMachine, TargetTriple};

use crate::parsed::describe;
use crate::{Module, ParsedModule};

/// Has `handler` told the reason before LLVM ends the process. Only the first call counts.
pub fn before_fatal_error(handler: fn(&str)) {
    static HANDLER: OnceLock<fn(&str)> = OnceLock::new();
    extern "C" fn forward(reason: *const c_char) {
        // SAFETY: LLVM passes a C string.
        let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
        HANDLER.get().expect("the handler is set first")(&reason);
    }
    if HANDLER.set(handler).is_ok() {
        // SAFETY: `forward` has the signature that LLVM calls.
        unsafe { LLVMInstallFatalErrorHandler(Some(forward)) }
    }
}

fn register_targets() {
    static ONCE: Once = Once::new();
    // SAFETY: these take no arguments but C strings, and `ONCE` keeps two threads from registering at a time.
    ONCE.call_once(|| unsafe {
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        LLVMInitializeX86AsmParser();
        // Generated code calls these for wide division, half precision and `frem`.
        LLVMLoadLibraryPermanently(c"libm.so.6".as_ptr());
        LLVMLoadLibraryPermanently(c"libgcc_s.so.1".as_ptr());
    });
}

pub struct Target {
    pub(crate) machine: TargetMachine,
}

impl Target {
    fn new(triple: &TargetTriple, cpu: &str, features: &str, level: OptimizationLevel) -> Result<Self, String> {
        register_targets();
        let target = inkwell::targets::Target::from_triple(triple).map_err(describe)?;
        let machine = target.create_target_machine(triple, cpu, features, level, RelocMode::PIC, CodeModel::Small);
        Ok(Self { machine: machine.ok_or_else(|| format!("LLVM cannot generate code for {triple}"))? })
    }

    /// This machine, which must be an x86.
    pub fn host(optimize: bool) -> Result<Self, String> {
        let cpu = describe(TargetMachine::get_host_cpu_name());
        let features = describe(TargetMachine::get_host_cpu_features());
        let level = if optimize { OptimizationLevel::Less } else { OptimizationLevel::None };
        Self::new(&TargetMachine::get_default_triple(), &cpu, &features, level)
    }

    /// An NVIDIA GPU such as `sm_90`, for running passes.
    pub fn nvptx(architecture: &str) -> Result<Self, String> {
        Self::new(&TargetTriple::create("nvptx64-nvidia-cuda"), architecture, "", OptimizationLevel::None)
    }
}

/// # Safety
/// `error` must be null, or an error that nothing else consumes.
unsafe fn check(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the caller's promise; the message is copied before it is freed.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(text)
    }
}

/// A compiled module. Its addresses are valid until it is dropped.
pub struct Code {
    jit: LLVMOrcLLJITRef,
    variable_sizes: HashMap<String, usize>,
}

// SAFETY: ORC is thread safe, and the handle is only used to look up symbols and to dispose of it.
unsafe impl Send for Code {}
// SAFETY: as for `Send`.
unsafe impl Sync for Code {}

fn variable_sizes(module: &Module) -> HashMap<String, usize> {
    let defined = module.variables().into_iter().filter(|variable| !variable.is_declaration());
    defined.filter_map(|variable| Some((variable.name(), module.size_of(variable.variable_type()?) as usize))).collect()
}

impl Code {
    pub fn compile(mut module: ParsedModule, target: &Target) -> Result<Self, String> {
        // The sizes must be those of the layout that the code is generated with.
        module.retarget(target);
        let variable_sizes = module.edit(variable_sizes);
        let mut jit = null_mut();
        // SAFETY: a null builder asks for the default one.
        unsafe { check(LLVMOrcCreateLLJIT(&mut jit, null_mut())) }?;
        let code = Self { jit, variable_sizes };
        let object = target.machine.write_to_memory_buffer(&module.inner, FileType::Object).map_err(describe)?;
        // SAFETY: the JIT is alive, and takes over the buffer.
        unsafe {
            let object = ManuallyDrop::new(object).as_mut_ptr();
            check(LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), object))?;
        }
        module.context.take_errors().map(|()| code)
    }

    pub fn address(&self, symbol: &str) -> Result<usize, String> {
        let (name, mut address) = (CString::new(symbol).map_err(|error| error.to_string())?, 0);
        // SAFETY: the JIT is alive, and the name is a C string.
        unsafe { check(LLVMOrcLLJITLookup(self.jit, &mut address, name.as_ptr())) }?;
        Ok(address as usize)
    }

    /// The bytes of a variable that the module exports.
    pub fn variable(&self, symbol: &str) -> Result<&[u8], String> {
        let size = *self.variable_sizes.get(symbol).ok_or_else(|| format!("the code has no variable {symbol}"))?;
        let address = self.address(symbol)?;
        // SAFETY: the module defined the variable with this size, and it lives as long as the code.
        Ok(unsafe { std::slice::from_raw_parts(address as *const u8, size) })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: the JIT is disposed of once. Nothing can be done about a failure.
        _ = unsafe { check(LLVMOrcDisposeLLJIT(self.jit)) };
    }
}
