//! Groups the stretches of a kernel's sequential code by where they can end.
//!
//! Stretch 0 begins with the kernel, and stretch N after region N. Stop 0 is the kernel's end, and stop N is before region N.
//! A warp must meet at one barrier, so stretches that can end at the same stop share theirs. Any others are kept apart:
//! a loop around all regions would have LLVM compute their addresses before it, and hold those in registers.

use itertools::Itertools;
use llvm::Block;
use petgraph::unionfind::UnionFind;

use crate::analysis::reachable;

pub const END: usize = 0;

pub struct Group {
    pub stretches: Vec<usize>,
    pub stops: Vec<usize>,
}

/// The blocks of the `stops` must have no successor yet.
pub fn group<'c>(begins: &[Block<'c>], stops: &[Block<'c>]) -> Vec<Group> {
    let mut joined = UnionFind::new(stops.len());
    let mut first_stops = Vec::new();
    for &begin in begins {
        let code = reachable(&[begin], |_| false);
        let ends: Vec<_> = stops.iter().positions(|stop| code.contains(stop)).collect();
        // A stretch may trap.
        let first = ends.first().copied().unwrap_or(END);
        for end in ends {
            joined.union(first, end);
        }
        first_stops.push(first);
    }
    let labels = joined.into_labeling();
    let group = |&label: &usize| Group {
        stretches: first_stops.iter().positions(|&stop| labels[stop] == label).collect(),
        stops: labels.iter().positions(|&own| own == label).collect(),
    };
    labels.iter().unique().map(group).collect()
}
