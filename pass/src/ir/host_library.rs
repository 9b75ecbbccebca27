//! Links host code of the plugin's own into a module.

use inkwell::GlobalVisibility;
use inkwell::llvm_sys::prelude::LLVMModuleRef;
use inkwell::module::Linkage;

use super::{Function, Unit};

unsafe extern "C" {
    fn warpfoldLinkHostLibrary(module: LLVMModuleRef, bitcode: *const u8, length: usize) -> bool;
}

impl<'c> Unit<'c> {
    /// The function `entry` of `bitcode`, linked in unless the module has it. The linker keeps one copy of it.
    pub fn host_function(&self, bitcode: &[u8], entry: &str) -> Function<'c> {
        self.function(entry).unwrap_or_else(|| {
            // SAFETY: the module is alive and the bridge reads `len` bytes.
            let linked = unsafe { warpfoldLinkHostLibrary(self.module.as_mut_ptr(), bitcode.as_ptr(), bitcode.len()) };
            let function = self.function(entry).filter(|_| linked).expect("a host library that links");
            let global = function.as_global_value();
            global.set_linkage(Linkage::LinkOnceODR);
            global.set_visibility(GlobalVisibility::Hidden);
            global.set_comdat(self.module.get_or_insert_comdat(entry));
            function
        })
    }
}
