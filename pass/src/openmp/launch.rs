//! Recognises the launch of a target construct in host code.
//!
//! ```text
//! %arguments = alloca %struct.__tgt_kernel_arguments
//! store i32 3, ptr %arguments                  ; the version, and then each other field
//! %failed = call i32 @__tgt_target_kernel(ptr @location, i64 %device, i32 %teams, i32 %threads,
//!                                         ptr @.NAME.region_id, ptr %arguments)
//! ...
//! call void @NAME(...)                         ; the host fallback, if it failed
//! ```

use std::collections::HashMap;

use llvm::{Function, FunctionExt, Module, Op, Value};

use super::Runtime;
use crate::analysis::field_stores;
use crate::contract::*;

const POINTER_BYTES: i64 = 8;

/// Why a launch cannot be read.
#[derive(Debug, PartialEq)]
pub enum Unreadable {
    /// The call has other parameters than the releases that the plugin knows.
    UnknownCall,
    UnknownVersion(i64),
    /// The arguments are not filled by one store to each field, as after optimisation.
    Rearranged,
}

/// The name of the kernel that a call launches.
pub fn kernel_name(call: Value) -> Option<String> {
    // By name and not by position, so that even a call of an unknown form can be reported at its construct.
    let named = |id: Value| Some(id.name().strip_prefix('.')?.strip_suffix(".region_id")?.to_owned());
    call.arguments().into_iter().find_map(named)
}

/// The name of the variable by whose address a call names this kernel.
pub fn id_name(kernel: &str) -> String {
    format!(".{kernel}.region_id")
}

/// The region compiled for the host, which has the kernel's clauses and parameters.
pub fn host_fallback<'c>(module: &Module<'c>, call: Value<'c>) -> Option<Function<'c>> {
    module.function(&kernel_name(call)?).filter(|fallback| fallback.has_final_body())
}

/// Where to report on a call. A launch has no source location, but its fallback has the directive's.
pub fn place<'c>(module: &Module<'c>, call: Value<'c>) -> Value<'c> {
    host_fallback(module, call).map_or(call, Into::into)
}

/// An argument of the call, with the field of `KernelArgsTy` that must agree with it.
pub struct RepeatedField {
    pub position: usize,
    pub offset: u64,
}

pub struct Launch<'c> {
    pub call: Value<'c>,
    pub device: Value<'c>,
    /// The call's `KernelArgsTy`, which is filled anew for each launch.
    pub arguments: Value<'c>,
    /// The map type of each entry; empty if they are not constants.
    pub map_types: Vec<i64>,
    /// The size of each entry; empty unless all are constants.
    pub sizes: Vec<i64>,
    /// The lists of bases, beginnings and sizes.
    pub lists: [Value<'c>; 3],
    /// The entries that are certainly on the stack of the function that launches, each with its variable.
    pub on_stack: HashMap<usize, Value<'c>>,
    pub sets_teams: bool,
    pub sets_threads: bool,
    pub has_trip_count: bool,
    pub is_nowait: bool,
    /// Whether its function is a task that does nothing else. The map list is then among the task's copies.
    pub is_own_task: bool,
}

impl<'c> Launch<'c> {
    /// The numbers of teams and of threads.
    pub const SHAPE: [RepeatedField; 2] = [
        RepeatedField { position: 2, offset: KERNEL_ARGS_TEAMS as u64 },
        RepeatedField { position: 3, offset: KERNEL_ARGS_THREADS as u64 },
    ];

    /// Those that can be read.
    pub fn all(module: &Module<'c>) -> Vec<Self> {
        Runtime::TargetKernel.calls(module).into_iter().filter_map(|call| Self::read(module, call).ok()).collect()
    }

    /// The entries of the map list that become the kernel's parameters, in order.
    pub fn parameter_entries(&self) -> Vec<usize> {
        (0..self.map_types.len()).filter(|&at| self.map_types[at] & MAP_PARAMETER != 0).collect()
    }

    /// Whether the region uses a pointer that no clause names, and that libomptarget therefore only translates.
    pub fn has_bare_pointer(&self) -> bool {
        self.map_types.contains(&(MAP_PARAMETER | MAP_IMPLICIT))
    }

    /// Takes a call of [`Runtime::TargetKernel`].
    pub fn read(module: &Module<'c>, call: Value<'c>) -> Result<Self, Unreadable> {
        let (int, pointer) = (module.context.i32_type(), module.pointer_type().into());
        let parameters = [pointer, module.context.i64_type().into(), int.into(), int.into(), pointer, pointer];
        let is_known = call.called_type() == Some(int.fn_type(&parameters, false));
        let (true, &[_, device, teams, threads, _, arguments]) = (is_known, &call.arguments()[..]) else {
            return Err(Unreadable::UnknownCall);
        };

        let stores = arguments.when(Op::Alloca).and_then(|record| field_stores(module, record, call));
        let stores = stores.ok_or(Unreadable::Rearranged)?;
        let field = |offset| stores.get(&offset).and_then(|store| store.operand(0)).ok_or(Unreadable::Rearranged);
        let constant = |offset| field(offset)?.as_int().ok_or(Unreadable::Rearranged);
        let version = constant(KERNEL_ARGS_VERSION)?;
        if !(OLDEST_KERNEL_ARGS..=NEWEST_KERNEL_ARGS).contains(&version) {
            return Err(Unreadable::UnknownVersion(version));
        }
        let begins = field(KERNEL_ARGS_BEGINS)?;
        let [bases, sizes] = [KERNEL_ARGS_BASES, KERNEL_ARGS_SIZES].map(|list| field(list).unwrap_or(module.null()));
        Ok(Self {
            call,
            device,
            arguments,
            map_types: numbers(field(KERNEL_ARGS_MAP_TYPES)?),
            sizes: numbers(sizes),
            lists: [bases, begins, sizes],
            on_stack: entries_on_stack(module, begins, stores[&KERNEL_ARGS_BEGINS]),
            sets_teams: !teams.is_null(),
            sets_threads: !(threads.is_null() || is_one_unless(threads)),
            has_trip_count: !field(KERNEL_ARGS_TRIP_COUNT)?.is_null(),
            is_nowait: constant(KERNEL_ARGS_FLAGS)? & FLAG_NOWAIT != 0,
            is_own_task: module.base_and_offset(begins).0.is(Op::Load),
        })
    }
}

/// The elements of a list, if it is a constant.
pub fn numbers(list: Value) -> Vec<i64> {
    (0..).map_while(|entry| list.initializer()?.element(entry)?.as_int()).collect()
}

/// Whether a number of threads comes from an `if` clause alone: any if that holds, and otherwise 1.
fn is_one_unless(threads: Value) -> bool {
    threads.is(Op::Select) && [1, 2].map(|at| threads.operand(at).and_then(Value::as_int)) == [Some(0), Some(1)]
}

/// `begins` points to the array of the entries' addresses, and `reader` stores it in the launch's arguments.
fn entries_on_stack<'c>(module: &Module<'c>, begins: Value<'c>, reader: Value<'c>) -> HashMap<usize, Value<'c>> {
    let stack_object = |pointer| module.base_and_offset(pointer).0.when(Op::Alloca);
    let stores = stack_object(begins).and_then(|array| field_stores(module, array, reader)).unwrap_or_default();
    let entry =
        |(offset, store): (i64, Value<'c>)| Some(((offset / POINTER_BYTES) as usize, stack_object(store.operand(0)?)?));
    stores.into_iter().filter_map(entry).collect()
}

/// Whether the file has `requires unified_shared_memory`. LLVM 16 says so in a call, 19 in an offload entry.
pub fn requires_unified_memory(module: &Module) -> bool {
    const UNIFIED_SHARED_MEMORY: i64 = 8;
    let by_call = Runtime::RegisterRequires.calls(module).into_iter().filter_map(|call| call.operand(0)?.as_int());
    let by_entry = module.get_globals().map(Value::from).filter_map(requirements_in_entry);
    by_call.chain(by_entry).any(|requirements| requirements & UNIFIED_SHARED_MEMORY != 0)
}

/// An offload entry has one of two layouts:
///
/// ```text
/// { address, name, size, flags, data }
/// { reserved, version, kind, flags, address, name, size, data, auxiliary }
/// ```
fn requirements_in_entry(global: Value) -> Option<i64> {
    const HOLDS_REQUIREMENTS: i64 = 0x10;
    let entry = global.initializer().filter(|_| global.name().contains("offloading.entry."))?;
    let flags = entry.element(3)?.as_int()?;
    let data = entry.element(7).or(entry.element(4))?;
    data.as_int().filter(|_| flags == HOLDS_REQUIREMENTS)
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = "
        @types = constant [2 x i64] [i64 35, i64 800]
        declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)
        define void @f(ptr %heap, i64 %trips) {
          %sum = alloca i32
          %begins = alloca [2 x ptr]
          %arguments = alloca [104 x i8]
          store ptr %heap, ptr %begins
          %second = getelementptr i8, ptr %begins, i64 8
          store ptr %sum, ptr %second
          store i32 3, ptr %arguments
          %at16 = getelementptr i8, ptr %arguments, i64 16
          store ptr %begins, ptr %at16
          %at32 = getelementptr i8, ptr %arguments, i64 32
          store ptr @types, ptr %at32
          %at56 = getelementptr i8, ptr %arguments, i64 56
          store i64 %trips, ptr %at56
          %at64 = getelementptr i8, ptr %arguments, i64 64
          store i64 1, ptr %at64
          call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 0, i32 0, ptr null, ptr %arguments)
          ret void
        }";

    fn read<T>(text: &str, body: impl FnOnce(Result<Launch, Unreadable>) -> T) -> T {
        llvm::with_parsed(text, |module| body(Launch::read(module, Runtime::TargetKernel.calls(module)[0])))
    }

    #[test]
    fn the_fields_are_read_from_their_stores() {
        read(IR, |launch| {
            let launch = launch.unwrap();
            assert_eq!((launch.map_types, launch.on_stack.into_keys().collect()), (vec![35, 800], vec![1]));
            assert_eq!([launch.sets_teams, launch.has_trip_count, launch.is_nowait], [false, true, true]);
        });
    }

    #[test]
    fn another_form_says_how_it_differs() {
        let fault = |old, new| read(&IR.replace(old, new), |launch| launch.err());
        assert_eq!(fault("store i32 3", "store i32 9"), Some(Unreadable::UnknownVersion(9)));
        assert_eq!(fault("i64 56", "i64 64"), Some(Unreadable::Rearranged));
        assert_eq!(fault("i64 -1", "i32 -1"), Some(Unreadable::UnknownCall));
    }
}
