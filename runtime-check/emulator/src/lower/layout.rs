//! Reads what a linked module needs from the device: its kernels, and an address for each variable and function.

use super::emit::type_of;
use crate::machine::raw::SHARED;
use llvm::{AddressSpace, Function, FunctionExt, Module, TypeExt, Value};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub const SHARED_SPACE: u16 = 3;
pub const LOCAL_SPACE: u16 = 5;
/// LLVM's number for the calling convention `ptx_kernel`.
const KERNEL_CONVENTION: u32 = 71;

pub fn points_into(pointer: Value, space: u16) -> bool {
    type_of(pointer).address_space() == Some(AddressSpace::from(space))
}

pub struct Parameter {
    pub offset: u64,
    pub size: u64,
    /// The kernel takes the address of the bytes, not their value.
    pub by_address: bool,
}

pub struct Kernel {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub most_threads: u32,
    /// The shared variables that the kernel can reach.
    pub shared: Vec<SharedVariable>,
}

pub struct SharedVariable {
    pub name: String,
    pub range: Range<u64>,
    alignment: u64,
}

impl Kernel {
    /// What the kernel takes on a GPU, whose linker gives it only its own variables, the most aligned first.
    pub fn static_shared_size(&self) -> u32 {
        let mut variables: Vec<_> =
            self.shared.iter().map(|it| (it.alignment, it.range.end - it.range.start)).collect();
        variables.sort_unstable_by_key(|&(alignment, size)| (Reverse(alignment), size));
        let end = variables.into_iter().fold(0u64, |end, (alignment, size)| end.next_multiple_of(alignment) + size);
        end.try_into().unwrap_or(u32::MAX)
    }
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub address: u64,
    /// Zero for dynamic shared memory.
    pub size: u64,
}

#[derive(Default)]
pub struct Layout {
    pub kernels: Vec<Kernel>,
    pub variables: HashMap<String, Variable>,
    /// Numbers from zero. Function addresses are unique in the process, and this module's start at `first_function`.
    pub functions: HashMap<String, usize>,
    pub first_function: u64,
    /// All kernels of a module lay out shared memory alike. The dynamic part follows.
    pub static_shared_size: u64,
}

impl Layout {
    /// `allocate` gives the address for a global variable's name and size.
    pub fn read(module: &Module, mut allocate: impl FnMut(&str, u64) -> Result<u64, String>) -> Result<Layout, String> {
        let functions = module.get_functions().map(FunctionExt::name).zip(0..).collect();
        let mut layout = Layout { functions, ..Layout::default() };
        let mut kernels = find_kernels(module);
        let mut dynamic = Vec::new();
        for variable in module.variables() {
            let name = variable.name();
            let shared = points_into(variable, SHARED_SPACE);
            if variable.is_declaration() {
                match (shared, variable.is_weak_declaration() || !variable.is_used()) {
                    (true, _) => dynamic.push(name),
                    (false, true) => {}
                    (false, false) => return Err(format!("the variable {name} is not defined in any embedded IR")),
                }
                continue;
            }
            let ty = variable.variable_type().ok_or_else(|| format!("the variable {name} has no size"))?;
            let size = module.size_of(ty);
            let address = if shared {
                let stated = variable.as_global_variable().map_or(0, |global| global.get_alignment());
                let alignment = module.align_of(ty).max(stated.into());
                let start = layout.static_shared_size.next_multiple_of(alignment);
                layout.static_shared_size = start + size;
                let reaching = transitive_users(variable);
                for (_, kernel) in kernels.iter_mut().filter(|(function, _)| reaching.contains(function)) {
                    kernel.shared.push(SharedVariable { name: name.clone(), range: start..start + size, alignment });
                }
                SHARED << 32 | start
            } else {
                allocate(&name, size)?
            };
            layout.variables.insert(name, Variable { address, size });
        }
        if !dynamic.is_empty() {
            layout.static_shared_size = layout.static_shared_size.next_multiple_of(16);
        }
        let address = SHARED << 32 | layout.static_shared_size;
        layout.variables.extend(dynamic.into_iter().map(|name| (name, Variable { address, size: 0 })));
        layout.kernels = kernels.into_iter().map(|(_, kernel)| kernel).collect();
        Ok(layout)
    }
}

/// Every function, variable and constant through which `symbol` can be reached.
fn transitive_users<'c>(symbol: Value<'c>) -> HashSet<Value<'c>> {
    let (mut found, mut pending) = (HashSet::new(), vec![symbol]);
    while let Some(value) = pending.pop() {
        let users = value.users().into_iter().map(|user| user.function().map_or(user, Value::from));
        pending.extend(users.filter(|&user| found.insert(user)));
    }
    found
}

fn find_kernels<'c>(module: &Module<'c>) -> Vec<(Value<'c>, Kernel)> {
    let mut annotations = HashMap::new();
    for node in module.named_metadata("nvvm.annotations") {
        let operands = node.metadata_operands();
        let Some((Some(function), pairs)) = operands.split_first() else { continue };
        for pair in pairs.chunks(2) {
            if let [Some(key), Some(value)] = pair
                && let Some((key, value)) = key.metadata_text().zip(value.as_int())
            {
                annotations.entry((*function, key)).or_insert(value as u32);
            }
        }
    }
    let kernel = |function: Function<'c>| {
        let annotation = |key: &str| annotations.get(&(function.into(), key.to_owned())).copied();
        (function.get_call_conventions() == KERNEL_CONVENTION || annotation("kernel") == Some(1)).then(|| {
            let bounds = ["maxntidx", "maxntidy", "maxntidz"].into_iter().filter_map(annotation);
            let most_threads = bounds.reduce(u32::saturating_mul).unwrap_or(1024).min(1024);
            let parameters = parameters(module, function);
            (function.into(), Kernel { name: function.name(), parameters, most_threads, shared: Vec::new() })
        })
    };
    module.definitions().into_iter().filter_map(kernel).collect()
}

fn parameters<'c>(module: &Module<'c>, function: Function<'c>) -> Vec<Parameter> {
    let mut end = 0u64;
    let describe = |(index, parameter): (usize, Value<'c>)| {
        let by_value = Value::from(function).by_value_type(index);
        let ty = by_value.unwrap_or(type_of(parameter));
        let stated = by_value.and(Value::from(function).parameter_alignment(index));
        let (offset, size) = (end.next_multiple_of(stated.unwrap_or(1).max(module.align_of(ty))), module.size_of(ty));
        end = offset + size;
        Parameter { offset, size, by_address: by_value.is_some() }
    };
    function.parameters().into_iter().enumerate().map(describe).collect()
}
