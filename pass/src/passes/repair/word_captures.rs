//! Keeps LLVM from losing a number that a region has by value. All releases need this.
//!
//! It arrives as a word, which clang stores as a `long` and then reads as what it is. Type-based alias analysis takes the two
//! accesses for unrelated once the address has gone through a `phi`, as it may when a kernel becomes an SPMD one.

use llvm::{FunctionExt, Value};

use crate::analysis::{as_store, is_plain_variable};
use crate::openmp::Model;

pub fn run(model: &Model) -> bool {
    let word = Some(model.module.int_type(64).into());
    let keeps_word = |&store: &Value| {
        as_store(store).is_some_and(|(value, variable)| {
            value.as_parameter().is_some() && variable.allocated_type() == word && !is_plain_variable(variable)
        })
    };
    let stores = model.module.definitions().into_iter().flat_map(FunctionExt::instructions).filter(keeps_word);
    stores.filter(|store| store.has_metadata("tbaa")).map(Value::clear_metadata).count() > 0
}
