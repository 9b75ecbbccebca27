//! How much static shared memory the plugin may add to a kernel.
//!
//! Every GPU grants a kernel 48 KiB, static and dynamic together, and refuses to launch one that wants more. The
//! program's static share is counted here. Its dynamic share is chosen at each launch, and other files cannot be seen, so
//! the plugin takes only what stock clang would have taken in its place. The rest is [`super::dynamic_share`]'s.
//!
//! The runtime starts regions by an indirect call, which may survive optimisation. The linker then charges the kernel for
//! all that any region can reach, so the file's variables and common buffers count against each of its kernels.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use llvm::{Function, FunctionExt, Linkage, Module, Value};

use super::storage::SHARED_SPACE;
use crate::analysis::{CallGraph, Link, referenced_globals};
use crate::marks::PREFIX;
use crate::openmp::runtime;
use crate::openmp::runtime::{allocated_size, is_runtime};

const PORTABLE_BYTES: u64 = 48 << 10;
/// For the OpenMP runtime's state, the plugin's single words, and padding.
const RESERVED_BYTES: u64 = 3 << 10;
const WORD_BYTES: u64 = 8;
/// Clang's own reduction takes 128 bytes, so this much, and those words, never make a kernel larger than it was.
const ALWAYS_FREE_BYTES: u64 = 96;

#[derive(Clone, Copy)]
pub enum Purpose {
    /// What can also be in the dynamic share or in global memory.
    Scratch,
    /// The slots of a scan, which stock clang cannot run in a team at all.
    Scan,
    /// Variables that clang has the runtime put in shared memory, where OpenMPOpt too may give them static places.
    Variables,
}

impl Purpose {
    /// The most that the plugin's share may come to with this in it.
    fn allowance(self) -> u64 {
        match self {
            Self::Scratch => ALWAYS_FREE_BYTES,
            Self::Scan => 1 << 10,
            Self::Variables => 12 << 10,
        }
    }
}

/// The static shared memory that a kernel reaches, or that the file has.
#[derive(Default)]
struct Usage {
    program: u64,
    plugin: u64,
    /// The names of the plugin's buffers that several sites may use.
    buffers: HashSet<String>,
}

pub struct Budget {
    has_dynamic_share: bool,
    /// The program's variables and the plugin's common buffers.
    file: RefCell<Usage>,
    /// By the name of a kernel, or of another function that nothing in the module calls.
    kernels: RefCell<HashMap<String, Usage>>,
}

impl Budget {
    pub fn new(module: &Module) -> Self {
        let is_programs = |user: &Value| user.function().is_none_or(|function| !is_runtime(&function.name()));
        let is_used = |value: Value| value.users().iter().any(is_programs);
        let mut getters =
            module.get_functions().filter(|function| runtime::state::concerns_dynamic_share(&function.name()));
        let mut has_dynamic_share = getters.any(|getter| is_used(getter.into()));
        let mut file = Usage::default();
        for global in module.get_globals() {
            let Some(bytes) = shared_size(module, global.into()) else { continue };
            let name = Value::from(global).name();
            if name.starts_with(PREFIX) {
                if global.get_linkage() == Linkage::WeakAny && bytes > WORD_BYTES {
                    file.add(bytes, Some(&name));
                }
            } else if bytes == 0 {
                // An array of unknown length is the dynamic share under another name.
                has_dynamic_share |= name != runtime::state::DYNAMIC_SHARED_BUFFER && is_used(global.into());
            } else {
                file.program += bytes;
            }
        }
        Self { has_dynamic_share, file: RefCell::new(file), kernels: RefCell::default() }
    }

    /// Takes `bytes` from every kernel that can run the function, if they all have room.
    pub fn grant<'c>(&self, module: &Module<'c>, function: Function<'c>, purpose: Purpose, bytes: u64) -> bool {
        self.charge(module, function, purpose, bytes, None)
    }

    /// The same for a buffer that costs a kernel nothing if it has it already.
    pub fn grant_buffer<'c>(
        &self,
        module: &Module<'c>,
        function: Function<'c>,
        purpose: Purpose,
        (name, bytes): (&str, u64),
    ) -> bool {
        self.charge(module, function, purpose, bytes, Some(name))
    }

    /// What a kernel's static share leaves of the 48 KiB so far.
    pub fn unused_by<'c>(&self, module: &Module<'c>, kernel: Function<'c>) -> u64 {
        let (file, mut kernels) = (self.file.borrow(), self.kernels.borrow_mut());
        let kernel = kernels.entry(kernel.name()).or_insert_with(|| Usage::of(module, kernel));
        (PORTABLE_BYTES - RESERVED_BYTES).saturating_sub(file.program + kernel.program + kernel.plugin)
    }

    /// The same for all the code of an optimised kernel that makes no indirect call.
    pub fn unused_by_optimised<'c>(module: &Module<'c>, code: &CallGraph<'c>) -> u64 {
        let globals = referenced_globals(code.functions()).into_iter().filter_map(|global| shared_size(module, global));
        let allocated = code.functions().flat_map(FunctionExt::instructions).filter_map(allocated_size);
        (PORTABLE_BYTES - RESERVED_BYTES).saturating_sub(globals.chain(allocated).sum())
    }

    fn charge<'c>(
        &self,
        module: &Module<'c>,
        function: Function<'c>,
        purpose: Purpose,
        bytes: u64,
        buffer: Option<&str>,
    ) -> bool {
        let (mut file, mut kernels) = (self.file.borrow_mut(), self.kernels.borrow_mut());
        let allowance = purpose.allowance();
        // Without optimisation the indirect call is sure to stay, and speed matters little.
        let is_unoptimised = function.has_attribute("optnone");
        let file_allowance = if is_unoptimised { ALWAYS_FREE_BYTES } else { u64::MAX };
        let charges_file = buffer.is_some() || (is_unoptimised && self.has_dynamic_share);
        if charges_file && file.with(bytes, buffer) > file_allowance.min(self.left_by(file.program)).max(file.plugin) {
            return false;
        }
        let roots = roots_of(function);
        for &root in &roots {
            let kernel = kernels.entry(root.name()).or_insert_with(|| Usage::of(module, root));
            let left = self.left_by(file.program + file.plugin + kernel.program);
            if kernel.with(bytes, buffer) > allowance.min(left).max(kernel.plugin) {
                return false;
            }
        }
        for root in roots {
            kernels.entry(root.name()).or_default().add(bytes, buffer);
        }
        if charges_file {
            file.add(bytes, buffer);
        }
        true
    }

    fn left_by(&self, taken: u64) -> u64 {
        let left = if self.has_dynamic_share { 0 } else { (PORTABLE_BYTES - RESERVED_BYTES).saturating_sub(taken) };
        left.max(ALWAYS_FREE_BYTES)
    }
}

pub(super) fn shared_size<'c>(module: &Module<'c>, value: Value<'c>) -> Option<u64> {
    let global = value.as_global_variable()?;
    let is_shared = global.as_pointer_value().get_type().get_address_space() == SHARED_SPACE.into();
    is_shared.then(|| global.get_value_type().try_into().map_or(0, |ty| module.size_of(ty)))
}

impl Usage {
    /// The plugin's share if it took these bytes too.
    fn with(&self, bytes: u64, buffer: Option<&str>) -> u64 {
        let is_paid_for = buffer.is_some_and(|name| self.buffers.contains(name));
        self.plugin.saturating_add(if is_paid_for { 0 } else { bytes })
    }

    fn add(&mut self, bytes: u64, buffer: Option<&str>) {
        self.plugin = self.with(bytes, buffer);
        self.buffers.extend(buffer.map(str::to_owned));
    }

    /// What a kernel has beyond the program's variables. A function whose address it can get counts as called.
    fn of<'c>(module: &Module<'c>, root: Function<'c>) -> Self {
        let reached = CallGraph::below([root], Link::Reference, |edge| !is_runtime(&edge.to.name()));
        // OpenMPOpt may give these static places.
        let program = reached.functions().flat_map(FunctionExt::instructions).filter_map(allocated_size).sum();
        let mut usage = Self { program, ..Self::default() };
        for global in
            referenced_globals(reached.functions()).into_iter().filter(|global| global.name().starts_with(PREFIX))
        {
            if let Some(bytes) = shared_size(module, global).filter(|&bytes| bytes > WORD_BYTES) {
                usage.add(bytes, Some(&global.name()));
            }
        }
        usage
    }
}

/// The kernels that can reach a function, and the other functions that can and that nothing calls or starts.
pub(super) fn roots_of(function: Function) -> Vec<Function> {
    let graph = CallGraph::above([function], Link::Reference, |_| true);
    let called: HashSet<_> = graph.edges().filter(|edge| edge.link != Link::Reference).map(|edge| edge.to).collect();
    let roots: Vec<_> = graph.functions().filter(|root| !called.contains(root)).collect();
    // Functions that only call one another have no root.
    if roots.is_empty() { vec![function] } else { roots }
}
