//! Links the bitcode that the build embeds into a borrowed module.
//!
//! Each declaration that the library defines is replaced, so handles to those become erased. A definition in the module
//! always stays, even a weak one.

use std::mem::ManuallyDrop;
use std::ops::Deref;

use inkwell::memory_buffer::MemoryBuffer;

use crate::{Module, OwnedModule, bridge};

/// A library that can be changed before it is linked. It is freed when the module that read it is given back.
pub struct UnlinkedModule<'c>(ManuallyDrop<OwnedModule<'c>>);

impl<'c> Deref for UnlinkedModule<'c> {
    type Target = OwnedModule<'c>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'c> Module<'c> {
    pub fn link(&self, bitcode: &[u8]) {
        self.consume(self.parse(bitcode));
    }

    /// Reads bitcode as a separate module in this context.
    pub fn read_bitcode(&self, bitcode: &[u8]) -> UnlinkedModule<'c> {
        let library = ManuallyDrop::new(self.parse(bitcode));
        // SAFETY: the library is in the borrowed context, and `ManuallyDrop` leaves the bridge its only owner.
        unsafe { bridge::warpfoldKeepWhileBorrowed(library.as_mut_ptr()) };
        UnlinkedModule(library)
    }

    /// Links a copy, so that handles to the library's values stay valid. They do not name what is in this module.
    pub fn link_module(&self, library: UnlinkedModule<'c>) {
        // SAFETY: the library is alive, and its clone has no other owner.
        self.consume(unsafe { OwnedModule::new(inkwell::llvm_sys::core::LLVMCloneModule(library.as_mut_ptr())) });
    }

    #[allow(clippy::disallowed_methods, reason = "both callers hand the module to the bridge")]
    fn parse(&self, bitcode: &[u8]) -> OwnedModule<'c> {
        let buffer = MemoryBuffer::create_from_memory_range_copy(bitcode, "");
        OwnedModule::parse_bitcode_from_buffer(&buffer, self.context).expect("valid embedded bitcode")
    }

    /// `library` is one to whose values no handle has been made.
    fn consume(&self, library: OwnedModule<'c>) {
        // SAFETY: both modules are alive and share a context; the bridge takes over the library.
        let linked = unsafe { bridge::warpfoldLinkInto(self.as_mut_ptr(), ManuallyDrop::new(library).as_mut_ptr()) };
        assert!(linked, "cannot link the embedded bitcode");
    }
}
