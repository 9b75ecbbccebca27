//! Gives a loop one version for histograms in shared memory, and one for those in global memory.
//!
//! With a choice at each update, ptxas could not move the loop's loads above the updates.

use itertools::Itertools;
use llvm::{BlockExt, Dominators, Emitter, FunctionExt, IntPredicate, Module, Op, Value, clone_blocks};
use strum::IntoEnumIterator;

use crate::analysis::reachable;
use crate::gpu::Library;
use crate::gpu::dynamic_share::Borrowed;
use crate::marks::Mark;

/// A team's copy that is in an arena so far, and has a place in the dynamic share too.
pub struct Movable<'c> {
    pub claim: Value<'c>,
    pub release: Value<'c>,
    pub place: Borrowed<'c>,
}

/// The histograms whose place is chosen at run time, in the order of their regions.
#[derive(Default)]
pub struct Choices<'c> {
    pub fixed: Vec<Movable<'c>>,
    /// For each section, its site's marker and the test before that of whether it fits the dynamic share.
    pub sections: Vec<(Value<'c>, Value<'c>)>,
}

impl<'c> Choices<'c> {
    /// The regions' code must be complete, since it is copied.
    pub fn apply(self, library: &Library<'_, 'c>) {
        move_fixed(library, &self.fixed);
        for (marker, tests) in &self.sections.into_iter().chunk_by(|&(marker, _)| marker) {
            branch_once(library.module, marker, &tests.map(|(_, fits)| fits).collect::<Vec<_>>());
        }
    }
}

/// Has each region use the dynamic share, and run a copy of itself if its launch has too little.
fn move_fixed<'c>(library: &Library<'_, 'c>, copies: &[Movable<'c>]) {
    let module = library.module;
    let region_of = |copy: &Movable<'c>| copy.claim.function().expect("an instruction");
    for copies in copies.chunk_by(|one, other| region_of(one) == region_of(other)) {
        let region = region_of(&copies[0]);
        let fallback = region.duplicate();
        Mark::iter().for_each(|mark| mark.clear(fallback));

        let first = region.instructions().into_iter().find(|at| !at.is(Op::Alloca)).expect("a terminator");
        let allocas = first.block().into_iter().flat_map(BlockExt::instructions).skip_while(|&at| at != first);
        allocas
            .filter(|at| at.is(Op::Alloca) && at.operand(0).is_some_and(Value::is_constant))
            .for_each(|at| at.move_before(first));
        let emit = Emitter::open_before(module, first);
        let size = emit.call(library.dynamic_bytes(), &[]);
        let needed = module.i32(copies.iter().map(|copy| copy.place.end).max().unwrap_or(0));
        let without = emit.new_block();
        emit.branch_if(emit.compare(IntPredicate::UGE, size, needed), first.block().expect("an instruction"), without);
        emit.continue_in(without);
        emit.call(fallback, &region.parameters());
        emit.ret(None);

        for copy in copies {
            copy.release.erase();
            copy.claim.replace_uses_with(copy.place.address);
            copy.claim.erase();
        }
    }
}

/// Copies the code from `start` on. The original runs if all the tests hold, and the copy takes them all to fail.
fn branch_once<'c>(module: &Module<'c>, start: Value<'c>, tests: &[Value<'c>]) {
    let emit = Emitter::open_before(module, start);
    let (head, truth) =
        (start.block().expect("an instruction"), |value| module.int_type(1).const_int(value, false).into());
    let all = emit.freeze(tests.iter().fold(truth(1), |all, &test| emit.binary(Op::And, all, test)));
    let branch = emit.branch_if(all, head, head);

    let dominators = Dominators::new(emit.function());
    let (blocks, exits): (Vec<_>, Vec<_>) = reachable(&[head], |_| false)
        .into_iter()
        .partition(|block| block.terminator().is_some_and(|end| dominators.dominates(start, end)));
    if exits.iter().any(|exit| exit.instructions()[0].is(Op::Phi)) {
        return;
    }
    let copies = clone_blocks(&blocks);
    branch.erase();
    Emitter::at_end(module, emit.block()).branch_if(all, head, copies[0]);
    for (version, holds) in [(blocks, 1), (copies, 0)] {
        for user in version.into_iter().flat_map(BlockExt::instructions) {
            tests.iter().for_each(|&test| user.replace_operand(test, truth(holds)));
        }
    }
}
