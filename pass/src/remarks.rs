//! Every message of the plugin, with its stable number. docs/remarks.md has an entry for each.

use std::ffi::CStr;

/// Mirrors `Severity` in bridge/plugin.cpp.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Severity {
    Applied,
    Missed,
    Analysis,
    Warning,
    Error,
}

#[derive(Clone, Copy)]
pub struct Remark {
    pub id: &'static CStr,
    pub severity: Severity,
}

macro_rules! remarks {
    ($($name:ident $id:literal $severity:ident,)*) => {
        $(pub const $name: Remark = Remark { id: $id, severity: Severity::$severity };)*
    };
}

remarks! {
    REDUCTION_IN_REGISTERS c"WF101" Applied,
    REDUCTION_OF_OBJECTS c"WF102" Applied,
    LOOPS_FUSED c"WF103" Applied,
    LOOP_BATCHED c"WF104" Applied,
    ARRAY_SHARED c"WF105" Applied,
    TEAM_VARIABLE_SHARED c"WF106" Applied,
    TEAMS_DIRECT c"WF107" Applied,
    DISPATCHER_REPLACED c"WF108" Applied,
    NESTED_DIRECT c"WF109" Applied,
    LOOP_INTERLEAVED c"WF110" Applied,
    NEST_MULTIPLIES c"WF111" Applied,
    GLOBAL_PRIVATISED c"WF112" Applied,
    STOCK_MISALIGNS c"WF131" Analysis,
    REDUCTION_LEFT c"WF151" Missed,
    REDUCTION_MAY_BE_WRONG c"WF152" Warning,
    LOOPS_NOT_FUSED c"WF153" Missed,
    ARRAY_NOT_SHARED c"WF154" Missed,
    TEAM_VARIABLE_TOO_LARGE c"WF155" Warning,
    GLOBAL_NOT_PRIVATISED c"WF156" Warning,

    SLOT_FILLED c"WF201" Applied,
    CALL_DIRECT c"WF202" Applied,
    CALL_GUARDED c"WF203" Applied,
    LOOP_VERSIONED c"WF204" Applied,
    CALL_KEPT c"WF205" Missed,
    CALL_TARGETS c"WF206" Analysis,

    SUPPLIED c"WF251" Applied,
    NOT_SUPPLIED c"WF252" Missed,
    CAST_REPAIRED c"WF253" Applied,
    STATIC_GUARDED c"WF254" Applied,
    STATIC_MAY_DEADLOCK c"WF255" Warning,
    STATIC_MAY_DEADLOCK_IF_KEPT c"WF255" Missed,
    TYPEID_TRAPS c"WF256" Applied,
    DYNAMIC_CAST c"WF257" Error,
    DYNAMIC_CAST_UNREACHED c"WF258" Missed,
    NAME_REPAIRED c"WF259" Applied,
    PASSED_BY_ADDRESS c"WF260" Applied,
    PASSED_AS_BYTES c"WF261" Missed,

    VARIABLE_STAGED c"WF401" Applied,
    SHAPE_CHOSEN c"WF402" Applied,
    WAIT_POLLS c"WF403" Applied,
    VARIABLE_MAPPED c"WF451" Missed,
    SHAPE_KEPT c"WF452" Missed,
    LAUNCH_UNCHANGED c"WF453" Missed,

    SCAN_IN_REGISTERS c"WF301" Applied,
    SCAN_OF_OBJECTS c"WF302" Applied,
    KOKKOS_SCAN_SUPPLIED c"WF303" Applied,
    SCAN_STARTED_DIRECTLY c"WF304" Applied,
    SCAN_LEFT c"WF351" Warning,
    SCAN_READS_TOO_EARLY c"WF352" Warning,
    KOKKOS_SCAN_LEFT c"WF353" Missed,
    KOKKOS_SCAN_IGNORES_VALUE c"WF354" Warning,

    INTERNAL_ERROR c"WF901" Error,
}
