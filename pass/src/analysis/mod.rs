//! Facts of plain IR. Nothing here knows OpenMP or C++, or changes anything.

mod call_graph;
mod control_flow;
mod instructions;
mod liveness;
mod pointers;
mod selections;
mod stack_records;
mod updates;
mod variables;

pub use call_graph::{CallGraph, Edge, Link, constants_within, referenced_globals};
pub use control_flow::{blocks_in_cycles, branch_condition, reachable};
pub use instructions::{
    SECTIONS_MARKER, TRANSLATE, annotates, annotation, as_store, instruction_using, is_assembly, is_filler,
    is_lifetime_marker, is_marker, loaded_from, loads_element, stores_element,
};
use itertools::Itertools;
pub use liveness::most_live_words;
pub use pointers::{Access, Pointers, Use};
pub use selections::{Extremum, Order, Selection};
pub use stack_records::{array_stores, field_stores};
pub use updates::Update;
pub use variables::{is_plain_variable, is_unread, object_of, source, starts_afresh, stored_values};

/// The one item of a sequence.
pub fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    items.into_iter().exactly_one().ok()
}
