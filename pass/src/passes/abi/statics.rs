//! Makes function-local statics compile, and safe when threads race to them.
//!
//! - LLVM 16 and 19 cannot select the acquire load that checks the guard, nor can 22 before sm_70. It becomes a
//!   volatile load and a fence.
//! - Clang 22 checks the guard with a plain load and takes no lock, so every thread that arrives early runs the
//!   constructor. The lock is added.

use indexmap::IndexSet;
use llvm::{AtomicOrdering, AttributeLoc, BlockExt, Emitter, IntPredicate, Linkage, Module, Value};
use remarks::{STATIC_GUARDED, STATIC_MAY_DEADLOCK, STATIC_MAY_DEADLOCK_IF_KEPT, STATIC_NOT_LOCKED};

use crate::cxx::names::{self, GUARD_ACQUIRE, GUARD_RELEASE};
use crate::cxx::statics::{self, UnlockedCheck};
use crate::diagnostics::{Reason, Report, Switch, require};
use crate::gpu::architecture::{can_select_orderings, is_old_device};
use crate::gpu::{abi_library, linking};

const FENCE: &str = "llvm.nvvm.membar.gl";
/// Before sm_70, the fence of a check has this attribute, which holds the static's name.
const MAY_DEADLOCK: &str = "warpfold-may-deadlock";

enum Repair<'c> {
    AddLock(UnlockedCheck<'c>),
    LowerLoad(Value<'c>),
}

struct GuardRepair<'c> {
    guard: Value<'c>,
    /// The static's name in the source.
    name: String,
    repair: Repair<'c>,
}

pub fn repair(module: &Module) -> bool {
    let repairs: Vec<_> = statics::guards(module).into_iter().flat_map(|guard| plan(module, guard)).collect();
    for GuardRepair { guard, name, repair } in &repairs {
        let load = match repair {
            Repair::AddLock(check) => {
                add_lock(module, *guard, check);
                check.load
            }
            Repair::LowerLoad(load) => *load,
        };
        if !can_select_orderings(load) {
            lower_acquire(module, load, name);
        }
        module.report(
            STATIC_GUARDED,
            load,
            &format!("static '{name}' is constructed by one thread while the others wait"),
        );
    }
    // A lock that the program did not have must link even if no other function is supplied.
    if !Switch::RepairLibrary.is_on() && repairs.iter().any(|it| matches!(it.repair, Repair::AddLock(_))) {
        abi_library::supply(module, |name| name == GUARD_ACQUIRE || name == GUARD_RELEASE);
    }
    !repairs.is_empty()
}

fn plan<'c>(module: &Module<'c>, guard: Value<'c>) -> Vec<GuardRepair<'c>> {
    let name = names::guarded_static(&guard.name());
    let mut repairs = Vec::new();
    if let Some(store) = statics::plain_store(guard).filter(|_| Switch::RepairStaticLocks.is_on()) {
        match lockable_check(guard) {
            Ok(check) => repairs.push(Repair::AddLock(check)),
            Err(reason) => {
                let message = format!("several threads may construct static '{name}', which has no lock: {reason}");
                module.report(STATIC_NOT_LOCKED, store, &message);
            }
        }
    }
    if Switch::RepairStaticLoads.is_on() {
        let loads = statics::acquire_loads(guard).into_iter().filter(|&load| !can_select_orderings(load));
        repairs.extend(loads.map(Repair::LowerLoad));
    }
    repairs.into_iter().map(|repair| GuardRepair { guard, name: name.clone(), repair }).collect()
}

fn lockable_check(guard: Value) -> Result<UnlockedCheck, Reason> {
    let check = UnlockedCheck::of(guard).ok_or("its check has been copied or optimised")?;
    require(!is_old_device(check.load), "before sm_70, a thread cannot wait for another of its warp")?;
    Ok(check)
}

/// Leaves the check as an acquire load.
fn add_lock<'c>(module: &Module<'c>, guard: Value<'c>, check: &UnlockedCheck<'c>) {
    let guard = widen(module, guard);
    let load = check.load.as_instruction().expect("a load");
    load.set_atomic_ordering(AtomicOrdering::Acquire).expect("a load");

    let emit = Emitter::before(module, check.branch);
    let lock = emit.new_block();
    emit.continue_in(lock);
    let answer = emit.call_named(GUARD_ACQUIRE, module.i32(0).ty(), &[guard]);
    emit.branch_if(emit.compare(IntPredicate::NE, answer, module.i32(0)), check.construct, check.done);
    check.branch.replace_operand(check.construct.value(), lock.value());

    Emitter::before(module, check.store).call_named(GUARD_RELEASE, None, &[guard]);
    check.store.erase();
}

/// A guard that other files cannot see is a single byte, with no room for the lock.
fn widen<'c>(module: &Module<'c>, guard: Value<'c>) -> Value<'c> {
    if guard.initializer().and_then(Value::bits) == Some(64) {
        return guard;
    }
    let word = module.context.i64_type();
    let wide = module.add_global(word, None, "");
    wide.set_initializer(&word.const_zero());
    wide.set_linkage(Linkage::Internal);
    wide.set_alignment(8);
    let name = guard.name();
    guard.replace_uses_with(wide.into());
    guard.erase();
    Value::from(wide).rename(&name);
    wide.into()
}

fn lower_acquire<'c>(module: &Module<'c>, load: Value<'c>, name: &str) {
    let instruction = load.as_instruction().expect("a load");
    instruction.set_atomic_ordering(AtomicOrdering::NotAtomic).and(instruction.set_volatile(true)).expect("a load");
    let emit = Emitter::before(module, load.next().expect("an instruction after a load"));
    let fence = emit.call_named(FENCE, None, &[]);
    if is_old_device(load) {
        let mark = module.context.create_string_attribute(MAY_DEADLOCK, name);
        fence.as_call().expect("a call").add_attribute(AttributeLoc::Function, mark);
    }
}

/// Warns of the marked checks that the optimiser has kept. Stock clang cannot build those, so the warning breaks no
/// `-Werror` build that worked. Says whether the module changed.
pub fn warn_of_deadlocks(module: &Module) -> bool {
    let remark = if linking::may_be_pruned(module) { STATIC_MAY_DEADLOCK_IF_KEPT } else { STATIC_MAY_DEADLOCK };
    let mut reported = IndexSet::new();
    for fence in module.calls_of(FENCE) {
        let call = fence.as_call().expect("a call");
        let Some(mark) = call.get_string_attribute(AttributeLoc::Function, MAY_DEADLOCK) else { continue };
        let name = mark.get_string_value().to_string_lossy().into_owned();
        call.remove_string_attribute(AttributeLoc::Function, MAY_DEADLOCK);
        let message = format!("before sm_70, threads of one warp that race to construct '{name}' can deadlock");
        if reported.insert(name) {
            module.report(remark, fence, &message);
        }
    }
    !reported.is_empty()
}
