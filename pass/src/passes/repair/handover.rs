//! Carries out `copyprivate` and `ordered depend`, for which the device runtime has no functions. All releases need this.

use llvm::{Emitter, FunctionExt, Module, Value};
use remarks::{COPY_REFUSED, HANDOVER_SUPPLIED};

use crate::analysis::array_stores;
use crate::diagnostics::{Reason, Report, require};
use crate::gpu::{Binding, Bitcode, Hook, Hooks, Library, storage};
use crate::openmp::calls::CopyPrivate;
use crate::openmp::runtime::allocated_size;
use crate::openmp::{Model, Runtime};

/// Each function of the runtime, with the entry point that takes its arguments after the location and the thread.
const NEST_STEPS: [(Runtime, &str); 4] = [
    (Runtime::DoacrossInit, "begin_nest"),
    (Runtime::DoacrossWait, "await_iteration"),
    (Runtime::DoacrossPost, "post_iteration"),
    (Runtime::DoacrossFini, "end_nest"),
];

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let (copies, nests) = (Runtime::CopyPrivate.calls(module), Runtime::DoacrossInit.calls(module));
    if copies.is_empty() && nests.is_empty() {
        return false;
    }
    let library = Library::open(module, Bitcode::Team);
    copies.into_iter().for_each(|call| copy_to_team(&library, call));
    for &call in &nests {
        module.report(HANDOVER_SUPPLIED, call, "iterations wait for one another through a record on the device's heap");
    }
    for (function, entry) in NEST_STEPS {
        for call in function.calls(module) {
            let step = library.out_of_line(entry, || hooks(&library, "nest_record"));
            Emitter::before(module, call).call(step, &call.arguments()[2..]);
            call.erase();
        }
    }
    true
}

fn hooks<'c>(library: &Library<'_, 'c>, word: &str) -> Hooks<'c> {
    let mut hooks = library.team_hooks(false);
    hooks.insert(Hook::TeamWord, Binding::Constant(storage::shared_word(library.module, word)));
    hooks
}

/// The address and the size of each variable.
fn variables<'c>(module: &Module<'c>, call: Value<'c>, copy: CopyPrivate<'c>) -> Result<Vec<[Value<'c>; 2]>, Reason> {
    let calls_code =
        copy.assign.instructions().into_iter().filter_map(Value::callee).any(|it| !it.name().starts_with("llvm."));
    require(!calls_code, "its class has an assignment operator, which would read another thread's stack")?;
    let sized = |store: Value<'c>| {
        let variable = store.operand(0)?;
        let size = variable.allocated_type().map(|ty| module.size_of(ty)).or(allocated_size(variable))?;
        Some([variable, module.i64(size)])
    };
    let found = array_stores(module, copy.list, call).and_then(|stores| stores.into_iter().map(sized).collect());
    found.ok_or("it is not a local variable of the construct's function")
}

fn copy_to_team<'c>(library: &Library<'_, 'c>, call: Value<'c>) {
    let (module, copy) = (library.module, CopyPrivate::of(call).expect("a checked call"));
    match variables(module, call, copy) {
        Ok(variables) => {
            module.report(HANDOVER_SUPPLIED, call, "copyprivate passes its variables through shared memory");
            let pass = library.out_of_line("copy_to_team", || hooks(library, "team_copy"));
            for [address, size] in variables {
                Emitter::before(module, call).call(pass, &[address, size, copy.is_source]);
            }
            call.erase();
        }
        Err(reason) => {
            let text = format!("copyprivate cannot pass a variable: {reason}; share the value instead");
            module.report(COPY_REFUSED, call, &text);
        }
    }
}
