//! Emits the one loop that replaces clang's two. device/scan.cpp hands out the tiles and scans them.
//!
//! ```text
//! begin()
//! for BATCH, then for 1:
//!   while ((first = next()) != Done)
//!     for k in 0..BATCH: INPUT_k(first + 32 * k)     // unrolled, so that all its loads can be in flight
//!     step()
//!     for k in 0..BATCH: SCAN_k
//! finish()
//! ```
//!
//! A scan that takes the whole device first has such a loop over the tiles of device/chain.h.

use std::collections::HashMap;
use std::iter::successors;

use itertools::Itertools;
use llvm::{Block, BlockExt, Emitter, FunctionExt, IntPredicate, Module, Op, Type, Value, clone_blocks};

use super::plan::Tiling;
use super::{helpers, stage};
use crate::analysis::{Pointers, is_lifetime_marker, reachable};
use crate::contract::{CHAIN_WORDS, SCAN_DONE, SCAN_WORDS, WARP_SIZE};
use crate::gpu::{Binding, Hook, Hooks, Library, emit_if, storage, whole_device};
use crate::openmp::fragment::Fragment;
use crate::openmp::scan::phases::Phases;
use crate::openmp::scan::{Loops, Scan};
use crate::record::fragments::replay;
use crate::record::{Record, storage_edits};

pub struct TiledLoop<'a, 'c> {
    library: &'a Library<'a, 'c>,
    hooks: Hooks<'c>,
    record: Record<'a, 'c>,
    pub loops: &'a Loops<'c>,
    relocatable: bool,
    batch: u64,
    /// The step and the batch of a scan that takes the whole device.
    spread: Option<(&'static str, u64)>,
    length: Value<'c>,
}

/// The body, ready to be copied.
struct Template<'c> {
    /// The block that the input phase goes to when it reaches the directive.
    directive: Block<'c>,
    /// The stack variables of which each iteration of a batch gets its own.
    per_iteration: Vec<Value<'c>>,
    /// The code that sets the loop's variables.
    preamble: Option<Fragment<'c>>,
    /// A stack variable that says whether this iteration runs its scan phase, if not all do.
    goes_on: Option<Value<'c>>,
}

/// A list of pointers on the stack.
pub fn list_of<'c>(emit: &Emitter<'_, 'c>, pointers: &[Value<'c>]) -> Value<'c> {
    let ty = emit.module.pointer_type().array_type(pointers.len() as u32);
    let list = Emitter::at_entry(emit.module, emit.function()).alloca(ty, 8);
    for (position, &pointer) in pointers.iter().enumerate() {
        emit.store(pointer, emit.offset(list, position as u64 * 8));
    }
    list
}

fn retarget<'c>(blocks: &[Block<'c>], old: Block<'c>, new: Block<'c>) {
    for end in blocks.iter().filter_map(|block| block.terminator()) {
        end.replace_operand(old.value(), new.value());
    }
}

impl<'c> Template<'c> {
    fn prepare(module: &Module<'c>, loops: &Loops<'c>) -> Self {
        let phases = &loops.phases;
        let function = phases.cut.function().expect("an instruction");
        let variable = |ty, align| Emitter::at_entry(module, function).alloca(ty, align);
        let (end, ends_early) = (phases.end(), phases.can_end_early());
        for &(global, private) in &loops.unprivatised {
            let code: Vec<_> = phases.after_construction().into_iter().flat_map(BlockExt::instructions).collect();
            storage_edits::privatise(
                module,
                &code,
                global,
                private,
                module.size_of(private.allocated_type().expect("an alloca")),
            );
        }

        let mut per_iteration = phases.variables();
        per_iteration.retain(|&variable| phases.is_per_iteration(variable) || loops.privates.contains(&variable));
        if !per_iteration.contains(&phases.counter) {
            per_iteration.push(phases.counter);
        }
        // The scan works on the private copies even in threads that have no iteration.
        let markers = loops.privates.iter().flat_map(|private| private.users());
        markers.filter(|&user| is_lifetime_marker(user)).for_each(Value::erase);

        loops.privates.iter().for_each(|&private| allow_offset_base(private));

        for value in phases.crossing(&phases.input, &phases.scan) {
            let ty = value.ty().expect("a first-class value");
            let slot = variable(ty, module.align_of(ty));
            for user in value.users().into_iter().filter(|user| user.block().is_some_and(|b| phases.scan.contains(&b)))
            {
                user.replace_operand(value, Emitter::before(module, user).load(ty, slot));
            }
            let mut after = successors(value.next(), |next| next.next());
            Emitter::before(module, after.find(|next| !next.is(Op::Phi)).expect("a terminator")).store(value, slot);
            per_iteration.push(slot);
        }
        end_continue_once(phases, end);

        let store = phases.cut.block().expect("an instruction");
        let directive = phases.cut.split_block();
        let goes_on = ends_early.then(|| {
            let flag = variable(module.int_type(8).into(), 1);
            // With `exclusive`, the scan phase comes first in the source, so `continue` cannot skip it.
            let at = if phases.exclusive { phases.dispatch } else { store };
            Emitter::before(module, at.terminator().expect("a jump"))
                .store(module.int_type(8).const_int(1, false).into(), flag);
            flag
        });
        Self { preamble: phases.preamble(&loops.privates), directive, per_iteration, goes_on }
    }
}

/// Clang reaches the copy of `array[i]` from a base `i` elements before it, but claims that this base is in bounds.
fn allow_offset_base(private: Value) {
    let pointers = Pointers::derived_from(private);
    let steps: Vec<_> =
        pointers.all().filter_map(|pointer| pointer.when(Op::GetElementPtr)?.as_instruction()).collect();
    if steps.iter().any(|step| step.get_in_bounds_flag() == Ok(false)) {
        steps.iter().for_each(|step| step.set_in_bounds_flag(false).expect("address arithmetic"));
    }
}

/// Clang's `continue` runs the private copies' cleanups and then goes to `end`, which runs them again.
fn end_continue_once<'c>(phases: &Phases<'c>, end: Block<'c>) {
    for block in reachable(&[end], |block| block == phases.step) {
        if let (Some(Op::Switch), Some(&onward)) = (block.terminator().and_then(Value::op), block.successors().get(1)) {
            retarget(&[block], end, onward);
        }
    }
}

/// Emits a copy of a phase. Its edges to any of `exits` go to where the emitter then is.
fn emit_phase<'c>(
    emit: &Emitter<'_, 'c>,
    blocks: &[Block<'c>],
    exits: &[Block<'c>],
    variables: &HashMap<Value<'c>, Value<'c>>,
) {
    let copies = clone_blocks(blocks);
    for instruction in copies.iter().flat_map(|block| block.instructions()) {
        for (index, operand) in instruction.operands().into_iter().enumerate() {
            if let Some(&own) = variables.get(&operand) {
                instruction.set_operand(index, own);
            }
        }
    }
    let mut previous = emit.block();
    for copy in &copies {
        copy.move_after(previous).expect("blocks of one function");
        previous = *copy;
    }
    let after = emit.module.context.insert_basic_block_after(previous, "");
    exits.iter().for_each(|&exit| retarget(&copies, exit, after));
    emit.branch(copies[0]);
    emit.continue_in(after);
}

impl<'a, 'c> TiledLoop<'a, 'c> {
    /// Defines the helper functions.
    pub fn new(library: &'a Library<'a, 'c>, scan: &Scan<'c>, loops: &'a Loops<'c>, tiling: &'a Tiling<'c>) -> Self {
        let Tiling { copies, operations, .. } = tiling;
        let record = Record::new(copies, |_| true);
        let relocatable = tiling.relocatable.is_ok();
        let mut hooks = if relocatable {
            helpers::byte_hooks(library, scan.function, &record, operations.combine, operations.assign)
        } else {
            operations.object_hooks(library, scan, &loops.phases, &record)
        };
        hooks.insert(Hook::Publish, Binding::Function(helpers::define_publish(library.module, scan)));
        hooks.insert(Hook::Exclusive, Binding::Constant(library.module.i32(loops.phases.exclusive.into())));
        if tiling.spreads().is_some() {
            hooks.extend(whole_device::hooks(library));
            hooks.insert(Hook::TeamWord, Binding::Constant(storage::shared_word(library.module, "tile")));
        }
        let (batch, spread) = (
            tiling.batch.unwrap_or(1),
            tiling.spreads().map(|it| stage::bind(library, &mut hooks, scan.function, &record, it)),
        );
        Self { library, hooks, record, loops, relocatable, batch, spread, length: scan.length }
    }

    fn call(&self, emit: &Emitter<'_, 'c>, entry: &str, arguments: &[Value<'c>]) -> Value<'c> {
        let function = self.library.instantiate(entry, &self.hooks);
        // The lists only vanish once these are inlined.
        if self.relocatable && !emit.function().has_attribute("optnone") {
            function.add_flag("alwaysinline");
        }
        emit.call(function, arguments)
    }

    fn path(&self) -> &'static str {
        if self.relocatable { "bytes" } else { "objects" }
    }

    /// A list that views a new record on the stack.
    fn temporary(&self, emit: &Emitter<'_, 'c>) -> Value<'c> {
        let module = emit.module;
        let allocate = |ty: Type<'c>, align: u64| Emitter::at_entry(module, emit.function()).alloca(ty, align);
        let list = allocate(self.record.list_type(module), 8);
        self.record.emit_view(emit, list, allocate(self.record.storage_type(module), self.record.align));
        list
    }

    /// Emits the whole loop in the emitter's open block.
    pub fn emit(&self, emit: &Emitter<'_, 'c>, originals: &[Value<'c>]) {
        let module = emit.module;
        let template = Template::prepare(module, self.loops);
        let state = Emitter::at_entry(module, emit.function()).alloca(module.int_type(64).array_type(SCAN_WORDS), 8);
        let lists = [self.temporary(emit), self.temporary(emit), list_of(emit, originals)];
        self.call(emit, &format!("scan_begin_{}", self.path()), &[&[state, self.length], &lists[..]].concat());
        if let Some((entry, batch)) = self.spread {
            let chain =
                Emitter::at_entry(module, emit.function()).alloca(module.int_type(64).array_type(CHAIN_WORDS), 8);
            let ([carry, _, originals], count) = (lists, module.i32(batch));
            self.call(emit, "chain_begin", &[chain, state, count]);
            let next = || self.call(emit, "chain_next", &[chain, count, originals]);
            let step = |items| self.call(emit, &format!("{entry}_{batch}"), &[chain, state, items]);
            self.emit_tiles(emit, &template, (batch, true), next, step);
            self.call(emit, "chain_end", &[chain, state, count, carry]);
        }
        for batch in [self.batch, 1].into_iter().dedup() {
            let next = || self.call(emit, "scan_next", &[state, module.i32(batch)]);
            let entry = format!("scan_step_{}_{batch}", self.path());
            let step = |items| self.call(emit, &entry, &[&[state, items], &lists[..]].concat());
            self.emit_tiles(emit, &template, (batch, false), next, step);
        }
        self.call(emit, &format!("scan_finish_{}", self.path()), &[&[state], &lists[..]].concat());
    }

    /// `all_busy` says that each tile has iterations for every thread.
    fn emit_tiles(
        &self,
        emit: &Emitter<'_, 'c>,
        template: &Template<'c>,
        (batch, all_busy): (u64, bool),
        next: impl FnOnce() -> Value<'c>,
        step: impl FnOnce(Value<'c>) -> Value<'c>,
    ) {
        let (module, phases) = (emit.module, &self.loops.phases);
        // Single iterations keep clang's variables, and so their debug info.
        let renamed = if batch > 1 { &template.per_iteration[..] } else { &[] };
        let copy = |&variable: &Value<'c>| (variable, Emitter::at_entry(module, emit.function()).replay(variable));
        let iterations: Vec<HashMap<_, _>> = (0..batch).map(|_| renamed.iter().map(copy).collect()).collect();
        let own = |variables: &HashMap<_, _>, variable: &Value<'c>| *variables.get(variable).unwrap_or(variable);
        let privates =
            |variables| self.loops.privates.iter().map(|private| own(variables, private)).collect::<Vec<_>>();
        let items: Vec<_> = iterations.iter().map(|variables| list_of(emit, &privates(variables))).collect();
        let items = list_of(emit, &items);

        let (done, tile, head) = (emit.new_block(), emit.new_block(), emit.new_block());
        emit.branch(head);
        emit.continue_in(head);
        let first = next();
        emit.branch_if(emit.compare(IntPredicate::EQ, first, module.i64(SCAN_DONE as u64)), done, tile);
        emit.continue_in(tile);
        let busy = emit.compare(IntPredicate::SGE, if all_busy { module.i64(0) } else { first }, module.i64(0));
        let no = Value::from(module.int_type(8).const_zero());
        if let Some(flag) = template.goes_on {
            emit.store(no, flag);
        }
        emit_if(emit, busy, || {
            let end = emit.binary(Op::Add, first, module.i64((batch - 1) * WARP_SIZE + 1));
            let is_last = emit.compare(IntPredicate::EQ, end, self.length);
            emit.store(emit.resize(is_last, module.int_type(32).into()), self.loops.first.is_last);
            for (k, variables) in iterations.iter().enumerate() {
                emit.store(self.number(emit, first, k as u64, batch), own(variables, &phases.counter));
                emit_phase(emit, &phases.input, &[template.directive, phases.step], variables);
            }
        });
        step(items);
        let goes_on = |flag| emit.compare(IntPredicate::NE, emit.load(module.int_type(8), flag), no);
        emit_if(emit, template.goes_on.map_or(busy, goes_on), || {
            for (k, variables) in iterations.iter().enumerate() {
                // Computing a batch's loop variables again is cheaper than keeping them in registers.
                if let Some(preamble) = template.preamble.as_ref().filter(|_| batch > 1) {
                    emit.store(self.number(emit, first, k as u64, batch), own(variables, &phases.counter));
                    replay(preamble, emit, variables.clone());
                }
                emit_phase(emit, &phases.scan, &[phases.step], variables);
            }
        });
        emit.branch(head);
        emit.continue_in(done);
    }

    /// The number of a thread's `k`th iteration. A warp's iterations start at a multiple of their count. Once LLVM knows
    /// which bits are zero, addresses differ by constants.
    fn number(&self, emit: &Emitter<'_, 'c>, first: Value<'c>, k: u64, batch: u64) -> Value<'c> {
        let ty = self.loops.phases.counter.allocated_type().expect("a stack variable");
        let (integer, signed) = (ty.into_int_type(), self.loops.first.signed);
        let largest = u64::MAX >> (64 - integer.get_bit_width() + u32::from(signed));
        let possible = integer.const_int(largest & !((batch - 1) * WARP_SIZE), false).into();
        let first = emit.binary(Op::And, emit.resize(first, ty), possible);
        emit.add_exactly(first, integer.const_int(k * WARP_SIZE, false).into(), signed)
    }
}
