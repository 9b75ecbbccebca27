//! Finds the variables for which the kernel may get a copy that an earlier launch has left on the device.
//!
//! If the kernel only loads from a variable, any device memory with the same bytes will do, and nothing need come back.
//! The host's version of the region may differ from the device's, so that fact comes from the device compile.

use llvm::{Function, Module, Value};

use super::staging::{Kind, StagedVariable, members_of_entry};
use crate::contract::{KEPT_COPY_BYTES, MAP_ALWAYS, MAP_FROM, MAP_IMPLICIT, MAP_PARAMETER, MAP_PRIVATE, MAP_TO};
use crate::openmp::launch::Launch;
use crate::openmp::requests::ReadOnly;

pub fn find<'c>(
    module: &Module<'c>,
    launch: &Launch<'c>,
    fallback: Function<'c>,
    read_only: ReadOnly,
) -> Vec<StagedVariable> {
    let entries = launch.parameter_entries();
    let keep = |(position, &entry): (usize, &usize)| {
        let map_type = launch.map_types[entry] & !(MAP_ALWAYS | MAP_IMPLICIT | MAP_FROM | MAP_PRIVATE);
        (map_type == MAP_PARAMETER | MAP_TO && read_only.has(position, entries.len())).then_some(())?;
        let declared = || Value::from(fallback).dereferenceable_bytes(position);
        let bytes = launch.sizes.get(entry).map(|&bytes| bytes as u64).or_else(declared).unwrap_or(0);
        (bytes <= KEPT_COPY_BYTES && entry <= u16::MAX.into()).then_some(())?;
        let (members, is_on_stack) =
            (members_of_entry(module, launch, entry, bytes)?, launch.on_stack.contains_key(&entry));
        Some(StagedVariable { entry, members, is_on_stack, kind: Kind::OnlyRead })
    };
    if launch.is_nowait { Vec::new() } else { entries.iter().enumerate().filter_map(keep).collect() }
}
