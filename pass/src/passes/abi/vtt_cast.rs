//! Corrects the cast of the table of vtables (VTT) that constructors pass on. Clang 19 needs it; 16 and 22 do not.
//!
//! A `bitcast` between address spaces is invalid IR, and the back end aborts on it. `addrspacecast` is meant.
//!
//! ```text
//! call void @base_constructor(ptr %this, ptr addrspace(1) bitcast (ptr @_ZTT6Bottom to ptr addrspace(1)))
//! ```

use llvm::{Emitter, FunctionExt, Module, Op, Type, Value};
use remarks::CAST_REPAIRED;

use crate::cxx::names::Symbol;
use crate::diagnostics::Report;

struct InvalidCast<'c> {
    call: Value<'c>,
    cast: Value<'c>,
    pointer: Value<'c>,
    to: Type<'c>,
}

pub fn repair(module: &Module) -> bool {
    let casts = find(module);
    for &InvalidCast { call, cast, pointer, to } in &casts {
        call.replace_operand(cast, Emitter::before(module, call).cast(Op::AddrSpaceCast, pointer, to));
        module.report(CAST_REPAIRED, call, "repaired the address space of the table of virtual bases");
    }
    !casts.is_empty()
}

fn find<'c>(module: &Module<'c>) -> Vec<InvalidCast<'c>> {
    if !module.get_globals().any(|global| Symbol::Vtt.matches(&Value::from(global).name())) {
        return Vec::new();
    }
    let instructions = module.get_functions().flat_map(FunctionExt::instructions);
    instructions.flat_map(|call| call.arguments().into_iter().filter_map(move |it| as_invalid_cast(call, it))).collect()
}

fn as_invalid_cast<'c>(call: Value<'c>, cast: Value<'c>) -> Option<InvalidCast<'c>> {
    let pointer = cast.when(Op::BitCast)?.operand(0)?;
    // Two pointer types differ in nothing but the address space.
    let is_invalid = cast.is_constant() && cast.is_pointer() && pointer.ty() != cast.ty();
    is_invalid.then_some(InvalidCast { call, cast, pointer, to: cast.ty()? })
}
