//! Makes function-local statics compile, and safe when threads race to them.
//!
//! Each has a guard variable whose first byte says "constructed". clang checks it in one of two ways:
//! - With an acquire load, followed by `__cxa_guard_acquire`. Most NVPTX back ends cannot select that load, so it
//!   becomes a volatile load and a fence.
//! - With a plain load and no lock, as clang 22 does for CUDA. Every thread that arrives early then runs the
//!   constructor, so the lock is added.

use std::collections::HashSet;

use llvm::{
    AtomicOrdering, AttributeLoc, Block, BlockExt, Emitter, Function, GlobalValue, IntPredicate, Linkage, Module, Op,
    Value, demangle,
};
use remarks::{STATIC_GUARDED, STATIC_MAY_DEADLOCK, STATIC_MAY_DEADLOCK_IF_KEPT};

use super::linking;
use crate::diagnostics::Report;
use crate::openmp::version;

/// The first architecture on which a thread can wait for another of its warp.
const INDEPENDENT_THREADS: u32 = 70;
const FENCE: &str = "llvm.nvvm.membar.gl";
/// Holds the name of the static on the fence of its check, for an earlier architecture.
const MAY_DEADLOCK: &str = "warpfold-may-deadlock";

/// 90 for `sm_90a`.
fn architecture(function: Function) -> Option<u32> {
    let cpu = function.get_string_attribute(AttributeLoc::Function, "target-cpu")?;
    cpu.get_string_value().to_str().ok()?.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic).parse().ok()
}

fn is_old_device(at: Value) -> bool {
    at.function().and_then(architecture).is_some_and(|number| number < INDEPENDENT_THREADS)
}

fn ordering(access: Value) -> Option<AtomicOrdering> {
    access.as_instruction()?.get_atomic_ordering().ok()
}

pub fn guard(module: &Module) -> bool {
    let guards: Vec<_> = module.get_globals().filter(|g| g.get_name().to_bytes().starts_with(b"_ZGVZ")).collect();
    let mut changed = false;
    for guard in guards.into_iter().filter(|guard| !guard.is_thread_local()) {
        let name = demangle(&Value::from(guard).name()).replace("guard variable for ", "");
        let users = Value::from(guard).users();
        let checks = match unlocked(guard, &users) {
            Some(found) => vec![add_lock(module, guard, found)],
            None => users.into_iter().filter(|&user| needs_lowering(user)).collect(),
        };
        for check in checks {
            if needs_lowering(check) {
                lower_acquire(module, check, &name);
            }
            module.report(
                STATIC_GUARDED,
                check,
                &format!("static '{name}' is constructed by one thread while the others wait"),
            );
            changed = true;
        }
    }
    changed
}

fn needs_lowering(check: Value) -> bool {
    let selectable = version::HAS_ACQUIRE_LOADS && !is_old_device(check);
    check.is(Op::Load) && ordering(check) == Some(AtomicOrdering::Acquire) && !selectable
}

fn lower_acquire<'c>(module: &Module<'c>, check: Value<'c>, name: &str) {
    let load = check.as_instruction().expect("a load");
    load.set_atomic_ordering(AtomicOrdering::NotAtomic).and(load.set_volatile(true)).expect("a load");
    let fence =
        Emitter::before(module, check.next().expect("an instruction after a load")).call_named(FENCE, None, &[]);
    if is_old_device(check) {
        let mark = module.context.create_string_attribute(MAY_DEADLOCK, name);
        fence.as_call().expect("a call").add_attribute(AttributeLoc::Function, mark);
    }
}

/// Warns only of a check that is certain to reach the back end, where stock clang stops at it. Says whether the module
/// changed.
pub fn warn(module: &Module) -> bool {
    let remark = if linking::optimises_again(module) { STATIC_MAY_DEADLOCK_IF_KEPT } else { STATIC_MAY_DEADLOCK };
    let mut names = HashSet::new();
    for fence in module.calls_of(FENCE) {
        let call = fence.as_call().expect("a call");
        let Some(mark) = call.get_string_attribute(AttributeLoc::Function, MAY_DEADLOCK) else { continue };
        let name = mark.get_string_value().to_string_lossy().into_owned();
        call.remove_string_attribute(AttributeLoc::Function, MAY_DEADLOCK);
        let message = format!("before sm_70, threads of one warp that race to construct '{name}' can deadlock");
        if names.insert(name) {
            module.report(remark, fence, &message);
        }
    }
    !names.is_empty()
}

/// `if (guard == 0) { construct; guard = 1; }`
struct Unlocked<'c> {
    check: Value<'c>,
    branch: Value<'c>,
    finish: Value<'c>,
}

fn unlocked<'c>(guard: GlobalValue<'c>, users: &[Value<'c>]) -> Option<Unlocked<'c>> {
    let plain =
        |op| users.iter().copied().find(|user| user.is(op) && ordering(*user) == Some(AtomicOrdering::NotAtomic));
    let (check, finish) = (plain(Op::Load)?, plain(Op::Store)?);
    let test = check.next().filter(|test| test.predicate() == Some(IntPredicate::EQ) && check.users() == [*test])?;
    let branch = test.next().filter(|branch| branch.is(Op::Br) && test.users() == [*branch])?;
    let [construct, done] = branch.block()?.successors()[..] else { return None };
    let has_phi = |block: Block| block.instructions()[0].is(Op::Phi);
    let recognised = users.len() == 2
        && check.bits() == Some(8)
        && test.operand(1)?.is_null()
        && finish.operand(0)?.as_int() == Some(1)
        && finish.block()?.successors() == [done]
        && !has_phi(construct)
        && !has_phi(done)
        && Value::from(guard).initializer()?.is_null()
        && !is_old_device(check);
    recognised.then_some(Unlocked { check, branch, finish })
}

/// Returns the check, now an acquire load.
fn add_lock<'c>(module: &Module<'c>, guard: GlobalValue<'c>, found: Unlocked<'c>) -> Value<'c> {
    let Unlocked { check, branch, finish } = found;
    let mut address = Value::from(guard);
    // A guard that other files cannot see is a single byte, with no room for the lock.
    if address.initializer().and_then(Value::bits) != Some(64) {
        let (name, ty) = (address.name(), module.context.i64_type());
        let wide = module.add_global(ty, None, "");
        wide.set_initializer(&ty.const_zero());
        wide.set_linkage(Linkage::Internal);
        wide.set_alignment(8);
        address.replace_uses_with(wide.into());
        address.erase();
        address = wide.into();
        address.rename(&name);
    }
    check.as_instruction().and_then(|load| load.set_atomic_ordering(AtomicOrdering::Acquire).ok()).expect("a load");

    let [construct, done] = branch.block().expect("a block").successors()[..] else { unreachable!() };
    let emit = Emitter::before(module, branch);
    let lock = emit.new_block();
    emit.continue_in(lock);
    let won = emit.compare(
        IntPredicate::NE,
        emit.call_named("__cxa_guard_acquire", module.i32(0).ty(), &[address]),
        module.i32(0),
    );
    emit.branch_if(won, construct, done);
    branch.replace_operand(construct.value(), lock.value());

    Emitter::before(module, finish).call_named("__cxa_guard_release", None, &[address]);
    finish.erase();
    check
}
