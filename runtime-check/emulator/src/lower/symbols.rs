//! Replaces variables and function pointers by their device addresses, and makes the entry points.

use super::emit::{Emitter, called, type_of};
use super::layout::{Kernel, Layout};
use super::{RESOLVE, set_exported};
use crate::machine::{calls, raw};
use llvm::{FunctionExt, TypeExt, Value};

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
pub fn run<'c>(
    emit: &Emitter<'_, 'c>,
    layout: &Layout,
    kernels: &[Kernel],
    keep_initializers: bool,
) -> (Vec<usize>, Vec<String>) {
    kernels.iter().for_each(|kernel| make_entry(emit, kernel));
    let addressed = replace_functions(emit, layout);
    let variables = emit.module.variables();
    for &variable in &variables {
        let address = layout.variables.get(&variable.name()).map_or(0, |known| known.address);
        variable.replace_uses_with(type_of(variable).constant(address));
    }
    let mut initialized = Vec::new();
    for variable in variables {
        let name = variable.name();
        let global = layout.variables.get(&name).is_some_and(|known| known.address >> 32 != raw::SHARED);
        if keep_initializers
            && global
            && variable.initializer().is_some_and(|value| !value.is_null() && !value.is_undefined())
        {
            variable.rename(&initializer_name(&name));
            set_exported(variable, true);
            initialized.push(name);
        } else {
            variable.erase();
        }
    }
    (addressed, initialized)
}

fn replace_functions<'c>(emit: &Emitter<'_, 'c>, layout: &Layout) -> Vec<usize> {
    let mut addressed = Vec::new();
    for function in emit.module.get_functions().map(Value::from) {
        let name = function.name();
        let Some(&number) = layout.functions.get(&name).filter(|_| !name.starts_with("llvm.") && name != RESOLVE)
        else {
            continue;
        };
        let users = function.users();
        let direct: Vec<_> = users.iter().filter(|&&user| called(user) == Some(function)).collect();
        let is_addressed = direct.len() < users.len() || direct.iter().any(|call| call.arguments().contains(&function));
        if is_addressed {
            let absent = function.is_weak_declaration();
            let address = if absent { 0 } else { calls::function_address(layout.first_function + number as u64) };
            function.replace_uses_with(type_of(function).constant(address));
            direct.iter().for_each(|call| call.set_called_value(function));
        }
        if !function.is_declaration() {
            function.rename(&function_name(number));
            set_exported(function, is_addressed);
            addressed.extend(is_addressed.then_some(number));
        }
    }
    addressed
}

/// `void entry(host address of the arguments, their device address)`.
fn make_entry<'c>(emit: &Emitter<'_, 'c>, kernel: &Kernel) {
    let module = emit.module;
    let function = module.function(&kernel.name).expect("a kernel is kept");
    let ty = module.context.void_type().fn_type(&[emit.word.into(); 2], false);
    let entry = module.add_function(&entry_name(&kernel.name), ty, None);
    emit.continue_in(module.context.append_basic_block(entry, ""));
    let bases = entry.parameters();
    let mut arguments = Vec::new();
    for (parameter, value) in kernel.parameters.iter().zip(function.parameters()) {
        let address = emit.add(bases[usize::from(parameter.by_address)], emit.constant(parameter.offset));
        arguments.push(match parameter.by_address {
            true => emit.reinterpret(address, type_of(value)),
            false => emit.load(type_of(value), emit.to_pointer(address)),
        });
    }
    emit.call(function, &arguments);
    emit.ret(None);
}
