//! Replaces the runtime call of a planned site with code specialised for it.

use inkwell::attributes::AttributeLoc;
use inkwell::module::Linkage;

use super::helpers::Record;
use super::item::{Construction, Item, RUNTIME_ALIGN};
use super::plan::{Plan, TeamSlots};
use super::site::{GET_BUFFER, Site};
use crate::device::{Binding, Hooks, Library, storage};
use crate::ir::{BlockExt, Emitter, Function, FunctionExt, Op, Unit, Value};
use crate::openmp::flow::is_lifetime_marker;
use crate::openmp::kernel::Kernel;

/// With a slot for every warp but the first, bytes need one round. Objects take turns: more slots mean fewer rounds,
/// but thread 0 folds them one by one.
const SLOTS_FOR_WARPS: u64 = 31;
const SLOTS_FOR_OBJECTS: u64 = 16;

pub fn apply<'c>(library: &Library<'_, 'c>, plan: &Plan<'c>) {
    let (unit, site, record) = (library.unit, &plan.site, plan.record());
    site.items.iter().for_each(|item| zero_before_construction(unit, site, item));

    let emit = Emitter::before(unit, site.call);
    let result = if plan.alone {
        unit.i32(1)
    } else if record.size == 0 {
        plan.kernel.inspect(|kernel| kernel.request_reduction_buffer(unit, 0, 0));
        unit.i32(0)
    } else {
        let mut hooks = record.hooks(unit, site.reducer, plan.pinned.is_none());
        let helpers: Vec<_> = ["view", "copy", "construct", "destroy", "shuffle"]
            .iter()
            .filter_map(|name| hooks.get(name).copied())
            .collect();
        let originals = if plan.pinned.is_some() { record.originals(&emit) } else { unit.null() };
        let result = match plan.kernel {
            Some(kernel) => {
                let (function, buffer) = across_teams(library, &mut hooks, plan, &record, kernel);
                emit.call(function, &[site.list, originals, buffer])
            }
            None => emit.call(within_team(library, &mut hooks, plan, &record), &[site.list, originals]),
        };
        for helper in helpers {
            if let Binding::Function(function) = helper {
                erase_if_unused(function);
            }
        }
        result
    };
    site.call.replace_uses_with(result);
    site.call.erase();
    if let Some(buffer) = site.buffer.filter(|buffer| buffer.calls(GET_BUFFER) && !buffer.is_used()) {
        buffer.erase();
    }
}

fn within_team<'c>(library: &Library<'_, 'c>, hooks: &mut Hooks<'c>, plan: &Plan<'c>, record: &Record) -> Function<'c> {
    let (entry, slots) =
        if plan.pinned.is_some() { ("reduce_objects", SLOTS_FOR_OBJECTS) } else { ("reduce_bytes", SLOTS_FOR_WARPS) };
    hooks.extend(library.team_hooks(plan.whole_block));
    storage::bind_slots(library.unit, hooks, record.size, record.align, slots);
    library.instantiate(entry, hooks)
}

/// The function, and the per-launch buffer to pass to it.
fn across_teams<'c>(
    library: &Library<'_, 'c>,
    hooks: &mut Hooks<'c>,
    plan: &Plan<'c>,
    record: &Record,
    kernel: Kernel<'c>,
) -> (Function<'c>, Value<'c>) {
    let (unit, site, slots) = (library.unit, &plan.site, TeamSlots::new(&plan.site, record));
    let always = Binding::Constant(unit.int_type(8).const_int(1, false).into());
    hooks.extend([
        ("team_slots", Binding::Constant(unit.i32(slots.count))),
        ("arity", Binding::Constant(unit.i32(slots.arity))),
        ("pooled", Binding::Constant(unit.i32(slots.pooled.into()))),
        ("claim_other", library.out_of_line("claim_other", Hooks::new)),
    ]);
    let function = if kernel.spmd && plan.pinned.is_none() && !plan.team_shared {
        hooks.extend(library.team_hooks(true));
        hooks.insert("last_team", Binding::Constant(storage::shared_word(unit, "last_team")));
        storage::bind_slots(unit, hooks, record.size, record.align, SLOTS_FOR_WARPS);
        library.instantiate("reduce_teams_by_block", hooks)
    } else {
        hooks.insert("is_spmd", if kernel.spmd { always } else { library.is_spmd() });
        library.instantiate("reduce_teams_by_tree", hooks)
    };
    if !kernel.spmd {
        // OpenMPOpt may make every thread run this call. The function copes with that as long as it is left whole.
        function.add_flag("noinline");
        let amenable = unit.context.create_string_attribute("llvm.assume", "ompx_spmd_amenable");
        function.add_attribute(AttributeLoc::Function, amenable);
    }
    // One record more than the slots leaves room to align them.
    let (size, count) = if slots.pooled { (0, 0) } else { (record.size, slots.count + 1) };
    kernel.request_reduction_buffer(unit, size, count);
    (function, site.buffer.filter(|_| !slots.pooled).unwrap_or(unit.null()))
}

/// With no `initializer` clause, OpenMP starts a private copy like a static variable: zeroed. Clang leaves whatever the
/// default constructor does not set undefined.
fn zero_before_construction<'c>(unit: &Unit<'c>, site: &Site<'c>, item: &Item<'c>) {
    let Construction::Default(constructor) = item.construction else { return };
    let zero = |at: Value<'c>| Emitter::before(unit, at).zero_bytes(item.private, item.size, item.known_align);
    if let Some(start) = item.init_loop.map(|found| found.guard).or(constructor) {
        return zero(start);
    }
    let begins = |marker: &Value| is_lifetime_marker(*marker) && marker.callee_name().contains(".start");
    let starts: Vec<_> = item.private.users().into_iter().filter(begins).collect();
    if !starts.is_empty() {
        return starts.into_iter().filter_map(Value::next).for_each(zero);
    }
    // Nothing marks where the copy's life begins, so zero it when it is allocated and whenever that life has ended.
    let rest = std::iter::successors(item.private.next(), |instruction| instruction.next());
    rest.into_iter().find(|instruction| !instruction.is(Op::Alloca)).into_iter().for_each(zero);
    let ended = item.destructor.map_or(site.after.instructions().into_iter().find(|i| !i.is(Op::Phi)), Value::next);
    ended.into_iter().for_each(zero);
}

/// Clang asks the runtime for an over-aligned private copy as for any other. This asks for more, and skips the start.
pub fn align_private<'c>(unit: &Unit<'c>, item: &Item<'c>) {
    let (block, align) = (item.private, item.promised_align());
    if align <= RUNTIME_ALIGN || !block.calls("__kmpc_alloc_shared") {
        return;
    }
    let (users, size) = (block.users(), unit.i64(item.size + align));
    let emit = Emitter::before(unit, block.next().expect("not a terminator"));
    let address = emit.cast(Op::PtrToInt, block, unit.int_type(64));
    let skip = emit.binary(Op::And, emit.binary(Op::Sub, unit.i64(0), address), unit.i64(align - 1));
    let aligned = emit.index(unit.int_type(8), block, skip);
    block.set_operand(0, size);
    for user in users {
        if user.calls("__kmpc_free_shared") { user.set_operand(1, size) } else { user.replace_operand(block, aligned) }
    }
}

/// Removes an internal function, or a declaration, that nothing uses.
pub fn erase_if_unused(function: Function) {
    let local = function.get_linkage() == Linkage::Internal || function.get_first_basic_block().is_none();
    if local && !Value::from(function).is_used() {
        Value::from(function).erase();
    }
}

/// Has the code use a private copy of `size` bytes where it names the original, which is a constant address.
pub fn privatise<'c>(unit: &Unit<'c>, code: &[Value<'c>], original: Value<'c>, private: Value<'c>, size: u64) {
    let (object, start) = unit.base_and_offset(original);
    for &instruction in code {
        for (index, operand) in instruction.operands().into_iter().enumerate() {
            let (base, offset) = unit.base_and_offset(operand);
            if operand.is_constant() && base == object && (0..size as i64).contains(&(offset - start)) {
                // The operand of a phi is computed on the way in.
                let edge = instruction.incoming().get(index).and_then(|(_, from)| from.terminator());
                let emit = Emitter::before(unit, edge.unwrap_or(instruction));
                instruction.set_operand(index, emit.offset(private, (offset - start) as u64));
            }
        }
    }
}
