//! Which loads and stores are hidden.

use llvm::{Function, FunctionExt, Module, Op, Value};

use crate::analysis::{as_store, loaded_from, object_of};
use crate::openmp::Runtime;
use crate::openmp::kernel::is_launch_argument;
use crate::openmp::runtime::{is_runtime, state};

/// How far a parameter is traced through callers.
const MOST_CALLERS: usize = 32;

/// The loads and stores that OpenMPOpt could get wrong, with their addresses.
pub fn exposed_accesses<'c>(
    module: &Module<'c>,
    function: Function<'c>,
    for_link: bool,
) -> Vec<(Value<'c>, Value<'c>)> {
    if function.has_attribute("optnone") || is_runtime(&function.name()) {
        return Vec::new();
    }
    let with_address = |at| Some((at, loaded_from(at).or(as_store(at).map(|store| store.1))?));
    let is_exposed = |&(at, address): &(Value<'c>, Value<'c>)| {
        let object = module.base_and_offset(object_of(address)).0;
        // To move a variable to the stack, it must find the loads of a stored address. It does if the offset is always the same.
        let is_followed =
            as_store(at).is_some_and(|(value, _)| value.is_pointer()) && starts_variable(module, object, for_link);
        address.ty() == Some(module.pointer_type().into()) && !is_left_alone(object) && !is_followed
    };
    function.instructions().into_iter().filter_map(with_address).filter(is_exposed).collect()
}

/// It follows no memory that a kernel was given, and the runtime's state must fold away.
fn is_left_alone(object: Value) -> bool {
    is_launch_argument(object)
        || object.as_global_variable().is_some_and(|it| it.is_constant() || state::is_variable(&object.name()))
}

/// Whether a pointer is the start of a variable at every call, or leads to none that OpenMPOpt follows.
fn starts_variable<'c>(module: &Module<'c>, pointer: Value<'c>, for_link: bool) -> bool {
    let mut pending = vec![pointer];
    for _ in 0..MOST_CALLERS {
        let Some(next) = pending.pop() else { return true };
        let (base, offset) = module.base_and_offset(next);
        if offset != 0 {
            return false;
        }
        match base.as_parameter() {
            Some(_) if is_launch_argument(base) => {}
            Some((function, index)) => {
                let calls = function.direct_calls();
                if (for_link && !function.is_local()) || Value::from(function).has_more_uses_than(calls.len()) {
                    return false;
                }
                pending.extend(calls.iter().filter_map(|call| call.arguments().get(index).copied()));
            }
            None if base.is_constant() || base.is(Op::Alloca) || Runtime::AllocShared.is_called_by(base) => {}
            None => return false,
        }
    }
    pending.is_empty()
}
