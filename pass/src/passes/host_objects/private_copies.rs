//! Keeps the code for the host's objects from failing a link that succeeds without it.
//!
//! A function that no device code names may call what no file has for the device. So each one that needs another file
//! gets a copy whose references are [`optional`]. The original stays for the file's own calls, and for the linker to merge.

use indexmap::{IndexMap, IndexSet};
use llvm::{Emitter, FunctionExt, GlobalVisibility, Linkage, Module, Op, TypeExt, Value};

use super::{optional, symbols};
use crate::cxx::descriptions::Usage;
use crate::cxx::elements;
use crate::gpu::linking::ExternalNeeds;

pub struct PrivateCopies<'m, 'c> {
    module: &'m Module<'c>,
    needs: ExternalNeeds<'c>,
    /// What every link keeps.
    kept: IndexSet<Value<'c>>,
    /// By their originals.
    made: IndexMap<Value<'c>, Value<'c>>,
}

/// Has the described vtables use such copies.
pub fn redirect_tables(module: &Module) -> bool {
    let mut groups = module.variables();
    groups.retain(|group| Usage::of_table(&group.name()).is_some());
    if groups.is_empty() {
        return false;
    }
    let mut copies = PrivateCopies::new(module);
    groups.into_iter().for_each(|group| copies.redirect_slots(group));
    symbols::erase_unused(copies.finish());
    true
}

impl<'m, 'c> PrivateCopies<'m, 'c> {
    pub fn new(module: &'m Module<'c>) -> Self {
        let is_exported = |variable: &Value| {
            let symbol = variable.as_symbol().expect("a variable");
            symbol.get_linkage() == Linkage::External
                && symbol.get_visibility() != GlobalVisibility::Hidden
                && !symbol.is_declaration()
        };
        // LLVM may yet remove a function's references, but not a variable's.
        let is_variable = |symbol: Value| symbol.as_global_variable().is_some();
        let variables = symbols::reached_from(module.variables().into_iter().filter(is_exported), is_variable);
        let kept = variables.iter().copied().flat_map(symbols::named_by).chain(variables.iter().copied()).collect();
        Self { module, needs: ExternalNeeds::find(module), kept, made: IndexMap::new() }
    }

    /// Whether naming a symbol could make the link need something that it does not need already.
    pub fn is_risky(&self, symbol: Value<'c>) -> bool {
        !self.kept.contains(&symbol) && self.needs.include(symbol)
    }

    /// What to name in a function's place.
    pub fn function(&mut self, original: Value<'c>) -> Value<'c> {
        if !self.is_risky(original) {
            return original;
        }
        let is_replaceable = original.as_symbol().is_some_and(|it| it.get_linkage() == Linkage::WeakAny);
        if original.is_declaration() || is_replaceable {
            return optional::function(self.module, original);
        }
        *self.made.entry(original).or_insert_with(|| {
            let copy = Value::from(original.as_function().expect("a function").duplicate());
            copy.make_internal();
            copy
        })
    }

    /// Redirects the copies' own references. Gives the originals.
    pub fn finish(mut self) -> Vec<Value<'c>> {
        let mut next = 0;
        while let Some((_, &copy)) = self.made.get_index(next) {
            copy.as_function()
                .expect("a function")
                .instructions()
                .into_iter()
                .for_each(|at| self.redirect_operands(at));
            next += 1;
        }
        self.made.into_keys().collect()
    }

    fn redirect_slots(&mut self, group: Value<'c>) {
        let mut arrays = Vec::new();
        for array in elements(group.initializer().expect("a defined vtable")) {
            let redirect = |entry: Value<'c>| entry.as_function().map_or(entry, |_| self.function(entry));
            let entries: Vec<_> =
                elements(array).into_iter().map(redirect).map(|it| it.basic().into_pointer_value()).collect();
            arrays.push(self.module.pointer_type().const_array(&entries).into());
        }
        group
            .as_global_variable()
            .expect("a variable")
            .set_initializer(&self.module.context.const_struct(&arrays, false));
    }

    fn redirect_operands(&mut self, at: Value<'c>) {
        for operand in IndexSet::<_>::from_iter(at.operands()) {
            if operand.as_function().is_some() {
                at.replace_operand(operand, self.function(operand));
            } else if let Some(function) = operand.when(Op::PtrToInt).and_then(|it| it.operand(0)?.as_function()) {
                let address = self.function(function.into()).basic().into_pointer_value();
                at.replace_operand(operand, address.const_to_int(operand.basic().get_type().into_int_type()).into());
            } else if let Some(symbol) = symbols::within(operand).into_iter().find(|&symbol| self.is_risky(symbol)) {
                at.replace_operand(operand, self.address(at, operand, symbol));
            }
        }
    }

    /// What stands for a constant that holds a risky symbol.
    fn address(&self, at: Value<'c>, constant: Value<'c>, symbol: Value<'c>) -> Value<'c> {
        let function = at.function().expect("an instruction");
        let emit =
            if at.is(Op::Phi) { Emitter::at_entry(self.module, function) } else { Emitter::before(self.module, at) };
        let (ty, (base, offset)) = (constant.ty().expect("a typed constant"), self.module.base_and_offset(constant));
        if base != symbol || !symbol.is_declaration() || symbol.as_function().is_some() {
            optional::stop(&emit, symbol);
            return ty.zero();
        }
        let address = emit.offset(optional::address(&emit, symbol), offset as u64);
        if address.ty() == Some(ty) { address } else { emit.cast(Op::AddrSpaceCast, address, ty) }
    }
}
