//! Passes objects of non-trivial classes by address, as the C++ ABI demands. Clang 16, 19 and 22 all need it.
//!
//! For NVPTX, clang marks every class parameter `byval`. The callee then works on a copy of the argument's bytes while
//! the caller destroys the original, so an owner that the callee moves from is freed twice:
//!
//! ```text
//! %argument = alloca %struct.Owner
//! call void @take(ptr byval(%struct.Owner) %argument)
//! call void @_ZN5OwnerD1Ev(ptr %argument)
//! ```
//!
//! A file that was built without the plugin may call a function or supply it, so its symbol keeps clang's convention.
//! Where that would be wrong, a symbol is missing and the link fails.
//! - [`classes`] finds the parameters, and [`plan`] the way for each call.
//! - [`twins`] moves each body to a *twin* that takes addresses.
//! - [`calls`] redirects the calls.
//! - [`notes`] gets the addresses to a callee that the caller's file does not know.
//! - [`addresses`] lets such a callee tell that a note is meant for it.
//! - [`copies`] finds the functions that must withhold their symbols, and [`proxies`] lets their addresses be taken.
//! - [`inline_callers`] keeps the linker from replacing a caller with another file's copy.
//! - [`checks`] fails the link where no missing twin would.

mod addresses;
mod calls;
mod checks;
mod classes;
mod copies;
mod inline_callers;
mod notes;
mod plan;
mod proxies;
mod twins;

use classes::Classes;
use llvm::{Module, Value};
use notes::Notes;
use plan::Planner;
use proxies::Proxies;
use twins::Twins;

pub fn repair(module: &Module) -> bool {
    let classes = Classes::find(module);
    classes.markers.iter().for_each(|marker| marker.erase());
    if !classes.are_passed(module) {
        return !classes.markers.is_empty();
    }
    inline_callers::make_private(module, &classes);
    let proxies = Proxies::add(module, &classes);
    let planner = Planner::new(module, &classes);
    let taken = planner.taken_from_other_files();
    let notes = Notes::new(module, &classes);
    // The twins come first, so that the calls in them are redirected too.
    let mut twins = Twins::new(module, &classes, &notes, &planner.definitions());
    for call in planner.calls() {
        calls::redirect(module, &call, &mut twins, &notes);
    }
    for function in taken {
        addresses::offer(module, function);
        // It is variadic, so it has no proxy.
        if Value::from(function).is_declaration() && copies::could_notice(function, &classes) {
            checks::check_address(module, function);
        }
    }
    twins.erase_unused();
    proxies.take_names(module);
    true
}

/// Runs once dead code has gone.
pub fn finish(module: &Module) -> bool {
    checks::emit_for_addresses(module) | addresses::publish(module)
}
