//! The passes, their order, and the names that select them.

use std::ffi::CStr;

use llvm::Module;

use crate::contract::MAX_PASSES;
use crate::diagnostics::{Switch, options, set_running_pass};
use crate::openmp::Constructs;
use crate::passes::{abi, launch, reduce, scan, virtual_calls};

pub struct Pass {
    pub name: &'static CStr,
    pub switch: Option<Switch>,
    late: bool,
    run: fn(&Module) -> bool,
}

pub const PASSES: &[Pass] = &[
    Pass { name: c"warpfold-abi", switch: Some(Switch::Abi), late: false, run: abi::run },
    Pass { name: c"warpfold-scan", switch: Some(Switch::Scan), late: false, run: scan::run },
    Pass { name: c"warpfold-virtual", switch: Some(Switch::Virtual), late: false, run: virtual_calls::run },
    Pass { name: c"warpfold-reduce", switch: Some(Switch::Reduce), late: false, run: reduce::run },
    Pass { name: c"warpfold-launch", switch: Some(Switch::Launch), late: false, run: launch::run },
    Pass { name: c"warpfold-abi-late", switch: Some(Switch::Abi), late: true, run: abi::run_after_inlining },
    Pass {
        name: c"warpfold-virtual-late",
        switch: Some(Switch::Virtual),
        late: true,
        run: virtual_calls::run_after_inlining,
    },
];
const _: () = assert!(PASSES.len() <= MAX_PASSES as usize);

pub fn select(name: &str) -> (Vec<usize>, Constructs) {
    let selects = |pass: &Pass| match name {
        "warpfold" => true,
        "warpfold<early>" => !pass.late,
        "warpfold<late>" => pass.late,
        _ => pass.switch.is_some_and(|switch| switch.name().to_bytes() == name.as_bytes()),
    };
    ((0..PASSES.len()).filter(|&at| selects(&PASSES[at])).collect(), Constructs::Both)
}

impl Pass {
    /// Gives whether the module changed.
    pub fn run(&self, module: &Module, _: Constructs) -> bool {
        if self.switch.is_some_and(|switch| !switch.is_on()) {
            return false;
        }
        set_running_pass(self.name);
        // Clang emits invalid IR for some programs, which is no fault of the pass.
        let verify = options::verifies_each() && module.verify().is_ok();
        let changed = (self.run)(module);
        if verify && let Err(report) = module.verify() {
            panic!("it left invalid IR: {}", report.to_string_lossy().trim_end());
        }
        changed
    }
}
