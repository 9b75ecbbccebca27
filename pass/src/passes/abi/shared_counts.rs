//! Makes the reference counts of `std::shared_ptr` atomic and ordered.
//!
//! libstdc++ asks a variable of the host's C library whether it needs atomic operations. The back end then drops their
//! ordering, so the thread that destroys an object might miss what its other owners wrote.
//!
//! ```text
//! %old = atomicrmw volatile add ptr %count, i32 -1 acq_rel
//! ```

use llvm::{Emitter, FunctionExt, Linkage, Module, Op, Value};
use remarks::{ORDERING_LOWERED, SUPPLIED};

use crate::analysis::instruction_using;
use crate::diagnostics::Report;

const SINGLE_THREADED: &str = "__libc_single_threaded";
/// How libstdc++ gives up a reference, and how it takes one from a `std::weak_ptr`. A plain copy needs no order.
const UPDATES: [&str; 2] = [
    "_ZN9__gnu_cxx18__exchange_and_addEPVii",
    "_ZNSt16_Sp_counted_baseILN9__gnu_cxx12_Lock_policyE2EE23_M_add_ref_lock_nothrowEv",
];
/// What the destructors of the two kinds of pointer call.
const RELEASES: [&str; 2] = [
    "_ZNSt16_Sp_counted_baseILN9__gnu_cxx12_Lock_policyE2EE10_M_releaseEv",
    "_ZNSt16_Sp_counted_baseILN9__gnu_cxx12_Lock_policyE2EE15_M_weak_releaseEv",
];
/// The counts are on the device's own heap.
const FENCE: &str = "llvm.nvvm.membar.gl";

pub fn repair(module: &Module) -> bool {
    deny_single_thread(module) | order_updates(module) | keep_releases_out_of_line(module)
}

/// Each copy would get a test and a body for every kind of control block. A call costs little beside the fences.
fn keep_releases_out_of_line(module: &Module) -> bool {
    let releases = RELEASES.into_iter().filter_map(|name| module.function(name));
    let inlinable: Vec<_> =
        releases.filter(|it| !it.has_attribute("noinline") && !it.has_attribute("alwaysinline")).collect();
    inlinable.iter().for_each(|release| release.add_flag("noinline"));
    !inlinable.is_empty()
}

/// A constant, unlike the library's weak definitions, lets LLVM drop the code for one thread.
fn deny_single_thread(module: &Module) -> bool {
    let Some(flag) = module.get_global(SINGLE_THREADED).filter(|it| it.is_declaration()) else { return false };
    flag.set_initializer(&Value::from(flag).variable_type().expect("a variable").const_zero());
    flag.set_constant(true);
    flag.set_linkage(Linkage::LinkOnceODR);
    if let Some(user) = instruction_using(flag.into()) {
        module.report(SUPPLIED, user, &format!("supplied a device definition of '{SINGLE_THREADED}', which is false"));
    }
    true
}

fn order_updates(module: &Module) -> bool {
    let is_unordered = |update: &Value| {
        matches!(update.op(), Some(Op::AtomicRMW | Op::AtomicCmpXchg))
            && !update.next().is_some_and(|next| next.calls(FENCE))
    };
    let functions = UPDATES.into_iter().filter_map(|name| module.function(name));
    let updates: Vec<_> = functions.flat_map(FunctionExt::instructions).filter(is_unordered).collect();
    for &update in &updates {
        for at in [update, update.next().expect("not a terminator")] {
            Emitter::before(module, at).call_named(FENCE, None, &[]);
        }
        module.report(ORDERING_LOWERED, update, "the order of a reference count is kept by membar");
    }
    !updates.is_empty()
}
