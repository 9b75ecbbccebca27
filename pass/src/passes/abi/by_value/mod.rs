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
//! - [`classes`] finds the parameters, and [`plan`] the way for each call.
//! - [`twins`] moves each body to a *twin* that takes addresses.
//! - [`calls`] redirects the calls.
//! - [`notes`] gets the addresses to a callee that the caller's file does not know.
//! - [`addresses`] lets such a callee tell that a note is meant for it.

mod addresses;
mod calls;
mod classes;
mod notes;
mod plan;
mod twins;

pub use addresses::publish as publish_addresses;
use classes::Classes;
use llvm::Module;
use notes::Notes;
use plan::Planner;
use twins::Twins;

pub fn repair(module: &Module) -> bool {
    let classes = Classes::find(module);
    if let Some(marker) = classes.marker {
        marker.erase();
    }
    if !classes.are_passed(module) {
        return classes.marker.is_some();
    }
    let planner = Planner::new(module, &classes);
    let taken = planner.taken_from_other_files();
    let notes = Notes::new(module, &classes);
    // The twins come first, so that the calls in them are redirected too.
    let mut twins = Twins::new(module, &classes, &notes, &planner.definitions());
    for call in planner.calls() {
        calls::redirect(module, &call, &mut twins, &notes);
    }
    taken.into_iter().for_each(|function| addresses::offer(module, function));
    true
}
