//! Replaces the runtime call of a planned site with code specialised for it.

use llvm::{BlockExt, Dominators, Emitter, Function, Linkage, Module, Op, Value};

use super::item::{Construction, Item, RUNTIME_ALIGN};
use super::lifetime::{remove_fillers, start_of_life};
use super::plan::{Plan, TeamSlots};
use super::site::{GET_BUFFER, Site};
use super::{objects, report};
use crate::gpu::storage::{self, SlotRequest};
use crate::gpu::{Binding, Hooks, Library, homes};
use crate::openmp::kernel::Kernel;

/// With a slot for every warp but the first, the warps need one round.
const SLOTS_FOR_WARPS: SlotRequest = SlotRequest { fewest: 1, most: 31, buffer: "slots" };

pub fn apply<'c>(library: &Library<'_, 'c>, plan: &Plan<'c>) {
    let (module, site, record) = (library.module, &plan.site, plan.record());
    site.items.iter().for_each(|item| zero_before_construction(module, site, item));

    let mut hooks = Hooks::new();
    let result = if plan.alone {
        module.i32(1)
    } else if record.size == 0 {
        plan.kernel.inspect(|kernel| kernel.request_reduction_buffer(module, 0, 0));
        module.i32(0)
    } else if plan.pinned.is_some() {
        hooks = record.object_hooks(module, site.reducer);
        objects::apply(library, plan, &mut hooks)
    } else {
        hooks = record.byte_hooks(module, site.reducer);
        match plan.kernel {
            Some(kernel) => across_teams(library, &mut hooks, plan, kernel),
            None => within_team(library, &mut hooks, plan),
        }
    };
    report::plan(module, plan, storage::has_shared_slots(&hooks));
    if let Some(&Binding::Function(shuffle)) = hooks.get("shuffle") {
        erase_if_unused(shuffle);
    }
    site.call.replace_uses_with(result);
    site.call.erase();
    if let Some(buffer) = site.buffer.filter(|buffer| buffer.calls(GET_BUFFER) && !buffer.is_used()) {
        buffer.erase();
    }
}

fn bind_warp_slots<'c>(library: &Library<'_, 'c>, hooks: &mut Hooks<'c>, plan: &Plan<'c>, whole_block: bool) {
    let record = plan.record();
    hooks.extend(library.team_hooks(whole_block));
    storage::bind_slots(library, hooks, plan.site.function(), (record.size, record.align), SLOTS_FOR_WARPS);
}

fn within_team<'c>(library: &Library<'_, 'c>, hooks: &mut Hooks<'c>, plan: &Plan<'c>) -> Value<'c> {
    bind_warp_slots(library, hooks, plan, plan.whole_block);
    Emitter::before(library.module, plan.site.call).call(library.instantiate("reduce_bytes", hooks), &[plan.site.list])
}

fn across_teams<'c>(
    library: &Library<'_, 'c>,
    hooks: &mut Hooks<'c>,
    plan: &Plan<'c>,
    kernel: Kernel<'c>,
) -> Value<'c> {
    let (module, buffer) = (library.module, bind_team_slots(library, hooks, plan, kernel));
    let function = if kernel.spmd && !plan.team_shared {
        bind_warp_slots(library, hooks, plan, true);
        library.instantiate("reduce_teams_by_block", hooks)
    } else {
        hooks.insert("is_spmd", library.is_spmd_in(kernel));
        library.instantiate("reduce_teams_by_tree", hooks)
    };
    if !kernel.spmd {
        homes::suit_either_mode(function);
    }
    Emitter::before(module, plan.site.call).call(function, &[plan.site.list, buffer])
}

/// Binds the hooks of device/meeting.h. Gives the per-launch buffer, or null if the slots are in the pool.
pub fn bind_team_slots<'c>(
    library: &Library<'_, 'c>,
    hooks: &mut Hooks<'c>,
    plan: &Plan<'c>,
    kernel: Kernel<'c>,
) -> Value<'c> {
    let (module, slots) = (library.module, TeamSlots::new(plan));
    hooks.extend([
        ("team_slots", Binding::Constant(module.i32(slots.count))),
        ("arity", Binding::Constant(module.i32(slots.arity))),
        ("pooled", Binding::Constant(module.i32(slots.pooled.into()))),
        ("team_entry", Binding::Constant(storage::shared_word(module, "team_entry"))),
        ("claim_other", library.out_of_line("claim_other", Hooks::new)),
    ]);
    // One record more leaves room to align them.
    let (size, count) = if slots.pooled { (0, 0) } else { (plan.record().size, slots.records + 1) };
    kernel.request_reduction_buffer(module, size, count);
    plan.site.buffer.filter(|_| !slots.pooled).unwrap_or(module.null())
}

/// With no `initializer` clause, OpenMP starts a private copy like a static variable: zeroed. Clang leaves whatever the
/// default constructor does not set undefined.
fn zero_before_construction<'c>(module: &Module<'c>, site: &Site<'c>, item: &Item<'c>) {
    if item.construction == Construction::Default {
        remove_fillers(item.private);
        let start = start_of_life(&Dominators::new(site.function()), item.private, site.call);
        Emitter::before(module, start).zero_bytes(item.private, item.size, item.known_align);
    }
}

/// Clang asks the runtime for an over-aligned private copy as for any other. This asks for more, and skips the start.
pub fn align_private<'c>(module: &Module<'c>, item: &Item<'c>) {
    let (block, align) = (item.private, item.promised_align);
    if align <= RUNTIME_ALIGN || !block.calls("__kmpc_alloc_shared") {
        return;
    }
    let (users, size) = (block.users(), module.i64(item.size + align));
    let emit = Emitter::before(module, block.next().expect("not a terminator"));
    let address = emit.cast(Op::PtrToInt, block, module.int_type(64));
    let skip = emit.binary(Op::And, emit.binary(Op::Sub, module.i64(0), address), module.i64(align - 1));
    let aligned = emit.index(module.int_type(8), block, skip);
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
pub fn privatise<'c>(module: &Module<'c>, code: &[Value<'c>], original: Value<'c>, private: Value<'c>, size: u64) {
    let (object, start) = module.base_and_offset(original);
    for &instruction in code {
        for (index, operand) in instruction.operands().into_iter().enumerate() {
            let (base, offset) = module.base_and_offset(operand);
            if operand.is_constant() && base == object && (0..size as i64).contains(&(offset - start)) {
                // The operand of a phi is computed on the way in.
                let edge = instruction.incoming().get(index).and_then(|(_, from)| from.terminator());
                let emit = Emitter::before(module, edge.unwrap_or(instruction));
                instruction.set_operand(index, emit.offset(private, (offset - start) as u64));
            }
        }
    }
}
