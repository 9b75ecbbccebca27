//! Gives each function a twin that takes its objects by address.
//!
//! | Symbol | Is |
//! |---|---|
//! | `take.by_address` | the body, local to the file |
//! | `take` | the *entry*, with clang's convention. It calls the body with the addresses in a note, or of its own copies |
//! | `take__by_address_v1_0` | what other files call, named after the positions. A caller has a weak stand-in that calls `take` |

use std::collections::HashMap;

use itertools::Itertools;
use llvm::{AttributeLoc, Emitter, Function, FunctionExt, Linkage, Module, Value};

use super::classes::{BY_VALUE, Classes, settle};
use super::notes::Notes;
use super::plan::Definition;
use crate::diagnostics::Switch;
use crate::marks::TWIN;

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

    fn define(&mut self, definition: &Definition<'c>) {
        let &Definition { function, ref positions, keeps_entry, is_final, .. } = definition;
        let twin = if keeps_entry { function.duplicate() } else { function };
        Value::from(twin).make_internal();
        take_addresses(twin.into(), positions);
        if is_final {
            self.twins.insert(function, twin);
        }
        if !keeps_entry {
            return;
        }
        Value::from(twin).rename(&format!("{}.by_address", function.name()));
        self.make_entry(definition, twin);
        if self.classes.is_alone || function.get_type().is_var_arg() {
            return;
        }
        for symbol in &definition.symbols {
            if let Some(linkage @ (Linkage::External | Linkage::WeakODR)) =
                symbol.as_symbol().map(|it| it.get_linkage())
            {
                self.define_shared(self.declare_shared(&symbol.name(), function, positions), linkage, twin);
            }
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
        let twin = self.declare_shared(&function.name(), function, &positions);
        if Switch::ByValueStandIns.is_on() {
            self.notes.leave(self.define_shared(twin, Linkage::LinkOnceAny, function), &positions);
        }
        twin
    }

    fn declare_shared(&self, symbol: &str, function: Function<'c>, positions: &[usize]) -> Function<'c> {
        let name = format!("{symbol}{TWIN}{}", positions.iter().join("_"));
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

/// Calls a function and returns its result. Gives the call.
fn forward<'c>(emit: &Emitter<'_, 'c>, callee: Function<'c>, arguments: &[Value<'c>]) -> Value<'c> {
    let call = emit.call(callee, arguments);
    let site = call.as_call().expect("a call");
    for place in value_places(callee) {
        callee.attributes(place).into_iter().for_each(|attribute| site.add_attribute(place, attribute));
    }
    emit.ret(callee.get_type().get_return_type().map(|_| call));
    call
}
