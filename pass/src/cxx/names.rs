//! Mangled names, and the symbols that the ABI fixes.

use llvm::{Structor, demangle, function_name, structor};

/// What clang puts in a vtable's slot for a method that is `= 0` or `= delete`.
pub const PURE_VIRTUAL: &str = "__cxa_pure_virtual";
pub const DELETED_VIRTUAL: &str = "__cxa_deleted_virtual";
pub const DYNAMIC_CAST: &str = "__dynamic_cast";
pub const GUARD_ACQUIRE: &str = "__cxa_guard_acquire";
pub const GUARD_RELEASE: &str = "__cxa_guard_release";
pub const AT_EXIT: &str = "__cxa_atexit";

/// The kinds of symbol that the start of a mangled name shows.
#[derive(Clone, Copy)]
pub enum Symbol {
    Vtable,
    /// The vtable of a base while it is constructed or destroyed within a class that has virtual bases.
    ConstructionVtable,
    /// The table of vtables that the constructors of such a class pass to those of its bases.
    Vtt,
    TypeInfo,
    /// A const method of `std::type_info`.
    TypeInfoMethod,
    /// The guard variable of a function-local static.
    StaticGuard,
    OperatorDelete,
}

impl Symbol {
    fn prefix(self) -> &'static str {
        match self {
            Self::Vtable => "_ZTV",
            Self::ConstructionVtable => "_ZTC",
            Self::Vtt => "_ZTT",
            Self::TypeInfo => "_ZTI",
            Self::TypeInfoMethod => "_ZNKSt9type_info",
            Self::StaticGuard => "_ZGVZ",
            Self::OperatorDelete => "_Zdl",
        }
    }

    pub fn matches(self, name: &str) -> bool {
        name.starts_with(self.prefix())
    }

    /// What a name of this kind says after its start.
    pub fn strip(self, name: &str) -> Option<&str> {
        name.strip_prefix(self.prefix())
    }
}

/// Whether a symbol is a vtable, a VTT or another of the tables that describe a class.
pub fn is_class_table(name: &str) -> bool {
    name.starts_with("_ZT")
}

/// The name of the VTT that goes with a complete class's vtable, if the class has virtual bases.
pub fn vtt_of(vtable: &str) -> Option<String> {
    Some(format!("{}{}", Symbol::Vtt.prefix(), vtable.strip_prefix(Symbol::Vtable.prefix())?))
}

/// A construction vtable is named `_ZTC <complete class> <offset of the base> _ <base>`. Gives each way to read that as
/// the complete class's vtable and the offset, since a class's name may itself end in digits or hold a `_`.
pub fn complete_vtables(construction: &str) -> Vec<(String, i64)> {
    let rest = construction.strip_prefix(Symbol::ConstructionVtable.prefix()).unwrap_or_default();
    let split = |at: usize| {
        let (class, after) = rest.split_at_checked(at)?;
        let offset = after.split_once('_')?.0.parse().ok()?;
        Some((format!("{}{class}", Symbol::Vtable.prefix()), offset))
    };
    (1..rest.len()).filter_map(split).collect()
}

/// The class that an object behaves as while it points to this vtable. LLVM's demangler gives it only as text.
pub fn class_of_vtable(vtable: &str) -> String {
    let text = demangle(vtable.split('.').next().unwrap_or(vtable));
    let class = text.split_once("vtable for ").map_or(&*text, |(_, class)| class);
    class.split_once("-in-").map_or(class, |(base, _)| base).to_owned()
}

/// FNV-1a, on which files from different builds of the plugin agree.
pub fn hash(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// The source name of the static that a guard variable belongs to.
pub fn guarded_static(guard: &str) -> String {
    demangle(&guard.replacen("_ZGV", "_Z", 1))
}

/// `ns::Class::method(int) const`, in two parts.
pub struct MethodName {
    pub class: String,
    /// With its parameters and qualifiers.
    pub method: String,
}

impl MethodName {
    /// A thunk gives the method that it leads to.
    pub fn of(symbol: &str) -> Option<Self> {
        let symbol = symbol.split_once('.').map_or(symbol, |(mangled, _suffix)| mangled);
        let symbol = thunk_target(symbol).unwrap_or_else(|| symbol.to_owned());
        let class = function_name(&symbol)?.scope;
        let method = demangle(&symbol).split_once(&format!("{class}::"))?.1.to_owned();
        (!class.is_empty()).then_some(Self { class, method })
    }

    pub fn is_destructor(&self) -> bool {
        self.method.starts_with('~')
    }
}

/// A thunk is named `_ZT <adjustment> <method>`, or `_ZTc` with two adjustments if it converts the result too.
fn thunk_target(thunk: &str) -> Option<String> {
    /// An adjustment is `h <offset> _` or `v <offset> _ <offset> _`.
    fn after_adjustment(text: &str) -> Option<&str> {
        match text.split_at_checked(1)? {
            ("h", rest) => Some(rest.split_once('_')?.1),
            ("v", rest) => rest.splitn(3, '_').nth(2),
            _ => None,
        }
    }
    let rest = thunk.strip_prefix("_ZT")?;
    let last = match rest.strip_prefix('c') {
        Some(both) => after_adjustment(both)?,
        None => rest,
    };
    Some(format!("_Z{}", after_adjustment(last)?))
}

pub fn is_constructor(symbol: &str) -> bool {
    structor(symbol) == Some(Structor::Constructor)
}

pub fn is_destructor(symbol: &str) -> bool {
    structor(symbol) == Some(Structor::Destructor)
}

/// Whether a symbol is a copy or move constructor.
pub fn is_copy_constructor(symbol: &str) -> bool {
    is_constructor(symbol)
        && function_name(symbol).is_some_and(|name| {
            [format!("({} const&)", name.scope), format!("({}&&)", name.scope)].contains(&name.parameters)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(symbol: &str) -> Option<String> {
        MethodName::of(symbol).map(|name| format!("{} | {}", name.class, name.method))
    }

    #[test]
    fn a_method_is_split_from_its_class() {
        for (symbol, expected) in [
            ("_ZNK2ns5Shape4areaEi", "ns::Shape | area(int) const"),
            ("_ZN3BoxIN2ns1AEEltERKS2_", "Box<ns::A> | operator<(Box<ns::A> const&)"),
            ("_ZN1AclEPFviE", "A | operator()(void (*)(int))"),
            ("_ZN1AcvN2ns1BEEv", "A | operator ns::B()"),
            ("_ZN12_GLOBAL__N_11AD2Ev", "(anonymous namespace)::A | ~A()"),
            ("_ZZ4mainEN1A1fEv", "main::A | f()"),
            ("_ZN1A1fEv.__uniq.12", "A | f()"),
        ] {
            assert_eq!(split(symbol).as_deref(), Some(expected));
        }
        assert_eq!(["main", "_Z4freePv", "_ZTV1A"].map(split), [None, None, None]);
    }

    #[test]
    fn a_thunk_is_named_by_its_method() {
        for thunk in ["_ZThn8_N1B3getEv", "_ZTv0_n24_N1B3getEv", "_ZTch0_v0_n32_N1B3getEv"] {
            assert_eq!(split(thunk).as_deref(), Some("B | get()"));
        }
    }

    #[test]
    fn a_copy_constructor_takes_its_own_class() {
        for symbol in ["_ZN1AC1ERKS_", "_ZN1AC2EOS_", "_ZN12_GLOBAL__N_11AC2ERKS0_"] {
            assert!(is_copy_constructor(symbol), "{symbol}");
        }
        for symbol in ["_ZN1AC1Ev", "_ZN1AC1ERK1B", "_ZN1A1BC1ERKS_", "_ZN1AaSERKS_"] {
            assert!(!is_copy_constructor(symbol), "{symbol}");
        }
    }

    #[test]
    fn tables_and_guards_name_their_owners() {
        assert_eq!(class_of_vtable("_ZTVN2ns1AE"), "ns::A");
        assert_eq!(class_of_vtable("_ZTC7Bottom216_6Middle"), "Middle");
        assert!(complete_vtables("_ZTC7Bottom216_6Middle").contains(&("_ZTV7Bottom2".into(), 16)));
        assert_eq!(guarded_static("_ZGVZ5tableiE4kept"), "table(int)::kept");
    }
}
