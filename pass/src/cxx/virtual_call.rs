//! Recognises virtual calls: a call of a pointer that is loaded at a constant offset from an object's vtable pointer.
//!
//! ```text
//! %vtable = load ptr, ptr %object
//! %slot   = getelementptr ptr, ptr %vtable, i64 2
//! %method = load ptr, ptr %slot
//! call void %method(ptr %object)
//! ```

use indexmap::IndexSet;
use llvm::{Function, FunctionExt, Module, Op, Value};

use super::{SLOT_BYTES, names, translated};
use crate::analysis::loaded_from;

#[derive(Clone)]
pub struct VirtualCall<'c> {
    pub call: Value<'c>,
    /// The position of `this` among the arguments.
    this: usize,
    /// As the object holds it.
    pub vtable_pointer: Value<'c>,
    /// The call that translates it, if it may be the host's.
    pub translation: Option<Value<'c>>,
    pub slot: usize,
    /// The loads and constants that the vtable pointer is chosen from.
    pub sources: Vec<Value<'c>>,
    /// Whether clang's type tags confirm that this is a vtable, and not a table of the program's own.
    pub is_tagged: bool,
}

impl<'c> VirtualCall<'c> {
    pub fn all_in(module: &Module<'c>, function: Function<'c>) -> Vec<Self> {
        function.instructions().into_iter().filter_map(|call| Self::recognise(module, call)).collect()
    }

    pub fn recognise(module: &Module<'c>, call: Value<'c>) -> Option<Self> {
        let load = call.when(Op::Call)?.called_value()?;
        let (table, offset) = module.base_and_offset(loaded_from(load)?);
        let (vtable_pointer, translation) = translated(table).map_or((table, None), |held| (held, Some(table)));
        let this = usize::from(call.parameter_attribute(0, "sret").is_some());
        let object = *call.arguments().get(this)?;
        let sources = alternatives(vtable_pointer);

        let is_vtable_pointer = |&source: &Value<'c>| match loaded_from(source) {
            Some(address) => source.accesses_vtable_pointer().unwrap_or(address == object),
            None => source.is_constant() && names::is_class_table(&module.base_and_offset(source).0.name()),
        };
        let recognised = offset >= 0
            && offset % SLOT_BYTES == 0
            && vtable_pointer.ty() == module.null().ty()
            && load.as_instruction()?.get_volatile() == Ok(false)
            && sources.iter().any(is_vtable_pointer);
        let is_tagged = sources.iter().any(|source| source.accesses_vtable_pointer() == Some(true));
        let slot = (offset / SLOT_BYTES) as usize;
        recognised.then_some(Self { call, this, vtable_pointer, translation, slot, sources, is_tagged })
    }

    pub fn object(&self) -> Value<'c> {
        self.call.arguments()[self.this]
    }

    /// Whether the vtable pointer is loaded straight from the object that the call passes.
    pub fn reads_own_object(&self) -> bool {
        loaded_from(self.vtable_pointer) == Some(self.object())
    }

    /// The size of the class that the call is written for, if clang has recorded it.
    pub fn class_size(&self) -> Option<u64> {
        self.size_of_this(self.call)
    }

    /// Whether a method can be called in this call's place. An overrider's class is no smaller than the base.
    pub fn accepts(&self, method: Function<'c>) -> bool {
        self.call.signature() == Value::from(method).signature()
            && self.size_of_this(method.into()).is_none_or(|size| Some(size) >= self.class_size())
    }

    fn size_of_this(&self, call_or_method: Value<'c>) -> Option<u64> {
        call_or_method.dereferenceable_bytes(self.this)
    }
}

/// The values that phis and selects choose this one from.
fn alternatives(value: Value) -> Vec<Value> {
    let mut seen = IndexSet::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value.op() {
            _ if !seen.insert(value) => {}
            Some(Op::Phi) => pending.extend(value.operands()),
            Some(Op::Select) => pending.extend(&value.operands()[1..]),
            _ => pending.extend(translated(value)),
        }
    }
    seen.into_iter()
        .filter(|&value| !value.is(Op::Phi) && !value.is(Op::Select) && translated(value).is_none())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = "
        declare i32 @same(ptr dereferenceable(16))
        declare i32 @larger(ptr dereferenceable(24))
        declare i32 @smaller(ptr dereferenceable(8))
        declare i64 @other_result(ptr)
        declare i32 @by_value(ptr byval(i64))
        define void @f(ptr %object, ptr %other) {
          %vtable = load ptr, ptr %object
          %slot = getelementptr ptr, ptr %vtable, i64 2
          %method = load ptr, ptr %slot
          %virtual = call i32 %method(ptr dereferenceable(16) %object)
          %through_own_table = call i32 %method(ptr %other)
          ret void
        }";

    #[test]
    fn a_call_accepts_methods_of_its_signature_and_of_no_smaller_class() {
        llvm::with_parsed(IR, |module| {
            let [call] = &VirtualCall::all_in(module, module.function("f").unwrap())[..] else { panic!("one call") };
            assert_eq!((call.call.name(), call.slot), ("virtual".into(), 2));
            let accepted = module.get_functions().filter(|&method| call.accepts(method)).map(FunctionExt::name);
            assert_eq!(accepted.collect::<Vec<_>>(), ["same", "larger"]);
        });
    }
}
