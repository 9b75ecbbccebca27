//! Gives each function a twin that takes its objects by address.
//!
//! | Symbol | Is |
//! |---|---|
//! | `take.by_address` | the body, local to the file |
//! | `take` | the *entry*, with clang's convention. It calls the body with the addresses in a note, or of its own copies |
//! | `take__by_address_v1_0__...` | what other files call, named after the positions. Where bytes will do, a caller has a weak stand-in that calls `take` |
//! | `take__by_address_v1_0__body__...` | the body for a weak entry, which may come from another file. It never leads back to `take` |

use std::collections::HashMap;

use itertools::Itertools;
use llvm::{AttributeLoc, Emitter, Function, FunctionExt, Linkage, Module, Value};

use super::checks::{self, REMEDY};
use super::classes::{BY_VALUE, Classes, settle};
use super::notes::Notes;
use super::plan::Definition;
use super::proxies;
use crate::gpu::stubs::forward;
use crate::marks::TWIN;

const CALL: &str = "";
const BODY: &str = "__body";

pub struct Twins<'m, 'c> {
    module: &'m Module<'c>,
    classes: &'m Classes<'c>,
    notes: &'m Notes<'m, 'c>,
    twins: HashMap<Function<'c>, Function<'c>>,
}

impl<'m, 'c> Twins<'m, 'c> {
    pub fn new(
        module: &'m Module<'c>,
        classes: &'m Classes<'c>,
        notes: &'m Notes<'m, 'c>,
        definitions: &[Definition<'c>],
    ) -> Self {
        let mut twins = Self { module, classes, notes, twins: HashMap::new() };
        definitions.iter().for_each(|definition| twins.define(definition));
        twins
    }

    /// For a function that has a final body, or none.
    pub fn of(&mut self, function: Function<'c>) -> Function<'c> {
        let twin = self.twins.get(&function).copied().unwrap_or_else(|| self.import(function));
        self.twins.insert(function, twin);
        twin
    }

    /// At `-O0` a proxy's twin would stay though no call tests for it, and need its function in a debug link.
    pub fn erase_unused(self) {
        let is_unused = |twin: &Function| proxies::is_proxy(*twin) && !Value::from(*twin).is_used();
        self.twins.into_values().filter(is_unused).for_each(|twin| Value::from(twin).erase());
    }

    fn define(&mut self, definition: &Definition<'c>) {
        let &Definition { function, ref positions, keeps_entry, withholds_symbol, is_final, .. } = definition;
        let (name, twin) = (function.name(), if keeps_entry { function.duplicate() } else { function });
        take_addresses(twin.into(), positions);
        if is_final {
            self.twins.insert(function, twin);
        }
        if !self.classes.is_alone {
            definition.symbols.iter().for_each(|&symbol| self.export(symbol, definition, twin));
        }
        if keeps_entry {
            // The linker may keep this entry and another file's body.
            let is_elsewhere = proxies::final_name(&name) != name || !(is_final || function.get_type().is_var_arg());
            let body = || self.declare_shared(proxies::final_name(&name), function, positions, BODY);
            self.make_entry(definition, if is_elsewhere { body() } else { twin });
        }
        Value::from(twin).make_internal();
        if keeps_entry || withholds_symbol {
            Value::from(twin).rename(&format!("{name}.by_address"));
        }
    }

    fn export(&self, symbol: Value<'c>, definition: &Definition<'c>, twin: Function<'c>) {
        let &Definition { function, ref positions, .. } = definition;
        let linkage = symbol.as_symbol().expect("a symbol").get_linkage();
        if !matches!(linkage, Linkage::External | Linkage::WeakODR | Linkage::WeakAny) {
            return;
        }
        checks::define(self.module, &symbol.name(), linkage);
        if function.get_type().is_var_arg() {
            return;
        }
        let shared = self.declare_shared(&symbol.name(), function, positions, CALL);
        self.define_shared(self.declare_shared(&symbol.name(), function, positions, BODY), linkage, twin);
        if linkage == Linkage::WeakAny {
            // A file without the plugin may replace the function.
            self.notes.leave(self.define_shared(shared, linkage, function), positions);
        } else {
            self.define_shared(shared, linkage, twin);
        }
    }

    fn make_entry(&self, definition: &Definition<'c>, twin: Function<'c>) {
        let entry = definition.function;
        let body = entry.first_instruction().expect("a body");
        let mut arguments = entry.parameters();
        if entry.get_type().is_var_arg() {
            // Its arguments cannot be passed on, so it keeps its own body.
            let users: Vec<_> = arguments.iter().map(|parameter| parameter.users()).collect();
            for (position, object) in self.notes.take(&Emitter::before(self.module, body), definition) {
                users[position].iter().for_each(|user| user.replace_operand(arguments[position], object));
            }
        } else {
            let emit = Emitter::open_before(self.module, body);
            for (position, object) in self.notes.take(&emit, definition) {
                arguments[position] = object;
            }
            forward(&emit, twin, &arguments);
            entry.remove_unreachable_blocks();
        }
        settle(self.module, entry.into());
    }

    /// The linker prefers the twin in the function's own file. That has none if it was built without the plugin.
    fn import(&self, function: Function<'c>) -> Function<'c> {
        let positions = self.classes.positions_in(function.into());
        let twin = self.declare_shared(&function.name(), function, &positions, CALL);
        if self.classes.checked_in(function.into()).is_empty() {
            self.notes.leave(self.define_shared(twin, Linkage::LinkOnceAny, function), &positions);
        }
        twin
    }

    fn declare_shared(&self, symbol: &str, function: Function<'c>, positions: &[usize], suffix: &str) -> Function<'c> {
        let name = format!("{symbol}{TWIN}{}{suffix}{REMEDY}", positions.iter().join("_"));
        if let Some(known) = self.module.function(&name) {
            return known;
        }
        let shared = self.module.add_function(&name, function.get_type(), None);
        shared.as_global_value().set_visibility(function.as_global_value().get_visibility());
        for place in value_places(function).chain([AttributeLoc::Function]) {
            function.attributes(place).into_iter().for_each(|attribute| shared.add_attribute(place, attribute));
        }
        ["optnone", "noinline", "memory"].into_iter().for_each(|flag| shared.remove_flag(flag));
        take_addresses(shared.into(), positions);
        shared
    }

    /// Gives the call that is all of its body.
    fn define_shared(&self, shared: Function<'c>, linkage: Linkage, callee: Function<'c>) -> Value<'c> {
        shared.set_linkage(linkage);
        let emit = Emitter::at_end(self.module, self.module.context.append_basic_block(shared, ""));
        forward(&emit, callee, &shared.parameters())
    }
}

pub fn take_addresses(function_or_call: Value, positions: &[usize]) {
    for &position in positions {
        function_or_call.remove_attribute(AttributeLoc::Param(position as u32), BY_VALUE);
    }
}

fn value_places(function: Function) -> impl Iterator<Item = AttributeLoc> {
    (0..function.count_params()).map(AttributeLoc::Param).chain([AttributeLoc::Return])
}
