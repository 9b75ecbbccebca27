//! Passes a small `_Complex` number to a region's code, with full debug info. All releases need this.
//!
//! Clang then wraps that code. The wrapper gets the number as a word, and takes that word for its address.

use llvm::{FunctionExt, Value};
use remarks::COMPLEX_PASSED;

use crate::analysis::loaded_from;
use crate::diagnostics::Report;
use crate::openmp::Model;

pub fn run<'c>(model: &Model<'_, 'c>) -> bool {
    let module = model.module;
    let wrapped = module.definitions().into_iter().filter(|function| function.name().contains("_debug__"));
    let word_behind = |argument: Value<'c>| {
        let word = loaded_from(argument).filter(|_| argument.is_pointer())?;
        (word.allocated_type() == Some(module.int_type(64).into())).then_some((argument, word))
    };
    let mut changed = false;
    for call in wrapped.flat_map(FunctionExt::direct_calls) {
        for (argument, word) in call.arguments().into_iter().filter_map(word_behind) {
            module.report(
                COMPLEX_PASSED,
                call,
                "a _Complex number is passed to the region, and not read as an address",
            );
            call.replace_operand(argument, word);
            changed = true;
        }
    }
    changed
}
