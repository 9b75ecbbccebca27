//! What LLVM and bridge/plugin.cpp call. No panic crosses this boundary.

use std::backtrace::Backtrace;
use std::backtrace::BacktraceStatus::Captured;
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Once;
use std::{ptr, slice};

use llvm::plugin::{PluginInfo, RawModule, RawValue};
use llvm::{Function, Module};
use remarks::INTERNAL_ERROR;

use super::pipeline::{self, PASSES};
#[cfg(feature = "llvm16")]
use super::through_llvm_plugin::register;
use crate::diagnostics::{SWITCHES, Switch};
use crate::openmp::Constructs;

unsafe extern "C" {
    safe fn warpfoldPluginApiVersion() -> u32;
    #[cfg(not(feature = "llvm16"))]
    #[link_name = "warpfoldRegister"]
    fn register(builder: *mut c_void);
}

thread_local! {
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    PluginInfo::new(warpfoldPluginApiVersion(), c"Warpfold", register)
}

#[unsafe(no_mangle)]
extern "C" fn warpfoldDescribeSwitch(index: usize, name: &mut *const c_char, help: &mut *const c_char) -> bool {
    let Some(switch) = SWITCHES.get(index) else { return false };
    (*name, *help) = (switch.0.as_ptr(), switch.1.as_ptr());
    true
}

#[unsafe(no_mangle)]
extern "C" fn warpfoldPassName(pass: usize) -> *const c_char {
    PASSES.get(pass).map_or(ptr::null(), |pass| pass.name.as_ptr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn warpfoldSelectPasses(
    name: *const u8,
    length: usize,
    add: extern "C" fn(*mut c_void, usize, Constructs),
    manager: *mut c_void,
) -> bool {
    // SAFETY: the bridge passes the data and size of a live, non-empty string.
    let name = String::from_utf8_lossy(unsafe { slice::from_raw_parts(name, length) });
    let (passes, constructs) = pipeline::select(&name);
    for &pass in &passes {
        add(manager, pass, constructs);
    }
    !passes.is_empty()
}

/// # Safety
/// The module must be this pass's alone until it returns.
#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn warpfoldRunPass(pass: usize, constructs: Constructs, module: RawModule) -> bool {
    // SAFETY: the caller's promise.
    let (pass, module) = (&PASSES[pass], unsafe { Module::borrow(module) });
    catching_panics(&module, pass.name, pass.switch, || pass.run(&module, constructs))
}

/// # Safety
/// As for [`warpfoldRunPass`], and the function must be one of the module's.
#[unsafe(no_mangle)]
unsafe extern "C" fn warpfoldAroundOpenMPOpt(module: RawModule, function: RawValue, is_before: bool) -> bool {
    // SAFETY: the caller's promise.
    let module = unsafe { Module::borrow(module) };
    // SAFETY: as above.
    let function = unsafe { Function::new(function) }.expect("a function");
    catching_panics(&module, c"the steps around OpenMPOpt", None, || {
        pipeline::around_openmp_opt(&module, function, is_before)
    })
}

/// Gives whether the module changed.
fn catching_panics(module: &Module, pass: &CStr, switch: Option<Switch>, work: impl FnOnce() -> bool) -> bool {
    static QUIET_PANICS: Once = Once::new();
    QUIET_PANICS.call_once(|| panic::set_hook(Box::new(remember_panic)));
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let remedy = switch.map(|switch| format!(", and -{}=false avoids it", switch.name().to_string_lossy()));
        module.fail(&format!(
            "internal error in {}: {}; this is a fault of the plugin{} [{}]",
            pass.to_string_lossy(),
            LAST_PANIC.take(),
            remedy.unwrap_or_default(),
            INTERNAL_ERROR.id.to_string_lossy()
        ));
        true
    })
}

/// `RUST_BACKTRACE=1` also prints where it happened.
fn remember_panic(info: &PanicHookInfo) {
    LAST_PANIC.set(info.to_string().replace('\n', " "));
    let backtrace = Backtrace::capture();
    if backtrace.status() == Captured {
        eprintln!("{backtrace}");
    }
}
