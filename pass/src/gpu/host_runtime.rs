//! Links the files of `host/` into a module.

use std::collections::HashSet;

use llvm::{Function, FunctionExt, GlobalVisibility, Linkage, Module, Value};

use crate::openmp::runtime::ALLOCATES_PINNED_MEMORY;

/// The target that they were compiled for.
pub const TRIPLE: &str = env!("WARPFOLD_HOST_TRIPLE");

/// Whether they work on the module's target, with this release's libomptarget.
pub fn serves(module: &Module) -> bool {
    fits(&module.triple(), TRIPLE) && ALLOCATES_PINNED_MEMORY
}

/// Whether bitcode for the triple `runtime` can be linked into a module for `host`.
pub fn fits(host: &str, runtime: &str) -> bool {
    host.split('-').next() == runtime.split('-').next() && host.contains("-linux") && !host.ends_with("32")
}

/// The code is optimised already, and doing that again would take longer than all else that a small file needs of the plugin.
pub fn link(module: &Module, bitcode: &[u8]) {
    let own: HashSet<_> = module.definitions().into_iter().collect();
    module.link(bitcode);
    for function in module.definitions().into_iter().filter(|function| !own.contains(function)) {
        function.add_flag("noinline");
        function.add_flag("optnone");
    }
}

/// Every file that needs an entry point has a copy, of which the linker keeps one.
pub fn entry_point<'c>(module: &Module<'c>, bitcode: &[u8], name: &str) -> Function<'c> {
    if module.function(name).is_none() {
        link(module, bitcode);
    }
    let entry = module.function(name).expect("an entry point of the runtime");
    let global = entry.as_global_value();
    global.set_linkage(Linkage::LinkOnceODR);
    global.set_visibility(GlobalVisibility::Hidden);
    global.set_comdat(module.get_or_insert_comdat(name));
    entry
}

pub fn constant_words<'c>(module: &Module<'c>, name: &str, numbers: impl IntoIterator<Item = u64>) -> Value<'c> {
    let word = module.context.i64_type();
    let words = word.const_array(&numbers.into_iter().map(|number| word.const_int(number, false)).collect::<Vec<_>>());
    let global = module.add_global(words.get_type(), None, name);
    global.set_initializer(&words);
    global.set_constant(true);
    global.set_linkage(Linkage::Private);
    global.set_unnamed_addr(true);
    global.into()
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn the_runtime_needs_its_architecture_and_64_bit_linux() {
        let fits = |host| fits(host, "x86_64-unknown-linux-gnu");
        assert!(fits("x86_64-pc-linux-gnu"));
        assert!(
            !["aarch64-unknown-linux-gnu", "x86_64-pc-windows-msvc", "x86_64-pc-linux-gnux32"].into_iter().any(fits)
        );
    }
}
