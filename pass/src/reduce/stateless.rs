//! Proves that an iteration cannot tell which others its thread has run.
//!
//! `schedule(static)` promises each thread one run of consecutive iterations, so a program may carry a private value
//! from one to the next. Where none is carried, neighbouring threads can take neighbouring iterations instead.

use std::collections::HashSet;

use super::item::Construction;
use super::site::Site;
use crate::ir::{BlockExt, Dominators, FunctionExt, Op, Value};
use crate::openmp::flow::{as_store, is_marker, is_plain_variable, reachable};
use crate::openmp::loops::StaticLoop;

/// The site's function must be all of a region's code. `known` are its calls of the runtime.
pub fn carries_no_state<'c>(site: &Site<'c>, work: &StaticLoop<'c>, known: &[Value<'c>]) -> bool {
    let (code, dominators) = (site.function().instructions(), Dominators::new(site.function()));
    let body: HashSet<_> = work.body.iter().copied().collect();
    let in_body = |instruction: Value<'c>| instruction.block().is_some_and(|block| body.contains(&block));
    let stores_to = |user: Value<'c>, variable: Value<'c>| as_store(user).is_some_and(|(_, to)| to == variable);

    let mut clangs = vec![work.is_last, work.lower, work.upper, work.stride, work.counter, site.list];
    clangs.extend(site.items.iter().map(|item| item.private));
    // A thread cannot know that an iteration is its first, unless a variable that it changes was set before the loop.
    let is_unset = |variable: Value<'c>| {
        let sets_final_value = |user| stores_to(user, variable) && dominators.dominates(work.fini, user);
        variable.users().into_iter().all(|user| in_body(user) || is_marker(user) || sets_final_value(user))
    };
    let is_constant = |variable: Value<'c>| {
        is_plain_variable(variable) && !variable.users().into_iter().any(|u| in_body(u) && stores_to(u, variable))
    };
    // Any other call could give the thread memory of its own.
    let is_known = |call: Value<'c>| in_body(call) || is_marker(call) || known.contains(&call) || site.folds_in(call);

    let later = reachable(&work.fini.block().map(BlockExt::successors).unwrap_or_default(), |_| false);

    !later.contains(&work.body[0])
        && site.items.iter().all(|item| matches!(item.construction, Construction::Number))
        && code.into_iter().all(|instruction| match instruction.op() {
            Some(Op::Alloca) => clangs.contains(&instruction) || is_unset(instruction) || is_constant(instruction),
            _ => instruction.as_call().is_none() || is_known(instruction),
        })
}
