//! Keeps OpenMPOpt from forwarding the program's stores to its loads, and from dropping stores. LLVM 19 does both wrongly,
//! and no release is known to be right. docs/architecture.md lists the ways.
//!
//! While it runs, each access seems to choose between its address and others of which it knows nothing. It then leaves the
//! instruction alone, but still sees what it does to the variable. The passes after it forward what they can.

mod plan;

use llvm::{AddressSpace, Emitter, Function, FunctionExt, Module, Op, Value};
use remarks::ACCESSES_VEILED;

use crate::diagnostics::Report;
use crate::gpu::linking::runs_openmp_opt_at_link;
use crate::gpu::{erase_never, never};
use plan::exposed_accesses;

/// OpenMPOpt lets every thread store there, as on the stack.
const LOCAL_SPACE: u16 = 5;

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
