//! Finds the ways in which a region could count its threads without asking, and so see that rows differ in theirs.

use llvm::{BlockExt, Dominators, FunctionExt, Op, Value, structor};

use crate::analysis::{Pointers, is_filler, is_marker, starts_afresh};
use crate::diagnostics::{Reason, require};
use crate::openmp::private_copy::{Construction, PrivateCopy};
use crate::openmp::reduction::Reduction;
use crate::openmp::worksharing::StaticLoop;
use crate::openmp::writes::WriteAnalysis;

fn in_body<'c>(work: &StaticLoop<'c>, instruction: Value<'c>) -> bool {
    instruction.block().is_some_and(|block| work.body.contains(&block))
}

/// For the loops and reductions of one function.
pub fn check<'c>(loops: &[StaticLoop<'c>], reductions: &[Reduction<'c>]) -> Result<(), Reason> {
    for reduction in reductions {
        for copy in &reduction.copies {
            let mut accesses = reduction.accesses(copy, &Pointers::derived_from(copy.address));
            accesses.retain(|&at| !is_filler(at) && !loops.iter().any(|work| in_body(work, at)));
            require(
                only_initialise(copy, &accesses),
                "each thread of a region uses a reduction variable outside its loops",
            )?;
        }
    }
    let is_copy = |variable| reductions.iter().flat_map(|it| &it.copies).any(|copy| copy.address == variable);
    for work in loops {
        let code: Vec<_> = work.body.iter().flat_map(|block| block.instructions()).collect();
        let dominators = Dominators::new(work.fini.function().expect("a call in a function"));
        let is_state = |&variable: &Value<'c>| {
            variable.is(Op::Alloca)
                && !is_copy(variable)
                && !starts_afresh(variable, &dominators, |at| in_body(work, at))
                && variable.users().into_iter().any(|at| !in_body(work, at) && !is_marker(at) && !is_filler(at))
        };
        let has_state = WriteAnalysis::default().of(&code).objects.iter().any(is_state);
        require(!has_state, "a private variable passes from one iteration of an inner loop to the next")?;
    }
    Ok(())
}

fn only_initialise<'c>(copy: &PrivateCopy<'c>, accesses: &[Value<'c>]) -> bool {
    let makes = |&call: &Value<'c>| {
        copy.construction == Construction::Initializer(call)
            || call.callee_name().starts_with("llvm.memset")
            || call.callee().is_some_and(|callee| structor(&callee.name()).is_some())
    };
    match copy.construction {
        Construction::Number => accesses.len() <= usize::from(copy.init_loop.is_none()),
        _ => accesses.iter().all(makes),
    }
}
