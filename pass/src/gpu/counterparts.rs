//! The device variables that `host/counterparts.cpp` writes: a record for each counterpart, and the directory.

use llvm::{AddressSpace, Emitter, GlobalVisibility, Linkage, Module, Value};

use super::storage::GLOBAL_SPACE;
use crate::contract::DIRECTORY_BYTES;
use crate::openmp::counterparts::{Counterpart, DIRECTORY};

const CONSTANT_SPACE: u16 = 4;

/// No kernel changes it, so its loads can leave a loop.
fn define<'c>(module: &Module<'c>, name: &str, space: u16, value: Value<'c>) {
    let variable = module.add_global(value.basic().get_type(), Some(AddressSpace::from(space)), name);
    variable.set_initializer(&value.basic());
    variable.set_constant(true);
    variable.set_externally_initialized(true);
    variable.set_linkage(Linkage::WeakAny);
    variable.set_visibility(GlobalVisibility::Protected);
    variable.set_alignment(16);
    Value::from(variable).mark_used();
}

pub fn define_directory(module: &Module) {
    if module.get_global(DIRECTORY).is_none() {
        define(
            module,
            DIRECTORY,
            CONSTANT_SPACE,
            module.int_type(64).array_type(DIRECTORY_BYTES as u32 / 8).const_zero().into(),
        );
    }
}

/// `target` is a group of vtables, or a function.
pub fn define_record<'c>(module: &Module<'c>, counterpart: &Counterpart, target: Value<'c>) {
    let bytes = target.variable_type().map_or(0, |ty| module.size_of(ty));
    let fields = [module.i64(0), target, module.i64(bytes)].map(Value::basic);
    define(module, &counterpart.record_name(), GLOBAL_SPACE, module.context.const_struct(&fields, false).into());
}

pub fn record_of(target: Value) -> Option<Value> {
    target.users().into_iter().flat_map(Value::users).find(|holder| Counterpart::is_record(&holder.name()))
}

/// Where the host has a record's target, as a number. That is 0 if it has none.
pub fn host_address<'c>(emit: &Emitter<'_, 'c>, record: Value<'c>) -> Value<'c> {
    emit.load(emit.module.int_type(64), record).aligned(8)
}
