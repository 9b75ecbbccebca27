//! Repairs two things in clang's output that stop a build.

use llvm::{Emitter, FunctionExt, Linkage, Module, Op, Value};
use remarks::{CAST_REPAIRED, NAME_REPAIRED};

use crate::diagnostics::Report;
use crate::openmp::version;

pub fn run(module: &Module) -> bool {
    address_space_casts(module) | symbol_names(module)
}

/// clang 19 passes a class's table of vtables (VTT) to the constructors of its bases through a `bitcast` from the
/// generic to the global address space. That is invalid IR, and the back end aborts on it. `addrspacecast` is meant.
fn address_space_casts(module: &Module) -> bool {
    if !module.get_globals().any(|global| global.get_name().to_bytes().starts_with(b"_ZTT")) {
        return false;
    }
    let mut changed = false;
    for call in module.get_functions().flat_map(FunctionExt::instructions) {
        for cast in call.arguments().into_iter().filter(|it| it.is_constant() && it.is(Op::BitCast) && it.is_pointer())
        {
            // Two pointer types differ in nothing but the address space.
            let (Some(from), Some(to)) = (cast.operand(0).filter(|from| from.ty() != cast.ty()), cast.ty()) else {
                continue;
            };
            call.replace_operand(cast, Emitter::before(module, call).cast(Op::AddrSpaceCast, from, to));
            module.report(CAST_REPAIRED, call, "repaired the address space of the table of virtual bases");
            changed = true;
        }
    }
    changed
}

/// The back end renames a local symbol that PTX cannot spell, but its debug info can keep the old name. `assert` and
/// `__func__` make such symbols. LLVM 16 also misses the `<captured>` in the names of a target region's constants.
fn symbol_names(module: &Module) -> bool {
    let is_odd = |letter: char| !letter.is_ascii_alphanumeric() && !"_$".contains(letter);
    let mut changed = false;
    let locals = module.get_globals().filter(|it| matches!(it.get_linkage(), Linkage::Private | Linkage::Internal));
    for global in locals.map(Value::from) {
        let name = global.name();
        let in_debug_info = name.rfind(is_odd).is_some_and(|at| at > 0) && global.has_debug_variable(module);
        if (in_debug_info && !version::RENAMES_IN_DEBUG_INFO) || (!version::RENAMES_BRACKETS && name.contains('<')) {
            global.rename(&name.replace(is_odd, "_"));
            if let Some(user) = super::library::a_user(global) {
                module.report(NAME_REPAIRED, user, &format!("renamed '{name}', which PTX cannot spell"));
            }
            changed = true;
        }
    }
    changed
}
