//! Repairs two things in clang's output that stop a debug build.

use inkwell::module::Linkage;

use crate::ir::{Emitter, FunctionExt, Op, Unit, Value};
use crate::remarks::{CAST_REPAIRED, NAME_REPAIRED};

pub fn run(unit: &Unit) -> bool {
    address_space_casts(unit) | dotted_names(unit)
}

/// clang 19 passes a class's table of vtables (VTT) to the constructors of its bases through a `bitcast` from the
/// generic to the global address space. That is invalid IR, and the back end aborts on it. `addrspacecast` is meant.
fn address_space_casts(unit: &Unit) -> bool {
    if !unit.module.get_globals().any(|global| global.get_name().to_bytes().starts_with(b"_ZTT")) {
        return false;
    }
    let mut changed = false;
    for call in unit.module.get_functions().flat_map(FunctionExt::instructions) {
        for cast in call.arguments().into_iter().filter(|it| it.is_constant() && it.is(Op::BitCast) && it.is_pointer())
        {
            // Two pointer types differ in nothing but the address space.
            let (Some(from), Some(to)) = (cast.operand(0).filter(|from| from.ty() != cast.ty()), cast.ty()) else {
                continue;
            };
            call.replace_operand(cast, Emitter::before(unit, call).cast(Op::AddrSpaceCast, from, to));
            unit.report(CAST_REPAIRED, call, "repaired the address space of the table of virtual bases");
            changed = true;
        }
    }
    changed
}

/// The back end renames a local symbol with a dot inside, but its debug info keeps the old name, which ptxas cannot
/// parse. `assert` and `__func__` make such symbols.
fn dotted_names(unit: &Unit) -> bool {
    let mut changed = false;
    let locals =
        unit.module.get_globals().filter(|it| matches!(it.get_linkage(), Linkage::Private | Linkage::Internal));
    for global in locals.map(Value::from).filter(|global| global.has_debug_variable(unit)) {
        let name = global.name();
        if name.rfind('.').is_some_and(|at| at > 0) {
            global.rename(&name.replace('.', "_"));
            if let Some(user) = super::library::a_user(global) {
                unit.report(NAME_REPAIRED, user, &format!("renamed '{name}', which ptxas rejects in debug info"));
            }
            changed = true;
        }
    }
    changed
}
