//! Makes the constants that describe types on the device, laid out as `Type` and `Base` in `device/abi_types.h`.

use std::collections::HashMap;

use llvm::{GlobalValue, GlobalVisibility, Linkage, Module, Value};

use crate::cxx::type_slots::TypeSlots;
use crate::cxx::types::{Base, Classes, TypeName};
use crate::cxx::{elements, names};

/// Files share these symbols, so another layout needs another version.
const PREFIX: &str = "__warpfold_type_v1_";
const UNKNOWN_BASES: i64 = -1;

pub struct Descriptors<'m, 'c> {
    module: &'m Module<'c>,
    /// Without them a descriptor has only a name, and must not take the place of another file's.
    classes: Option<&'m Classes>,
    made: HashMap<TypeName, Value<'c>>,
}

impl<'m, 'c> Descriptors<'m, 'c> {
    pub fn new(module: &'m Module<'c>, classes: Option<&'m Classes>) -> Self {
        Self { module, classes, made: HashMap::new() }
    }

    pub fn of(&mut self, name: &TypeName) -> Value<'c> {
        if let Some(&known) = self.made.get(name) {
            return known;
        }
        let module = self.module;
        let (base_count, bases) = match self.classes.map(|classes| classes.get(&name.mangled)) {
            None => (UNKNOWN_BASES, module.null()),
            Some(Some(class)) if !class.bases.is_empty() => (class.bases.len() as i64, self.list(&class.bases)),
            Some(_) => (0, module.null()),
        };
        // A local type is told from others by the address of its name, which must therefore not be merged.
        let text = format!("{}{}", if name.is_local { "*" } else { "" }, name.mangled);
        let text = self.constant("__warpfold_name", module.context.const_string(text.as_bytes(), true).into());
        let hash = module.i64(names::hash(&name.mangled));
        let fields = self.structure(&[module.null(), text.into(), hash, module.i64(base_count as u64), bases]);
        let descriptor = self.constant(&format!("{PREFIX}{}", name.mangled), fields);
        if self.classes.is_some() && !name.is_local {
            descriptor.set_linkage(Linkage::LinkOnceODR);
            descriptor.set_visibility(GlobalVisibility::Hidden);
        }
        self.made.insert(name.clone(), descriptor.into());
        descriptor.into()
    }

    pub fn attach(&mut self, slots: &TypeSlots<'c>) {
        let descriptor = self.of(&slots.class);
        let old = slots.group.initializer().expect("a defined vtable");
        let filled = |(array, &slot): (Value<'c>, &Option<usize>)| {
            let entry = |(index, old): (usize, Value<'c>)| if slot == Some(index) { descriptor } else { old };
            array.with_elements(&elements(array).into_iter().enumerate().map(entry).collect::<Vec<_>>())
        };
        let new =
            old.with_elements(&elements(old).into_iter().zip(&slots.indices).map(filled).collect::<Vec<_>>()).basic();
        slots.group.as_global_variable().expect("a global").set_initializer(&new);
    }

    fn list(&mut self, bases: &[Base]) -> Value<'c> {
        let mut rows = Vec::new();
        for base in bases {
            let [anchor, offset, is_public] =
                [base.anchor, base.offset, base.is_public.into()].map(|number| self.module.i64(number as u64));
            let fields = [self.of(&base.name), anchor, offset, is_public];
            rows.push(self.structure(&fields).basic().into_struct_value());
        }
        self.constant("__warpfold_bases", rows[0].get_type().const_array(&rows).into()).into()
    }

    fn structure(&self, fields: &[Value<'c>]) -> Value<'c> {
        self.module.context.const_struct(&fields.iter().map(|field| field.basic()).collect::<Vec<_>>(), false).into()
    }

    fn constant(&self, name: &str, value: Value<'c>) -> GlobalValue<'c> {
        let global = self.module.add_global(value.basic().get_type(), None, name);
        global.set_initializer(&value.basic());
        global.set_constant(true);
        global.set_linkage(Linkage::Internal);
        global
    }
}
