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
use crate::gpu::{define_helper, emit_if, team_count};
use crate::marks::Role;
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
        let (word, long) = (module.int_type(32).into(), module.int_type(64));
        let entry = Emitter::at_entry(module, work.fini.function().expect("a call in a function"));
        let keep =
            |ty: Type<'c>| Kept { ty, current: entry.alloca(ty, 8), all: entry.alloca(ty.array_type(BATCH as u32), 8) };
        let mut sites = Vec::new();
        for bins in arrays {
            let update = define_update(module, bins);
            for step in &bins.steps {
                let found = steps::detach(module, step, bins.identity);
                let emit = Emitter::before(module, found.at);
                let [element, array] = [found.element, bins.array].map(|at| emit.cast(Op::PtrToInt, at, long));
                let offset = emit.resize(emit.binary(Op::Sub, element, array), word);
                if work.repeats(emit.block()) {
                    emit.call(update, &[bins.array, offset, found.value]);
                    continue;
                }
                let site =
                    Site { update, array: bins.array, offset: keep(word), value: keep(found.value.basic().get_type()) };
                emit.store(offset, site.offset.current);
                emit.store(found.value, site.value.current);
                emit.continue_before(work.body[0].instructions()[0]);
                emit.store(module.i32(NO_OFFSET), site.offset.current);
                emit.store(bins.identity, site.value.current);
                sites.push(site);
            }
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

fn define_update<'c>(module: &Module<'c>, bins: &Bins<'c>) -> Function<'c> {
    let types = [module.pointer_type().into(), module.int_type(32).into(), bins.identity.basic().get_type()];
    Role::UpdatesBin.assign(define_helper(module, "update_bin", None, &types, |emit, parameters| {
        let &[array, offset, value] = parameters else { unreachable!("three parameters") };
        emit_if(emit, emit.compare(IntPredicate::NE, offset, module.i32(NO_OFFSET)), || {
            operators::combine(emit, bins.operator, emit.index(module.int_type(8), array, offset), value);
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
