//! The sequential part of a generic kernel: the code around its parallel regions, which one thread of each team runs.

pub mod direct;
pub mod guard;
pub mod lone_region;
