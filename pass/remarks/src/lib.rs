//! Every message of the plugin, with its stable number. docs/remarks.md has an entry for each.

use std::ffi::CStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    Applied,
    Missed,
    Analysis,
    Warning,
    Error,
}

/// What a remark is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Reduction,
    Virtual,
    Abi,
    Scan,
    Launch,
    Repair,
    Plugin,
}

/// What a remark says of the same code in a build without the plugin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stock {
    Right,
    /// Clang may miscompile it, or fail to build it.
    AtRisk,
}

#[derive(Clone, Copy, Debug)]
pub struct Remark {
    pub id: &'static CStr,
    pub severity: Severity,
    pub topic: Topic,
    pub stock: Stock,
}

impl Remark {
    /// The remark with this number, such as `WF101`.
    pub fn numbered(id: &str) -> Option<Self> {
        ALL.iter().copied().find(|remark| remark.id.to_bytes() == id.as_bytes())
    }
}

macro_rules! remarks {
    ($($topic:ident { $($name:ident $id:literal $severity:ident $stock:ident,)* })*) => {
        $($(pub const $name: Remark =
            Remark { id: $id, severity: Severity::$severity, topic: Topic::$topic, stock: Stock::$stock };)*)*
        pub const ALL: &[Remark] = &[$($($name,)*)*];
    };
}

remarks! {
    Reduction {
        REDUCTION_IN_REGISTERS c"WF101" Applied Right,
        REDUCTION_OF_OBJECTS c"WF102" Applied AtRisk,
        LOOPS_FUSED c"WF103" Applied Right,
        LOOP_BATCHED c"WF104" Applied Right,
        ARRAY_SHARED c"WF105" Applied Right,
        TEAM_VARIABLE_SHARED c"WF106" Applied AtRisk,
        TEAMS_DIRECT c"WF107" Applied Right,
        DISPATCHER_REPLACED c"WF108" Applied AtRisk,
        NESTED_DIRECT c"WF109" Applied Right,
        LOOP_INTERLEAVED c"WF110" Applied Right,
        NEST_MULTIPLIES c"WF111" Applied Right,
        GLOBAL_PRIVATISED c"WF112" Applied AtRisk,
        REGION_CALLED c"WF113" Applied Right,
        SECTIONS_PLACED c"WF114" Applied AtRisk,
        TASKS_REDUCED c"WF115" Applied AtRisk,
        TASK_CALLED c"WF116" Applied Right,
        BOUND_HIDDEN c"WF117" Applied Right,
        LOOP_SPREAD c"WF118" Applied Right,
        STAYS_ONE_TEAM c"WF119" Missed Right,
        ARRAY_IN_WARPS c"WF120" Applied Right,
        FLAG_RESTARTED c"WF121" Applied Right,
        LOADS_WIDENED c"WF122" Applied Right,
        LOADS_START_EARLY c"WF123" Applied Right,
        LOADS_NOT_EARLY c"WF124" Missed Right,
        ROWS_FITTED c"WF125" Applied Right,
        LOOP_SHARED c"WF126" Applied Right,
        ARRAY_RELAYED c"WF129" Applied Right,
        REGISTERS_GRANTED c"WF132" Applied Right,
        STOCK_MISALIGNS c"WF131" Analysis AtRisk,
        LOOP_UNROLLED c"WF133" Applied Right,
        LOADS_HOISTED c"WF137" Applied Right,
        LOADS_NOT_HOISTED c"WF138" Missed Right,
        REGISTERS_LIMITED c"WF139" Applied Right,
        BARRIERS_REMOVED c"WF140" Applied Right,
        REDUCTION_LEFT c"WF151" Missed Right,
        REDUCTION_MAY_BE_WRONG c"WF152" Error AtRisk,
        LOOPS_NOT_FUSED c"WF153" Missed Right,
        ARRAY_NOT_SHARED c"WF154" Missed Right,
        TEAM_VARIABLE_TOO_LARGE c"WF155" Error AtRisk,
        GLOBAL_NOT_PRIVATISED c"WF156" Error AtRisk,
        UNKNOWN_REDUCTION c"WF157" Warning Right,
        LOOP_NOT_TUNED c"WF158" Missed Right,
        REGION_THROUGH_RUNTIME c"WF159" Missed Right,
        // The front end gives this one itself.
        PARTS_REFUSED c"WF160" Error AtRisk,
        SECTION_REFUSED c"WF161" Error AtRisk,
        ARRAY_NOT_IN_WARPS c"WF162" Missed Right,
        FLAG_NOT_RESTARTED c"WF163" Missed Right,
        LOADS_NOT_WIDENED c"WF164" Missed Right,
        ROWS_NOT_FITTED c"WF165" Missed Right,
    }
    Virtual {
        SLOT_FILLED c"WF201" Applied AtRisk,
        CALL_DIRECT c"WF202" Applied Right,
        CALL_GUARDED c"WF203" Applied Right,
        LOOP_VERSIONED c"WF204" Applied Right,
        CALL_KEPT c"WF205" Missed Right,
        CALL_TARGETS c"WF206" Analysis Right,
        LOOP_NOT_VERSIONED c"WF207" Missed Right,
        HOST_CLASS c"WF208" Applied AtRisk,
    }
    Abi {
        SUPPLIED c"WF251" Applied AtRisk,
        NOT_SUPPLIED c"WF252" Missed Right,
        CAST_REPAIRED c"WF253" Applied AtRisk,
        STATIC_GUARDED c"WF254" Applied AtRisk,
        STATIC_MAY_DEADLOCK c"WF255" Warning Right,
        STATIC_MAY_DEADLOCK_IF_KEPT c"WF255" Missed Right,
        TYPEID_TRAPS c"WF256" Applied AtRisk,
        DYNAMIC_CAST c"WF257" Error AtRisk,
        DYNAMIC_CAST_UNREACHED c"WF258" Missed Right,
        NAME_REPAIRED c"WF259" Applied AtRisk,
        PASSED_BY_ADDRESS c"WF260" Applied AtRisk,
        PASSED_AS_BYTES c"WF261" Missed AtRisk,
        STATIC_NOT_LOCKED c"WF262" Missed AtRisk,
        ORDERING_LOWERED c"WF263" Applied AtRisk,
        ALLOCA_LOWERED c"WF264" Applied AtRisk,
        CONVERSION_LOWERED c"WF265" Applied AtRisk,
        UNSUPPORTED_TYPE c"WF266" Error AtRisk,
        CANNOT_PASS_BY_ADDRESS c"WF267" Error AtRisk,
        TYPES_SUPPLIED c"WF270" Applied AtRisk,
        TYPEID_LOST c"WF271" Error AtRisk,
    }
    Scan {
        SCAN_IN_REGISTERS c"WF301" Applied AtRisk,
        SCAN_OF_OBJECTS c"WF302" Applied AtRisk,
        KOKKOS_SCAN_SUPPLIED c"WF303" Applied AtRisk,
        SCAN_STARTED_DIRECTLY c"WF304" Applied Right,
        SCAN_SPREAD c"WF305" Applied Right,
        SCAN_INLINED c"WF306" Applied Right,
        SCAN_LEFT c"WF351" Error AtRisk,
        SCAN_READS_TOO_EARLY c"WF352" Error AtRisk,
        KOKKOS_SCAN_LEFT c"WF353" Missed Right,
        KOKKOS_SCAN_IGNORES_VALUE c"WF354" Error AtRisk,
        SCAN_NOT_BATCHED c"WF355" Missed Right,
        SCAN_IN_ONE_TEAM c"WF356" Missed Right,
    }
    Launch {
        VARIABLE_STAGED c"WF401" Applied Right,
        SHAPE_CHOSEN c"WF402" Applied Right,
        WAIT_POLLS c"WF403" Applied Right,
        SCRATCH_REQUESTED c"WF404" Applied Right,
        SMALL_MAP_STAGED c"WF405" Applied Right,
        WHOLE_DEVICE_LAUNCHED c"WF406" Applied Right,
        WHOLE_DEVICE_DECLINED c"WF407" Missed Right,
        ARRAY_STAGED c"WF408" Applied Right,
        COPY_KEPT c"WF410" Applied Right,
        VARIABLE_MAPPED c"WF451" Missed Right,
        SHAPE_KEPT c"WF452" Missed Right,
        LAUNCH_UNCHANGED c"WF453" Missed Right,
        UNKNOWN_LAUNCH c"WF454" Warning Right,
    }
    Repair {
        CANCEL_REMOVED c"WF501" Applied Right,
        COPY_ZEROED c"WF502" Applied AtRisk,
        COPY_ALIGNED c"WF503" Applied AtRisk,
        BARRIER_REPLACED c"WF504" Applied Right,
        MALLOC_KEPT c"WF506" Applied Right,
        CAPTURE_SHARED c"WF507" Applied AtRisk,
        SEQUENTIAL_GUARDED c"WF508" Applied Right,
        THREAD_LIMIT_RAISED c"WF509" Applied AtRisk,
        HELPERS_COPIED c"WF510" Applied Right,
        START_MADE_CONVERGENT c"WF511" Applied Right,
        ESCAPING_VARIABLE_SHARED c"WF512" Applied Right,
        REFERENCE_COPY_ENLARGED c"WF513" Applied AtRisk,
        LAST_CHUNK_FOUND c"WF514" Applied AtRisk,
        THREAD_STATES_DROPPED c"WF515" Applied Right,
        MAY_RECURSE c"WF516" Applied Right,
        SERIAL_REGION_GUARDED c"WF517" Applied Right,
        ALLOCATED_FOR_EACH_CALL c"WF518" Applied Right,
        STACK_ATOMIC c"WF519" Applied Right,
        CALLEES_HIDDEN c"WF520" Applied Right,
        SMALL_BLOCK_USES_HEAP c"WF521" Applied Right,
        STATE_SHARED c"WF522" Applied Right,
        CONDITIONAL_KEPT_BY_THREAD c"WF523" Applied AtRisk,
        RAGGED_TEAM_STARTED c"WF524" Applied AtRisk,
        TARGET_TASK_EXCLUSIVE c"WF525" Applied AtRisk,
        HANDOVER_SUPPLIED c"WF526" Applied AtRisk,
        EFFECTS_FORGOTTEN c"WF527" Applied Right,
        BORROWED_ON_STACK c"WF528" Applied Right,
        PACKING_ALIGNED c"WF529" Applied AtRisk,
        TASK_COPY_PASSED c"WF530" Applied AtRisk,
        PART_PADDED c"WF531" Applied AtRisk,
        THIS_TRANSLATED c"WF532" Applied AtRisk,
        STACK_RESERVED c"WF533" Applied Right,
        FINAL_TRACKED c"WF534" Applied AtRisk,
        REFERENCE_ATTACHED c"WF535" Applied AtRisk,
        COMPLEX_PASSED c"WF536" Applied AtRisk,
        OBJECT_COMPLETED c"WF538" Applied Right,
        PARTS_JOINED c"WF539" Applied AtRisk,
        UPDATE_IN_PIECES c"WF540" Applied AtRisk,
        WRITES_SET_APART c"WF541" Applied Right,
        ACCESSES_VEILED c"WF542" Applied Right,
        TAIL_CALLS_FORBIDDEN c"WF543" Applied Right,
        LONE_THREAD_REPAIRED c"WF544" Applied Right,
        STACK_TEST_REMOVED c"WF545" Applied Right,
        LARGE_CHUNKS_DEALT c"WF546" Applied Right,
        REGION_KEPT_APART c"WF547" Applied Right,
        CAPTURE_NOT_SHARED c"WF551" Error AtRisk,
        NOT_REPAIRED c"WF552" Missed Right,
        CONDITIONAL_REFUSED c"WF553" Error AtRisk,
        COPY_REFUSED c"WF554" Error AtRisk,
    }
    Plugin {
        INTERNAL_ERROR c"WF901" Error Right,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_an_entry_for_each_remark() {
        let manual = include_str!("../../../docs/remarks.md");
        let mut headings: Vec<_> = manual.lines().filter_map(|line| line.strip_prefix("### ")?.get(..5)).collect();
        // The bridge raises WF902 itself.
        let mut ids: Vec<_> = ALL.iter().map(|remark| remark.id.to_str().unwrap()).chain(["WF902"]).collect();
        headings.sort_unstable();
        ids.sort_unstable();
        ids.dedup();
        assert_eq!(headings, ids);
    }
}
