//! The call that stands for the translation of a host's address, from `warpfold-host-objects` until its late part.
//!
//! ```text
//! %loaded = load ptr, ptr %object
//! %vtable = call ptr @__warpfold_on_device(ptr %loaded)
//! ```

use llvm::Value;

use crate::analysis::TRANSLATE;

/// The address that such a call translates.
pub fn translated(value: Value) -> Option<Value> {
    value.calls(TRANSLATE).then(|| value.operand(0))?
}
