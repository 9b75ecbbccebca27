//! Finds the code that may wait for other threads or exchange values with them.
//!
//! Such code must not be copied: threads that are to meet in it could arrive in different copies.

use std::cell::OnceCell;

use llvm::{Function, FunctionExt, Module, Value};

use crate::analysis::{CallGraph, Link, is_assembly};
use crate::gpu::linking::DRIVER_FUNCTIONS;

pub struct Synchronisation<'m, 'c> {
    module: &'m Module<'c>,
    /// Most modules have no virtual call, and never ask.
    functions: OnceCell<CallGraph<'c>>,
}

impl<'m, 'c> Synchronisation<'m, 'c> {
    pub fn new(module: &'m Module<'c>) -> Self {
        Self { module, functions: OnceCell::new() }
    }

    pub fn may_happen_at(&self, instruction: Value<'c>) -> bool {
        instruction.is_convergent_call() && instruction.callee().is_none_or(|callee| self.may_happen_in(callee))
    }

    /// Looks only through direct calls. What a function calls indirectly is never inlined, and so copied, with it.
    pub fn may_happen_in(&self, function: Function<'c>) -> bool {
        let functions = self.functions.get_or_init(|| {
            let roots = self.module.get_functions().filter(|&function| has_unseen_code(function));
            CallGraph::above(roots, Link::Call, |edge| edge.at.is_convergent_call())
        });
        functions.contains(function)
    }
}

fn has_unseen_code(function: Function) -> bool {
    if function.get_first_basic_block().is_none() {
        // Clang marks the driver's functions convergent like every declaration, but they wait for no other thread.
        return !DRIVER_FUNCTIONS.contains(&function.name().as_str());
    }
    function.instructions().into_iter().any(|call| is_assembly(call) && call.is_convergent_call())
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = r#"
        declare void @barrier() convergent
        declare void @free(ptr) convergent
        declare float @sine(float)
        define void @waits() convergent { call void @barrier()  ret void }
        define void @calls_waits() convergent { call void @waits()  call void @calls_waits()  ret void }
        define void @assembly() convergent { call void asm "bar.sync 0;", ""() convergent  ret void }
        define void @alone(ptr %f) convergent {
          call void @free(ptr null)
          call float @sine(float 0.0)
          call void %f() convergent
          ret void
        }"#;

    #[test]
    fn only_direct_convergent_calls_pass_it_on() {
        llvm::with_parsed(IR, |module| {
            let synchronisation = Synchronisation::new(module);
            let may = |name| synchronisation.may_happen_in(module.function(name).unwrap());
            assert_eq!(["waits", "calls_waits", "assembly", "alone"].map(may), [true, true, true, false]);
        });
    }
}
