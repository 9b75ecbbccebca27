//! Finds what one iteration of a loop may leave for a later one of the same thread.
//!
//! A static schedule tells the program which thread runs which iterations, and in what order. Clang emits the same code
//! for `schedule(static, 1)` as for no clause, so every loop is taken to rely on that, unless nothing is carried.

use std::collections::HashSet;

use llvm::{Block, BlockExt, Dominators, FunctionExt, Op, Value};

use super::item::{Construction, Item};
use super::selection::{Extremum, Selection};
use super::site::Site;
use super::updates::{Update, accesses};
use crate::analysis::{as_store, is_lifetime_marker, is_marker, is_plain_variable, loaded_from, reachable};
use crate::openmp::derived_pointers;
use crate::openmp::loops::StaticLoop;
use crate::openmp::writes::WriteAnalysis;

#[derive(Clone, Copy)]
pub struct Carried {
    /// In a private variable, or in the running value of a reduction variable.
    pub in_thread: bool,
    /// In other memory, such as an element that the schedule gives to one thread.
    pub in_memory: bool,
}

impl Carried {
    /// `known` are the calls of the runtime that the site's function is expected to make.
    pub fn find<'c>(
        site: &Site<'c>,
        work: &StaticLoop<'c>,
        known: &[Value<'c>],
        analysis: &mut WriteAnalysis<'c>,
    ) -> Self {
        let body = Body { blocks: work.body.iter().copied().collect(), dominators: Dominators::new(site.function()) };
        let mut code = site.function().instructions();
        let init_loops: Vec<_> = site.items.iter().filter_map(|item| Some(item.init_loop?.header())).collect();
        let initialises =
            |at: Value<'c>| at.is(Op::Store) && at.block().is_some_and(|block| init_loops.contains(&block));
        code.retain(|&at| !known.contains(&at) && !site.folds_in(at) && !initialises(at));
        let (inside, outside): (Vec<_>, Vec<_>) = code.into_iter().partition(|&at| body.contains(at));
        let (writes, around) = (analysis.of(inside), analysis.of(outside.iter().copied()));

        let mut clangs = vec![work.is_last, work.lower, work.upper, work.stride, work.counter, site.list];
        clangs.extend(site.items.iter().map(|item| item.private));
        let is_unchanged = |variable: Value<'c>| {
            !writes.objects.contains(&variable) && (!writes.unknown || is_plain_variable(variable))
        };
        let carries_nothing = |&at: &Value<'c>| match at.op() {
            Some(Op::Alloca) => clangs.contains(&at) || is_unchanged(at) || body.starts_afresh(at),
            // Any other call could give the thread memory of its own.
            _ => at.as_call().is_none() || is_marker(at) || at.callee_name().starts_with("llvm.mem"),
        };
        let later = reachable(&work.fini.block().map(BlockExt::successors).unwrap_or_default(), |_| false);
        let stateless = !later.contains(&work.body[0])
            && outside.iter().all(carries_nothing)
            && site.items.iter().all(|item| only_accumulates(site, item, &body));
        Self { in_thread: !stateless, in_memory: writes.leave_function() || around.leave_function() }
    }
}

struct Body<'c> {
    blocks: HashSet<Block<'c>>,
    dominators: Dominators<'c>,
}

impl<'c> Body<'c> {
    fn contains(&self, instruction: Value<'c>) -> bool {
        instruction.block().is_some_and(|block| self.blocks.contains(&block))
    }

    /// Whether a stack variable is declared in the body, or is only read there after the same iteration has set it.
    fn starts_afresh(&self, variable: Value<'c>) -> bool {
        let users = variable.users();
        let is_set = |load: Value<'c>| {
            users
                .iter()
                .any(|&store| store.is(Op::Store) && self.contains(store) && self.dominators.dominates(store, load))
        };
        users.iter().any(|&user| is_lifetime_marker(user) && self.contains(user))
            || (is_plain_variable(variable)
                && users.iter().filter(|user| user.is(Op::Load)).all(|&load| self.contains(load) && is_set(load)))
    }
}

#[derive(Clone, Copy)]
enum Operator {
    Arithmetic(Op),
    Selecting(Extremum),
}

/// The built-in operator by which clang folds this copy into the original.
fn operator<'c>(site: &Site<'c>, item: &Item<'c>) -> Option<Operator> {
    let pointers = derived_pointers(item.private);
    let is_copy = |value: Value<'c>| {
        let narrow = if value.is(Op::SExt) || value.is(Op::ZExt) { value.operand(0) } else { Some(value) };
        narrow.and_then(loaded_from).is_some_and(|from| pointers.contains(&from))
    };
    site.fold.iter().flat_map(|block| block.instructions()).find_map(|store| {
        let arithmetic = Update::recognise(store).filter(|update| is_copy(update.operand));
        let selecting = || Selection::recognise(store).filter(|selection| is_copy(selection.rival));
        arithmetic.map(|found| Operator::Arithmetic(found.op)).or_else(|| Some(Operator::Selecting(selecting()?.keeps)))
    })
}

/// Whether the copy's value goes nowhere but into its own next one, by the reduction's operator. The result is then the
/// same however the iterations are shared out.
fn only_accumulates<'c>(site: &Site<'c>, item: &Item<'c>, body: &Body<'c>) -> bool {
    let Some(operator) = operator(site, item).filter(|_| item.construction == Construction::Number) else {
        return false;
    };
    let accesses = accesses(site, item);
    let explain = |&store: &Value<'c>| match operator {
        _ if !body.contains(store) => as_store(store).filter(|(value, _)| value.is_constant()).map(|_| vec![store]),
        Operator::Arithmetic(op) => {
            Update::recognise(store).filter(|update| update.applies(op)).map(|update| update.accesses().to_vec())
        }
        Operator::Selecting(keeps) => {
            Selection::recognise(store).filter(|found| found.keeps == keeps).map(|found| found.accesses)
        }
    };
    let is_element = |store: &&Value<'c>| as_store(**store).is_some_and(|(value, _)| value.ty() == Some(item.element));
    let explained: HashSet<_> = accesses.iter().filter(is_element).filter_map(explain).flatten().collect();
    accesses.iter().all(|access| explained.contains(access))
}
