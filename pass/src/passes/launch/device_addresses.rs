//! Gives the end of a `target data` region the bases that its start had.
//!
//! libomptarget answers `use_device_ptr` and `use_device_addr` in the list of bases, which clang passes again at the end.
//! The runtime would then take the list for another.

use llvm::{Emitter, Module};

use crate::contract::MAP_RETURN;
use crate::openmp::Runtime;
use crate::openmp::map_list::{DATA_COUNT_POSITION, MapList};

const BASES_POSITION: usize = DATA_COUNT_POSITION + 1;

/// This comes before the runtime is given any of these lists.
pub fn keep_bases<'c>(module: &Module<'c>, lists: &[&MapList<'c>]) {
    let answers = |list: &MapList| list.types.iter().any(|it| it & MAP_RETURN != 0);
    for start in lists.iter().filter(|it| Runtime::TargetDataBegin.is_called_by(it.call) && answers(it)) {
        let (emit, count) = (Emitter::before(module, start.call), start.types.len());
        let kept = Emitter::at_entry(module, emit.function()).alloca(module.int_type(64).array_type(count as u32), 8);
        emit.copy_bytes(kept, start.bases, (8 * count) as _, 8);
        for end in lists.iter().filter(|it| it.bases == start.bases && Runtime::TargetDataEnd.is_called_by(it.call)) {
            end.call.set_operand(BASES_POSITION, kept);
        }
    }
}
