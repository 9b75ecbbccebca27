//! Reads what the front-end part says of types (`pass/frontend/type_symbols.h` and `type_descriptions.h`).
//!
//! A type is the address of an undefined function, whose one parameter spells it.
//!
//! ```text
//! define weak void @__warpfold_types() {
//!   call ptr @__warpfold_class(ptr @_Z15__warpfold_typeP1D)
//!   call ptr @__warpfold_base(ptr @_Z15__warpfold_typeP1D, ptr @_Z15__warpfold_typeP1B, i64 -24, i64 0, i64 1)
//!   call ptr @__warpfold_vtt_entry(ptr @_Z15__warpfold_typeP1D, ptr @_Z15__warpfold_typeP1D)
//! ```

use std::collections::HashMap;

use llvm::{Function, FunctionExt, Module, Value};

pub const DESCRIPTIONS: &str = "__warpfold_types";
const CLASS: &str = "__warpfold_class";
const BASE: &str = "__warpfold_base";
const VTT_ENTRY: &str = "__warpfold_vtt_entry";
/// The functions that the descriptions call.
pub const STATEMENTS: [&str; 3] = [CLASS, BASE, VTT_ENTRY];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TypeName {
    /// As `std::type_info::name` gives it.
    pub mangled: String,
    /// Whether a type of this name in another file is another type.
    pub is_local: bool,
}

impl TypeName {
    pub fn of_symbol(symbol: Value) -> Option<Self> {
        let name = symbol.name();
        let name = name.split('.').next()?.strip_prefix("_Z")?.trim_start_matches('L');
        let (mangled, is_local) = match name.strip_prefix("15__warpfold_typeP") {
            Some(mangled) => (mangled, false),
            None => (name.strip_prefix("21__warpfold_local_typeP")?, true),
        };
        Some(Self { mangled: mangled.to_owned(), is_local })
    }
}

/// A direct or indirect base.
pub struct Base {
    pub name: TypeName,
    /// Where the whole object's vtable has the offset of the virtual base that holds this one; 0 if none does.
    pub anchor: i64,
    pub offset: i64,
    pub is_public: bool,
}

/// A class that has a vtable.
pub struct Class {
    pub name: TypeName,
    pub bases: Vec<Base>,
    /// For each entry of its VTT, the class that an object behaves as while it points there.
    pub vtt: Vec<TypeName>,
}

/// By mangled name.
pub type Classes = HashMap<String, Class>;

/// `None` unless the front-end part has seen a class or an operator.
pub fn described_classes(module: &Module) -> Option<Classes> {
    let mut classes = Classes::new();
    for call in module.function(DESCRIPTIONS)?.instructions() {
        let arguments = call.arguments();
        let type_at = |at: usize| TypeName::of_symbol(arguments[at]).expect("a type");
        let number_at = |at: usize| arguments[at].as_int().expect("a number");
        if call.calls(CLASS) {
            classes.insert(type_at(0).mangled, Class { name: type_at(0), bases: Vec::new(), vtt: Vec::new() });
        } else if call.calls(BASE) {
            let base =
                Base { name: type_at(1), anchor: number_at(2), offset: number_at(3), is_public: number_at(4) != 0 };
            classes.get_mut(&type_at(0).mangled).expect("a described class").bases.push(base);
        } else if call.calls(VTT_ENTRY) {
            classes.get_mut(&type_at(0).mangled).expect("a described class").vtt.push(type_at(1));
        }
    }
    Some(classes)
}

/// The functions that stand for types.
pub fn symbols<'c>(module: &Module<'c>) -> Vec<(Function<'c>, TypeName)> {
    module.get_functions().filter_map(|symbol| Some((symbol, TypeName::of_symbol(symbol.into())?))).collect()
}
