//! Prepares the kernel of a [`LoneLoop`] for several teams, and records that it can take them. See device/whole.h.

use llvm::{AttributeLoc, Emitter, Function, Module};

use super::dynamic_share::launched;
use super::{Binding, Hook, Hooks, Library, storage};
use crate::marks::Role;
use crate::openmp::kernel::Kernel;
use crate::openmp::lone_loop::LoneLoop;
use crate::openmp::requests::Offer;

/// The attribute that holds a kernel's [`Offer`].
const OFFERED: &str = "warpfold-whole-device";

/// Records that the kernel is right with any number of teams, provided that it ends up in SPMD mode.
pub fn offer<'c>(module: &Module<'c>, kernel: Kernel<'c>, offer: Offer) {
    let attribute = module.context.create_string_attribute(OFFERED, &offer.encode().to_string());
    if let Some(function) = launched(kernel) {
        function.add_attribute(AttributeLoc::Function, attribute);
    }
}

/// Removes a launched function's offer, and gives it.
pub fn take_offer(function: Function) -> Option<Offer> {
    let attribute = function.get_string_attribute(AttributeLoc::Function, OFFERED)?;
    function.remove_string_attribute(AttributeLoc::Function, OFFERED);
    attribute.get_string_value().to_str().ok()?.parse().ok().map(Offer::decode)
}

/// Gives whether there was an offer.
pub fn withdraw(kernel: Kernel) -> bool {
    launched(kernel).and_then(take_offer).is_some()
}

/// The hooks of device/whole.h.
pub fn hooks<'c>(library: &Library<'_, 'c>) -> Hooks<'c> {
    let module = library.module;
    Hooks::from([
        (Hook::Pooled, Binding::Constant(module.i32(1))),
        (Hook::TeamEntry, Binding::Constant(storage::shared_word(module, "team_entry"))),
        (Hook::ClaimOther, Binding::Function(library.out_of_line("claim_other", Hooks::new))),
    ])
}

/// Has only the last team of a generic kernel go on after the region.
pub fn guard_sequel<'c>(library: &Library<'_, 'c>, lone: &LoneLoop<'c>) {
    let (module, start, hooks) = (library.module, lone.region.call, hooks(library));
    let step = |entry: &str| Role::AcrossTeams.assign(library.instantiate(entry, &hooks));
    Emitter::before(module, start).call(step("before_sequel"), &[]);
    let exit = lone.end().expect("a checked kernel").split_block();
    let sequel = start.next().expect("not a terminator");
    let emit = Emitter::open_before(module, sequel);
    emit.branch_if(emit.call(step("runs_sequel"), &[]), sequel.block().expect("an instruction"), exit);
}
