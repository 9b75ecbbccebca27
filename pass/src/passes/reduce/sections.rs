//! Gives the private copies of array sections of run-time length their places, and folds them with device/sections.h.

use std::collections::HashMap;

use itertools::Itertools;
use llvm::{BlockExt, Emitter, Function, FunctionExt, IntPredicate, Module, Op, Value};

use super::section_plan::{Level, SectionPlan};
use crate::contract::{SECTION_ARENA_BYTES, SECTION_ARENA_STATE_BYTES, SECTION_COPIES_WORDS, SECTION_WORDS};
use crate::gpu::{
    Binding, Hook, Hooks, Library, barrier, define_helper, emit_if, erase_if_unused, homes, storage, team_id, thread_id,
};
use crate::marks::Role;
use crate::openmp::calls::StaticInit;
use crate::openmp::sections::{self, Section};
use crate::record::fragments::replay;

/// The offset of the one field of the device library's `Section` that it fills in.
const COPY_FIELD: u64 = 24;

/// The number of a section's elements, computed at the emitter.
pub fn count<'c>(emit: &Emitter<'_, 'c>, section: &Section<'c>) -> Value<'c> {
    let module = emit.module;
    let [first, last] = [section.first, section.last].map(|at| emit.cast(Op::PtrToInt, at, module.int_type(64)));
    let size = module.i64(section.copy.size.max(1));
    emit.binary(Op::Add, emit.binary(Op::SDiv, emit.binary(Op::Sub, last, first), size), module.i64(1))
}

pub fn apply<'c>(library: &Library<'_, 'c>, plan: &SectionPlan<'_, 'c>) {
    let module = library.module;
    let [place, reduce] = entry_points(library, plan);
    let (at_entry, word) = (Emitter::at_entry(module, plan.site.function()), module.int_type(64));
    let list = at_entry.alloca(word.array_type(SECTION_WORDS * plan.sections.len() as u32), 8);
    let state = at_entry.alloca(word.array_type(SECTION_COPIES_WORDS), 8);

    let emit = Emitter::before(module, plan.site.marker);
    let entry_of = |at: u64| at * u64::from(SECTION_WORDS) * 8;
    let counts: Vec<_> = plan.sections.iter().map(|section| count(&emit, section)).collect();
    for (at, (section, &count)) in (0..).zip(plan.sections.iter().zip(&counts)) {
        for (field, value) in (0..).zip([emit.generic(section.first), count, module.i64(section.copy.size)]) {
            emit.store(value, emit.offset(list, entry_of(at) + 8 * field));
        }
    }
    let teams = emit.call(place, &[list, state, module.i32(plan.flags.into())]);

    for (at, (section, count)) in (0..).zip(plan.sections.iter().zip(counts)) {
        let mut constructs = emit.compare(IntPredicate::SGT, count, module.i64(0));
        if plan.identities.is_some() {
            constructs = module.int_type(1).const_zero().into();
        }
        if let Level::Teams { spmd, .. } = plan.level {
            constructs = emit.binary(Op::And, constructs, emit.compare(IntPredicate::ULT, team_id(&emit), teams));
            if spmd {
                let leads = emit.compare(IntPredicate::EQ, thread_id(&emit), module.i32(0));
                constructs = emit.binary(Op::And, constructs, leads);
                let after = section.init.guard.block().expect("a branch").successors()[0];
                barrier(&Emitter::before(module, after.instructions()[0]));
            }
        }
        let end = section.init.end().expect("a recognised loop");
        end.set_operand(1, emit.select(constructs, count, module.i64(0)));
        take_over(module, section, emit.load_pointer(emit.offset(list, entry_of(at) + COPY_FIELD)));
    }
    plan.skipped.iter().for_each(|found| found.skip(module));
    Emitter::before(module, plan.end).call(reduce, &[list, state]);

    if let Level::Teams { distribute: Some(init), .. } = plan.level {
        deal_one_chunk(module, init, teams);
    }
}

/// Has the code use `home` for the copy, and leave its folding and destruction to the library.
fn take_over<'c>(module: &Module<'c>, section: &Section<'c>, home: Value<'c>) {
    section.fold.skip(module);
    section.copy.destructor.into_iter().for_each(Value::erase);
    homes::move_variable(section.copy.address, home);
}

/// For records of `count` arrays, in the arena of this name. If that `is_common`, other files use it too.
pub fn arena_hooks<'c>(module: &Module<'c>, (name, is_common): (&str, bool), count: usize, align: u64) -> Hooks<'c> {
    let arena = storage::arena(module, name, SECTION_ARENA_BYTES + SECTION_ARENA_STATE_BYTES, is_common);
    Hooks::from([
        (Hook::SectionArena, Binding::Constant(arena)),
        (Hook::SectionCount, Binding::Constant(module.i32(count as u64))),
        (Hook::RecordAlign, Binding::Constant(module.i64(align))),
        (Hook::TeamWord, Binding::Constant(storage::shared_word(module, "team_copy"))),
    ])
}

fn entry_points<'c>(library: &Library<'_, 'c>, plan: &SectionPlan<'_, 'c>) -> [Function<'c>; 2] {
    let module = library.module;
    let align = plan.sections.iter().map(|section| section.copy.align).fold(16, u64::max);
    let mut hooks = arena_hooks(module, (&plan.arena, plan.shares_arena), plan.sections.len(), align);
    hooks.extend([
        (Hook::SequentialOnly, Binding::Function(library.keep_generic())),
        (Hook::CombineElement, Binding::Function(define_combine(module, &plan.sections))),
        (Hook::DestroyElement, Binding::Function(define_destroy(module, &plan.sections))),
        (
            Hook::HasNumbers,
            Binding::Constant(module.int_type(8).const_int(plan.identities.is_some().into(), false).into()),
        ),
        (Hook::Identity, Binding::Function(define_identity(module, plan.identities.as_deref().unwrap_or_default()))),
    ]);
    hooks.insert(Hook::FoldRun, Binding::Function(library.instantiate("fold_run", &hooks)));
    match plan.level {
        Level::Teams { spmd, .. } => {
            hooks.insert(Hook::IsSpmd, Binding::Constant(module.int_type(8).const_int(spmd.into(), false).into()));
            let [place, reduce] =
                ["place_team_sections", "reduce_team_sections"].map(|it| library.instantiate(it, &hooks));
            return [Role::PlaceAcrossTeams.assign(place), Role::AcrossTeams.assign(reduce)];
        }
        Level::Team { whole_block } => hooks.extend(library.team_hooks(whole_block)),
        Level::Alone => {
            hooks.extend(library.team_hooks(true));
            hooks.insert(Hook::Threads, Binding::Constant(module.i32(1)));
        }
    }
    hooks.insert(Hook::FoldRounds, Binding::Function(library.instantiate("fold_rounds", &hooks)));
    ["place_sections", "reduce_sections"].map(|entry| library.instantiate(entry, &hooks))
}

/// A helper that takes a section's number and pointers to elements.
fn define_for_each<'c, T>(
    module: &Module<'c>,
    (name, pointers): (&str, usize),
    sections: &[&T],
    body: impl Fn(&Emitter<'_, 'c>, &T, &[Value<'c>]),
) -> Function<'c> {
    let types = [vec![module.int_type(32).into()], vec![module.pointer_type().into(); pointers]].concat();
    define_helper(module, name, None, &types, |emit, parameters| {
        for (at, section) in (0..).zip(sections) {
            let is_meant = emit.compare(IntPredicate::EQ, parameters[0], module.i32(at));
            emit_if(emit, is_meant, || body(emit, section, &parameters[1..]));
        }
        None
    })
}

fn define_combine<'c>(module: &Module<'c>, sections: &[&Section<'c>]) -> Function<'c> {
    define_for_each(module, ("combine_element", 2), sections, |emit, section, elements| {
        let (_, original) = section.fold.other.expect("a loop over two arrays");
        replay(&section.combiner, emit, HashMap::from([(original, elements[0]), (section.fold.element, elements[1])]));
    })
}

fn define_destroy<'c>(module: &Module<'c>, sections: &[&Section<'c>]) -> Function<'c> {
    define_for_each(module, ("destroy_element", 1), sections, |emit, section, elements| {
        if let Some(destructor) = section.copy.destructor {
            emit.replay(destructor).set_operand(0, elements[0]);
        }
    })
}

pub fn define_identity<'c>(module: &Module<'c>, identities: &[Value<'c>]) -> Function<'c> {
    let long = module.int_type(64).into();
    define_helper(module, "identity", Some(long), &[module.int_type(32).into()], |emit, section| {
        Some((0..).zip(identities).fold(module.i64(0), |others, (at, &identity)| {
            let size = module.size_of(identity.basic().get_type());
            let bits = emit.resize(emit.cast(Op::BitCast, identity, module.int_type(8 * size as u32)), long);
            emit.select(emit.compare(IntPredicate::EQ, section[0], module.i32(at)), bits, others)
        }))
    })
}

/// Gives each of the first `teams` teams one chunk of a `distribute` loop, and the others none. Clang's chunks are so
/// small that the threads' copies would be made and folded again for each iteration.
fn deal_one_chunk<'c>(module: &Module<'c>, init: StaticInit<'c>, teams: Value<'c>) {
    let (emit, counter, long) =
        (Emitter::before(module, init.call), init.chunk.basic().get_type(), module.int_type(64).into());
    let least = |a, b| emit.select(emit.compare(IntPredicate::ULT, a, b), a, b);
    let (one, last) = (module.i64(1), emit.resize(emit.load(counter, init.upper), long));
    let trips = emit.binary(Op::Add, last, one);
    let share = emit.binary(Op::Add, emit.binary(Op::UDiv, last, emit.resize(teams, long)), one);
    let team = least(emit.resize(team_id(&emit), long), emit.resize(teams, long));
    let start = least(emit.binary(Op::Mul, team, share), trips);
    let end = least(emit.binary(Op::Add, start, share), trips);
    let ends_loop = emit.compare(IntPredicate::EQ, end, trips);
    let is_last = emit.binary(Op::And, ends_loop, emit.compare(IntPredicate::NE, start, end));
    let (upper, stride) = (emit.binary(Op::Sub, end, one), emit.binary(Op::Sub, trips, start));
    for (value, variable) in [(start, init.lower), (upper, init.upper), (stride, init.stride)] {
        emit.store(emit.resize(value, counter), variable);
    }
    emit.store(emit.resize(is_last, module.int_type(32).into()), init.is_last);
    init.call.erase();
}

/// Removes what the front end left for this pass.
pub fn remove_markers(module: &Module) {
    let markers = sections::markers(module);
    let callees: Vec<_> = markers.iter().filter_map(|marker| marker.called_value()?.as_function()).unique().collect();
    for function in markers.iter().filter_map(|marker| marker.function()).unique().collect::<Vec<_>>() {
        function.instructions().into_iter().filter(|&call| sections::is_annotation(call)).for_each(Value::erase);
    }
    for marker in markers {
        marker.replace_uses_with(module.i64(0));
        marker.erase();
    }
    callees.into_iter().for_each(erase_if_unused);
}
