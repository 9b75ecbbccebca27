//! Reads what a linked module needs from the device: its kernels, and an address for each variable and function.

use crate::llvm::{Module, Value};
use crate::machine::raw::SHARED;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub const SHARED_SPACE: u32 = 3;
pub const LOCAL_SPACE: u32 = 5;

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
        let functions = module.functions().iter().map(|function| function.name()).zip(0..).collect();
        let mut layout = Layout { functions, ..Layout::default() };
        let mut kernels = find_kernels(module);
        let mut dynamic = Vec::new();
        for variable in module.variables() {
            let (name, ty) = (variable.name(), variable.value_type());
            let shared = variable.ty().address_space() == SHARED_SPACE;
            if variable.is_declaration() {
                match (shared, variable.is_optional() || variable.users().is_empty()) {
                    (true, _) => dynamic.push(name),
                    (false, true) => {}
                    (false, false) => return Err(format!("the variable {name} is not defined in any embedded IR")),
                }
                continue;
            }
            let size = module.size_of(ty);
            let address = if shared {
                let alignment = variable.alignment().max(module.align_of(ty));
                let start = layout.static_shared_size.next_multiple_of(alignment);
                layout.static_shared_size = start + size;
                let reaching = transitive_users(variable);
                for (_, kernel) in kernels.iter_mut().filter(|(function, _)| reaching.contains(function)) {
                    kernel.shared.push(SharedVariable { range: start..start + size, alignment });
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
fn transitive_users(symbol: Value) -> HashSet<Value> {
    let (mut found, mut pending) = (HashSet::new(), vec![symbol]);
    while let Some(value) = pending.pop() {
        let users = value.users().into_iter().map(|user| if user.is_instruction() { user.function() } else { user });
        pending.extend(users.filter(|&user| found.insert(user)));
    }
    found
}

fn find_kernels(module: &Module) -> Vec<(Value, Kernel)> {
    let mut annotations = HashMap::new();
    for node in module.named_metadata("nvvm.annotations") {
        let operands = node.node_operands();
        let Some((Some(function), pairs)) = operands.split_first() else { continue };
        for pair in pairs.chunks(2) {
            if let [Some(key), Some(value)] = pair
                && let Some(value) = value.as_int()
            {
                annotations.entry((*function, key.metadata_text())).or_insert(value as u32);
            }
        }
    }
    let kernel = |function: Value| {
        let annotation = |key: &str| annotations.get(&(function, key.to_owned())).copied();
        (function.has_kernel_convention() || annotation("kernel") == Some(1)).then(|| {
            let bounds = ["maxntidx", "maxntidy", "maxntidz"].into_iter().filter_map(annotation);
            let most_threads = bounds.reduce(u32::saturating_mul).unwrap_or(1024).min(1024);
            let parameters = parameters(module, function);
            (function, Kernel { name: function.name(), parameters, most_threads, shared: Vec::new() })
        })
    };
    module.definitions().into_iter().filter_map(kernel).collect()
}

fn parameters(module: &Module, function: Value) -> Vec<Parameter> {
    let mut end = 0u64;
    let describe = |(index, parameter): (u32, Value)| {
        let by_value = function.by_value_type(index);
        let ty = by_value.unwrap_or(parameter.ty());
        let stated = by_value.and(function.parameter_alignment(index));
        let (offset, size) = (end.next_multiple_of(stated.unwrap_or(1).max(module.align_of(ty))), module.size_of(ty));
        end = offset + size;
        Parameter { offset, size, by_address: by_value.is_some() }
    };
    (0..).zip(function.parameters()).map(describe).collect()
}
