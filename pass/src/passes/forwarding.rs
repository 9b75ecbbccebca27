//! Keeps OpenMPOpt from forwarding the program's stores to its loads, and from dropping stores. LLVM 19 does both wrongly,
//! and no release is known to be right. docs/architecture.md lists the ways.
//!
//! While it runs, each access seems to choose between its address and others of which it knows nothing. It then leaves the
//! instruction alone, but still sees what it does to the variable. The passes after it forward what they can.

use llvm::{AddressSpace, Emitter, Function, FunctionExt, Module, Op, Value};
use remarks::ACCESSES_VEILED;

use crate::analysis::{as_store, loaded_from, object_of};
use crate::diagnostics::Report;
use crate::gpu::linking::runs_openmp_opt_at_link;
use crate::gpu::{erase_never, never};
use crate::openmp::Runtime;
use crate::openmp::runtime::{is_runtime, state};

/// OpenMPOpt lets every thread store there, as on the stack.
const LOCAL_SPACE: u16 = 5;
/// How far a parameter is traced through callers.
const MOST_CALLERS: usize = 32;

pub fn veil<'c>(module: &Module<'c>, function: Function<'c>) -> bool {
    rewrite(module, &exposed_accesses(module, function, false))
}

pub fn unveil<'c>(module: &Module<'c>, function: Function<'c>) -> bool {
    let first = Some(unknown_addresses(module)[0]);
    let is_choice =
        |at: &Value<'c>| at.is(Op::Select) && at.operand(1).and_then(|it| it.when(Op::Select)?.operand(1)) == first;
    let choices: Vec<_> = function.instructions().into_iter().filter(is_choice).collect();
    for &choice in &choices {
        let [test, unknown, address] = choice.operands()[..] else { unreachable!("a select has three operands") };
        choice.replace_uses_with(address);
        choice.erase();
        if !unknown.is_used() {
            unknown.erase();
            erase_never(test);
        }
    }
    !choices.is_empty()
}

/// `warpfold-forwarding`: an LTO link folds the choices after its own runs of OpenMPOpt.
pub fn veil_for_link(module: &Module) -> bool {
    let mut changed = false;
    for function in module.definitions().into_iter().filter(|_| runs_openmp_opt_at_link(module)) {
        let accesses = exposed_accesses(module, function, true);
        if let Some(&(first, _)) = accesses.first() {
            module.report(ACCESSES_VEILED, first, "this function's loads and stores are hidden from OpenMPOpt");
        }
        changed |= rewrite(module, &accesses);
    }
    changed
}

/// The loads and stores that OpenMPOpt could get wrong, with their addresses.
fn exposed_accesses<'c>(module: &Module<'c>, function: Function<'c>, for_link: bool) -> Vec<(Value<'c>, Value<'c>)> {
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
    object.as_parameter().is_some_and(|(function, _)| function.has_attribute("kernel"))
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
            Some((function, _)) if function.has_attribute("kernel") => {}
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

/// With only one, OpenMPOpt would take it for the result of a choice whose other value it has lost.
fn unknown_addresses<'c>(module: &Module<'c>) -> [Value<'c>; 2] {
    let local = module.context.ptr_type(AddressSpace::from(LOCAL_SPACE));
    let address = |at| module.context.i64_type().const_int(at, false).const_to_pointer(local);
    [256, 512].map(|at| address(at).const_address_space_cast(module.pointer_type()).into())
}

fn rewrite<'c>(module: &Module<'c>, accesses: &[(Value<'c>, Value<'c>)]) -> bool {
    let Some(function) = accesses.first().and_then(|(at, _)| at.function()) else { return false };
    let (entry, [first, second]) = (Emitter::at_entry(module, function), unknown_addresses(module));
    let test = never(&entry);
    let unknown = entry.select(test, first, second);
    for &(at, address) in accesses {
        let choice = Emitter::before(module, at).select(test, unknown, address);
        at.set_operand(usize::from(at.is(Op::Store)), choice);
    }
    true
}
