//! What can be known in one file about the code that the device link will keep, and the symbols that it will need.

use std::collections::HashSet;

use llvm::{Function, FunctionExt, Linkage, Module, Value};

const PTX_KERNEL_CONVENTION: u32 = 71;
/// Functions that the back end, the driver or the OpenMP runtime defines, by their names and by how those start.
const PROVIDED: [&str; 4] = ["malloc", "free", "vprintf", "__assertfail"];
const PROVIDED_FAMILIES: [&str; 5] = ["llvm.", "__nv_", "__kmpc_", "__llvm_omp_", "omp_get_"];

/// Whether the file is compiled for link-time optimisation, which may remove any of its code.
pub fn optimises_again(module: &Module) -> bool {
    module.get_flag("EnableSplitLTOUnit").is_some()
}

pub fn kernels<'c>(module: &Module<'c>) -> HashSet<Value<'c>> {
    let annotated = module.get_global_metadata("nvvm.annotations").into_iter();
    let annotated = annotated.filter_map(|node| Value::from(node).metadata_operand(0));
    let by_convention = module.get_functions().filter(|f| f.get_call_conventions() == PTX_KERNEL_CONVENTION);
    annotated.chain(by_convention.map(Value::from)).filter(|value| value.as_function().is_some()).collect()
}

/// The functions and constants from which a chain of calls and references, vtables included, leads to an instruction.
pub fn referrers(instruction: Value) -> HashSet<Value> {
    let (mut pending, mut seen) = (vec![instruction], HashSet::new());
    while let Some(value) = pending.pop() {
        let holder = value.function().map_or(value, Value::from);
        if seen.insert(holder) {
            pending.extend(holder.users());
        }
    }
    seen
}

/// Whether a global, or anything that it refers to, needs a definition from another file.
pub fn needs_other_files(global: Value) -> bool {
    let (mut pending, mut seen) = (vec![global], HashSet::from([global]));
    while let Some(value) = pending.pop() {
        let function = value.as_function();
        let symbol = function.map(Function::as_global_value).or(value.as_global_variable());
        if symbol.is_some_and(|it| it.is_declaration() || it.get_linkage() == Linkage::AvailableExternally) {
            let name = value.name();
            if !PROVIDED.contains(&&*name) && !PROVIDED_FAMILIES.iter().any(|family| name.starts_with(family)) {
                return true;
            }
        }
        let users = function.map_or(vec![value], FunctionExt::instructions);
        pending.extend(users.into_iter().flat_map(Value::operands).filter(|&it| it.is_constant() && seen.insert(it)));
    }
    false
}
