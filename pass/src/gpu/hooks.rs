//! The hooks of the device library: the calls in an entry point that each site binds in its own way.

use std::collections::HashMap;

use llvm::{Function, Type, Value};

/// The headers in `device/` declare and explain each, as `HOOK(name)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Hook {
    // A record of private copies.
    RecordSize,
    RecordAlign,
    NewRecord,
    NewList,
    View,
    Copy,
    Combine,
    Destroy,
    Shuffle,
    // The team.
    Threads,
    IsSpmd,
    SyncPart,
    Handshake,
    ChunksTaken,
    RunSchedule,
    SequentialOnly,
    Mailbox,
    // Rows.
    RowCount,
    RowLength,
    RunRows,
    // Tasks.
    TaskLocks,
    TaskEntry,
    TaskDestructor,
    TaskIsLoop,
    TaskBytes,
    NewTask,
    TaskDuplicate,
    FinalTasks,
    // The team's slots.
    SlotCount,
    SharedSlots,
    SharedEnd,
    DynamicBytes,
    ArenaSlots,
    ArenaEntries,
    ArenaLocks,
    ArenaChoice,
    // The slots in which teams meet.
    TeamSlots,
    Arity,
    Pooled,
    TeamEntry,
    ClaimOther,
    Relays,
    // Array sections of run-time length.
    SectionArena,
    SectionCount,
    CombineElement,
    DestroyElement,
    HasNumbers,
    Identity,
    FoldRun,
    FoldRounds,
    TeamWord,
    // Floating-point bins.
    CombineNumbers,
    Counts,
    HeldUpdates,
    Registers,
    // Scans.
    Construct,
    Assign,
    Publish,
    Exclusive,
    ShuffleUp,
    ShuffleFrom,
    FetchAdd,
    Stage,
    StageEnd,
    LaunchBytes,
    // The state of the runtime.
    RuntimeSpmdFlag,
    RuntimeTeamVariables,
    RuntimeTeamSize,
    RuntimeHasThreadStates,
    RuntimeThreadStates,
    RuntimeRegion,
}

/// What the calls of one hook become.
#[derive(Clone, Copy)]
pub enum Binding<'c> {
    Constant(Value<'c>),
    Function(Function<'c>),
    /// A new stack object of this type and alignment for each call.
    Stack(Type<'c>, u64),
}

pub type Hooks<'c> = HashMap<Hook, Binding<'c>>;
