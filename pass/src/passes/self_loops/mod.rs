//! Keeps OpenMPOpt from missing a write of a loop's earlier round. LLVM 19 and 22 have the fault.
//!
//! OpenMPOpt first assumes that no branch is taken, and asks again what reaches what as it finds those that are. It
//! forgets to for one question: whether a write reaches an earlier place in its own block. If the way round the loop is
//! found last, it takes the first value of `cursor->next` for every round's, and drops the store.
//!
//! So while it runs, each write that may repeat is in a block that seems to branch to itself. No way round is left to be
//! found later. [`add`] and [`remove`] run around it.

mod plan;

use llvm::{BlockExt, Emitter, Function, Module, Value};
use remarks::WRITES_SET_APART;

use crate::diagnostics::Report;
use crate::gpu::linking::runs_openmp_opt_at_link;
use crate::gpu::{erase_never, never};
use plan::{Repeats, Stretch};

const MARK: &str = "warpfold.self_loop";

pub fn add<'c>(module: &Module<'c>, function: Function<'c>) -> bool {
    let stretches = plan::stretches(function, Repeats::InLoops);
    for &stretch in &stretches {
        enclose(module, stretch).set_metadata(MARK, module.metadata_node(&[]));
    }
    !stretches.is_empty()
}

pub fn remove<'c>(module: &Module<'c>, function: Function<'c>) -> bool {
    let ends = function.get_basic_block_iter().filter_map(BlockExt::terminator);
    let branches: Vec<_> = ends.filter(|end| end.has_metadata(MARK)).collect();
    for &branch in &branches {
        let test = branch.branch_condition().expect("a conditional branch");
        Emitter::before(module, branch).branch(branch.block().expect("an instruction").successors()[1]);
        branch.erase();
        erase_never(test);
    }
    !branches.is_empty()
}

/// `warpfold-self-loops`: an LTO link runs OpenMPOpt without the plugin, before and after it inlines. It folds these
/// branches later, when it numbers values.
pub fn add_for_link(module: &Module) -> bool {
    if !runs_openmp_opt_at_link(module) {
        return false;
    }
    let mut changed = false;
    for function in module.definitions() {
        let stretches = plan::stretches(function, Repeats::AfterInlining);
        if let Some(stretch) = stretches.first() {
            module.report(WRITES_SET_APART, stretch.first, "this function's writes are set apart for OpenMPOpt");
            changed = true;
        }
        stretches.into_iter().for_each(|stretch| _ = enclose(module, stretch));
    }
    changed
}

/// Gives the branch back, which is never taken.
fn enclose<'c>(module: &Module<'c>, stretch: Stretch<'c>) -> Value<'c> {
    let (own, next) = (stretch.first.split_block(), stretch.last.next().expect("not a terminator"));
    let emit = Emitter::open_before(module, next);
    emit.branch_if(never(&emit), own, next.block().expect("an instruction"))
}
