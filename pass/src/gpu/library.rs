//! Specialises the entry points of a file in `device/` for a site.

use llvm::{AttributeLoc, BasicType, Emitter, Function, FunctionExt, FunctionType, Linkage, Module, Type, Value};

use super::dynamic_share::Loans;
use super::{Binding, Budget, Hook, Hooks, Purpose};
use crate::marks::{Mark, PREFIX};

const ENTRY: &str = "__warpfold_entry_";
const POOL: &str = "__warpfold_pool_v1";
const HOOK: &str = "__warpfold_hook_";

/// The files of `device/` that are templates.
#[derive(Clone, Copy)]
pub enum Bitcode {
    /// Barriers, schedules and homes for variables.
    Team,
    Reduce,
    Scan,
}

impl Bitcode {
    fn bytes(self) -> &'static [u8] {
        match self {
            Self::Team => include_bytes!(concat!(env!("OUT_DIR"), "/team.bc")),
            Self::Reduce => include_bytes!(concat!(env!("OUT_DIR"), "/reduce.bc")),
            Self::Scan => include_bytes!(concat!(env!("OUT_DIR"), "/scan.bc")),
        }
    }
}

/// A linked file of the device library. What no site has used is removed when this is dropped.
pub struct Library<'m, 'c> {
    pub module: &'m Module<'c>,
    pub(super) budget: Budget,
    pub(super) loans: Loans,
}

impl<'m, 'c> Library<'m, 'c> {
    pub fn open(module: &'m Module<'c>, bitcode: Bitcode) -> Self {
        // Every file has the entry points of device/team.h.
        assert!(module.function(&format!("{ENTRY}sync_part")).is_none(), "another library is open");
        module.link(bitcode.bytes());
        // nvlink keeps the storage of every file's weak definition, but merges common ones. C++ cannot declare those.
        if let Some(pool) = module.get_global(POOL) {
            pool.set_linkage(Linkage::Common);
            pool.set_initializer(&pool.get_value_type().into_struct_type().const_zero());
        }
        Self { module, budget: Budget::new(module), loans: Loans::default() }
    }

    /// Whether every kernel that can run the function has this much more static shared memory to spare. If so, it is spent.
    pub fn grant_shared(&self, function: Function<'c>, purpose: Purpose, bytes: u64) -> bool {
        self.budget.grant(self.module, function, purpose, bytes)
    }

    /// A copy of an entry point, named `__warpfold_ENTRY`, with every hook bound.
    pub fn instantiate(&self, entry: &str, hooks: &Hooks<'c>) -> Function<'c> {
        let function = self.module.function(&format!("{ENTRY}{entry}")).expect("a known entry point").duplicate();
        function.as_global_value().set_name(&symbol(entry));
        function.set_linkage(Linkage::Internal);
        for attribute in ["target-cpu", "target-features", "disable-tail-calls"] {
            function.remove_string_attribute(AttributeLoc::Function, attribute);
        }
        // What was inferred with the hooks unknown need not hold for their bindings.
        function.remove_flag("memory");
        if hooks.contains_key(&Hook::NewList) {
            Mark::UsesLists.set(function);
        }
        for call in function.instructions() {
            if let Some(name) = call.callee_name().strip_prefix(HOOK) {
                let binding = name.parse().ok().and_then(|hook: Hook| hooks.get(&hook));
                self.bind(call, *binding.unwrap_or_else(|| panic!("{entry} needs the hook {name}")));
            }
        }
        function
    }

    /// The module's one copy of an entry point that is seldom run and is the same for every site.
    pub fn out_of_line(&self, entry: &str, hooks: impl FnOnce() -> Hooks<'c>) -> Function<'c> {
        self.once(entry, || {
            let function = self.instantiate(entry, &hooks());
            function.add_flag("noinline");
            function
        })
    }

    /// The library's function of this name, which `define` makes if the module does not have it yet.
    pub(super) fn once(&self, name: &str, define: impl FnOnce() -> Function<'c>) -> Function<'c> {
        self.module.function(&symbol(name)).unwrap_or_else(define)
    }

    fn bind(&self, call: Value<'c>, binding: Binding<'c>) {
        let emit = Emitter::before(self.module, call);
        let value = match binding {
            Binding::Constant(value) => value,
            Binding::Function(function) => {
                assert!(Some(function.get_type()) == call.called_type(), "{} does not fit {call:?}", function.name());
                emit.call(function, &call.arguments())
            }
            Binding::Stack(ty, align) => Emitter::at_entry(self.module, emit.function()).alloca(ty, align),
        };
        if call.is_used() {
            call.replace_uses_with(value);
        }
        call.erase();
    }
}

impl Drop for Library<'_, '_> {
    fn drop(&mut self) {
        let functions = || self.module.get_functions().map(Value::from);
        let globals = || self.module.get_globals().map(Value::from);
        for prefix in [ENTRY, HOOK, POOL] {
            let unused = |value: &Value| value.name().starts_with(prefix) && !value.is_used();
            functions().chain(globals()).filter(unused).collect::<Vec<_>>().into_iter().for_each(Value::erase);
        }
    }
}

pub(super) fn symbol(name: &str) -> String {
    format!("{PREFIX}{name}")
}

/// Defines an internal function. `body` gets the parameters and returns the result, if there is one.
pub fn define_helper<'c>(
    module: &Module<'c>,
    name: &str,
    result: Option<Type<'c>>,
    parameters: &[Type<'c>],
    body: impl FnOnce(&Emitter<'_, 'c>, &[Value<'c>]) -> Option<Value<'c>>,
) -> Function<'c> {
    let parameters: Vec<_> = parameters.iter().map(|&ty| ty.into()).collect();
    let void = module.context.void_type().fn_type(&parameters, false);
    let ty: FunctionType = result.map_or(void, |result| result.fn_type(&parameters, false));
    let function = module.add_function(&symbol(name), ty, Some(Linkage::Internal));
    function.add_flag("convergent");
    function.add_flag("nounwind");
    let emit = Emitter::at_end(module, module.context.append_basic_block(function, ""));
    emit.ret(body(&emit, &function.parameters()));
    function
}

/// Removes an internal function, or a declaration, that nothing uses.
pub fn erase_if_unused(function: Function) {
    let local = function.get_linkage() == Linkage::Internal || function.get_first_basic_block().is_none();
    if local && !Value::from(function).is_used() {
        Value::from(function).erase();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn the_hooks_are_those_that_the_bitcode_calls() {
        let mut called = HashSet::new();
        for bitcode in [Bitcode::Team, Bitcode::Reduce, Bitcode::Scan] {
            llvm::with_parsed("target triple = \"nvptx64-nvidia-cuda\"", |module| {
                let _library = Library::open(module, bitcode);
                for name in module.get_functions().map(FunctionExt::name) {
                    called.extend(name.strip_prefix(HOOK).map(|hook| hook.parse::<Hook>().expect(hook)));
                }
            });
        }
        assert_eq!(called, Hook::iter().collect());
    }
}
