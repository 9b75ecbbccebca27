//! Which code the plugin serves.

/// The constructs that a run of the passes is for. bridge/plugin.cpp keeps it as a byte.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Constructs {
    Neither,
    Reductions,
    Scans,
    Both,
}

/// Whether the plugin serves a kernel or a launch. This is the only place that limits it to those that reduce or scan.
pub fn serves(reduces_or_scans: bool) -> bool {
    reduces_or_scans
}
