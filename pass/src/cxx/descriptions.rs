//! Reads what `frontend/host_classes.h` says of the classes that the host may build.
//!
//! The text stands in for a function's section. After the file's number it has a line for each class, in which each
//! vtable gives the index of its first slot and then its entries.
//!
//! ```text
//! 31415926
//! _ZTV1C built shared;2 0 0 _ZN1C1fEv;2 -8 0 _ZThn8_N1C1fEv
//! ```

use llvm::{Function, Module};

use super::names::Symbol;

const HOLDER: &str = "__warpfold_classes";

/// What a file does with a class.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Usage {
    /// It only has its definition, and may lack those of methods.
    Seen,
    /// It constructs it, or has its key function.
    Used,
    /// Its host code constructs it.
    Built,
    /// It constructs it as a base, for the class is abstract.
    Base,
}

impl Usage {
    const WORDS: [(&str, Self); 4] =
        [("seen", Self::Seen), ("used", Self::Used), ("built", Self::Built), ("base", Self::Base)];

    fn read(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|it| it.0 == word).map(|it| it.1)
    }

    /// The name of the vtables that the plugin builds from a description.
    pub fn table_name(self, vtable: &str) -> String {
        format!("{vtable}.{}", Self::WORDS[self as usize].0)
    }

    /// `None` for any other symbol.
    pub fn of_table(name: &str) -> Option<Self> {
        Self::read(name.split('.').nth(1)?).filter(|_| Symbol::Vtable.matches(name))
    }

    /// Clang's name for such vtables.
    pub fn vtable_of_table(name: &str) -> Option<&str> {
        Self::of_table(name).and(name.split('.').next())
    }
}

pub enum Entry {
    Offset(i64),
    Method(String),
}

pub struct Table {
    pub first_slot: usize,
    pub entries: Vec<Entry>,
}

pub struct Class {
    pub vtable: String,
    pub usage: Usage,
    /// Whether the name means this class only in its own file.
    pub is_local: bool,
    pub tables: Vec<Table>,
}

pub struct Descriptions<'c> {
    pub holder: Function<'c>,
    /// Tells this file from the program's others.
    pub file: u32,
    pub classes: Vec<Class>,
}

impl<'c> Descriptions<'c> {
    pub fn read(module: &Module<'c>) -> Option<Self> {
        let holder = module.function(HOLDER)?;
        let text = holder.get_section()?.to_string_lossy().into_owned();
        let mut lines = text.lines();
        Some(Self { holder, file: lines.next()?.parse().ok()?, classes: lines.map(class).collect::<Option<_>>()? })
    }
}

fn class(line: &str) -> Option<Class> {
    let mut parts = line.split(';').map(|part| part.split(' '));
    let mut head = parts.next()?;
    let (vtable, usage, is_local) = (head.next()?.into(), Usage::read(head.next()?)?, head.next()? == "local");
    let entry = |word: &str| word.parse().map_or_else(|_| Entry::Method(word.into()), Entry::Offset);
    let tables = parts
        .map(|mut words| Some(Table { first_slot: words.next()?.parse().ok()?, entries: words.map(entry).collect() }));
    Some(Class { vtable, usage, is_local, tables: tables.collect::<Option<_>>()? })
}
