//! Remarks, warnings and errors.

use std::ffi::CStr;

use crate::{Module, Value, bridge};

/// Mirrors `Severity` in bridge/diagnostics.cpp.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Diagnostic {
    Applied,
    Missed,
    Analysis,
    Warning,
    Error,
}

impl<'c> Module<'c> {
    /// Whether the user has asked for any remarks that are filed under this pass.
    pub fn shows_remarks_of(&self, pass: &CStr) -> bool {
        // SAFETY: the module is alive, and the bridge only reads the C string.
        unsafe { bridge::warpfoldShowsRemarksOf(self.as_mut_ptr(), pass.as_ptr()) }
    }

    /// Reports on an instruction, or on a function that has a body.
    pub fn diagnose(&self, kind: Diagnostic, pass: &'static CStr, id: &'static CStr, at: Value<'c>, text: &str) {
        assert!(at.block().is_some() || at.as_function().is_some_and(|f| f.count_basic_blocks() > 0));
        // SAFETY: `at` is of a kind that the bridge takes, and both names are static.
        unsafe { bridge::warpfoldDiagnose(kind, pass.as_ptr(), id.as_ptr(), at.raw(), text.as_ptr(), text.len()) }
    }

    /// Fails the compile with an error that has no source location.
    pub fn fail(&self, message: &str) {
        // SAFETY: the module is alive and the bridge reads `len` bytes.
        unsafe { bridge::warpfoldFail(self.as_mut_ptr(), message.as_ptr(), message.len()) }
    }
}
