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
    Fuse c"warpfold-fuse-loops" c"Run a combined construct with a reduction as one grid-stride loop",
    Batch c"warpfold-batch-loops" c"Run several iterations of a reduction loop at a time",
    Tile c"warpfold-tile-loops" c"Give a warp consecutive iterations where no thread can tell",
    Interleave c"warpfold-interleave-loops" c"Deal out a schedule(static) reduction loop one by one where no thread can tell",
    Reciprocals c"warpfold-collapse-reciprocals" c"Find the indices of a collapsed reduction loop by multiplying",
    DirectTeams c"warpfold-direct-teams" c"Start the parallel regions of a kernel that reduces or scans without the OpenMP runtime",
    DirectNested c"warpfold-direct-nested" c"Call a nested parallel region beside a reduction or scan directly",
    Direct c"warpfold-direct-regions" c"Call a fused region directly if it does not use the OpenMP runtime",
    ShareArrays c"warpfold-share-arrays" c"Let a team share an integer reduction array that is only updated",
    Pool c"warpfold-scratch-pool" c"Take scratch for small reductions from a static pool, not from each launch",
    Launch c"warpfold-launch" c"Cut the host's cost of launching a reduction",
    LaunchStaging c"warpfold-launch-staging" c"Pass small reduction variables through pinned host memory",
    LaunchPolling c"warpfold-launch-polling" c"Poll for the end of a launch instead of sleeping",
    LaunchShape c"warpfold-launch-shape" c"Choose the number of teams where the program does not",
    Virtual c"warpfold-virtual" c"Define pure virtual slots and make virtual calls direct",
    Devirtualize c"warpfold-devirtualize" c"Make virtual calls direct",
    VersionLoops c"warpfold-version-loops" c"Move the indirect call for unknown classes out of loops",
    RepairEmptySlots c"warpfold-repair-empty-slots" c"Fill pure, deleted and host-only vtable slots with a stub that prints and traps",
    RepairLibrary c"warpfold-repair-library" c"Supply the C and C++ library functions that the device lacks",
    RepairVttCast c"warpfold-repair-vtt-cast" c"Correct the cast through which constructors get the table of virtual bases",
    RepairSymbolNames c"warpfold-repair-symbol-names" c"Rename local symbols whose names would stop ptxas",
    RepairStaticLoads c"warpfold-repair-static-loads" c"Check a function-local static without the acquire load that the back end lacks",
    RepairStaticLocks c"warpfold-repair-static-locks" c"Lock a function-local static that clang leaves unlocked",
    RepairTypeid c"warpfold-repair-typeid" c"Print and trap where typeid would read through a null pointer",
    Abi c"warpfold-abi" c"Supply the parts of the C++ ABI that the device lacks",
    ByAddress c"warpfold-by-address" c"Pass objects of non-trivial classes by address, not as bytes",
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
