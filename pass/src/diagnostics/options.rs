//! The values of the command-line options, which bridge/plugin.cpp holds.

use super::Switch;

unsafe extern "C" {
    fn warpfoldSwitchIsOn(index: usize) -> bool;
    safe fn warpfoldVerifiesEach() -> bool;
}

pub(super) fn is_on(switch: Switch) -> bool {
    // SAFETY: the bridge holds one option for each variant of `Switch`, in the same order.
    unsafe { warpfoldSwitchIsOn(switch as usize) }
}

/// The value of `-warpfold-verify-each`.
pub fn verifies_each() -> bool {
    warpfoldVerifiesEach()
}
