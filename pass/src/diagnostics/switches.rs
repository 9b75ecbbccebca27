//! The off switches. Each is an LLVM option that is on by default: `-warpfold-reduce=false`.

use std::ffi::CStr;

macro_rules! switches {
    ($($variant:ident $name:literal $help:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Switch { $($variant,)* }

        /// The name and help text of each switch, in the order of [`Switch`].
        pub const SWITCHES: &[(&CStr, &CStr)] = &[$(($name, $help),)*];
    };
}

switches! {
    Reduce c"warpfold-reduce" c"Replace OpenMP reductions",
    Repair c"warpfold-repair" c"Run the pass that repairs private copies, cancellation, dispatch and barriers",
    RepairTasks c"warpfold-repair-tasks" c"Carry out task reductions, which the device runtime lacks",
    RepairCancel c"warpfold-repair-cancel" c"Remove the paths of cancellation, which bypass a reduction",
    RepairGlobals c"warpfold-repair-globals" c"Privatise a declare target variable that a device function reduces",
    RepairZeroing c"warpfold-repair-zeroing" c"Zero the private copy of a class that has no initializer clause",
    RepairAlignment c"warpfold-repair-alignment" c"Align a private copy that the runtime allocates",
    RepairReferences c"warpfold-repair-references" c"Make room for the whole object in the private copy of a reference",
    RepairTeamVariables c"warpfold-repair-team-variables" c"Keep one copy for each team of an SPMD teams region's variables",
    RepairLoneThread c"warpfold-repair-lone-thread" c"Have a team of one thread on the host run all of schedule(static, 1)",
    RepairLargeChunks c"warpfold-repair-large-chunks" c"Deal out chunks so large that the runtime would overflow",
    RepairRegionCycles c"warpfold-repair-region-cycles" c"Keep the start of regions from becoming recursive",
    RepairLastChunk c"warpfold-repair-last-chunk" c"Find the thread that runs the last chunk of a static schedule",
    RepairConditional c"warpfold-repair-conditional" c"Find the value of a conditional lastprivate within its team",
    RepairDispatch c"warpfold-repair-dispatch" c"Replace the runtime's dispatcher for dynamic and ordered loops",
    RepairHandover c"warpfold-repair-handover" c"Carry out copyprivate, and the dependences between a loop's iterations",
    RepairBarriers c"warpfold-repair-barriers" c"Replace the runtime's barrier by one that suits a team of any size",
    RepairHeap c"warpfold-repair-heap" c"Keep code right where OpenMPOpt would move an allocation to the stack",
    RepairComplex c"warpfold-repair-complex" c"Pass a small _Complex number to a region that has full debug info",
    RepairForwarding c"warpfold-repair-forwarding" c"Keep OpenMPOpt from forwarding stores to loads, which it gets wrong",
    RepairEarlierRounds c"warpfold-repair-earlier-rounds" c"Keep OpenMPOpt from missing a write of a loop's earlier round",
    RepairCaptures c"warpfold-repair-captures" c"Move the stack variables that a generic kernel's regions can reach",
    RepairRaces c"warpfold-repair-races" c"Keep a generic kernel's sequential code from racing after OpenMPOpt",
    RepairThreadLimit c"warpfold-repair-thread-limit" c"Give the regions of a generic kernel the threads that they ask for",
    RepairSmallBlocks c"warpfold-repair-small-blocks" c"Keep a block of 1 or 2 threads off the runtime's stack, which overflows",
    RepairEffects c"warpfold-repair-effects" c"Keep OpenMPOpt from dropping a call to another file during an LTO link",
    RepairOtherFiles c"warpfold-repair-other-files" c"Share the OpenMP runtime's state between files that call one another",
    RepairThreadStates c"warpfold-repair-thread-states" c"Keep a task or a nested region from serialising later regions",
    RepairRecursion c"warpfold-repair-recursion" c"Keep OpenMPOpt from overlooking nested regions and recursive functions",
    RepairSerialRegions c"warpfold-repair-serial-regions" c"Have one thread run an SPMD kernel's region whose if clause is false",
    RepairStackAtomics c"warpfold-repair-stack-atomics" c"Make an atomic operation on a thread's own variable a plain update",
    RepairSharedHelpers c"warpfold-repair-shared-helpers" c"Give kernels their own copies of the functions that they call",
    RepairTaskCopies c"warpfold-repair-task-copies" c"Give a nowait construct the values that its firstprivate variables had at its start",
    RepairPadding c"warpfold-repair-padding" c"Keep the alignment of a part of a structure or array that is mapped alone",
    RepairCapturedThis c"warpfold-repair-captured-this" c"Translate the 'this' that a lambda captures",
    RepairObjects c"warpfold-repair-objects" c"Map an object as OpenMP does, whatever is mapped behind its pointers",
    RepairUpdates c"warpfold-repair-updates" c"Move the right elements of a target update section that has gaps",
    RepairReferenceMembers c"warpfold-repair-reference-members" c"Attach what a mapped reference member refers to",
    ReserveStack c"warpfold-reserve-stack" c"Raise the device's stack limit for copies of variable-length arrays",
    RepairPacking c"warpfold-repair-packing" c"Keep libomptarget from misaligning firstprivate variables that it packs",
    RepairLists c"warpfold-repair-lists" c"Inline the steps of scans and reductions before OpenMPOpt, which may drop their stores",
    RepairConvergence c"warpfold-repair-convergence" c"Mark the start of parallel regions convergent",
    Loops c"warpfold-loops" c"Reshape worksharing loops",
    Regions c"warpfold-regions" c"Start fused regions, and those of generic kernels, without the OpenMP runtime",
    Fuse c"warpfold-fuse-loops" c"Run a combined construct as one grid-stride loop",
    Batch c"warpfold-batch-loops" c"Run several iterations of a reduction loop at a time",
    Tile c"warpfold-tile-loops" c"Give a warp consecutive iterations where no thread can tell",
    Interleave c"warpfold-interleave-loops" c"Deal out a schedule(static) loop one by one where no thread can tell",
    Reciprocals c"warpfold-collapse-reciprocals" c"Find the indices of a collapsed loop by multiplying",
    DirectTeams c"warpfold-direct-teams" c"Start the parallel regions of a generic kernel without the OpenMP runtime",
    Rows c"warpfold-rows" c"Give each iteration of a distributed loop as many threads as its inner loops can use",
    ShareLoops c"warpfold-share-loops" c"Run a loop construct within a distributed loop in parallel",
    DirectNested c"warpfold-direct-nested" c"Call a nested parallel region directly",
    Direct c"warpfold-direct-regions" c"Start the parallel regions of an SPMD kernel without the OpenMP runtime",
    ShareArrays c"warpfold-share-arrays" c"Let a team share an integer reduction array that is only updated",
    ShareExtrema c"warpfold-share-extrema" c"The same for an integer array that is reduced by min or max",
    RelayArrays c"warpfold-relay-arrays" c"Have only the last team update the original of a small shared integer array",
    WarpBins c"warpfold-warp-bins" c"Let a warp share a floating-point reduction array, and update it in lane order",
    CountBins c"warpfold-count-bins" c"Count in integers where such an array of double only gains whole constants",
    RestartFlags c"warpfold-restart-flags" c"Start each iteration of a && or || reduction from the identity",
    WideLoads c"warpfold-wide-loads" c"Load 16 bytes at a time in a reduction over narrow elements",
    EarlyLoads c"warpfold-early-loads" c"Start the loads of a batch before its stores to a private object",
    HoistLoads c"warpfold-hoist-loads" c"Start the loads of a reduction before its stores to arrays that may be the same",
    DynamicShare c"warpfold-dynamic-share" c"Take scratch from dynamic shared memory in kernels that do not use it",
    Pool c"warpfold-scratch-pool" c"Take scratch for small reductions from a static pool, not from each launch",
    Bounds c"warpfold-bounds" c"Keep a small bound on the block size from ptxas, which then takes fewer registers",
    Registers c"warpfold-registers" c"Let ptxas take the registers with which the loads of a loop overlap",
    IdleBarriers c"warpfold-idle-barriers" c"Remove the barriers that a kernel reaches before it has touched memory",
    Unroll c"warpfold-unroll" c"Unroll longer loops of constant length than LLVM does by itself",
    WholeDevice c"warpfold-whole" c"Give the whole device to the loop of a target region that has no teams",
    Launch c"warpfold-launch" c"Cut the host's cost of a launch",
    LaunchStaging c"warpfold-launch-staging" c"Pass small mapped variables through pinned host memory",
    KeptCopies c"warpfold-kept-copies" c"Keep small variables that kernels only read on the device between launches",
    LaunchPolling c"warpfold-launch-polling" c"Poll for the end of a launch instead of sleeping",
    LaunchShape c"warpfold-launch-shape" c"Choose the number of teams where the program does not",
    Virtual c"warpfold-virtual" c"Define pure virtual slots and make virtual calls direct",
    HostObjects c"warpfold-host-objects" c"Translate the vtable pointers and function pointers that the host has stored",
    Devirtualize c"warpfold-devirtualize" c"Make virtual calls direct",
    VersionLoops c"warpfold-version-loops" c"Move the indirect call for unknown classes out of loops",
    RepairEmptySlots c"warpfold-repair-empty-slots" c"Fill pure, deleted and host-only vtable slots with a stub that prints and traps",
    RepairLibrary c"warpfold-repair-library" c"Supply the C and C++ library functions that the device lacks",
    RepairVttCast c"warpfold-repair-vtt-cast" c"Correct the cast through which constructors get the table of virtual bases",
    RepairSymbolNames c"warpfold-repair-symbol-names" c"Rename local symbols whose names would stop ptxas",
    RepairStaticLoads c"warpfold-repair-static-loads" c"Check a function-local static without the acquire load that the back end lacks",
    RepairStaticLocks c"warpfold-repair-static-locks" c"Lock a function-local static that clang leaves unlocked",
    RepairTypeid c"warpfold-repair-typeid" c"Supply type information for dynamic_cast and typeid",
    Abi c"warpfold-abi" c"Supply the parts of the C++ ABI that the device lacks",
    ByAddress c"warpfold-by-address" c"Pass objects of non-trivial classes by address, not as bytes",
    ByValueChecks c"warpfold-by-value-checks" c"Fail the link if a file that was built without the plugin would get or pass such an object as bytes",
    Legalize c"warpfold-legalize" c"Lower the atomics, allocas and conversions that the back end lacks",
    Scan c"warpfold-scan" c"Replace OpenMP scans",
    BatchScans c"warpfold-batch-scans" c"Run several iterations of a scan loop at a time",
    KokkosTeamScan c"warpfold-kokkos-team-scan" c"Supply the team_scan that Kokkos' OpenMPTarget back end leaves a stub",
}

impl Switch {
    pub fn name(self) -> &'static CStr {
        SWITCHES[self as usize].0
    }

    pub fn is_on(self) -> bool {
        super::options::is_on(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_names_each_switch() {
        let manual = include_str!("../../../docs/usage.md");
        let words: Vec<_> = manual.split(|c: char| c != '-' && !c.is_ascii_alphanumeric()).collect();
        let is_named = |name: &CStr| words.iter().any(|word| word.trim_start_matches('-') == name.to_str().unwrap());
        let missing: Vec<_> = SWITCHES.iter().map(|switch| switch.0).filter(|name| !is_named(name)).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
