//! Keeps the code for the host's objects from failing a compile or a link that succeeds without it.
//!
//! Each [risky](super::risks) definition gets a copy. Its references to other files are [`optional`], and it traps where it
//! needs what the device lacks. The original stays for the file's own code, and for the linker to merge.

use indexmap::{IndexMap, IndexSet};
use llvm::{Emitter, Function, FunctionExt, Linkage, Module, Op, Type, TypeExt, Value};

use super::risks::Risks;
use super::{NO_CODE, optional, quoted, symbols};
use crate::cxx::descriptions::Usage;
use crate::cxx::elements;
use crate::gpu::abi_library::{STOP, text};
use crate::gpu::stubs;
use crate::gpu::unsupported::{can_declare, lacked_by};

pub struct PrivateCopies<'m, 'c> {
    module: &'m Module<'c>,
    pub risks: Risks<'c>,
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
    groups.into_iter().for_each(|group| copies.redirect_initializer(group));
    copies.finish();
    symbols::erase_unused(module);
    true
}

impl<'m, 'c> PrivateCopies<'m, 'c> {
    pub fn new(module: &'m Module<'c>) -> Self {
        Self { module, risks: Risks::find(module), made: IndexMap::new() }
    }

    /// What to name in a symbol's place, if any constant will do.
    pub fn symbol(&mut self, original: Value<'c>) -> Option<Value<'c>> {
        if !self.risks.include(original) {
            return Some(original);
        }
        if let Some(&copy) = self.made.get(&original) {
            return Some(copy);
        }
        let is_replaceable = original.is_declaration() || original.as_symbol()?.get_linkage() == Linkage::WeakAny;
        let copy = match original.as_function() {
            _ if !can_declare(self.module, original) => return None,
            Some(_) if is_replaceable => return Some(optional::function(self.module, original)),
            Some(function) => function.duplicate().into(),
            None if is_replaceable || !original.as_global_variable()?.is_constant() => return None,
            None => self.module.copy_variable(original, "__warpfold_copy", |field| field),
        };
        copy.make_plain_symbol(Linkage::Internal);
        self.made.insert(original, copy);
        Some(copy)
    }

    /// Redirects the copies' own references.
    pub fn finish(mut self) {
        let mut next = 0;
        while let Some((_, &copy)) = self.made.get_index(next) {
            match copy.as_function() {
                Some(function) => self.redirect_code(function),
                None => self.redirect_initializer(copy),
            }
            next += 1;
        }
    }

    fn risk_in(&self, constant: Value<'c>) -> Option<Value<'c>> {
        symbols::within(constant).into_iter().find(|&symbol| self.risks.include(symbol))
    }

    fn constant(&mut self, old: Value<'c>) -> Option<Value<'c>> {
        if self.risk_in(old).is_none() {
            return Some(old);
        }
        let (ty, (base, offset)) = (old.ty()?, self.module.base_and_offset(old));
        match ty {
            _ if old.as_symbol().is_some() => self.symbol(old),
            Type::IntType(ty) => {
                let address = self.constant(old.when(Op::PtrToInt)?.operand(0)?)?;
                Some(address.basic().into_pointer_value().const_to_int(ty).into())
            }
            Type::PointerType(ty) if base != old => {
                let address = self.module.constant_address(self.constant(base)?, offset as u64);
                Some(address.basic().into_pointer_value().const_cast(ty).into())
            }
            Type::ArrayType(_) | Type::StructType(_) => {
                let parts: Option<Vec<_>> = elements(old).into_iter().map(|part| self.element(part)).collect();
                Some(old.with_elements(&parts?))
            }
            _ => None,
        }
    }

    /// A table's function that PTX cannot declare becomes a stub.
    fn element(&mut self, old: Value<'c>) -> Option<Value<'c>> {
        let module = self.module;
        let stub = |_| stubs::for_slot(module, STOP, &[NO_CODE, &quoted(&old.name())]).into();
        self.constant(old).or_else(|| old.as_function().map(stub)).or_else(|| Some(old.ty()?.zero()))
    }

    fn redirect_initializer(&mut self, variable: Value<'c>) {
        let value = self.element(variable.initializer().expect("a defined variable")).expect("a typed constant");
        variable.as_global_variable().expect("a variable").set_initializer(&value.basic());
    }

    fn redirect_code(&mut self, function: Function<'c>) {
        let mut lacks = Vec::new();
        for at in function.instructions() {
            let lack = lacked_by(self.module, at).or_else(|| self.redirect_operands(at).map(|it| quoted(&it.name())));
            lacks.extend(lack.map(|lack| (at, lack)));
        }
        lacks.into_iter().for_each(|(at, lack)| stop_before(self.module, at, &lack));
        function.remove_unreachable_blocks();
    }

    /// Gives a symbol that nothing can stand for, if there is one.
    fn redirect_operands(&mut self, at: Value<'c>) -> Option<Value<'c>> {
        for old in IndexSet::<_>::from_iter(at.operands()) {
            match self.constant(old).or_else(|| self.address(at, old)) {
                Some(new) => at.replace_operand(old, new),
                None => return self.risk_in(old),
            }
        }
        None
    }

    /// An address in another file's variable.
    fn address(&self, at: Value<'c>, constant: Value<'c>) -> Option<Value<'c>> {
        let (ty, (base, offset)) = (constant.ty()?, self.module.base_and_offset(constant));
        base.as_global_variable().filter(|it| it.is_declaration() && can_declare(self.module, base))?;
        let first = if at.is(Op::Phi) { at.function()?.first_instruction()? } else { at };
        let emit = Emitter::before(self.module, first);
        let address = emit.offset(optional::address(&emit, base), offset as u64);
        Some(if address.ty() == Some(ty) { address } else { emit.cast(Op::AddrSpaceCast, address, ty) })
    }
}

/// Makes an instruction unreachable. A phi only passes a value on, so the next other instruction stops.
fn stop_before<'c>(module: &Module<'c>, at: Value<'c>, lack: &str) {
    let next = std::iter::successors(Some(at), |it| it.next()).find(|it| !it.is(Op::Phi)).expect("a terminator");
    let emit = Emitter::open_before(module, next);
    emit.call_named(STOP, None, &[text(module, NO_CODE), text(module, lack)]);
    emit.unreachable();
    if at != next {
        at.replace_uses_with(at.ty().expect("a phi's type").zero());
        at.erase();
    }
}
