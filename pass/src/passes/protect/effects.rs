//! Keeps OpenMPOpt from dropping a call during an LTO link. All releases need this.
//!
//! If every call passes a function the same global address, it puts that address in the function and passes none. The
//! function still claims to touch only what its arguments point to, so the call then seems to do nothing.

use llvm::{Emitter, FunctionExt, Module, Value};
use remarks::EFFECTS_FORGOTTEN;

use crate::diagnostics::Report;
use crate::gpu::through_memory;
use crate::marks::PREFIX;
use crate::openmp::outside_calls::is_in_other_file;

pub fn protect(module: &Module) -> bool {
    let mut exposed = module.definitions();
    exposed.retain(|it| {
        it.has_attribute("memory") && it.parameters().into_iter().any(Value::is_pointer) && !it.has_attribute("kernel")
    });
    for &function in &exposed {
        module.report(
            EFFECTS_FORGOTTEN,
            function.into(),
            "function's memory effects are inferred anew during the link",
        );
        function.remove_flag("memory");
    }
    hide_own_addresses(module) || !exposed.is_empty()
}

/// For a callee that was built without the plugin, which would have been given an address on the stack.
fn hide_own_addresses<'c>(module: &Module<'c>) -> bool {
    let is_own = |argument: Value<'c>| {
        argument.is_constant()
            && argument.is_pointer()
            && module.base_and_offset(argument).0.strip_casts().name().starts_with(PREFIX)
    };
    let calls = module.get_functions().filter(|&it| is_in_other_file(it)).flat_map(FunctionExt::direct_calls);
    let mut changed = false;
    for call in calls.collect::<Vec<_>>() {
        for (position, address) in call.arguments().into_iter().enumerate().filter(|&(_, it)| is_own(it)) {
            let entry = Emitter::at_entry(module, call.function().expect("a call in a function"));
            let variable = entry.alloca(module.pointer_type(), 8);
            call.set_operand(position, through_memory(&Emitter::before(module, call), address, variable));
            changed = true;
        }
    }
    changed
}
