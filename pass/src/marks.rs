//! The function attributes through which passes tell one another what they have found or done.

use llvm::{AttributeLoc, Function, FunctionExt, Module, Value};
use strum::{EnumIter, IntoStaticStr};

/// The names of all that the plugin adds to a module start with this.
pub const PREFIX: &str = "__warpfold_";

/// On an indirect call that follows the tests for the file's own targets, so that no pass adds such tests again.
pub const FALLBACK_CALL: &str = "warpfold-fallback";
/// Follows a function's name in that of its twin for other files, which takes non-trivial objects by address.
pub const TWIN: &str = "__by_address_v1_";

/// A fact about a function. A copy of the function inherits it, and `warpfold-unmark` removes it.
#[derive(Clone, Copy, EnumIter, IntoStaticStr)]
#[strum(prefix = "warpfold-", serialize_all = "kebab-case")]
pub enum Mark {
    /// It had a scan before that was replaced.
    Scans,
    /// It is a step of a scan or reduction, and reaches values through lists of their addresses.
    UsesLists,
    /// It is the parallel region of a combined construct, and each team starts it once.
    Fused,
    /// It is a fused region that every thread of the block runs.
    WholeBlock,
    /// It is such a region, and nothing can tell whether the runtime has started it.
    NeedsNoRuntime,
    /// Its only loop is a worksharing one, and that is not a combined loop in batches.
    HasSimpleLoop,
    /// Several teams share its loop, in which an iteration may leave something for a later one.
    CarriesState,
    /// It is a kernel that fits threads to its rows, whose short rows hide latency only by their number.
    FitsRows,
    /// It [updates a bin](Role::UpdatesBin) of `double`, and is only given whole numbers from 0 to 2^20.
    Counts,
}

impl Mark {
    pub fn is_on(self, function: Function) -> bool {
        function.has_attribute(self.into())
    }

    pub fn set(self, function: Function) {
        set_attribute(function, self.into(), "");
    }

    pub fn clear(self, function: Function) {
        function.remove_string_attribute(AttributeLoc::Function, self.into());
    }
}

/// What a function of the device library does, for the passes that meet calls of it. It keeps this attribute.
#[derive(Clone, Copy, PartialEq, IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    /// It gives what `omp_get_num_threads` would.
    TeamSize,
    /// It is an OpenMP barrier.
    TeamBarrier,
    /// It is the barrier of a team that is only part of the block.
    PartialBarrier,
    /// It starts a loop that is `ordered`, or whose schedule is not static.
    Dispatch,
    /// It matters only if OpenMPOpt may have every thread run a generic kernel's sequential code.
    SequentialGuard,
    /// It rules that out.
    KeepsGeneric,
    /// It is a step of a reduction across teams.
    AcrossTeams,
    /// It is the first such step for objects, which gives a team's private copies their place.
    PlaceAcrossTeams,
    /// It combines its third argument with an element of a private array, which nothing else in the loop touches. The first
    /// is the array, and the second the element's offset in bytes, or -1 for none. Its callers never wait for one another.
    UpdatesBin,
    /// It gives how many teams get iterations of a fused loop, which may be lowered.
    WorkingTeams,
    /// It does nothing, and is called as soon as a thread has made its last such update.
    EndsUpdates,
    /// It gives how many teams share a loop that was written for one. The reduction after it must combine theirs.
    SpreadTeams,
}

const ROLE: &str = "warpfold-role";

impl Role {
    pub fn of(function: Function) -> Option<Self> {
        function.get_string_attribute(AttributeLoc::Function, ROLE)?.get_string_value().to_str().ok()?.parse().ok()
    }

    pub fn of_callee(call: Value) -> Option<Self> {
        Self::of(call.callee()?)
    }

    pub fn is_called_by(self, call: Value) -> bool {
        Self::of_callee(call) == Some(self)
    }

    pub fn is_across_teams(self) -> bool {
        matches!(self, Self::AcrossTeams | Self::PlaceAcrossTeams)
    }

    pub fn guards_sequential_code(self) -> bool {
        matches!(self, Self::SequentialGuard | Self::KeepsGeneric)
    }

    /// Gives the function back.
    pub fn assign(self, function: Function) -> Function {
        set_attribute(function, ROLE, self.into());
        function
    }
}

const REGISTERS: &str = "warpfold-expected-registers";

/// Says that a kernel's teams fill whole waves only if a thread has at most this many registers. It keeps this attribute.
pub fn expect_registers(kernel: Function, registers: u32) {
    set_attribute(kernel, REGISTERS, &registers.to_string());
}

pub fn expected_registers(kernel: Function) -> Option<u32> {
    kernel.get_string_attribute(AttributeLoc::Function, REGISTERS)?.get_string_value().to_str().ok()?.parse().ok()
}

const FINISHED: &str = "warpfold.finished.";

/// Whether all that a subject needs has run on the module. A repair does not know its own work, and would add to it.
pub fn is_finished(module: &Module, subject: &str) -> bool {
    module.get_global_metadata_size(&format!("{FINISHED}{subject}")) > 0
}

pub fn finish(module: &Module, subject: &str) {
    module.add_global_metadata(&format!("{FINISHED}{subject}"), &module.context.metadata_node(&[])).expect("a node");
}

fn set_attribute(function: Function, name: &str, value: &str) {
    let attribute = function.get_type().get_context().create_string_attribute(name, value);
    function.add_attribute(AttributeLoc::Function, attribute);
}
