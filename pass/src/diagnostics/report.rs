//! Hands remarks, warnings and errors to LLVM.

use std::cell::Cell;
use std::ffi::CStr;

use llvm::{Diagnostic, Module, Value};
use remarks::{Remark, Severity, Topic};

use super::source_names;

thread_local! {
    static RUNNING_PASS: Cell<&'static CStr> = const { Cell::new(c"warpfold") };
}

pub fn set_running_pass(name: &'static CStr) {
    RUNNING_PASS.set(name);
}

pub trait Report<'c> {
    /// Reports on an instruction, or on a function that has a body.
    fn report(&self, remark: Remark, at: Value<'c>, message: &str);
}

impl<'c> Report<'c> for Module<'c> {
    fn report(&self, remark: Remark, at: Value<'c>, message: &str) {
        let kind = match remark.severity {
            Severity::Applied => Diagnostic::Applied,
            Severity::Missed => Diagnostic::Missed,
            Severity::Analysis => Diagnostic::Analysis,
            Severity::Warning => Diagnostic::Warning,
            Severity::Error => Diagnostic::Error,
        };
        // Remarks come with line tables. A warning may have no location at all.
        let place = match kind {
            Diagnostic::Warning | Diagnostic::Error => format!(" (in {})", source_names::around(at)),
            _ => String::new(),
        };
        let text = format!("{message}{place} [{}]", remark.id.to_string_lossy());
        self.diagnose(kind, filter_name(self, remark.topic), remark.id, at, &text);
    }
}

/// `-Rpass` selects a remark by its topic, or else by the pass that gives it.
fn filter_name(module: &Module, topic: Topic) -> &'static CStr {
    let pass = RUNNING_PASS.get();
    let topic = match topic {
        Topic::Reduction => c"warpfold-reduce",
        Topic::Virtual => c"warpfold-virtual",
        Topic::Abi => c"warpfold-abi",
        Topic::Scan => c"warpfold-scan",
        Topic::Launch => c"warpfold-launch",
        Topic::Repair => c"warpfold-repair",
        Topic::Plugin => c"warpfold",
    };
    if module.shows_remarks_of(pass) && !module.shows_remarks_of(topic) { pass } else { topic }
}
