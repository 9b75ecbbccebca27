//! Replaces variables and function pointers by their device addresses, and makes the entry points.

use super::RESOLVE;
use super::emit::Emitter;
use super::layout::{Kernel, Layout};
use crate::machine::{calls, raw};

/// Functions lose their own names, which could be those of host library functions that generated code calls.
pub fn function_name(number: usize) -> String {
    format!("function.{number}")
}

pub fn entry_name(kernel: &str) -> String {
    format!("entry.{kernel}")
}

pub fn initializer_name(variable: &str) -> String {
    format!("initial.{variable}")
}

/// Returns the functions whose address is taken, and the variables whose initial value is kept in the code.
pub fn run(emit: &Emitter, layout: &Layout, kernels: &[Kernel], keep_initializers: bool) -> (Vec<usize>, Vec<String>) {
    kernels.iter().for_each(|kernel| make_entry(emit, kernel));
    let addressed = replace_functions(emit, layout);
    let variables = emit.module.variables();
    for variable in &variables {
        let address = layout.variables.get(&variable.name()).map_or(0, |known| known.address);
        variable.replace_with(variable.ty().constant(address));
    }
    let mut initialized = Vec::new();
    for variable in variables {
        let name = variable.name();
        let global = layout.variables.get(&name).is_some_and(|known| known.address >> 32 != raw::SHARED);
        if keep_initializers
            && global
            && variable.initializer().is_some_and(|value| !value.is_zero() && !value.is_undefined())
        {
            variable.set_name(&initializer_name(&name));
            variable.set_exported(true);
            initialized.push(name);
        } else {
            variable.delete_variable();
        }
    }
    (addressed, initialized)
}

fn replace_functions(emit: &Emitter, layout: &Layout) -> Vec<usize> {
    let mut addressed = Vec::new();
    for function in emit.module.functions() {
        let name = function.name();
        let Some(&number) = layout.functions.get(&name).filter(|_| !name.starts_with("llvm.") && name != RESOLVE)
        else {
            continue;
        };
        let users = function.users();
        let direct: Vec<_> = users.iter().filter(|user| user.callee() == Some(function)).collect();
        let is_addressed = direct.len() < users.len() || direct.iter().any(|call| call.arguments().contains(&function));
        if is_addressed {
            let absent = function.is_declaration() && function.is_optional();
            let address = if absent { 0 } else { calls::function_address(layout.first_function + number as u64) };
            function.replace_with(function.ty().constant(address));
            direct.iter().for_each(|call| call.set_callee(function));
        }
        if !function.is_declaration() {
            function.set_name(&function_name(number));
            function.set_exported(is_addressed);
            addressed.extend(is_addressed.then_some(number));
        }
    }
    addressed
}

/// `void entry(host address of the arguments, their device address)`.
fn make_entry(emit: &Emitter, kernel: &Kernel) {
    let module = emit.module;
    let function = module.function(&kernel.name).expect("a kernel is kept");
    let entry = module.add_function(&entry_name(&kernel.name), module.context.void().function(&[emit.word; 2]));
    emit.begin(entry);
    let bases = entry.parameters();
    let mut arguments = Vec::new();
    for (parameter, value) in kernel.parameters.iter().zip(function.parameters()) {
        let address = emit.add(bases[usize::from(parameter.by_address)], emit.constant(parameter.offset));
        arguments.push(match parameter.by_address {
            true => emit.reinterpret(address, value.ty()),
            false => emit.load(value.ty(), emit.to_pointer(address)),
        });
    }
    emit.call(function.value_type(), function, &arguments);
    emit.return_void();
}
