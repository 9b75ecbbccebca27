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

/// Asks LLVM to unroll in full the loops that `choose` accepts. It gets the header and the trips of each loop that has a
/// constant limit on them and no pragma, inner ones first, and must not change the function.
pub fn unroll_loops<'c, F: FnMut(Block<'c>, u64) -> bool>(function: Function<'c>, mut choose: F) {
    unsafe extern "C" fn ask<'c, F: FnMut(Block<'c>, u64) -> bool>(
        state: *mut c_void,
        header: LLVMBasicBlockRef,
        trips: u32,
    ) -> bool {
        // SAFETY: `state` is the closure below, and the bridge passes live blocks.
        let (choose, header) = unsafe { (&mut *state.cast::<F>(), Block::new(header)) };
        header.is_some_and(|header| choose(header, trips.into()))
    }
    assert!(function.get_first_basic_block().is_some());
    // SAFETY: the function has a body, and `ask` gets the closure that it expects.
    unsafe { bridge::warpfoldUnrollLoops(function.as_value_ref(), (&raw mut choose).cast(), ask::<F>) }
}
