//! The words of this pass's remarks.

use llvm::{Module, Value, release};
use remarks::{
    ARRAY_IN_WARPS, ARRAY_NOT_IN_WARPS, ARRAY_NOT_SHARED, ARRAY_RELAYED, ARRAY_SHARED, REDUCTION_IN_REGISTERS,
    REDUCTION_LEFT, REDUCTION_MAY_BE_WRONG, REDUCTION_OF_OBJECTS, SECTION_REFUSED, SECTIONS_PLACED, STOCK_MISALIGNS,
    UNKNOWN_REDUCTION,
};

use super::plan::{Path, Plan};
use super::section_plan::SectionPlan;
use crate::diagnostics::{Reason, Report};
use crate::gpu::homes::Home;
use crate::gpu::storage::Slots;
use crate::openmp::private_copy::PrivateCopy;
use crate::openmp::reduction::{Level, Reduction, reduces_only_numbers};
use crate::openmp::sections::is_section;

pub fn unknown<'c>(module: &Module<'c>, call: Value<'c>) {
    let text = format!(
        "reduction left as it is, and may give a wrong result: '{}' is not a function of LLVM {}'s OpenMP runtime; \
         use the plugin that was built for this compiler",
        call.callee_name(),
        release::MAJOR
    );
    module.report(UNKNOWN_REDUCTION, call, &text);
}

pub fn declined<'c>(module: &Module<'c>, call: Value<'c>, reduction: Option<&Reduction<'c>>, reason: Reason) {
    let what = Level::of(call).expect("a reduction").describe();
    module.report(REDUCTION_LEFT, call, &format!("{what} left as it is: {reason}"));
    let moves_safely =
        reduction.map_or_else(|| reduces_only_numbers(module, call), |found| Path::of(found) == Path::Bytes);
    if module.is_nvptx() && !moves_safely {
        let text = format!("cannot make this {what} right: clang moves its variables as bytes, and {reason}");
        module.report(REDUCTION_MAY_BE_WRONG, call, &text);
    }
}

pub fn plan<'c>(module: &Module<'c>, plan: &Plan<'_, 'c>, slots: Option<Slots>) {
    let Reduction { call, level, copies, .. } = plan.reduction;
    if let Some(copy) = copies.iter().find(|copy| stock_misaligns(copy, copies.len())) {
        let PrivateCopy { size, align, .. } = copy;
        let text = format!("stock clang may crash on this variable of {size} bytes: it is aligned to only {align}");
        module.report(STOCK_MISALIGNS, *call, &text);
    }
    let (what, size) = (level.describe(), plan.record().size);
    let (remark, text) = match plan.path {
        Path::Bytes if size == 0 => (REDUCTION_IN_REGISTERS, format!("{what} has nothing left to combine")),
        Path::Bytes => {
            let text = format!("{what} of {size} bytes takes the byte-copy path: its combiner reads only the values");
            (REDUCTION_IN_REGISTERS, text)
        }
        Path::Objects(reason) => {
            let memory = if slots.is_some_and(|slots| slots.in_shared_memory) { "shared" } else { "global" };
            let text = format!(
                "{what} of {size} bytes takes the object path, constructing copies in {memory} memory: {reason}"
            );
            (REDUCTION_OF_OBJECTS, text)
        }
    };
    module.report(remark, *call, &text);
}

pub fn sections<'c>(module: &Module<'c>, plan: &SectionPlan<'_, 'c>) {
    let text = "private copies of array sections get their length at run time, and a place in global memory";
    module.report(SECTIONS_PLACED, plan.end, text);
}

pub fn refused_section<'c>(module: &Module<'c>, marker: Value<'c>, reason: Reason) {
    let text = format!("cannot reduce this array section of run-time length: {reason}; give it a constant length");
    module.report(SECTION_REFUSED, marker, &text);
}

pub fn histogram<'c>(module: &Module<'c>, call: Value<'c>, copy: &PrivateCopy, outcome: Result<Option<Home>, Reason>) {
    let is_fixed = !is_section(copy.address);
    let array = if is_fixed { format!("private array of {} integers", copy.count) } else { "private section".into() };
    let place = match outcome {
        Err(reason) => return module.report(ARRAY_NOT_SHARED, call, &format!("{array} stays private: {reason}")),
        Ok(Some(_)) if !is_fixed => "one copy a team in shared memory, or if it is too long for that, of the original",
        Ok(None) if !is_fixed => "the original",
        Ok(Some(home)) if home.is_shared() => "one copy a team in shared memory",
        Ok(Some(_)) => "one copy a team in global memory, as shared memory has no room",
        Ok(None) => "the original, as it is too large for shared memory",
    };
    module.report(ARRAY_SHARED, call, &format!("{array} replaced by atomic updates of {place}"));
}

pub fn relayed<'c>(module: &Module<'c>, call: Value<'c>, copy: &PrivateCopy, bytes: u64) {
    let limit = if is_section(copy.address) { format!(", if it has at most {bytes} bytes") } else { String::new() };
    module.report(ARRAY_RELAYED, call, &format!("only the last team updates the original array{limit}"));
}

pub fn in_warps<'c>(module: &Module<'c>, call: Value<'c>, copy: &PrivateCopy, is_shared: bool, counts: bool) {
    let (array, place) = match (is_section(copy.address), is_shared) {
        (true, true) => ("section".into(), "shared memory, or if it is too long for that, in global memory"),
        (true, false) => ("section".into(), "global memory"),
        (false, _) => {
            (format!("array of {} numbers", copy.count), if is_shared { "shared memory" } else { "global memory" })
        }
    };
    let way = if counts { "integer counts in" } else { "updates in lane order of" };
    let text = format!("private {array} replaced by {way} one copy a warp in {place}");
    module.report(ARRAY_IN_WARPS, call, &text);
}

pub fn not_in_warps<'c>(module: &Module<'c>, call: Value<'c>, reason: Reason) {
    module.report(ARRAY_NOT_IN_WARPS, call, &format!("floating-point array stays private: {reason}"));
}

/// Clang moves a variable in words of up to 8 bytes, whatever its alignment or that of its place among the others.
fn stock_misaligns(copy: &PrivateCopy, variables: usize) -> bool {
    let word = 1 << copy.size.clamp(1, 8).ilog2();
    copy.align < word && (!copy.size.is_multiple_of(word) || variables > 1)
}
