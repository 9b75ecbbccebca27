//! Emits both sides of a call in clang's convention that comes with a note of its objects' addresses.
//!
//! `device/by_value.cpp` gets the note from the one to the other. A file that is linked with no other needs none.

use llvm::{AttributeLoc, BasicType, Emitter, Function, FunctionExt, IntPredicate, Linkage, Module, Op, Value};

use super::classes::{Classes, in_memory, settle};
use super::plan::Definition;
use super::{addresses, proxies};
use crate::cxx::names;

const BITCODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/by_value.bc"));
const TABLE: &str = "__warpfold_notes_v1";
/// Starts the name of each of the library's functions.
const FUNCTION: &str = "__warpfold_note_";

pub struct Notes<'m, 'c> {
    module: &'m Module<'c>,
    are_needed: bool,
}

impl<'m, 'c> Notes<'m, 'c> {
    pub fn new(module: &'m Module<'c>, classes: &Classes) -> Self {
        Self { module, are_needed: !classes.is_alone }
    }

    /// The caller's side.
    pub fn leave(&self, call: Value<'c>, positions: &[usize]) {
        let module = self.module;
        settle(module, call);
        if !self.are_needed {
            return;
        }
        let object =
            |(position, _)| if positions.contains(&position) { call.arguments()[position] } else { module.null() };
        let emit = Emitter::before(module, call);
        let callee = call.callee().map(|callee| name_of(&emit, callee)).or(call.called_value());
        let words: Vec<_> = callee.into_iter().chain(in_memory(call).into_iter().map(object)).collect();
        let word = module.pointer_type().as_basic_type_enum();
        let note = Emitter::at_entry(module, emit.function()).alloca(word.array_type(words.len() as u32), 8);
        for (index, value) in (0..).zip(words) {
            emit.store(value, emit.index(word, note, module.i64(index)));
        }
        emit.call(self.function("leave"), &[note]);
        emit.continue_before(call.next().expect("an instruction after a call"));
        emit.call(self.function("withdraw"), &[note]);
        // Even a `const` function now writes, to the note.
        call.remove_attribute(AttributeLoc::Function, "memory");
        call.callee().into_iter().for_each(|callee| callee.remove_flag("memory"));
    }

    /// The callee's side. Gives the object to use for each position, where that may not be the parameter itself.
    pub fn take(&self, emit: &Emitter<'_, 'c>, definition: &Definition<'c>) -> Vec<(usize, Value<'c>)> {
        if !self.are_needed {
            return Vec::new();
        }
        let &Definition { function: entry, ref positions, knows_address, .. } = definition;
        entry.remove_flag("memory");
        entry.as_global_value().set_unnamed_addr(false);
        let address = if knows_address { entry.into() } else { addresses::ask(emit, &definition.symbols) };
        // OpenMPOpt makes a local copy of the entry, and puts that in its place wherever it is an argument or the callee.
        // A note for the copy may so hold either address.
        let original = emit.cast(Op::PtrToInt, address, self.module.int_type(64));
        let note = emit.call(self.function("take"), &[address, original, name_of(emit, entry)]);
        let object = |index, position: usize| {
            let noted = emit.call(self.function("object"), &[note, self.module.i64(index)]);
            let is_missing = emit.compare(IntPredicate::EQ, noted, self.module.null());
            (position, emit.select(is_missing, entry.parameters()[position], noted))
        };
        let wanted = (0..).zip(in_memory(entry.into())).filter(|(_, (position, _))| positions.contains(position));
        wanted.map(|(index, (position, _))| object(index, position)).collect()
    }

    fn function(&self, name: &str) -> Function<'c> {
        if self.module.get_global(TABLE).is_none() {
            self.link();
        }
        self.module.function(&format!("{FUNCTION}{name}")).expect("a function of the library")
    }

    fn link(&self) {
        self.module.link(BITCODE);
        for function in self.module.get_functions().filter(|function| function.name().starts_with(FUNCTION)) {
            function.set_linkage(Linkage::Internal);
            function.remove_string_attribute(AttributeLoc::Function, "target-cpu");
            function.remove_string_attribute(AttributeLoc::Function, "target-features");
        }
        // nvlink keeps the storage of every file's weak definition, but merges common ones. C++ cannot declare those.
        let table = self.module.get_global(TABLE).expect("the library's table");
        table.set_linkage(Linkage::Common);
        table.set_initializer(&table.get_value_type().into_struct_type().const_zero());
    }
}

/// Stands for a function in a direct call, which must not take its address. It is a hash, above any real address.
fn name_of<'c>(emit: &Emitter<'_, 'c>, function: Function<'c>) -> Value<'c> {
    let hash = names::hash(proxies::final_name(&function.name()));
    emit.cast(Op::IntToPtr, emit.module.i64(hash | 1 << 63), emit.module.pointer_type())
}
