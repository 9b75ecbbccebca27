//! Runs tasks, which the device runtime does only in part. All releases need this.
//!
//! The runtime runs no destructor, tells no `taskloop` that it has the last iteration, and frees an untied task twice.
//! It also takes over a kilobyte of heap in every thread that starts a task, and crashes when that runs out. So a task
//! does without the runtime unless it needs a thread state.

use llvm::{Emitter, Function, FunctionExt, Module, Op, Value};
use remarks::{NOT_REPAIRED, TASK_CALLED};

use crate::analysis::CallGraph;
use crate::contract::TASK_LOOP_BYTES;
use crate::diagnostics::{Reason, Report, require};
use crate::gpu::{Binding, Hook, Hooks, Library, define_helper};
use crate::openmp::Runtime;
use crate::openmp::calls::Split;
use crate::openmp::task::Task;
use crate::openmp::thread_states::{leading_to, needs_state};

const MAX_STACK_BYTES: u64 = 4 << 10;

/// The sizes of a descriptor that can go on the stack: up to its shared variables, and with them.
fn stack_sizes<'c>(task: &Task<'c>, stateful: &CallGraph<'c>, atomic: &CallGraph<'c>) -> Result<[u64; 2], Reason> {
    let leads_into = |graph: &CallGraph<'c>| task.destructor.into_iter().chain([task.code]).any(|f| graph.contains(f));
    require(!leads_into(stateful), "it may start a region, set a control variable, or call code that is not visible")?;
    // PTX has no atomics on the stack.
    require(!leads_into(atomic) || !task.lends_copies(), "an atomic operation may reach one of its private copies")?;
    let sizes = task.alloc.sizes.map(|(own, shared)| [own.next_multiple_of(8), own.next_multiple_of(8) + shared]);
    sizes.filter(|sizes| sizes[1] <= MAX_STACK_BYTES).ok_or("its private copies take over 4 KiB")
}

/// Gives those that the runtime still starts.
pub fn replace<'c>(library: &Library<'_, 'c>) -> Vec<Task<'c>> {
    let module = library.module;
    let tasks = Task::all(module);
    // Nothing then takes these for calls of unknown code.
    tasks.iter().filter_map(|task| task.finder).for_each(|(call, finder)| call.set_callee(finder));
    let stateful = leading_to(module, needs_state);
    let atomic = leading_to(module, |at| at.is(Op::AtomicRMW) || at.is(Op::AtomicCmpXchg));
    let plans: Vec<_> = tasks.iter().map(|task| stack_sizes(task, &stateful, &atomic)).collect();

    // Every earlier task has finished, and the runtime lacks this function.
    Runtime::TaskWait.calls(module).into_iter().for_each(Value::erase);

    let mut left = Vec::new();
    for (task, plan) in tasks.into_iter().zip(plans) {
        let run = wrap_entry(library, &task);
        match plan {
            Ok(sizes) => {
                module.report(TASK_CALLED, task.alloc.call, "task is called directly, without the device's heap");
                call_directly(library, &task, run, sizes);
            }
            Err(reason) => {
                let text = format!("the OpenMP runtime starts this task, on the device's heap: {reason}");
                module.report(NOT_REPAIRED, task.alloc.call, &text);
                left.push(task);
            }
        }
    }
    left
}

/// Puts a function that runs the whole task in place of its entry.
fn wrap_entry<'c>(library: &Library<'_, 'c>, task: &Task<'c>) -> Function<'c> {
    let (module, entry) = (library.module, task.alloc.entry);
    let start = task.calls(Runtime::TaskLoop).pop();
    let mut hooks = Hooks::from([
        (Hook::TaskEntry, Binding::Function(entry)),
        (Hook::TaskDestructor, Binding::Function(task.destructor.unwrap_or_else(|| do_nothing(module, entry)))),
        (Hook::TaskIsLoop, Binding::Constant(module.int_type(8).const_int(start.is_some().into(), false).into())),
    ]);
    let is_split = start.and_then(|start| bind_split(library, task, start, &mut hooks)).is_some();
    let run = library.instantiate(if is_split { "run_tasks" } else { "run_task" }, &hooks);
    // Clang claims this even for a task whose function calls itself.
    [entry, task.code].into_iter().for_each(|function| function.remove_flag("norecurse"));
    let calls = task.alloc.call.users().into_iter().filter(|user| user.callee() == Some(entry));
    calls.for_each(|call| call.set_callee(run));
    task.alloc.call.replace_operand(entry.into(), run.into());
    // On the device, clang keeps an untied task's variables on the stack. So it must not return between its parts.
    for (call, next_part) in task.resumptions() {
        Emitter::open_before(module, call).branch(next_part);
        call.erase();
    }
    run
}

/// Only its private copies show how many tasks a `taskloop` has.
fn bind_split<'c>(library: &Library<'_, 'c>, task: &Task<'c>, start: Value<'c>, hooks: &mut Hooks<'c>) -> Option<()> {
    let (module, split, (bytes, _)) = (library.module, Split::of(start)?, task.alloc.sizes?);
    (bytes > TASK_LOOP_BYTES).then_some(())?;
    let kind = module.int_type(8).const_int(split.counts_tasks.into(), false).into();
    let ask = library.instantiate("ask_for_split", &Hooks::new());
    Emitter::before(module, start).call(ask, &[task.alloc.call, split.amount, kind]);
    let parameters = [module.pointer_type().into(), module.pointer_type().into(), module.int_type(32).into()];
    let duplicate =
        split.duplicate.unwrap_or_else(|| define_helper(module, "no_copies", None, &parameters, |_, _| None));
    hooks.extend([
        (Hook::TaskBytes, Binding::Constant(module.i64(bytes))),
        (Hook::NewTask, Binding::Stack(module.int_type(8).array_type(bytes as u32).into(), 8)),
        (Hook::TaskDuplicate, Binding::Function(duplicate)),
    ]);
    Some(())
}

fn do_nothing<'c>(module: &Module<'c>, like: Function<'c>) -> Function<'c> {
    let parameters: Vec<_> = like.parameters().into_iter().filter_map(Value::ty).collect();
    define_helper(module, "no_destructor", Some(module.int_type(32).into()), &parameters, |_, _| Some(module.i32(0)))
}

fn call_directly<'c>(library: &Library<'_, 'c>, task: &Task<'c>, run: Function<'c>, [own, whole]: [u64; 2]) {
    let (module, alloc) = (library.module, task.alloc.call);
    // A type's size is a multiple of its alignment.
    let align = (1 << own.trailing_zeros()).clamp(8, 256);
    let entry = Emitter::at_entry(module, alloc.function().expect("a call in a function"));
    let descriptor = entry.alloca(module.int_type(8).array_type(whole as u32), align);

    let emit = Emitter::before(module, alloc);
    // OpenMPOpt left a kernel generic for the runtime's call, and must for this one.
    emit.call(library.keep_generic(), &[]);
    emit.call(library.instantiate("open_task", &Hooks::new()), &[descriptor, module.i64(own)]);
    for start in [Runtime::TaskStart, Runtime::TaskLoop].into_iter().flat_map(|function| task.calls(function)) {
        Emitter::before(module, start).call(run, &[module.i32(0), descriptor]);
        start.erase();
    }
    [Runtime::TaskBegin, Runtime::TaskEnd].into_iter().flat_map(|function| task.calls(function)).for_each(Value::erase);
    alloc.replace_uses_with(descriptor);
    alloc.erase();
}
