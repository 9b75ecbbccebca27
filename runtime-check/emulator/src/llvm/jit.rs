//! Targets, and machine code in this process.

use super::{Module, c_string, check, take_message};
use llvm_sys::orc2::{lljit::*, *};
use llvm_sys::{target::*, target_machine::*};
use std::ffi::{CStr, c_char};
use std::{ptr::null_mut, sync::Once};

/// LLVM is about to end the process, and that must not count against the program.
extern "C" fn before_fatal_error(reason: *const c_char) {
    crate::report::unsupported(format!(
        "LLVM cannot compile the module for the host: {}",
        ffi!(CStr::from_ptr(reason)).to_string_lossy()
    ));
}

pub struct Target {
    pub(super) raw: LLVMTargetMachineRef,
}

impl Target {
    fn new(triple: &str, cpu: &str, features: &str, level: LLVMCodeGenOptLevel) -> Result<Target, String> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            ffi!({
                llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(before_fatal_error));
                LLVMInitializeNVPTXTargetInfo();
                LLVMInitializeNVPTXTarget();
                LLVMInitializeNVPTXTargetMC();
                LLVMInitializeX86TargetInfo();
                LLVMInitializeX86Target();
                LLVMInitializeX86TargetMC();
                LLVMInitializeX86AsmPrinter();
                LLVMInitializeX86AsmParser();
                // Generated code calls these for wide division, half precision and `frem`.
                llvm_sys::support::LLVMLoadLibraryPermanently(c"libm.so.6".as_ptr());
                llvm_sys::support::LLVMLoadLibraryPermanently(c"libgcc_s.so.1".as_ptr());
            });
        });
        let [triple, cpu, features] = [triple, cpu, features].map(c_string);
        let (mut target, mut message) = (null_mut(), null_mut());
        if ffi!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(take_message(message));
        }
        let (relocation, model) = (LLVMRelocMode::LLVMRelocPIC, LLVMCodeModel::LLVMCodeModelSmall);
        let (triple, cpu, features) = (triple.as_ptr(), cpu.as_ptr(), features.as_ptr());
        Ok(Target { raw: ffi!(LLVMCreateTargetMachine(target, triple, cpu, features, level, relocation, model)) })
    }

    pub fn host(optimize: bool) -> Result<Target, String> {
        use LLVMCodeGenOptLevel::{LLVMCodeGenLevelLess, LLVMCodeGenLevelNone};
        let [triple, cpu, features] =
            ffi!([LLVMGetDefaultTargetTriple(), LLVMGetHostCPUName(), LLVMGetHostCPUFeatures()]).map(take_message);
        Target::new(&triple, &cpu, &features, if optimize { LLVMCodeGenLevelLess } else { LLVMCodeGenLevelNone })
    }

    pub fn gpu() -> Result<Target, String> {
        Target::new("nvptx64-nvidia-cuda", "sm_90", "", LLVMCodeGenOptLevel::LLVMCodeGenLevelNone)
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.raw));
    }
}

/// A compiled module. Its addresses are valid until it is dropped.
pub struct Code(LLVMOrcLLJITRef);

// SAFETY: ORC is thread safe, and the handle is only used to look up symbols and to dispose of it.
unsafe impl Send for Code {}
// SAFETY: as for `Send`.
unsafe impl Sync for Code {}

impl Code {
    pub fn compile(module: &Module, target: &Target) -> Result<Code, String> {
        let mut jit = null_mut();
        check(ffi!(LLVMOrcCreateLLJIT(&mut jit, null_mut())))?;
        let code = Code(jit);
        let (mut message, mut object, format) = (null_mut(), null_mut(), LLVMCodeGenFileType::LLVMObjectFile);
        if ffi!(LLVMTargetMachineEmitToMemoryBuffer(target.raw, module.raw, format, &mut message, &mut object)) != 0 {
            return Err(take_message(message));
        }
        let library: LLVMOrcJITDylibRef = ffi!(LLVMOrcLLJITGetMainJITDylib(jit));
        check(ffi!(LLVMOrcLLJITAddObjectFile(jit, library, object)))?;
        module.context.take_errors().map(|()| code)
    }

    pub fn address(&self, symbol: &str) -> Result<usize, String> {
        let mut address = 0;
        check(ffi!(LLVMOrcLLJITLookup(self.0, &mut address, c_string(symbol).as_ptr())))?;
        Ok(address as usize)
    }

    /// The first `size` bytes of a variable, which must be at least that large.
    pub fn variable(&self, symbol: &str, size: usize) -> Result<&[u8], String> {
        self.address(symbol).map(|address| ffi!(std::slice::from_raw_parts(address as *const u8, size)))
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // Nothing can be done about a failure to free code.
        let _ = check(ffi!(LLVMOrcDisposeLLJIT(self.0)));
    }
}
