//! LLVM's dominator tree and loop analysis.

use std::ffi::c_void;

use inkwell::llvm_sys::prelude::LLVMBasicBlockRef;
use inkwell::values::AsValueRef;

use crate::{Block, Function, Value, bridge};

/// The dominator tree of a function as it was when the tree was made. A block that is newer counts as unreachable.
pub struct Dominators<'c> {
    tree: *mut c_void,
    function: Function<'c>,
}

impl<'c> Dominators<'c> {
    pub fn new(function: Function<'c>) -> Self {
        assert!(function.get_first_basic_block().is_some());
        // SAFETY: the function has a body.
        Self { tree: unsafe { bridge::warpfoldCreateDominators(function.as_value_ref()) }, function }
    }

    /// Whether `definition` is always computed before `user`. Constants and arguments always are, and an instruction
    /// of another function never is. Panics if either is erased, or if `user` is not in the tree's function.
    pub fn dominates(&self, definition: Value<'c>, user: Value<'c>) -> bool {
        assert!(user.function() == Some(self.function), "{user:?} is not in the function of this tree");
        let raw = definition.raw();
        match definition.function() {
            None => true,
            Some(function) if function != self.function => false,
            // SAFETY: both are instructions of the tree's function, none of whose blocks is freed during `'c`.
            Some(_) => unsafe { bridge::warpfoldDominates(self.tree, raw, user.raw()) },
        }
    }
}

impl Drop for Dominators<'_> {
    fn drop(&mut self) {
        // SAFETY: the tree came from `new` and is freed once.
        unsafe { bridge::warpfoldDisposeDominators(self.tree) }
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
    unsafe { bridge::warpfoldVisitLoops(function.as_value_ref(), (&raw mut loops).cast(), visit) };
    loops
}
