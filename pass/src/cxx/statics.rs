//! Recognises the checks of a function-local static's guard variable, whose first byte says "constructed".

use llvm::{AtomicOrdering, Block, BlockExt, IntPredicate, Module, Op, Value};

use super::names::Symbol;

/// The guard variables that threads share.
pub fn guards<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    let shared = module.get_globals().filter(|global| !global.is_thread_local()).map(Value::from);
    shared.filter(|global| Symbol::StaticGuard.matches(&global.name())).collect()
}

fn accesses(guard: Value, op: Op, ordering: AtomicOrdering) -> Vec<Value> {
    let has_ordering =
        |access: &Value| access.as_instruction().is_some_and(|it| it.get_atomic_ordering() == Ok(ordering));
    guard.users().into_iter().filter(|user| user.is(op)).filter(has_ordering).collect()
}

/// The checks of a guard that has a lock.
///
/// ```text
/// %flag  = load atomic i8, ptr @guard acquire
/// %first = icmp eq i8 %flag, 0
/// br i1 %first, label %calls_cxa_guard_acquire, label %done
/// ```
pub fn acquire_loads(guard: Value) -> Vec<Value> {
    accesses(guard, Op::Load, AtomicOrdering::Acquire)
}

/// A store that sets the guard, which shows that it has no lock: `__cxa_guard_release` would set it otherwise.
pub fn plain_store(guard: Value) -> Option<Value> {
    accesses(guard, Op::Store, AtomicOrdering::NotAtomic).first().copied()
}

/// The only check of a guard that has no lock.
///
/// ```text
///   %flag  = load i8, ptr @guard                   ; load
///   %first = icmp eq i8 %flag, 0
///   br i1 %first, label %construct, label %done    ; branch
/// construct:
///   ...
///   store i8 1, ptr @guard                         ; store
///   br label %done
/// ```
pub struct UnlockedCheck<'c> {
    pub load: Value<'c>,
    pub branch: Value<'c>,
    pub construct: Block<'c>,
    pub done: Block<'c>,
    pub store: Value<'c>,
}

impl<'c> UnlockedCheck<'c> {
    pub fn of(guard: Value<'c>) -> Option<Self> {
        let load = *accesses(guard, Op::Load, AtomicOrdering::NotAtomic).first()?;
        let store = plain_store(guard)?;
        let test = load.next().filter(|test| test.predicate() == Some(IntPredicate::EQ) && load.users() == [*test])?;
        let branch = test.next().filter(|branch| branch.is_branch() && test.users() == [*branch])?;
        let [construct, done] = branch.block()?.successors()[..] else { return None };
        let has_phi = |block: Block| block.instructions()[0].is(Op::Phi);
        let recognised = guard.users().len() == 2
            && guard.initializer()?.is_null()
            && load.bits() == Some(8)
            && test.operand(1)?.is_null()
            && store.operand(0)?.as_int() == Some(1)
            && store.block()?.successors() == [done]
            && !has_phi(construct)
            && !has_phi(done);
        recognised.then_some(Self { load, branch, construct, done, store })
    }
}
