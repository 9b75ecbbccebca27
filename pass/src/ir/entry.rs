//! What LLVM and the bridge call. No panic crosses this boundary.

use std::cell::RefCell;
use std::ffi::c_char;
use std::panic::{self, AssertUnwindSafe};
use std::slice;
use std::sync::Once;

use inkwell::llvm_sys::prelude::LLVMModuleRef;

use super::version::PluginInfo;
use super::{Unit, bridge};
use crate::options::SWITCHES;
use crate::remarks::INTERNAL_ERROR;

thread_local! {
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    PluginInfo::new(bridge::warpfoldPluginApiVersion())
}

#[unsafe(no_mangle)]
extern "C" fn warpfoldDescribeSwitch(index: usize, name: &mut *const c_char, help: &mut *const c_char) -> bool {
    SWITCHES.get(index).map(|switch| (*name, *help) = (switch.0.as_ptr(), switch.1.as_ptr())).is_some()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn warpfoldIsPass(name: *const u8, length: usize) -> bool {
    // SAFETY: the bridge passes the data and size of a live, non-empty string.
    length > 0 && crate::is_pass(unsafe { slice::from_raw_parts(name, length) })
}

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn warpfoldRunPass(name: *const u8, length: usize, module: LLVMModuleRef) -> bool {
    // SAFETY: the bridge passes a live string, and a module that is this pass's alone until it returns.
    let (name, mut unit) = unsafe { (slice::from_raw_parts(name, length), Unit::borrow(module)) };
    static QUIET_PANICS: Once = Once::new();
    QUIET_PANICS.call_once(|| panic::set_hook(Box::new(|info| LAST_PANIC.set(info.to_string().replace('\n', " ")))));
    panic::catch_unwind(AssertUnwindSafe(|| crate::run_passes(name, &mut unit))).unwrap_or_else(|_| {
        let pass = unit.pass.to_string_lossy();
        unit.fail(&format!(
            "internal error in {pass}: {}; this is a fault of the plugin, and -{pass}=false avoids it [{}]",
            LAST_PANIC.take(),
            INTERNAL_ERROR.id.to_string_lossy()
        ));
        true
    })
}
