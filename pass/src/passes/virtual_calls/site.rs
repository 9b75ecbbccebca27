//! Recognises virtual calls: a call of a pointer that is loaded at a constant offset from an object's vtable pointer.

use std::collections::HashSet;

use llvm::{Function, FunctionExt, Module, Op, Value};

use super::vtables::SLOT_BYTES;

#[derive(Clone)]
pub struct Site<'c> {
    pub call: Value<'c>,
    /// The position of `this` among the arguments.
    pub this: usize,
    pub vtable_pointer: Value<'c>,
    pub slot: usize,
    /// The loads and constants that the vtable pointer is chosen from.
    pub sources: Vec<Value<'c>>,
    /// Whether clang's type tags confirm that this is a vtable, and not a table of the program's own.
    pub is_tagged: bool,
}

impl<'c> Site<'c> {
    pub fn all_in(module: &Module<'c>, function: Function<'c>) -> Vec<Self> {
        function.instructions().into_iter().filter_map(|call| Self::recognise(module, call)).collect()
    }

    pub fn recognise(module: &Module<'c>, call: Value<'c>) -> Option<Self> {
        let load = call.when(Op::Call)?.called_value()?.when(Op::Load)?;
        let (vtable_pointer, offset) = module.base_and_offset(load.operand(0)?);
        let this = usize::from(call.parameter_attribute(0, "sret").is_some());
        let object = *call.arguments().get(this)?;
        let sources = sources(vtable_pointer);

        let is_vtable_pointer = |source: &Value<'c>| match source.op() {
            Some(Op::Load) => source.accesses_vtable_pointer().unwrap_or(source.operand(0) == Some(object)),
            _ => source.is_constant() && module.base_and_offset(*source).0.name().starts_with("_ZT"),
        };
        let recognised = offset >= 0
            && offset % SLOT_BYTES == 0
            && vtable_pointer.ty() == module.null().ty()
            && load.as_instruction()?.get_volatile() == Ok(false)
            && sources.iter().any(is_vtable_pointer);
        let is_tagged = sources.iter().any(|source| source.accesses_vtable_pointer() == Some(true));
        recognised.then_some(Self {
            call,
            this,
            vtable_pointer,
            slot: (offset / SLOT_BYTES) as usize,
            sources,
            is_tagged,
        })
    }

    pub fn object(&self) -> Value<'c> {
        self.call.arguments()[self.this]
    }

    /// Whether a method can be called in this call's place.
    pub fn accepts(&self, method: Function<'c>) -> bool {
        let (call, target) = (self.call, Value::from(method));
        let passed_alike = |index| {
            ["sret", "byval"]
                .iter()
                .all(|name| call.parameter_attribute(index, name) == target.parameter_attribute(index, name))
        };
        // `this` is dereferenceable for the size of its class, and an overrider's class is no smaller than the base.
        let size = |of: Value| of.parameter_attribute(self.this, "dereferenceable").map(|size| size.get_enum_value());
        call.called_type() == Some(method.get_type())
            && call.as_call().is_some_and(|call| call.get_call_convention() == method.get_call_conventions())
            && (0..method.count_params() as usize).all(passed_alike)
            && size(target).is_none_or(|own| Some(own) >= size(call))
    }
}

fn sources(value: Value) -> Vec<Value> {
    let (mut pending, mut seen, mut found) = (vec![value], HashSet::new(), Vec::new());
    while let Some(value) = pending.pop() {
        match value.op() {
            _ if !seen.insert(value) => {}
            Some(Op::Phi) => pending.extend(value.operands()),
            Some(Op::Select) => pending.extend(&value.operands()[1..]),
            _ => found.push(value),
        }
    }
    found
}
