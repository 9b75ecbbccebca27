//! Follows pointers through the local variables of unoptimised code.

use llvm::{Module, Op, Value};

/// Bounds a walk that a cycle of phis or variables would not end.
const MOST_STEPS: usize = 32;

/// Whether this is the storage of a local. OpenMP takes it from the runtime where other threads might see it.
pub fn is_local(value: Value) -> bool {
    value.is(Op::Alloca) || value.calls("__kmpc_alloc_shared")
}

/// Whether a call only marks the start or end of a local's life.
pub fn is_bookkeeping(call: Value) -> bool {
    let name = call.callee_name();
    name.starts_with("llvm.lifetime.") || name == "__kmpc_free_shared"
}

/// The stores and loads of a pointer variable whose address goes nowhere.
pub fn accesses(variable: Value) -> Option<(Vec<Value>, Vec<Value>)> {
    if !is_local(variable) {
        return None;
    }
    let (mut stores, mut loads) = (Vec::new(), Vec::new());
    for user in variable.users() {
        match user.op()? {
            Op::Store if user.operand(0)? != variable && user.operand(0)?.is_pointer() => stores.push(user),
            Op::Load if user.is_pointer() => loads.push(user),
            _ if is_bookkeeping(user) => {}
            _ => return None,
        }
    }
    Some((stores, loads))
}

/// The value that a pointer must have been derived from unless it is null, and its offset from that.
pub fn origin<'c>(module: &Module<'c>, pointer: Value<'c>) -> (Value<'c>, i64) {
    let (mut base, mut offset) = module.base_and_offset(pointer);
    for _ in 0..MOST_STEPS {
        let sources = match base.op() {
            Some(Op::Load) => match base.operand(0).and_then(accesses) {
                Some((stores, _)) => stores.into_iter().filter_map(|store| store.operand(0)).collect(),
                None => break,
            },
            // A conversion to a base class keeps null as it is.
            Some(Op::Phi) => base.operands().into_iter().filter(|source| !source.is_null()).collect::<Vec<_>>(),
            _ => break,
        };
        let [source] = sources[..] else { break };
        let (inner, further) = module.base_and_offset(source);
        (base, offset) = (inner, offset.wrapping_add(further));
    }
    (base, offset)
}
