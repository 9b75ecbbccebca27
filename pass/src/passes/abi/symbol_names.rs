//! Renames local symbols whose names would stop ptxas. LLVM 16 and 19 need it; 22 does not.
//!
//! The back end renames a local symbol that PTX cannot spell, but its debug info can keep the old name. `assert` and
//! `__func__` make such symbols. LLVM 16 also misses the `<captured>` in the names of a target region's constants.
//!
//! ```text
//! @__PRETTY_FUNCTION__._Z5checki = private constant [16 x i8] c"void check(int)\00", !dbg !0
//! ```

use llvm::release::{RENAMES_BRACKETS, RENAMES_IN_DEBUG_INFO};
use llvm::{Linkage, Module, Value};
use remarks::NAME_REPAIRED;

use crate::analysis::instruction_using;
use crate::diagnostics::Report;

pub fn repair(module: &Module) -> bool {
    let locals = module.get_globals().filter(|it| matches!(it.get_linkage(), Linkage::Private | Linkage::Internal));
    let misnamed: Vec<_> = locals.map(Value::from).filter(|&global| stops_ptxas(module, global)).collect();
    for &global in &misnamed {
        let name = global.name();
        global.rename(&name.replace(is_invalid_in_ptx, "_"));
        if let Some(user) = instruction_using(global) {
            module.report(NAME_REPAIRED, user, &format!("renamed '{name}', which PTX cannot spell"));
        }
    }
    !misnamed.is_empty()
}

fn stops_ptxas<'c>(module: &Module<'c>, global: Value<'c>) -> bool {
    let name = global.name();
    let is_in_debug_info = name.rfind(is_invalid_in_ptx).is_some_and(|at| at > 0) && global.has_debug_variable(module);
    (is_in_debug_info && !RENAMES_IN_DEBUG_INFO) || (name.contains('<') && !RENAMES_BRACKETS)
}

fn is_invalid_in_ptx(letter: char) -> bool {
    !letter.is_ascii_alphanumeric() && !"_$".contains(letter)
}
