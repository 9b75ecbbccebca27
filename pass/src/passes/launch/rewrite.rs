//! Surrounds a launch with calls of the runtime in `host/launch.cpp`.

use llvm::{Emitter, Module, Value};

use super::host_runtime;
use super::shape::DistributedLoop;
use super::staging::StagedVariable;
use super::whole_device::Twin;
use crate::contract::{LAUNCH_WORDS, LOOP_OTHER, STAGED_VARIABLE_WORDS};
use crate::openmp::launch::Launch;

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-launch.bc"));
const PREPARE: &str = "__warpfold_prepare_v3";
const FINISH: &str = "__warpfold_finish_v3";

/// What the runtime is told about a launch.
pub struct LaunchPlan<'a, 'c> {
    pub launch: &'a Launch<'c>,
    pub staged: Vec<StagedVariable>,
    /// Whether the runtime looks up the pointers that have no section.
    pub translates: bool,
    /// `None` if the launch keeps its shape.
    pub distributed: Option<DistributedLoop>,
    /// The kernel to launch instead.
    pub twin: Option<Twin<'c>>,
}

/// Whether an earlier run has rewritten this launch.
pub fn is_applied(call: Value) -> bool {
    let on_stack = call.arguments().into_iter().filter(|argument| argument.allocated_type().is_some());
    on_stack.flat_map(Value::users).any(|user| user.calls(PREPARE))
}

pub fn apply<'c>(module: &Module<'c>, plan: &LaunchPlan<'_, 'c>) {
    let Launch { call, device, arguments, .. } = *plan.launch;
    let [prepare, finish] = [PREPARE, FINISH].map(|name| host_runtime::entry_point(module, RUNTIME, name));
    let mut state = module.null();
    let mut variables = module.null();
    if plan.translates || !plan.staged.is_empty() {
        // The runtime's `Launch`, and its copies of the lists of bases and of map types.
        let words = LAUNCH_WORDS + 2 * plan.launch.map_types.len() as u32;
        let entry = Emitter::at_entry(module, call.function().expect("a call in a function"));
        state = entry.alloca(module.context.i64_type().array_type(words), 8);
        variables = variable_list(module, &plan.staged);
        let after = Emitter::before(module, call.next().expect("an instruction after a call"));
        after.locate_at(call);
        after.call(finish, &[arguments, state, call]);
    }
    let emit = Emitter::before(module, call);
    let kind = module.i32(plan.distributed.map_or(LOOP_OTHER, DistributedLoop::kind).into());
    let work = module.i32(plan.distributed.map_or(0, DistributedLoop::work).into());
    emit.call(prepare, &[device, arguments, state, variables, kind, work]);
    if let Some(twin) = &plan.twin {
        twin.apply(module, call);
    }
    if plan.distributed.is_some() {
        for field in Launch::SHAPE {
            call.set_operand(
                field.position,
                emit.load(module.context.i32_type(), emit.offset(arguments, field.offset)),
            );
        }
    }
}

/// The address of an entry in the list at offset `list` of the launch's arguments.
pub fn address_in_list<'c>(emit: &Emitter<'_, 'c>, launch: &Launch<'c>, list: i64, entry: usize) -> Value<'c> {
    let list = emit.load_pointer(emit.offset(launch.arguments, list as u64));
    emit.index(emit.module.int_type(64), list, emit.module.i64(entry as u64))
}

/// A constant array that ends in a variable with no members.
fn variable_list<'c>(module: &Module<'c>, variables: &[StagedVariable]) -> Value<'c> {
    let numbers = variables.iter().flat_map(StagedVariable::encode).chain([0; STAGED_VARIABLE_WORDS as usize]);
    host_runtime::constant_words(module, "__warpfold_staged", numbers)
}
