//! Finds the team's variables that only ever hold one of the kernel's pointer parameters.
//!
//! Each thread can have its own copy of such a variable. LLVM then sees the parameter behind every access, and uses the
//! faster instructions for global memory.
//!
//! ```text
//! %x = call ptr @__kmpc_alloc_shared(i64 8)
//! store ptr %parameter, ptr %x
//! store ptr %x, ptr %captured_entry             ; the region only loads from it
//! ```

use std::iter::successors;

use llvm::{Function, FunctionExt, Module, Op, Value};

use crate::analysis::{Access, Pointers, as_store, is_plain_variable, loaded_from, only, stored_values};
use crate::openmp::Runtime;
use crate::openmp::region::{FIRST_CAPTURE, Region};
use crate::openmp::runtime::allocated_size;

/// A variable can be initialised with itself.
const MAX_COPIES: usize = 64;

/// Each variable of the kernel's `body`, with its parameter.
pub fn find<'c>(module: &Module<'c>, body: Function<'c>) -> Vec<(Value<'c>, Value<'c>)> {
    let regions: Vec<_> = Region::all_in(module, body).into_iter().flatten().collect();
    let examine = |variable: Value<'c>| {
        let value = only(stored_values(variable)).filter(|_| allocated_size(variable) == Some(8))?;
        let is_harmless = |user: Value<'c>| match as_store(user) {
            Some((stored, _)) if stored == variable => regions.iter().any(|region| only_loads(region, user)),
            Some(_) => user.is_simple_access(),
            None => user.is(Op::Load) || Runtime::FreeShared.is_called_by(user),
        };
        variable.users().into_iter().all(is_harmless).then_some((variable, parameter_behind(value)?))
    };
    Runtime::AllocShared.calls_in(body).into_iter().filter_map(examine).collect()
}

/// Whether the region gets an address through this store, and does nothing but load from it.
fn only_loads<'c>(region: &Region<'c>, store: Value<'c>) -> bool {
    region.stores.iter().position(|&capture| capture == store).is_some_and(|at| {
        let address = region.outlined.parameters()[FIRST_CAPTURE + at];
        let pointers = Pointers::across_calls([address], FunctionExt::has_final_body);
        address.is_pointer() && pointers.uses().all(|found| matches!(found.access, Access::Load | Access::Marker))
    })
}

fn parameter_behind(value: Value) -> Option<Value> {
    let copies = successors(Some(value), |&copy| {
        only(stored_values(loaded_from(copy).filter(|&variable| is_plain_variable(variable))?))
    });
    let mut pointers = copies.take(MAX_COPIES).take_while(|copy| copy.is_pointer() && copy.ty() == value.ty());
    pointers.find(|copy| copy.as_parameter().is_some())
}
