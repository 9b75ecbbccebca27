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
