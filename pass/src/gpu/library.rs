//! Specialises the entry points of a file in `device/` for a site.

use std::collections::HashMap;

use llvm::{AttributeLoc, BasicType, Emitter, Function, FunctionExt, FunctionType, Linkage, Module, Type, Value};

use super::budget::{Budget, Purpose};
use crate::openmp::version;

const ENTRY: &str = "__warpfold_entry_";
const POOL: &str = "__warpfold_pool_v1";
const HOOK: &str = "__warpfold_hook_";

/// What the calls of one hook become.
#[derive(Clone, Copy)]
pub enum Binding<'c> {
    Constant(Value<'c>),
    Function(Function<'c>),
    /// A new stack object of this type and alignment for each call.
    Stack(Type<'c>, u64),
    /// A load from this constant address.
    Load(Value<'c>),
}

pub type Hooks<'c> = HashMap<&'static str, Binding<'c>>;

/// A linked file of the device library. What no site has used is removed when this is dropped.
pub struct Library<'m, 'c> {
    pub module: &'m Module<'c>,
    pub(super) budget: Budget,
}

impl<'m, 'c> Library<'m, 'c> {
    /// One library can be open at a time.
    pub fn open(module: &'m Module<'c>, bitcode: &[u8]) -> Self {
        module.link(bitcode);
        // Clang declares this without the mark. LLVM may then give thread 0 a call of its own, and split its warp.
        module.function(version::START_PARALLEL).inspect(|start| start.add_flag("convergent"));
        // nvlink keeps the storage of every file's weak definition, but merges common ones. C++ cannot declare those.
        if let Some(pool) = module.get_global(POOL) {
            pool.set_linkage(Linkage::Common);
            pool.set_initializer(&pool.get_value_type().into_struct_type().const_zero());
        }
        Self { module, budget: Budget::new(module) }
    }

    /// Whether every kernel that can run the function has this much more shared memory to spare. If so, it is spent.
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
        for call in function.instructions() {
            if let Some(hook) = call.callee_name().strip_prefix(HOOK) {
                self.bind(call, *hooks.get(hook).unwrap_or_else(|| panic!("{entry} needs the hook {hook}")));
            }
        }
        function
    }

    /// The module's one copy of an entry point that is seldom run and is the same for every site.
    pub fn out_of_line(&self, entry: &str, hooks: impl FnOnce() -> Hooks<'c>) -> Binding<'c> {
        Binding::Function(self.module.function(&symbol(entry)).unwrap_or_else(|| {
            let function = self.instantiate(entry, &hooks());
            function.add_flag("noinline");
            function
        }))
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
            Binding::Load(address) => emit.load(call.basic().get_type(), address),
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
    format!("__warpfold_{name}")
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
