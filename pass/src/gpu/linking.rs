//! What can be known in one file about the code that the device link will keep, and the symbols that it will need.

use llvm::{Function, Linkage, Module, Value};

use crate::analysis::{CallGraph, Link, constants_within, referenced_globals};
use crate::openmp::runtime;

pub const PTX_KERNEL_CONVENTION: u32 = 71;
/// The functions that the CUDA driver defines.
pub const DRIVER_FUNCTIONS: [&str; 4] = ["malloc", "free", "vprintf", "__assertfail"];
/// Ends the name of a function that the plugin defines if no other file does.
pub const OPTIONAL: &str = "$optional";
/// How the names of intrinsics and of libdevice's functions start.
const BUILT_IN: [&str; 2] = ["llvm.", "__nv_"];

/// Whether a link may remove any of the file's code. The flag is that of LTO, and also comes with the OpenMP runtime.
pub fn may_be_pruned(module: &Module) -> bool {
    module.get_flag("EnableSplitLTOUnit").is_some()
}

/// Whether the file is compiled for link-time optimisation. Only otherwise does clang link in the OpenMP runtime.
pub fn is_for_lto(module: &Module) -> bool {
    may_be_pruned(module) && module.get_global("__omp_rtl_device_environment").is_none_or(|it| it.is_declaration())
}

/// Whether the link will run OpenMPOpt on the file's device code, where the plugin is not loaded.
pub fn runs_openmp_opt_at_link(module: &Module) -> bool {
    module.is_nvptx() && runtime::is_device_compile(module) && is_for_lto(module)
}

/// The file's CUDA and OpenMP kernels. One may come twice.
pub fn kernels<'c>(module: &Module<'c>) -> Vec<Function<'c>> {
    let names_kernel =
        |node: &Value| node.metadata_operand(1).and_then(Value::metadata_text).as_deref() == Some("kernel");
    let annotations = module.named_metadata("nvvm.annotations").into_iter().filter(names_kernel);
    let annotated = annotations.filter_map(|node| node.metadata_operand(0)?.as_function());
    let by_convention = module.get_functions().filter(|it| it.get_call_conventions() == PTX_KERNEL_CONVENTION);
    annotated.chain(by_convention).collect()
}

/// All that the file's kernels can reach, through vtables too.
pub fn reached_from_kernels<'c>(module: &Module<'c>) -> CallGraph<'c> {
    CallGraph::below(kernels(module), Link::Reference, |_| true)
}

/// The code that links only if another of the program's files defines something.
pub struct ExternalNeeds<'c> {
    functions: CallGraph<'c>,
}

impl<'c> ExternalNeeds<'c> {
    pub fn find(module: &Module<'c>) -> Self {
        let names_external_variable = |function| referenced_globals([function]).into_iter().any(is_external);
        let roots = module.get_functions().filter(|&it| is_external(it.into()) || names_external_variable(it));
        Self { functions: CallGraph::above(roots, Link::Reference, |_| true) }
    }

    /// Whether a symbol, or anything that it leads to, needs such a definition.
    pub fn include(&self, global: Value<'c>) -> bool {
        constants_within(global).into_iter().any(|part| match part.as_function() {
            Some(function) => self.functions.contains(function),
            None => is_external(part),
        })
    }
}

/// Whether another file must define a symbol.
pub fn is_external(value: Value) -> bool {
    let symbol = value.as_function().map(Function::as_global_value).or(value.as_global_variable());
    symbol.is_some_and(|it| it.is_declaration() || it.get_linkage() == Linkage::AvailableExternally)
        && !comes_with_toolchain(&value.name())
}

fn comes_with_toolchain(name: &str) -> bool {
    DRIVER_FUNCTIONS.contains(&name)
        || BUILT_IN.iter().any(|prefix| name.starts_with(prefix))
        || runtime::is_defined_on_device(name)
        || name.ends_with(OPTIONAL)
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = "
        @elsewhere = external global i32
        @complete = constant [1 x ptr] [ptr @allocates]
        @calls_out = constant [2 x ptr] [ptr @allocates, ptr @calls]
        @reads_out = constant [1 x ptr] [ptr @reads]
        @leads_out = constant [1 x ptr] [ptr @constructs]
        declare ptr @malloc(i64)
        declare void @unknown()
        define void @allocates() { call ptr @malloc(i64 8)  ret void }
        define void @calls() { call void @unknown()  ret void }
        define void @reads() { load i32, ptr @elsewhere  ret void }
        define void @constructs(ptr %object) { store ptr @reads_out, ptr %object  ret void }";

    #[test]
    fn needs_pass_through_calls_and_tables() {
        llvm::with_parsed(IR, |module| {
            let needs = ExternalNeeds::find(module);
            let include = |name| needs.include(module.get_global(name).unwrap().into());
            assert_eq!(["complete", "calls_out", "reads_out", "leads_out"].map(include), [false, true, true, true]);
        });
    }
}
