//! Reads a call of `__tgt_target_kernel` as clang emits it.

use std::collections::HashMap;

use llvm::{Function, FunctionExt, Module, Op, Value};
use remarks::Remark;

use crate::analysis::{as_store, is_marker};
use crate::diagnostics::Report;

pub const LAUNCH: &str = "__tgt_target_kernel";

/// Byte offsets in libomptarget's `KernelArgsTy`.
const VERSION: i64 = 0;
const BEGINS: i64 = 16;
const MAP_TYPES: i64 = 32;
const TRIP_COUNT: i64 = 56;
const FLAGS: i64 = 64;
/// The call's arguments for the numbers of teams and of threads, each with the field that must agree with it.
pub const SHAPE_FIELDS: [(usize, u64); 2] = [(2, 72), (3, 84)];

const FLAG_NOWAIT: i64 = 1;
const REQUIRES_UNIFIED_MEMORY: i64 = 8;

pub struct Site<'c> {
    pub call: Value<'c>,
    /// The call's `KernelArgsTy`, which is filled anew for each launch.
    pub record: Value<'c>,
    /// The region compiled for the host, which has the kernel's clauses and parameters.
    pub fallback: Function<'c>,
    /// The map type of each entry; empty if they are not constants.
    pub map_types: Vec<i64>,
    /// The entries that are certainly on the stack of the function that launches.
    pub on_stack: Vec<usize>,
    pub has_shape_clause: bool,
    pub has_trip_count: bool,
    pub is_nowait: bool,
}

impl<'c> Site<'c> {
    pub fn recognise(module: &Module<'c>, call: Value<'c>) -> Option<Self> {
        let (int, pointer) = (module.context.i32_type(), module.pointer_type().into());
        let parameters = [pointer, module.context.i64_type().into(), int.into(), int.into(), pointer, pointer];
        if call.called_type()? != int.fn_type(&parameters, false) {
            return None;
        }
        let [_, _, teams, threads, region, record] = call.arguments()[..] else { return None };
        let name = region.name();
        let fallback = module.function(name.strip_prefix('.')?.strip_suffix(".region_id")?)?;
        let fields = stored_fields(module, record.when(Op::Alloca)?, call)?;
        if !fallback.has_final_body() || !matches!(fields.get(&VERSION)?.as_int()?, 2 | 3) {
            return None;
        }
        let types = fields.get(&MAP_TYPES)?.initializer();
        Some(Self {
            call,
            record,
            fallback,
            map_types: (0..).map_while(|index| types?.element(index)?.as_int()).collect(),
            on_stack: entries_on_stack(module, record, *fields.get(&BEGINS)?).unwrap_or_default(),
            has_shape_clause: !teams.is_null() || !threads.is_null(),
            has_trip_count: !fields.get(&TRIP_COUNT)?.is_null(),
            is_nowait: fields.get(&FLAGS)?.as_int()? & FLAG_NOWAIT != 0,
        })
    }

    /// The call has no source location, so remarks go on the fallback, which has the directive's.
    pub fn report(&self, module: &Module<'c>, remark: Remark, message: &str) {
        module.report(remark, self.fallback.into(), message);
    }
}

/// What is stored at each offset of `record`, provided that it serves only `reader` and no field is written twice.
fn stored_fields<'c>(module: &Module<'c>, record: Value<'c>, reader: Value<'c>) -> Option<HashMap<i64, Value<'c>>> {
    let mut fields = HashMap::new();
    let mut addresses = vec![record];
    while let Some(address) = addresses.pop() {
        let (base, offset) = module.base_and_offset(address);
        for user in address.users() {
            if user.is(Op::GetElementPtr) {
                addresses.push(user);
            } else if user.is(Op::Store) && base == record && user.operand(0) != Some(address) {
                if fields.insert(offset, user.operand(0)?).is_some() {
                    return None;
                }
            } else if user != reader && !is_marker(user) {
                return None;
            }
        }
    }
    Some(fields)
}

/// `first` points to the array of the entries' addresses.
fn entries_on_stack<'c>(module: &Module<'c>, record: Value<'c>, first: Value<'c>) -> Option<Vec<usize>> {
    let base = |pointer| module.base_and_offset(pointer).0;
    let reader = first.users().into_iter().find(|&user| as_store(user).is_some_and(|(_, to)| base(to) == record))?;
    let addresses = stored_fields(module, base(first).when(Op::Alloca)?, reader)?;
    Some(addresses.into_iter().filter(|&(_, it)| base(it).is(Op::Alloca)).map(|(at, _)| at as usize / 8).collect())
}

/// Whether the file has `requires unified_shared_memory`. LLVM 16 says so in a call, later releases in an offload entry.
pub fn requires_unified_memory(module: &Module) -> bool {
    const REQUIRES_ENTRY: i64 = 16;
    let unified =
        |flags: Option<Value>| flags.and_then(Value::as_int).is_some_and(|f| f & REQUIRES_UNIFIED_MEMORY != 0);
    let mut entries =
        module.get_globals().map(Value::from).filter(|global| global.name().contains("offloading.entry."));
    module.calls_of("__tgt_register_requires").iter().any(|call| unified(call.operand(0)))
        || entries.any(|entry| {
            let field = |index| entry.initializer()?.element(index);
            // The flags are the fourth field in both layouts of an entry; the data is the fifth or the eighth.
            field(3).and_then(Value::as_int) == Some(REQUIRES_ENTRY) && unified(field(7).or(field(4)))
        })
}
