//! Holds back the updates of [`Bins`] until the end of a batch, where every lane makes the same calls. The batch's loads
//! can then overlap, and a lane that skips an update stays in step with the others.
//!
//! ```text
//! if (c) bins[k] += w;       becomes       offset = -1; if (c) offset = 8 * k, value = w;
//!                                          ... update_bin(bins, offset, value);
//! ```
//!
//! `update_bin` updates the thread's own copy until `warpfold-reduce` replaces it.

use llvm::{BasicType, BlockExt, Emitter, Function, IntPredicate, Module, Op, Type, Value};

use super::bins::Bins;
use super::rewrite::BATCH;
use crate::analysis::Update;
use crate::gpu::{define_helper, emit_if, team_count};
use crate::marks::{Mark, Role};
use crate::openmp::accumulation::Step;
use crate::openmp::worksharing::StaticLoop;
use crate::record::{operators, steps};

/// More than this many updates would not fit the registers for a whole batch.
const MOST_IN_BATCH: usize = 4;
const NO_OFFSET: u64 = u32::MAX as u64;

/// A variable of one iteration, and an array of its values in a batch.
struct Kept<'c> {
    ty: Type<'c>,
    current: Value<'c>,
    all: Value<'c>,
}

struct Site<'c> {
    update: Function<'c>,
    array: Value<'c>,
    offset: Kept<'c>,
    value: Kept<'c>,
}

#[derive(Default)]
pub struct Held<'c> {
    sites: Vec<Site<'c>>,
}

impl<'c> Held<'c> {
    /// Changes the body, and so must come before that is copied.
    pub fn new(module: &Module<'c>, work: &StaticLoop<'c>, arrays: &[Bins<'c>]) -> Self {
        let entry = Emitter::at_entry(module, work.fini.function().expect("a call in a function"));
        let keep =
            |ty: Type<'c>| Kept { ty, current: entry.alloca(ty, 8), all: entry.alloca(ty.array_type(BATCH as u32), 8) };
        let mut sites = Vec::new();
        for bins in arrays {
            let (update, ty) = (define_update(module, bins), bins.identity.basic().get_type());
            if bins.counts {
                Mark::Counts.set(update);
            }
            let (repeated, single): (Vec<_>, Vec<_>) =
                bins.steps.iter().partition(|step| step.store().block().is_some_and(|block| work.repeats(block)));
            for step in repeated {
                let found = steps::detach(module, step, bins.identity);
                let emit = Emitter::before(module, found.at);
                emit.call(update, &[bins.array, offset_in(&emit, bins, found.element), found.value]);
            }
            let site =
                |_| Site { update, array: bins.array, offset: keep(module.int_type(32).into()), value: keep(ty) };
            let own: Vec<_> = single.iter().map(site).collect();
            for (at, (step, site)) in single.into_iter().zip(&own).enumerate() {
                let start = match step {
                    Step::Update(update) => take_over(module, bins, update, own[..at].iter().chain(&own[at + 1..])),
                    Step::Selection(_) => bins.identity,
                };
                let found = steps::detach(module, step, start);
                let emit = Emitter::before(module, found.at);
                emit.store(offset_in(&emit, bins, found.element), site.offset.current);
                emit.store(found.value, site.value.current);
                emit.continue_before(work.body[0].instructions()[0]);
                emit.store(module.i32(NO_OFFSET), site.offset.current);
                emit.store(bins.identity, site.value.current);
            }
            sites.extend(own);
        }
        if !arrays.is_empty() {
            let end = Role::EndsUpdates.assign(define_helper(module, "end_updates", None, &[], |_, _| None));
            Emitter::before(module, work.fini).call(end, &[]);
        }
        Self { sites }
    }

    /// `index` is the iteration's place in its batch.
    pub fn end_iteration(&self, emit: &Emitter<'_, 'c>, index: Value<'c>) {
        if self.sites.len() > MOST_IN_BATCH {
            return self.update(emit, |kept| kept.current);
        }
        for kept in self.sites.iter().flat_map(|site| [&site.offset, &site.value]) {
            emit.store(emit.load(kept.ty, kept.current), emit.index(kept.ty, kept.all, index));
        }
    }

    pub fn end_batch(&self, emit: &Emitter<'_, 'c>, size: u64) {
        for index in (0..size).filter(|_| self.sites.len() <= MOST_IN_BATCH) {
            self.update(emit, |kept| emit.index(kept.ty, kept.all, emit.module.i64(index)));
        }
    }

    fn update(&self, emit: &Emitter<'_, 'c>, place: impl Fn(&Kept<'c>) -> Value<'c>) {
        for site in &self.sites {
            let [offset, value] = [&site.offset, &site.value].map(|kept| emit.load(kept.ty, place(kept)));
            emit.call(site.update, &[site.array, offset, value]);
        }
    }
}

fn offset_in<'c>(emit: &Emitter<'_, 'c>, bins: &Bins<'c>, element: Value<'c>) -> Value<'c> {
    let [element, array] = [element, bins.array].map(|at| emit.cast(Op::PtrToInt, at, emit.module.int_type(64)));
    emit.resize(emit.binary(Op::Sub, element, array), emit.module.int_type(32).into())
}

/// What the iteration has made of an update's element so far, taken from the one of the `others` that holds it. An
/// iteration thus computes what it would in a new private copy, and no other's terms come between its own.
fn take_over<'a, 'c: 'a>(
    module: &Module<'c>,
    bins: &Bins<'c>,
    update: &Update<'c>,
    others: impl Iterator<Item = &'a Site<'c>>,
) -> Value<'c> {
    let [load, _] = update.accesses();
    let emit = Emitter::before(module, load);
    let offset = offset_in(&emit, bins, load.operand(0).expect("a load"));
    // LLVM can drop the addition of a zero only if that is negative.
    let zero = bins.identity.basic().get_type().into_float_type().const_float(-0.0);
    others.fold(if update.op == Op::FMul { bins.identity } else { zero.into() }, |start, other| {
        let held = emit.load(other.offset.ty, other.offset.current);
        let is_same = emit.compare(IntPredicate::EQ, held, offset);
        emit.store(emit.select(is_same, module.i32(NO_OFFSET), held), other.offset.current);
        emit.select(is_same, emit.load(other.value.ty, other.value.current), start)
    })
}

fn define_update<'c>(module: &Module<'c>, bins: &Bins<'c>) -> Function<'c> {
    let types = [module.pointer_type().into(), module.int_type(32).into(), bins.identity.basic().get_type()];
    Role::UpdatesBin.assign(define_helper(module, "update_bin", None, &types, |emit, parameters| {
        let &[array, offset, value] = parameters else { unreachable!("three parameters") };
        emit_if(emit, emit.compare(IntPredicate::NE, offset, module.i32(NO_OFFSET)), || {
            let element = emit.index(module.int_type(8), array, offset);
            emit.store(operators::combine(emit, bins.operator, emit.load(types[2], element), value), element);
        });
        None
    }))
}

/// The number of teams, which `warpfold-reduce` lowers if it has no room for all their copies.
pub fn working_teams<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    let word = Some(emit.module.int_type(32).into());
    let function = define_helper(emit.module, "working_teams", word, &[], |emit, _| Some(team_count(emit)));
    emit.call(Role::WorkingTeams.assign(function), &[])
}
