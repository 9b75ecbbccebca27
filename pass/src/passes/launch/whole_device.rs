//! Launches the twin of a kernel that has no `teams`, if the device compile has made one that can take the whole device.

use llvm::{Function, FunctionExt, Linkage, Module, Value};

use super::shape::has_unchunked_loop;
use crate::diagnostics::{Reason, require};
use crate::openmp::launch::{self, Launch};
use crate::openmp::requests::{self, Offer};

pub struct Twin<'c> {
    pub offer: Offer,
    kernel: String,
    /// The variable whose address names the kernel, and the entry that registers it.
    id: Value<'c>,
    entry: Value<'c>,
}

impl<'c> Twin<'c> {
    pub fn plan(
        module: &Module<'c>,
        launch: &Launch<'c>,
        fallback: Function<'c>,
        offer: Offer,
    ) -> Result<Self, Reason> {
        // The program may count on a limit, and all the blocks together have more.
        require(!launch.sets_threads, "the construct limits its threads")?;
        require(
            !offer.carries_state || has_unchunked_loop(fallback),
            "the loop has a schedule clause, and an iteration may rely on an earlier one of its thread",
        )?;
        let kernel = fallback.name();
        let is_entry = |global: &Value<'c>| global.name().ends_with(&format!("offloading.entry.{kernel}"));
        let found = module.get_global(&launch::id_name(&kernel)).zip(module.variables().into_iter().find(is_entry));
        let (id, entry) = found.ok_or("the entry that registers its kernel was not found")?;
        Ok(Self { offer, kernel, id: id.into(), entry })
    }

    /// Registers the twin as clang has the kernel, and has the call launch it.
    pub fn apply(&self, module: &Module<'c>, call: Value<'c>) {
        let name = requests::twin_name(&self.kernel);
        let id = module.get_global(&launch::id_name(&name)).map_or_else(|| self.register(module, &name), Value::from);
        call.replace_operand(self.id, id);
    }

    fn register(&self, module: &Module<'c>, name: &str) -> Value<'c> {
        let id = module.copy_variable(self.id, &launch::id_name(name), |field| field);
        let letters = module.context.const_string(name.as_bytes(), true);
        let text = module.add_global(letters.get_type(), None, ".offloading.entry_name");
        text.set_initializer(&letters);
        text.set_constant(true);
        text.set_linkage(Linkage::Internal);
        // An entry's only other address is that of the kernel's name.
        let replace = |field: Value<'c>| match field.as_global_variable() {
            Some(_) if field == self.id => id,
            Some(_) => text.into(),
            None => field,
        };
        module.copy_variable(self.entry, &self.entry.name().replace(&self.kernel, name), replace);
        id
    }
}
