//! The markers that say which construct each part of a flattened row came from, and the zones between them.

use std::collections::HashSet;

use llvm::{Block, BlockExt, Emitter, Function, FunctionExt, Module, Op, Value};
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use crate::analysis::{only, reachable};
use crate::diagnostics::{Reason, require};
use crate::gpu::erase_if_unused;

/// A call of an undefined function, which only this pass sees.
#[derive(Clone, Copy, PartialEq, EnumIter, IntoStaticStr)]
#[strum(prefix = "__warpfold_marks_", serialize_all = "snake_case")]
pub enum Marker {
    /// These give the number of the team's first row, and how many it has, at least 1.
    Number,
    Count,
    /// These give the thread's place among those of its row, and how many they are.
    Rank,
    Width,
    /// It gives whether all rows have one length.
    AreEven,
    /// It takes the number of rows.
    Row,
    /// The team goes on to another row.
    NextRow,
    RowEnd,
    /// A combined construct has tested again that its loop is not empty.
    Chunk,
    Region,
    RegionEnd,
    /// It takes the number of iterations.
    Loop,
    LoopEnd,
    /// It takes the reduction's place in the row's list, and the list of the private copies. Clang's fold follows.
    Reduce,
    FoldEnd,
    Barrier,
}

impl Marker {
    pub fn emit<'c>(self, emit: &Emitter<'_, 'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let bits = match self {
            Self::Number => Some(64),
            Self::Count | Self::Rank | Self::Width | Self::AreEven => Some(32),
            _ => None,
        };
        emit.call_named(self.into(), bits.map(|bits| emit.module.int_type(bits).into()), arguments)
    }

    pub fn of(call: Value) -> Option<Self> {
        let name = call.callee_name();
        Self::iter().find(|marker| name == <&str>::from(marker))
    }

    pub fn calls_in(self, function: Function) -> Vec<Value> {
        function.instructions().into_iter().filter(|call| call.calls(self.into())).collect()
    }

    pub fn has_value(self) -> bool {
        matches!(self, Self::Number | Self::Count | Self::Rank | Self::Width | Self::AreEven)
    }
}

pub fn remove_markers(module: &Module) {
    Marker::iter().filter_map(|marker| module.function(marker.into())).for_each(erase_if_unused);
}

/// The code from a marker up to the one that ends it. Each of them is the first of its block.
pub struct Zone<'c> {
    pub start: Value<'c>,
    pub end: Value<'c>,
    pub blocks: HashSet<Block<'c>>,
}

impl<'c> Zone<'c> {
    fn all(function: Function<'c>, start: Marker, end: Marker) -> Result<Vec<Self>, Reason> {
        let ends = end.calls_in(function);
        let from = |start: Value<'c>| {
            let blocks = reachable(&[start.block()?], |block| ends.contains(&block.instructions()[0]));
            let follows = |end: &&Value<'c>| {
                end.block().is_some_and(|block| block.predecessors().iter().any(|from| blocks.contains(from)))
            };
            let returns = blocks.iter().any(|block| block.terminator().is_some_and(|last| last.is(Op::Return)));
            let end = *only(ends.iter().filter(follows)).filter(|_| !returns)?;
            Some(Self { start, end, blocks: blocks.into_iter().collect() })
        };
        start
            .calls_in(function)
            .into_iter()
            .map(from)
            .collect::<Option<_>>()
            .ok_or("a construct does not end in one place")
    }

    pub fn contains(&self, instruction: Value<'c>) -> bool {
        instruction.block().is_some_and(|block| self.blocks.contains(&block))
    }
}

pub struct Zones<'c> {
    pub function: Function<'c>,
    pub row: Zone<'c>,
    pub loops: Vec<Zone<'c>>,
    regions: Vec<Zone<'c>>,
    pub folds: Vec<Zone<'c>>,
}

impl<'c> Zones<'c> {
    pub fn of(function: Function<'c>) -> Result<Self, Reason> {
        let row = only(Zone::all(function, Marker::Row, Marker::RowEnd)?).filter(|row| !may_follow(row.end, row.start));
        let zones = Self {
            function,
            row: row.ok_or("it has more than one distributed loop")?,
            loops: Zone::all(function, Marker::Loop, Marker::LoopEnd)?,
            regions: Zone::all(function, Marker::Region, Marker::RegionEnd)?,
            folds: Zone::all(function, Marker::Reduce, Marker::FoldEnd)?,
        };
        require(!zones.loops.is_empty(), "it has no inner loop to share")?;
        let mut starts = zones.loops.iter().chain(&zones.regions).chain(&zones.folds).map(|zone| zone.start);
        require(starts.all(|start| zones.row.contains(start)), "it has a region outside its distributed loop")?;
        let is_nested = |&at: &Value<'c>| {
            Marker::of(at).is_some_and(|marker| !marker.has_value())
                && zones.loops.iter().any(|zone| zone.contains(at) && zone.start != at)
        };
        require(!function.instructions().iter().any(is_nested), "an inner loop has a further construct")?;
        Ok(zones)
    }

    /// The parameter that has the number of the team's first row.
    pub fn row_number(&self) -> Value<'c> {
        *self.function.parameters().iter().nth_back(2).expect("the row's number")
    }

    pub fn in_loop(&self, instruction: Value<'c>) -> bool {
        self.loops.iter().any(|zone| zone.contains(instruction))
    }

    /// Whether each thread of a team runs the instruction, where the program has said so.
    pub fn in_every_thread(&self, instruction: Value<'c>) -> bool {
        let within = |zones: &[Zone<'c>]| zones.iter().any(|zone| zone.contains(instruction));
        within(&self.regions) && !within(&self.folds) && !within(&self.loops)
    }
}

pub fn leads_to_next_row(block: Block) -> bool {
    Marker::of(block.instructions()[0]) == Some(Marker::NextRow)
}

/// Whether `later` can run after `earlier` in the same row.
pub fn may_follow<'c>(earlier: Value<'c>, later: Value<'c>) -> bool {
    let after = reachable(&earlier.block().map(BlockExt::successors).unwrap_or_default(), leads_to_next_row);
    std::iter::successors(earlier.next(), |at| at.next()).any(|at| at == later)
        || later.block().is_some_and(|block| after.contains(&block))
}
