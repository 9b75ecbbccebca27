//! warpfold-host-objects: lets an OpenMP kernel use the vtable pointers and function pointers that the host has stored.
//!
//! Such an object is never changed. Device code translates each address that it reads, and the host tells it how.
//!
//! Before the other passes:
//! - [`uses`] finds the addresses to translate, and [`translation`] marks them.
//! - [`tables`] builds a vtable for each class that the front end has described.
//!
//! After inlining:
//! - [`private_copies`] keeps those vtables from failing the compile or the link, through [`optional`] references.
//!
//! After `warpfold-virtual-late` has compared vtable pointers with the host's:
//! - [`translation`] looks the remaining ones up.
//! - [`records`] offers the host clang's own vtables too.
//! - In the host compile, [`host_lists`] lists the host's addresses and has launches send them.
//!
//! Try it with `clang++ -fopenmp --offload-arch=sm_90 -fplugin=libwarpfold.so -fpass-plugin=libwarpfold.so`.

mod host_lists;
mod optional;
mod private_copies;
mod records;
mod risks;
mod symbols;
mod tables;
mod translation;
mod uses;

use llvm::{Module, demangle};
use private_copies::PrivateCopies;

use crate::cxx::Descriptions;
use crate::gpu::abi_library::{self, STOP, TYPE_OPERATORS};
use crate::openmp::runtime::is_device_compile;

/// How a message starts whose rest names a class or a function.
const NO_CODE: &str = "no device code for ";

fn quoted(symbol: &str) -> String {
    format!("'{}'", demangle(symbol))
}

fn is_device(module: &Module) -> bool {
    module.is_nvptx() && is_device_compile(module)
}

pub fn prepare(module: &Module) -> bool {
    if !is_device(module) {
        return false;
    }
    let changed = mark(module);
    let descriptions = Descriptions::read(module);
    let has_functions = records::add_for_functions(module, descriptions.as_ref().map(|it| it.file));
    let Some(descriptions) = descriptions else { return changed || has_functions };
    let reads_vtables = changed || TYPE_OPERATORS.iter().any(|name| module.function(name).is_some());
    tables::build(module, descriptions, reads_vtables);
    abi_library::supply(module, |name| name == STOP);
    true
}

/// `warpfold-abi` has added code that reads vtables too.
pub fn run(module: &Module) -> bool {
    is_device(module) && mark(module)
}

pub fn make_copies(module: &Module) -> bool {
    is_device(module) && private_copies::redirect_tables(module)
}

fn mark(module: &Module) -> bool {
    let pointers = uses::vtable_pointers(module);
    translation::mark(module, &pointers, &uses::other_indirect_calls(module, &pointers))
}

pub fn run_after_inlining(module: &Module) -> bool {
    if !is_device(module) {
        return host_lists::run(module);
    }
    let has_classes = tables::release(module);
    let changed = records::add_for_vtables(module) | translation::look_up(module) | offer(module, has_classes);
    (optional::define_stubs(module) | abi_library::supply(module, |name| name == STOP)) || changed || has_classes
}

/// Offers the file's symbols to other files' [`optional`] references.
///
/// A function that needs a further file takes a copy, which only a file that sees such classes pays for.
fn offer(module: &Module, has_classes: bool) -> bool {
    let candidates = optional::candidates(module);
    if candidates.is_empty() {
        return false;
    }
    let mut copies = PrivateCopies::new(module);
    for symbol in candidates {
        if !copies.risks.include(symbol) {
            optional::offer(module, symbol, symbol, has_classes);
        } else if has_classes
            && symbol.as_function().is_some()
            && let Some(copy) = copies.symbol(symbol)
        {
            optional::offer(module, symbol, copy, true);
        }
    }
    copies.finish();
    true
}
