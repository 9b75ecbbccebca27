//! The passes, their order, and the names that select them.

use std::ffi::CStr;

use llvm::{Function, Module};

use crate::contract::MAX_PASSES;
use crate::diagnostics::{Switch, options, set_running_pass};
use crate::openmp::runtime::is_device_compile;
use crate::openmp::{Constructs, Model, print};
use crate::passes::{
    abi, bounds, early_loads, forwarding, heap_to_stack, hoist_loads, host_objects, idle_barriers, launch, legalize,
    loops, protect, read_only, reduce, regions, registers, repair, requests, rows, scan, self_loops, unmark, unroll,
    virtual_calls, whole,
};

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// At the start of a compiler's pipeline, where clang's lowering is still intact.
    Early,
    /// After LLVM's inliner.
    Late,
    /// At the end of the pipeline.
    Last,
    /// Only when it is named.
    Never,
}

/// Each gives whether it changed the module.
enum Work {
    Module(fn(&Module) -> bool),
    Kernels(fn(&Model) -> bool),
}

pub struct Pass {
    pub name: &'static CStr,
    pub switch: Option<Switch>,
    stage: Stage,
    work: Work,
}

const fn early(name: &'static CStr, switch: Option<Switch>, work: Work) -> Pass {
    Pass { name, switch, stage: Stage::Early, work }
}

const fn late(name: &'static CStr, switch: Option<Switch>, work: Work) -> Pass {
    Pass { name, switch, stage: Stage::Late, work }
}

const fn last(name: &'static CStr, switch: Option<Switch>, work: Work) -> Pass {
    Pass { name, switch, stage: Stage::Last, work }
}

/// The passes, in the order in which they run. Each comment says why the pass is where it is.
pub const PASSES: &[Pass] = &[
    // The passes below treat its vtables as they do clang's, and change the shape of indirect calls.
    early(c"warpfold-host-tables", Some(Switch::HostObjects), Work::Module(host_objects::prepare)),
    // It repairs IR that is invalid as clang emits it.
    early(c"warpfold-abi", Some(Switch::Abi), Work::Module(abi::run)),
    // It needs the blocks that clang leaves unreachable, which the passes below remove.
    early(c"warpfold-scan", Some(Switch::Scan), Work::Kernels(scan::run)),
    // The passes below can see through a call once it is direct.
    early(c"warpfold-virtual", Some(Switch::Virtual), Work::Module(virtual_calls::run)),
    // `warpfold-abi` has linked in code that reads vtables.
    early(c"warpfold-host-objects", Some(Switch::HostObjects), Work::Module(host_objects::run)),
    // It needs each reduction as clang made it, before any is copied or removed.
    early(c"warpfold-repair", Some(Switch::Repair), Work::Kernels(repair::run)),
    // A loop whose nested regions have become calls no longer needs the runtime.
    early(c"warpfold-nested", Some(Switch::DirectNested), Work::Kernels(regions::run_nested)),
    // It needs a row's loops and reductions as clang made them, and leaves none for the passes below.
    early(c"warpfold-rows", Some(Switch::Rows), Work::Module(rows::run)),
    // It reads a reduction to learn what a loop carries, and it tells the next pass which teams are whole blocks.
    early(c"warpfold-loops", Some(Switch::Loops), Work::Kernels(loops::run)),
    // It needs the calls that start regions, to see what they capture.
    early(c"warpfold-reduce", Some(Switch::Reduce), Work::Kernels(reduce::run)),
    // The passes above would not recognise its loops, and the next one takes them from the runtime.
    early(c"warpfold-chunks", Some(Switch::Repair), Work::Kernels(repair::run_after_loops)),
    // A region can do without the runtime only once its reductions do.
    early(c"warpfold-regions", Some(Switch::Regions), Work::Kernels(regions::run)),
    // It must know which kernels stay generic. The passes above rely on it, so only its single repairs have switches.
    early(c"warpfold-protect", None, Work::Kernels(protect::run)),
    // The pass above may raise a bound.
    early(c"warpfold-bounds", Some(Switch::Bounds), Work::Kernels(bounds::run)),
    // LLVM has freed no function yet.
    early(c"warpfold-registers-early", Some(Switch::Registers), Work::Module(registers::prepare)),
    early(c"warpfold-unmark", None, Work::Kernels(unmark::run)),
    // It needs each construct as clang made it.
    early(c"warpfold-launch", Some(Switch::Launch), Work::Module(launch::run)),
    // LLVM has folded what it can, and the passes below would report or inline what the device lacks.
    late(c"warpfold-host-copies", Some(Switch::HostObjects), Work::Module(host_objects::make_copies)),
    // Dead code has gone, so only what the device may run is reported.
    late(c"warpfold-abi-late", Some(Switch::Abi), Work::Module(abi::run_after_inlining)),
    // LLVM has resolved the calls that it can, and loops have their final shape.
    late(c"warpfold-virtual-late", Some(Switch::Virtual), Work::Module(virtual_calls::run_after_inlining)),
    // Only the calls that stay indirect need a lookup.
    late(c"warpfold-host-objects-late", Some(Switch::HostObjects), Work::Module(host_objects::run_after_inlining)),
    // OpenMPOpt has moved the variables that it can, and LLVM has inferred what it will.
    late(c"warpfold-protect-late", None, Work::Module(protect::run_after_inlining)),
    // The inliner has added what it will, and LLVM has folded what it can.
    late(c"warpfold-legalize", Some(Switch::Legalize), Work::Module(legalize::run)),
    // LLVM has removed the runtime's indirect calls where it can, and has placed the team's variables.
    late(c"warpfold-requests", Some(Switch::DynamicShare), Work::Module(requests::run)),
    // LLVM has inlined the regions, so their uses of the kernel's parameters can be followed.
    late(c"warpfold-read-only", Some(Switch::KeptCopies), Work::Module(read_only::run)),
    // LLVM has unrolled the batches, and has seen through the objects' own pointers where it can.
    late(c"warpfold-early-loads", Some(Switch::EarlyLoads), Work::Module(early_loads::run)),
    // The batches are unrolled, and LLVM has forwarded the stores whose addresses it can compare.
    late(c"warpfold-hoist-loads", Some(Switch::HoistLoads), Work::Module(hoist_loads::run)),
    // LLVM has removed the runtime's state where nothing reads it.
    late(c"warpfold-idle-barriers", Some(Switch::IdleBarriers), Work::Module(idle_barriers::run)),
    // Only simplified code shows how many registers it needs.
    late(c"warpfold-registers", Some(Switch::Registers), Work::Module(registers::run)),
    // LLVM has unrolled the loops that are small by its own measure, and found the trip counts of the rest.
    late(c"warpfold-unroll", Some(Switch::Unroll), Work::Module(unroll::run)),
    // A kernel is complete, and LLVM has moved what it can off the heap.
    late(c"warpfold-whole", Some(Switch::WholeDevice), Work::Module(whole::run)),
    // LLVM has unrolled the batches, and the passes above would take its assembly for the program's.
    late(c"warpfold-rows-late", Some(Switch::Rows), Work::Module(rows::run_after_inlining)),
    // LLVM has marked the calls that it will.
    last(c"warpfold-heap-to-stack", Some(Switch::RepairHeap), Work::Module(heap_to_stack::prepare_for_link)),
    // LLVM would fold its choices.
    last(c"warpfold-forwarding", Some(Switch::RepairForwarding), Work::Module(forwarding::veil_for_link)),
    // LLVM would move the writes out of their loops again.
    last(c"warpfold-self-loops", Some(Switch::RepairEarlierRounds), Work::Module(self_loops::add_for_link)),
    Pass { name: c"print<warpfold-kernels>", switch: None, stage: Stage::Never, work: Work::Kernels(print_kernels) },
];
const _: () = assert!(PASSES.len() <= MAX_PASSES as usize);

/// What bridge/openmp_opt.h runs on each function before OpenMPOpt, or after it. Gives whether the function changed.
pub fn around_openmp_opt<'c>(module: &Module<'c>, function: Function<'c>, is_before: bool) -> bool {
    if !module.is_nvptx() || !is_device_compile(module) {
        return false;
    }
    if !is_before {
        return self_loops::remove(module, function) | forwarding::unveil(module, function);
    }
    (Switch::RepairHeap.is_on() && heap_to_stack::prepare(module, function))
        | (Switch::RepairForwarding.is_on() && forwarding::veil(module, function))
        | (Switch::RepairEarlierRounds.is_on() && self_loops::add(module, function))
}

fn print_kernels(model: &Model) -> bool {
    eprint!("{}", print::describe(model));
    false
}

/// The places in [`PASSES`] that a name in a pipeline stands for, and the constructs that they then serve.
///
/// `warpfold<NAME>` is always the one pass `warpfold-NAME`. Five of the plain names stand for all that their subject needs.
pub fn select(name: &str) -> (Vec<usize>, Constructs) {
    let alone =
        name.strip_prefix("warpfold<").and_then(|rest| rest.strip_suffix('>')).map(|pass| format!("warpfold-{pass}"));
    let selects = |pass: &Pass| {
        let own = pass.name.to_string_lossy();
        let is_for_kernels = pass.stage == Stage::Early && matches!(pass.work, Work::Kernels(_));
        match name {
            "warpfold" => pass.stage != Stage::Never,
            "warpfold<early>" => pass.stage == Stage::Early,
            "warpfold<late>" => pass.stage == Stage::Late,
            "warpfold<last>" => pass.stage == Stage::Last,
            "warpfold-abi" | "warpfold-virtual" => own.starts_with(name),
            "warpfold-host-objects" => own.starts_with("warpfold-host-"),
            "warpfold-reduce" => is_for_kernels && own != "warpfold-scan",
            "warpfold-scan" => is_for_kernels && own != "warpfold-reduce" && own != "warpfold-loops",
            _ => own == alone.as_deref().unwrap_or(name),
        }
    };
    let constructs = match name {
        "warpfold-reduce" => Constructs::Reductions,
        "warpfold-scan" => Constructs::Scans,
        _ => Constructs::Both,
    };
    ((0..PASSES.len()).filter(|&at| selects(&PASSES[at])).collect(), constructs)
}

impl Pass {
    /// Gives whether the module changed.
    pub fn run(&self, module: &Module, constructs: Constructs) -> bool {
        if self.switch.is_some_and(|switch| !switch.is_on()) {
            return false;
        }
        set_running_pass(self.name);
        // Clang emits invalid IR for some programs, which is no fault of the pass.
        let verify = options::verifies_each() && module.verify().is_ok();
        let changed = match self.work {
            Work::Module(run) => run(module),
            Work::Kernels(run) => run(&Model::new(module, constructs)),
        };
        if verify && let Err(report) = module.verify() {
            panic!("it left invalid IR: {}", report.to_string_lossy().trim_end());
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn selected(name: &str) -> String {
        select(name).0.into_iter().map(|at| PASSES[at].name.to_string_lossy().replace("warpfold-", "")).join(" ")
    }

    #[test]
    fn a_subject_selects_all_that_it_needs() {
        assert_eq!(selected("warpfold-reduce"), "repair nested loops reduce chunks regions protect bounds unmark");
        assert_eq!(selected("warpfold-scan"), "scan repair nested chunks regions protect bounds unmark");
        assert_eq!(selected("warpfold-abi"), "abi abi-late");
        assert_eq!(selected("warpfold-host-objects"), "host-tables host-objects host-copies host-objects-late");
    }

    #[test]
    fn a_pass_can_be_selected_alone() {
        assert_eq!(selected("warpfold<reduce>"), "reduce");
        assert_eq!(selected("warpfold-loops"), "loops");
        assert_eq!(selected("warpfold<loops>"), "loops");
        assert_eq!(selected("warpfold-loop"), "");
    }
}
