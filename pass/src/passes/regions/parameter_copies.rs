//! Finds the team's variables that start as one of the kernel's parameters, and that no thread changes for another.
//!
//! Each thread can have its own copy of such a variable. LLVM then keeps it in a register, and uses the faster
//! instructions for global memory behind a pointer.
//!
//! ```text
//! %x = call ptr @__kmpc_alloc_shared(i64 8)
//! store ptr %parameter, ptr %x
//! store ptr %x, ptr %captured_entry             ; the region only loads from it
//! ```

use std::iter::successors;

use llvm::{BlockExt, Dominators, Function, FunctionExt, Module, Op, Value};

use crate::analysis::{Access, Pointers, as_store, is_plain_variable, loaded_from, only, reachable, stored_values};
use crate::openmp::Runtime;
use crate::openmp::region::{FIRST_CAPTURE, Region};
use crate::openmp::runtime::allocated_size;
use crate::openmp::runtime_use::synchronisations;

/// A variable can be initialised with itself.
const MAX_COPIES: usize = 64;

/// Each variable of the kernel's `body`, with the parameter whose first bytes it holds.
pub fn find<'c>(module: &Module<'c>, body: Function<'c>) -> Vec<(Value<'c>, Value<'c>)> {
    let regions: Vec<_> = Region::all_in(module, body).into_iter().flatten().collect();
    let examine = |variable: Value<'c>| {
        let parameter = parameter_behind(module, only(stored_values(variable))?, allocated_size(variable)?)?;
        let mut readers = variable.users();
        readers.retain(|&user| {
            let is_start = user.is_simple_access() && as_store(user).is_some_and(|(stored, _)| stored != variable);
            !is_start && !Runtime::FreeShared.is_called_by(user)
        });
        let is_harmless = |&reader: &Value<'c>| {
            let may_change = readers.len() == 1 && !may_repeat(reader);
            reader.is(Op::Load) || regions.iter().any(|region| keeps_apart(region, reader, may_change))
        };
        readers.iter().all(is_harmless).then_some((variable, parameter))
    };
    Runtime::AllocShared.calls_in(body).into_iter().filter_map(examine).collect()
}

fn may_repeat(instruction: Value) -> bool {
    instruction.block().is_none_or(|block| reachable(&block.successors(), |_| false).contains(&block))
}

/// Whether the region gets an address through this store, and none of its threads can rely on what another puts there.
fn keeps_apart<'c>(region: &Region<'c>, capture: Value<'c>, may_change: bool) -> bool {
    region.stores.iter().position(|&store| store == capture).is_some_and(|at| {
        let address = region.outlined.parameters()[FIRST_CAPTURE + at];
        let pointers = Pointers::across_calls([address], FunctionExt::has_final_body);
        address.is_pointer()
            && pointers.uses().all(|found| match found.access {
                Access::Load => found.user.is_simple_access(),
                Access::Store(_) => may_change && is_unseen(region.code(), found.user),
                access => access == Access::Marker,
            })
    })
}

/// Another thread sees a store only after both have synchronised. If each makes this store before that, they race.
fn is_unseen<'c>(code: Function<'c>, store: Value<'c>) -> bool {
    let dominators = Dominators::new(code);
    store.is_simple_access()
        && store.function() == Some(code)
        && synchronisations(code).all(|at| dominators.dominates(store, at))
}

/// Clang passes a small value in the first bytes of a wider one.
fn parameter_behind<'c>(module: &Module<'c>, value: Value<'c>, bytes: u64) -> Option<Value<'c>> {
    let copies = successors(Some(value), |&copy| {
        only(stored_values(loaded_from(copy).filter(|&variable| is_plain_variable(variable))?))
    });
    let holds_all = |copy: &Value<'c>| copy.ty().is_some_and(|ty| module.size_of(ty) >= bytes);
    copies.take(MAX_COPIES).take_while(holds_all).find(|copy| copy.as_parameter().is_some())
}
