//! How much shared memory the plugin may add to a kernel.
//!
//! Every GPU grants a kernel 48 KiB, static and dynamic together, and refuses to launch one that wants more. The
//! program's static share is counted here. Its dynamic share is chosen at each launch, so a file that uses any gets next
//! to nothing. Other files, and requests for dynamic memory that this file never touches, cannot be seen at all, which
//! is why the plugin keeps to a small allowance even where the rest looks free.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::library::symbol;
use super::storage::SHARED_SPACE;
use crate::ir::{Function, FunctionExt, Unit, Value, shared_memory_allowance};
use crate::openmp::flow::allocated_size;
use crate::openmp::region::is_runtime;

const PORTABLE_BYTES: u64 = 48 << 10;
/// For the OpenMP runtime's state, the plugin's single words, and padding.
const RESERVED_BYTES: u64 = 3 << 10;
/// Clang's own reduction takes 128 bytes, so this much, and those words, never make a kernel larger than it was.
const ALWAYS_FREE_BYTES: u64 = 96;
/// What the program's own variables may take on top of the allowance.
const VARIABLE_BYTES: u64 = 8 << 10;

const DYNAMIC_SHARED: [&str; 3] =
    ["llvm_omp_target_dynamic_shared_alloc", "llvm_omp_get_dynamic_shared", "__kmpc_get_dynamic_shared"];
const RUNTIME_BUFFER: &str = "DynamicSharedBuffer";

#[derive(Clone, Copy)]
pub enum Purpose {
    /// Slots and shared arrays, which also work in global memory.
    Scratch,
    /// Variables of the program that all threads of a team must reach.
    Variables,
}

/// The static shared memory that a kernel reaches.
#[derive(Default)]
struct Usage {
    program: u64,
    plugin: u64,
    /// The names of the plugin's buffers that several sites may use.
    buffers: HashSet<String>,
}

pub struct Budget {
    has_dynamic_share: bool,
    /// By the name of a kernel, or of another function that nothing in the module calls.
    usage: RefCell<HashMap<String, Usage>>,
}

impl Budget {
    pub fn new(unit: &Unit) -> Self {
        let is_programs = |user: &Value| user.function().is_none_or(|function| !is_runtime(&function.name()));
        let is_used = |value: Value| value.users().iter().any(is_programs);
        let asks = DYNAMIC_SHARED.iter().filter_map(|name| unit.function(name)).map(Value::from).any(is_used);
        // An array of unknown length in shared memory is the dynamic share under another name.
        let mut globals = unit.module.get_globals().map(Value::from).filter(|global| global.name() != RUNTIME_BUFFER);
        let declares = globals.any(|global| shared_size(unit, global) == Some(0) && is_used(global));
        Self { has_dynamic_share: asks || declares, usage: RefCell::default() }
    }

    /// Takes `bytes` from every kernel that can run the function, if they all have room.
    pub fn grant<'c>(&self, unit: &Unit<'c>, function: Function<'c>, purpose: Purpose, bytes: u64) -> bool {
        self.charge(unit, function, purpose, bytes, None)
    }

    /// The same for a buffer that costs a kernel nothing if it has it already.
    pub fn grant_buffer<'c>(&self, unit: &Unit<'c>, function: Function<'c>, name: &str, bytes: u64) -> bool {
        self.charge(unit, function, Purpose::Scratch, bytes, Some(name))
    }

    fn charge<'c>(
        &self,
        unit: &Unit<'c>,
        function: Function<'c>,
        purpose: Purpose,
        bytes: u64,
        buffer: Option<&str>,
    ) -> bool {
        let mut usage = self.usage.borrow_mut();
        let mut payers = Vec::new();
        for root in roots_of(function) {
            let known = usage.entry(root.name()).or_insert_with(|| Usage::of(unit, root));
            if buffer.is_none_or(|name| !known.buffers.contains(name)) {
                if known.plugin.saturating_add(bytes) > self.limit(known, purpose) {
                    return false;
                }
                payers.push(root.name());
            }
        }
        for payer in payers {
            let known = usage.entry(payer).or_default();
            known.plugin += bytes;
            known.buffers.extend(buffer.map(str::to_owned));
        }
        true
    }

    fn limit(&self, usage: &Usage, purpose: Purpose) -> u64 {
        let allowance = match purpose {
            Purpose::Scratch => shared_memory_allowance(),
            Purpose::Variables => shared_memory_allowance() + VARIABLE_BYTES,
        };
        let left =
            if self.has_dynamic_share { 0 } else { (PORTABLE_BYTES - RESERVED_BYTES).saturating_sub(usage.program) };
        allowance.min(left.max(ALWAYS_FREE_BYTES))
    }
}

fn shared_size<'c>(unit: &Unit<'c>, value: Value<'c>) -> Option<u64> {
    let global = value.as_global_variable()?;
    let is_shared = global.as_pointer_value().get_type().get_address_space() == SHARED_SPACE.into();
    is_shared.then(|| global.get_value_type().try_into().map_or(0, |ty| unit.size_of(ty)))
}

impl Usage {
    /// Follows every reference, so a function whose address the kernel can get counts as called.
    fn of<'c>(unit: &Unit<'c>, root: Function<'c>) -> Self {
        let (mut usage, mut seen, mut pending) = (Self::default(), HashSet::new(), vec![Value::from(root)]);
        while let Some(value) = pending.pop() {
            let mut parts = value.operands();
            if let Some(function) = value.as_function().filter(|function| !is_runtime(&function.name())) {
                let code = function.instructions();
                // OpenMPOpt may give these static places.
                usage.program += code.iter().filter_map(|&call| allocated_size(call)).sum::<u64>();
                parts.extend(code.into_iter().flat_map(Value::operands));
            } else if let Some(bytes) = shared_size(unit, value) {
                if value.name().starts_with(&symbol("")) {
                    usage.plugin += bytes;
                    usage.buffers.insert(value.name());
                } else {
                    usage.program += bytes;
                }
            }
            pending.extend(parts.into_iter().filter(|&part| part.is_constant() && seen.insert(part)));
        }
        usage
    }
}

/// The kernels that can reach a function, and the other functions that can and that nothing refers to.
fn roots_of(function: Function) -> Vec<Function> {
    let (mut roots, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![Value::from(function)]);
    while let Some(value) = pending.pop() {
        let users = value.users();
        if users.iter().all(|user| user.function().is_none()) {
            roots.extend(value.as_function());
        }
        let holders = users.into_iter().map(|user| user.function().map_or(user, Value::from));
        pending.extend(holders.filter(|&holder| seen.insert(holder)));
    }
    // Functions that only call one another have no root.
    if roots.is_empty() { vec![function] } else { roots }
}
