//! Keeps libomptarget from misaligning a `firstprivate` array, structure or lambda.
//!
//! It packs a construct's small ones into one transfer, and aligns each as its address on the host is. In LLVM 19
//! it gets that wrong after a size such as 12, and the kernel then faults. It is right for an address that is a multiple
//! of 16, so each variable but the first is passed from a copy that lies at one.

use llvm::{Emitter, IntPredicate, Module};
use remarks::PACKING_ALIGNED;

use super::rewrite::address_in_list;
use crate::contract::{KERNEL_ARGS_BASES, KERNEL_ARGS_BEGINS, KERNEL_ARGS_SIZES};
use crate::diagnostics::{Report, Switch};
use crate::openmp::launch::{self, Launch};
use crate::openmp::map_list::{is_firstprivate, members_of};

/// A larger variable gets an allocation of its own.
const LARGEST_PACKED: i64 = 1024;
const ALIGNMENT: u64 = 16;

/// The entries of the map list that need a copy.
pub fn plan<'c>(module: &Module<'c>, launch: &Launch<'c>) -> Option<Vec<usize>> {
    let entries: Vec<_> = (0..launch.map_types.len()).filter(|&at| may_be_packed(launch, at)).skip(1).collect();
    (Switch::RepairPacking.is_on() && !entries.is_empty()).then_some(())?;
    let text = "firstprivate variables are passed from addresses that keep them aligned";
    module.report(PACKING_ALIGNED, launch::place(module, launch.call), text);
    Some(entries)
}

/// A lambda with pointers is followed by an entry for each, and is not packed.
fn may_be_packed(launch: &Launch, entry: usize) -> bool {
    is_firstprivate(launch.map_types[entry])
        && members_of(&launch.map_types, entry).next().is_none()
        && launch.sizes.get(entry).is_none_or(|&bytes| bytes <= LARGEST_PACKED)
}

pub fn apply<'c>(module: &Module<'c>, launch: &Launch<'c>, entries: &[usize]) {
    let emit = Emitter::before(module, launch.call);
    for &entry in entries {
        let lists = [KERNEL_ARGS_BASES, KERNEL_ARGS_BEGINS, KERNEL_ARGS_SIZES];
        let [base, begin, size] = lists.map(|list| address_in_list(&emit, launch, list, entry));
        let room = launch.sizes.get(entry).copied().unwrap_or(LARGEST_PACKED);
        let copy =
            Emitter::at_entry(module, emit.function()).alloca(module.int_type(8).array_type(room as u32), ALIGNMENT);
        let (variable, bytes) = (emit.load_pointer(begin), emit.load(module.int_type(64), size));
        let fits = emit.compare(IntPredicate::ULE, bytes, module.i64(room as u64));
        emit.move_bytes(copy, variable, emit.select(fits, bytes, module.i64(0)));
        // A private variable has no section, so it begins at its base.
        for list in [base, begin] {
            emit.store(emit.select(fits, copy, variable), list);
        }
    }
}
